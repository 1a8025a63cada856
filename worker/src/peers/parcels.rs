//! The parcels of retrograde analysis that go straight from one worker to another.
//!
//! A worker sends them while it is still at work on a step. Its reply then tells each receiver, through
//! the manager, how many messages to expect before the next step. A parcel that no link takes stays in
//! the reply, and so goes through the manager itself.

use std::collections::BTreeMap;

use manyply_proto::{MAX_PEER_BYTES, v1};
use manyply_search::Tuning;
use manyply_search::retrograde::{Parcel, ParcelKind, Step};

use crate::io::Delivery;

/// A message leaves once it has this many bytes, and takes no parcel of more than so many.
const MESSAGE_BYTES: usize = 32 << 10;
const LARGEST_PARCEL: usize = MAX_PEER_BYTES / 2;
/// The most that a parcel's other fields take on the wire.
const HEADER_BYTES: usize = 32;
/// No two steps have more messages for one worker. Any more are dropped.
const MOST_MESSAGES: usize = 1 << 14;

fn bytes_of(parcel: &Parcel) -> usize {
    4 * parcel.words.len() + parcel.texts.len() + HEADER_BYTES
}

/// What one step has for one other shard.
#[derive(Default)]
struct Pending {
    parcels: Vec<Parcel>,
    bytes: usize,
    /// The messages that have left.
    messages: u32,
}

/// The sending end.
pub(crate) struct Outgoing {
    /// The worker of each shard. There are none where all parcels go through the manager.
    peers: Vec<v1::Peer>,
    least_bytes: usize,
    step: u64,
    shard: u32,
    by_shard: BTreeMap<u32, Pending>,
    /// What it has sent since this was last taken.
    pub traffic: v1::Traffic,
}

impl Outgoing {
    pub fn new(tuning: &Tuning) -> Self {
        let (peers, step, shard, by_shard, traffic) = Default::default();
        Self { peers, least_bytes: tuning.least_parcel_bytes, step, shard, by_shard, traffic }
    }

    /// Starts on `step`. The first step of an analysis names the `peers`.
    pub fn begin(&mut self, step: &Step, peers: &[v1::Peer]) {
        (self.step, self.shard) = (step.number, step.shard);
        self.by_shard.clear();
        if step.is_first() {
            self.peers = peers.to_vec();
        }
    }

    /// The workers of the other shards.
    pub fn others(&self) -> impl Iterator<Item = &v1::Peer> {
        (0..).zip(&self.peers).filter(|&(shard, _)| shard != self.shard).map(|(_, peer)| peer)
    }

    /// Takes `parcels`, and gives full messages to `send`, or all where these are the step's last. Returns
    /// the parcels that belong in the reply.
    pub fn forward(
        &mut self,
        parcels: Vec<Parcel>,
        is_last: bool,
        send: impl Fn(&v1::Peer, v1::Parcels) -> Delivery,
    ) -> Vec<Parcel> {
        let mut relayed = Vec::new();
        for parcel in parcels {
            let (shard, bytes) = (parcel.peer, bytes_of(&parcel));
            if shard as usize >= self.peers.len() || bytes > LARGEST_PARCEL {
                relayed.push(parcel);
                continue;
            }
            let pending = self.by_shard.entry(shard).or_default();
            pending.parcels.push(parcel);
            pending.bytes += bytes;
            if pending.bytes >= MESSAGE_BYTES {
                relayed.extend(self.flush(shard, &send));
            }
        }
        for shard in Vec::from_iter(self.by_shard.keys().copied().filter(|_| is_last)) {
            relayed.extend(self.flush(shard, &send));
            let messages = self.by_shard[&shard].messages;
            relayed.extend((messages > 0).then(|| Parcel::sent(shard, messages)));
        }
        relayed
    }

    /// Sends what waits for `shard`, or returns it where it is too little for a message, or the link is down.
    fn flush(
        &mut self,
        shard: u32,
        send: impl Fn(&v1::Peer, v1::Parcels) -> Delivery,
    ) -> Vec<Parcel> {
        let pending = self.by_shard.entry(shard).or_default();
        let (parcels, bytes) =
            (std::mem::take(&mut pending.parcels), std::mem::take(&mut pending.bytes));
        let message = || v1::Parcels {
            step: self.step,
            sender: self.shard,
            number: pending.messages,
            parcels: parcels.iter().map(Into::into).collect(),
        };
        if bytes <= self.least_bytes
            || send(&self.peers[shard as usize], message()) != Delivery::Queued
        {
            return parcels;
        }
        pending.messages += 1;
        self.traffic.messages += 1;
        self.traffic.bytes += bytes as u64;
        Vec::new()
    }
}

/// A message's step, its sender, and its number among those of that sender.
type MessageId = (u64, u32, u32);

/// The receiving end.
#[derive(Default)]
pub(crate) struct Incoming {
    messages: BTreeMap<MessageId, Vec<Parcel>>,
    /// The last step that has had all its parcels.
    gathered: u64,
    /// A step that has come before its parcels, with the messages that it still lacks.
    early: Option<(u64, Vec<MessageId>)>,
}

impl Incoming {
    /// Keeps a peer's message. Returns whether an early step now has all its parcels.
    pub fn receive(&mut self, message: &v1::Parcels) -> bool {
        let id = (message.step, message.sender, message.number);
        let is_wanted = message.step >= self.gathered && self.messages.len() < MOST_MESSAGES;
        let Some(parcels) = is_wanted.then(|| message.read()).flatten() else { return false };
        self.messages.insert(id, parcels);
        let Some((_, lacking)) = &mut self.early else { return false };
        lacking.extract_if(.., |lacked| *lacked == id).count() > 0 && lacking.is_empty()
    }

    /// Adds to `step` the parcels that have come for it, if all have. One that comes again needs none.
    pub fn gather(&mut self, step: &mut Step) -> bool {
        if step.number <= self.gathered {
            return true;
        }
        let sent = step.parcels.iter().filter(|parcel| parcel.kind == ParcelKind::Sent);
        let ids = sent
            .flat_map(|sent| (0..sent.chunk).map(|number| (step.number - 1, sent.peer, number)));
        let ids = Vec::from_iter(ids.take(MOST_MESSAGES));
        let lacking =
            Vec::from_iter(ids.iter().copied().filter(|id| !self.messages.contains_key(id)));
        self.early = (!lacking.is_empty()).then_some((step.number, lacking));
        if self.early.is_none() {
            step.parcels.extend(ids.iter().filter_map(|id| self.messages.remove(id)).flatten());
            self.messages = self.messages.split_off(&(step.number, 0, 0));
            self.gathered = step.number;
        }
        self.early.is_none()
    }

    /// The step that was early, once all its parcels have come.
    pub fn ready_step(&self) -> Option<u64> {
        self.early.as_ref().filter(|(_, lacking)| lacking.is_empty()).map(|&(step, _)| step)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use manyply_search::retrograde::Action;

    use super::*;

    fn step(number: u64, shard: u32, parcels: Vec<Parcel>) -> Step {
        let (action, keys) = (Action::Expand, Vec::new());
        Step { number, action, round: 0, shard, shards: 2, is_exact: false, ids: 0, keys, parcels }
    }

    /// Parcels of these many words from shard 0, as shard 1 gets them: in the next step, and as messages.
    fn sent(sizes: &[usize], delivery: Delivery) -> (Step, Vec<v1::Parcels>) {
        let (mut outgoing, messages) =
            (Outgoing::new(&Tuning::default()), RefCell::new(Vec::new()));
        outgoing.begin(&step(7, 0, Vec::new()), &vec![v1::Peer::default(); 2]);
        let parcel = |(chunk, &words): (u32, &usize)| Parcel {
            peer: 1,
            kind: ParcelKind::Keys,
            chunk,
            words: vec![chunk; words],
            texts: String::new(),
        };
        let mut relayed =
            outgoing.forward((0..).zip(sizes).map(parcel).collect(), true, |_, message| {
                messages.borrow_mut().extend((delivery == Delivery::Queued).then_some(message));
                delivery
            });
        relayed.iter_mut().for_each(|parcel| parcel.peer = 0);
        (step(8, 1, relayed), messages.into_inner())
    }

    fn sizes_in(step: &Step) -> Vec<usize> {
        let keys = step
            .parcels
            .iter()
            .filter(|parcel| parcel.kind == ParcelKind::Keys && parcel.peer == 0);
        BTreeMap::from_iter(keys.map(|parcel| (parcel.chunk, parcel.words.len())))
            .into_values()
            .collect()
    }

    #[test]
    fn every_parcel_comes_once_whatever_its_size_and_the_state_of_the_link() {
        let sizes = [3, 9000, 100_000, 5000, 5000, 3];
        for (delivery, expected) in [(Delivery::Queued, 2), (Delivery::LinkDown, 0)] {
            let ((mut step, messages), mut incoming) =
                (sent(&sizes, delivery), Incoming::default());
            assert_eq!(messages.len(), expected);
            messages
                .iter()
                .rev()
                .chain(&messages)
                .for_each(|message| _ = incoming.receive(message));
            assert!(incoming.gather(&mut step) && incoming.messages.is_empty());
            assert_eq!(sizes_in(&step), sizes);
            assert_eq!(step.parcels.len(), sizes.len() + expected.min(1));
        }
    }

    #[test]
    fn a_step_that_comes_before_its_parcels_is_ready_with_the_last_of_them() {
        let ((mut step, messages), mut incoming) =
            (sent(&[9000; 3], Delivery::Queued), Incoming::default());
        assert!(!incoming.receive(&messages[2]) && !incoming.gather(&mut step));
        assert!(!incoming.receive(&messages[0]) && incoming.ready_step().is_none());
        assert!(incoming.receive(&messages[1]) && incoming.ready_step() == Some(8));
        assert!(incoming.gather(&mut step) && sizes_in(&step) == [9000; 3]);
        // A late copy is not kept.
        assert!(!incoming.receive(&messages[0]) && incoming.messages.is_empty());
    }
}
