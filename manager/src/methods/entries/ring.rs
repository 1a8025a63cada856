//! Lays a search's workers out in a ring, round which they send table entries to each other.

use std::collections::BTreeMap;
use std::time::Duration;

use manyply_proto::{nanos, v1};

use crate::scheduler::{Context, WorkerId};

/// However many threads a worker has, it sends no more often than this.
const SHORTEST_PERIOD: Duration = Duration::from_micros(300);
/// Where jobs are long, it sends only this many times in one, or once in this period.
const FLUSHES_PER_JOB: u32 = 32;
const LONG_JOB_PERIOD: Duration = Duration::from_millis(4);

/// A link that is missing for this long is not merely being opened.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Ring {
    /// Each worker, and whether it last said that it lacks a link.
    is_unlinked: BTreeMap<WorkerId, bool>,
    /// A worker has come or gone since the ring was laid out.
    is_stale: bool,
    /// Every worker that was laid out listens for the others.
    is_whole: bool,
    /// Since when some link has been missing, and whether the user has been told of one.
    broken_since: Option<Duration>,
    has_failed: bool,
}

impl Ring {
    pub fn add(&mut self, worker: WorkerId) {
        self.is_unlinked.entry(worker).or_insert_with(|| {
            self.is_stale = true;
            false
        });
    }

    pub fn remove(&mut self, worker: WorkerId) {
        self.is_stale |= self.is_unlinked.remove(&worker).is_some();
    }

    /// Notes what a worker says of its links.
    pub fn note(&mut self, worker: WorkerId, update: &v1::Update) {
        self.is_unlinked.entry(worker).and_modify(|known| *known = update.unlinked);
    }

    /// Each worker's new place, if workers have come or gone.
    pub fn lay_out(&mut self, context: &Context<'_>) -> BTreeMap<WorkerId, v1::Ring> {
        if !std::mem::take(&mut self.is_stale) {
            return BTreeMap::new();
        }
        let workers = self.is_unlinked.keys();
        let peers: Option<Vec<_>> =
            workers.clone().map(|&id| context.workers[id].peer.as_ref()).collect();
        self.is_whole = peers.as_ref().is_some_and(|peers| peers.len() > 1);
        let Some(peers) = peers.filter(|_| self.is_whole) else { return BTreeMap::new() };
        let (size, radix) = (peers.len(), context.search.tuning.ring_radix);
        let ring = |place: usize| {
            let neighbour =
                |distance: usize| (distance as u32, peers[(place + distance) % size].clone());
            v1::Ring {
                size: size as u32,
                neighbours: distances(size, radix).map(neighbour).collect(),
            }
        };
        workers.enumerate().map(|(place, &id)| (id, ring(place))).collect()
    }

    fn is_linked(&self) -> bool {
        self.is_whole && self.is_unlinked.values().all(|&is_unlinked| !is_unlinked)
    }

    /// Whether some link has now been missing for long, for the first time.
    pub fn has_just_failed(&mut self, now: Duration) -> bool {
        let is_broken = self.is_unlinked.len() > 1 && !self.is_linked();
        self.broken_since = is_broken.then(|| self.broken_since.unwrap_or(now));
        self.broken_since.is_some_and(|since| now - since >= PATIENCE)
            && !std::mem::replace(&mut self.has_failed, true)
    }

    /// The terms on which workers send to each other, where jobs last about `job_time`.
    /// There are none while some cannot.
    pub fn terms(&self, context: &Context<'_>, job_time: Duration) -> Option<v1::Direct> {
        if !self.is_linked() {
            return None;
        }
        let (tuning, size, threads) =
            (&context.search.tuning, self.is_unlinked.len(), context.least_threads() as f64);
        let neighbours = distances(size, tuning.ring_radix).count() as f64;
        let affordable = Duration::from_secs_f64(tuning.peer_seconds * neighbours / threads);
        let period =
            affordable.max((job_time / FLUSHES_PER_JOB).clamp(SHORTEST_PERIOD, LONG_JOB_PERIOD));
        let intake = tuning.peer_bytes.min(tuning.intake_bytes * threads);
        Some(v1::Direct {
            bytes_per_second: (intake / size as f64) as u64,
            period_nanos: nanos(period),
        })
    }
}

/// How far ahead a worker's neighbours are in a ring of this `size`: at each multiple of each power
/// of `radix`. An entry then takes a hop for each digit of a place.
fn distances(size: usize, radix: usize) -> impl Iterator<Item = usize> {
    let radix = radix.max(2);
    let powers = std::iter::successors(Some(1), move |power| Some(power * radix));
    powers
        .flat_map(move |power| (1..radix).map(move |digit| digit * power))
        .take_while(move |&distance| distance < size)
}
