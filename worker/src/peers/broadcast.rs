//! One worker's part in a broadcast round a ring, as in Chord.
//!
//! Entries travel with a span: how many of the following workers must still get them. A worker
//! divides that span among its neighbours. In a ring of 12, with neighbours 1, 2, 3, 4 and 8 places
//! ahead, the first three get span 0, the fourth passes the entries on to places 5 to 7, and the
//! fifth to places 9 to 11. So every worker gets every entry once, in a few hops. Nothing is sent
//! again, since a lost entry costs only time.

use std::collections::BTreeMap;

use manyply_proto::{MAX_PEER_BYTES, v1};

/// Past this many bytes that wait, entries are dropped. One message may have to hold them all.
const MOST_WAITING: usize = MAX_PEER_BYTES / 4 * 3;
/// No ring of the manager's has more spans in use than this.
const MOST_SPANS: usize = 64;

#[derive(Default)]
pub(crate) struct Broadcast {
    ring: v1::Ring,
    /// The entries to send, by their spans.
    waiting: BTreeMap<u32, Vec<u8>>,
}

impl Broadcast {
    /// Takes up a new place. Entries on their way may miss some workers, or reach some twice.
    pub fn set_ring(&mut self, ring: v1::Ring) {
        self.ring = ring;
    }

    /// The workers that it sends to.
    pub fn neighbours(&self) -> impl Iterator<Item = &v1::Peer> {
        self.ring.neighbours.values()
    }

    /// Adds entries for all the other workers. Returns whether there was room.
    pub fn add(&mut self, entries: &[u8]) -> bool {
        self.pass_on(u32::MAX, entries)
    }

    /// Adds entries for the next `span` workers. Returns whether there was room.
    pub fn pass_on(&mut self, span: u32, entries: &[u8]) -> bool {
        let span = span.min(self.ring.size.saturating_sub(1));
        if span == 0 || entries.is_empty() {
            return true;
        }
        let bytes: usize = self.waiting.values().map(Vec::len).sum();
        let has_room = bytes + entries.len() <= MOST_WAITING && self.waiting.len() < MOST_SPANS;
        if has_room {
            self.waiting.entry(span).or_default().extend_from_slice(entries);
        }
        has_room
    }

    /// Takes all that waits, as a message of this `search` for each neighbour that gets any.
    pub fn flush(&mut self, search: u64) -> Vec<(&v1::Peer, v1::PeerMessage)> {
        let (waiting, neighbours) = (std::mem::take(&mut self.waiting), &self.ring.neighbours);
        let next_distances = neighbours.keys().skip(1).copied().chain([u32::MAX]);
        let messages =
            neighbours.iter().zip(next_distances).filter_map(|((&distance, peer), next)| {
                let mut stretches = BTreeMap::<u32, Vec<u8>>::new();
                for (&span, entries) in waiting.range(distance..) {
                    stretches.entry(span.min(next - 1) - distance).or_default().extend(entries);
                }
                let entries = BTreeMap::from_iter(
                    stretches.into_iter().map(|(span, entries)| (span, entries.into())),
                );
                (!entries.is_empty())
                    .then_some((peer, v1::PeerMessage { search, entries, parcels: None }))
            });
        messages.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_other_worker_gets_an_entry_once_within_a_few_hops() {
        for size in 1..=70u32 {
            let distances =
                [1, 2, 3, 4, 8, 12, 16, 32, 48, 64].into_iter().filter(|&distance| distance < size);
            let mut workers = Vec::from_iter((0..size).map(|place| {
                let peer = |distance: u32| v1::Peer {
                    address: ((place + distance) % size).to_string(),
                    ..Default::default()
                };
                let neighbours =
                    distances.clone().map(|distance| (distance, peer(distance))).collect();
                Broadcast { ring: v1::Ring { size, neighbours }, ..Default::default() }
            }));
            let mut received = Vec::new();
            assert!(workers[0].add(&[7; 24]));
            for _hop in 0..3 {
                let sent = workers.iter_mut().flat_map(|worker| worker.flush(1));
                let sent = Vec::from_iter(
                    sent.map(|(peer, message)| (peer.address.parse::<u32>().unwrap(), message)),
                );
                for (place, message) in sent {
                    for (&span, entries) in &message.entries {
                        assert!(
                            workers[place as usize].pass_on(span, entries) && **entries == [7; 24]
                        );
                        received.push(place);
                    }
                }
            }
            received.sort_unstable();
            assert_eq!(received, Vec::from_iter(1..size));
        }
    }

    #[test]
    fn what_waits_is_bounded() {
        let mut broadcast =
            Broadcast { ring: v1::Ring { size: 4096, ..Default::default() }, ..Default::default() };
        assert!(!(0..100).all(|_| broadcast.add(&[0; 2400])));
        broadcast.flush(1);
        assert!(!(1..100).all(|span| broadcast.pass_on(span, &[0; 24])));
    }
}
