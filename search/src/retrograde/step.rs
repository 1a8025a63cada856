//! What the root of an analysis and its shards say to each other.

/// What every shard does in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Nothing but looking up the keys, in the analyses that the process has kept.
    LookUp,
    /// Answer the parcels, and play the moves of some positions that wait.
    Expand,
    /// Work out each open position's value from those after its moves. This is one round.
    Sweep,
    /// Take in the values that the round has changed.
    Apply,
    /// Keep the finished values for later searches, and drop the moves.
    Keep,
}

/// What a parcel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParcelKind {
    /// Three words for each key, which the receiver must number.
    Keys,
    /// The answer: a word for each key, with its number and whether it is new.
    Ids,
    /// The positions that were new: a word with the number of each, and its text on a line.
    Positions,
    /// A word with a position's number, and one with its new value.
    Values,
    /// Nothing. It stands for parcels that have taken a shorter way, in as many messages as `chunk` says.
    Sent,
}

/// A message from one shard to another, which the root passes on with the next step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parcel {
    /// The shard that it is for, until the root writes in the one that it came from.
    pub peer: u32,
    /// What it holds.
    pub kind: ParcelKind,
    /// The asker's name for the positions whose moves led to the keys.
    pub chunk: u32,
    /// See [`ParcelKind`].
    pub words: Vec<u32>,
    /// The same.
    pub texts: String,
}

impl Parcel {
    /// The one that stands for so many `messages` to `peer`.
    pub fn sent(peer: u32, messages: u32) -> Self {
        Self {
            peer,
            kind: ParcelKind::Sent,
            chunk: messages,
            words: Vec::new(),
            texts: String::new(),
        }
    }
}

/// One step for one shard.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// Rises with each step of a search. A shard that gets one twice repeats its reply.
    pub number: u64,
    /// What to do.
    pub action: Action,
    /// The round, from 1, in a sweep. In an expansion it is 0 where the analysis starts anew.
    pub round: u32,
    /// Which shard this is, from 0.
    pub shard: u32,
    /// How many there are.
    pub shards: u32,
    /// The move clock and the repetitions count, and so no symmetry does.
    pub is_exact: bool,
    /// Every position's number is below this, once all are listed.
    pub ids: u32,
    /// The positions whose values to give, after the action.
    pub keys: Vec<u128>,
    /// What other shards have sent.
    pub parcels: Vec<Parcel>,
}

impl Step {
    /// Whether an analysis starts with it.
    pub fn is_first(&self) -> bool {
        self.action == Action::Expand && self.round == 0
    }
}

/// A shard's answer to a step.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// The positions that it holds.
    pub positions: u64,
    /// Those whose moves have been played.
    pub expanded: u64,
    /// How many it has memory for.
    pub capacity: u64,
    /// All its positions' numbers are below this.
    pub ids: u32,
    /// The values that it has changed in this round.
    pub changes: u64,
    /// It has more to do in this phase, even if no parcel comes.
    pub is_busy: bool,
    /// Some ending is a margin.
    pub has_margins: bool,
    /// The cell of each key that it knows, by the key's place in the step.
    pub cells: Vec<(u32, u32)>,
    /// What it sends to other shards.
    pub parcels: Vec<Parcel>,
}
