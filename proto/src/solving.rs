//! The jobs of the prover and of retrograde analysis on the wire. Whatever is read here is checked.

use manyply_common::limits::{MAX_MOVES, MAX_WORKERS};
use manyply_common::{Aim, InputError, Interval, ProofNumbers, Score};
use manyply_search::AnyPosition;
use manyply_search::dfpn::{ProofJob, ProofResult, Standing};
use manyply_search::retrograde::{Action, Parcel, ParcelKind, Reply, Step};

use crate::jobs::indices;
use crate::v1;

const ACTIONS: [Action; 5] =
    [Action::LookUp, Action::Expand, Action::Sweep, Action::Apply, Action::Keep];
const KINDS: [ParcelKind; 5] = [
    ParcelKind::Keys,
    ParcelKind::Ids,
    ParcelKind::Positions,
    ParcelKind::Values,
    ParcelKind::Sent,
];

/// The number of `value` on the wire, which is its place among `all`.
fn number<T: PartialEq>(all: &[T], value: &T) -> i32 {
    all.iter().position(|known| known == value).expect("a listed value") as i32
}

impl From<ProofJob> for v1::Job {
    fn from(ProofJob { path, aim, nodes }: ProofJob) -> Self {
        let proof = Some(v1::ProofJob { attacks: aim == Aim::Win, nodes });
        Self { path: path.into_iter().map(u32::from).collect(), proof, ..Self::default() }
    }
}

impl v1::Job {
    /// The prover's job, unless its path from `root` is illegal.
    pub fn read_proof(&self, root: &AnyPosition) -> Result<ProofJob, InputError> {
        let (v1::ProofJob { attacks, nodes }, path) =
            (self.proof.unwrap_or_default(), indices(&self.path));
        let play = |position: AnyPosition, &index: &u16| {
            (usize::from(index) < position.move_count()).then(|| position.play(index.into()))
        };
        if path.len() < self.path.len()
            || root.final_score().is_some()
            || path.iter().try_fold(root.clone(), play).is_none()
        {
            return Err(InputError::new("a job's path has an illegal move"));
        }
        Ok(ProofJob { path, aim: if attacks { Aim::Win } else { Aim::AvoidLoss }, nodes })
    }
}

impl v1::Standing {
    fn new((index, Standing { known, numbers, work }): (u16, Standing)) -> Self {
        Self {
            index: index.into(),
            bounds: Some(known.into()),
            proof: numbers.proof,
            disproof: numbers.disproof,
            work,
        }
    }

    /// Only the bounds can settle a position, whatever the numbers say.
    fn read(&self, aim: Aim) -> Option<(u16, Standing)> {
        let numbers = ProofNumbers { proof: self.proof, disproof: self.disproof };
        Some((
            self.index.try_into().ok()?,
            Standing::new(aim, self.bounds?.read()?, numbers, self.work),
        ))
    }
}

impl From<ProofResult> for v1::ProofResult {
    fn from(ProofResult { standing, children, is_narrowed }: ProofResult) -> Self {
        let children = children.into_iter().map(v1::Standing::new).collect();
        Self { standing: Some(v1::Standing::new((0, standing))), children, narrowed: is_narrowed }
    }
}

impl v1::ProofResult {
    /// The result of a job with this `aim`, unless it is malformed.
    pub fn read(&self, aim: Aim) -> Option<ProofResult> {
        let children = self
            .children
            .iter()
            .map(|child| child.read(aim.opponent()))
            .collect::<Option<Vec<_>>>();
        Some(ProofResult {
            standing: self.standing?.read(aim)?.1,
            children: children.filter(|children| children.len() <= MAX_MOVES)?,
            is_narrowed: self.narrowed,
        })
    }
}

impl From<&Parcel> for v1::Parcel {
    fn from(Parcel { peer, kind, chunk, words, texts }: &Parcel) -> Self {
        let words =
            Vec::from_iter(words.iter().map(|word| word.to_le_bytes())).into_flattened().into();
        Self { peer: *peer, kind: number(&KINDS, kind), chunk: *chunk, words, texts: texts.clone() }
    }
}

fn read_parcels(parcels: &[v1::Parcel]) -> Option<Vec<Parcel>> {
    let read = |parcel: &v1::Parcel| {
        let words =
            parcel.words.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let kind = *KINDS.get(usize::try_from(parcel.kind).ok()?)?;
        Some(Parcel {
            peer: parcel.peer,
            kind,
            chunk: parcel.chunk,
            words,
            texts: parcel.texts.clone(),
        })
    };
    parcels.iter().map(read).collect()
}

impl v1::Parcels {
    /// Its size on the wire.
    pub fn bytes(&self) -> usize {
        prost::Message::encoded_len(self)
    }

    /// The parcels, each marked with its sender, unless one is malformed.
    pub fn read(&self) -> Option<Vec<Parcel>> {
        let mark = |parcel| Parcel { peer: self.sender, ..parcel };
        Some(read_parcels(&self.parcels)?.into_iter().map(mark).collect())
    }
}

impl From<Step> for v1::Step {
    fn from(
        Step { number: step, action, round, shard, shards, is_exact, ids, keys, parcels }: Step,
    ) -> Self {
        let keys = Vec::from_iter(keys.into_iter().flat_map(u128::to_le_bytes)).into();
        Self {
            number: step,
            action: number(&ACTIONS, &action),
            round,
            shard,
            shards,
            exact: is_exact,
            ids,
            keys,
            parcels: parcels.iter().map(Into::into).collect(),
            peers: Vec::new(),
        }
    }
}

impl v1::Step {
    /// The step, unless it is malformed.
    pub fn read(&self) -> Option<Step> {
        let Self { number, round, shard, shards, exact: is_exact, ids, .. } = *self;
        let action = *ACTIONS.get(usize::try_from(self.action).ok()?)?;
        let keys = self.keys.as_chunks().0.iter().map(|&key| u128::from_le_bytes(key)).collect();
        let parcels = read_parcels(&self.parcels)
            .filter(|_| shard < shards && shards as usize <= MAX_WORKERS)?;
        Some(Step { number, action, round, shard, shards, is_exact, ids, keys, parcels })
    }
}

impl From<Reply> for v1::StepReply {
    fn from(
        Reply { positions, expanded, capacity, ids, changes, is_busy, has_margins, cells, parcels }: Reply,
    ) -> Self {
        let (cells, parcels) =
            (cells.into_iter().collect(), parcels.iter().map(Into::into).collect());
        Self {
            positions,
            expanded,
            capacity,
            ids,
            changes,
            busy: is_busy,
            has_margins,
            cells,
            parcels,
            early: false,
        }
    }
}

impl v1::StepReply {
    /// The reply, unless it is malformed.
    pub fn read(&self) -> Option<Reply> {
        let Self {
            positions, expanded, capacity, ids, changes, busy: is_busy, has_margins, ..
        } = *self;
        let is_score = |&cell: &u32| Interval::ANY.contains(Score::new((cell as i16).into()));
        let parcels = read_parcels(&self.parcels).filter(|_| self.cells.values().all(is_score))?;
        let cells = self.cells.iter().map(|(&place, &cell)| (place, cell)).collect();
        Some(Reply {
            positions,
            expanded,
            capacity,
            ids,
            changes,
            is_busy,
            has_margins,
            cells,
            parcels,
        })
    }
}
