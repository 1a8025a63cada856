//! Where a worker's costly table entries go: to the manager with each update, and round the ring
//! of its peers while the manager says that all are linked.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use manyply_proto::{nanos, v1};
use manyply_search::checkpoint::keep_costly;
use manyply_search::runtime::lock;
use manyply_search::{Outbox, Threshold};

use crate::executor::{Surroundings, UPDATE_PERIOD};
use crate::io::Delivery;
use crate::peers::Broadcast;

/// The manager's entries are acknowledged after this many bytes, if no update has done so.
const ACKNOWLEDGE_BYTES: u64 = 32 << 10;
/// The first threshold for the entries that go to peers.
const FIRST_NODES: u64 = 128;

struct State {
    outbox: Arc<Outbox>,
    terms: Option<v1::Sharing>,
    broadcast: Broadcast,
    /// It keeps this worker's own entries for its peers within their budget.
    threshold: Threshold,
    /// What the next update is to say.
    for_manager: Vec<u8>,
    overflowed: bool,
    to_peers: v1::Traffic,
    /// The bytes of entries from the manager, and those that it knows to have come.
    received: u64,
    acknowledged: u64,
}

impl State {
    fn direct(&self) -> Option<v1::Direct> {
        self.terms?.direct
    }

    /// Has the pool collect the entries that the manager or the peers want.
    fn apply_terms(&self) {
        let for_manager = self.terms.map_or(u64::MAX, |terms| terms.least_nodes);
        let for_peers = self.direct().map_or(u64::MAX, |_| self.threshold.least_nodes());
        self.outbox.collect_from(for_manager.min(for_peers));
    }

    /// Empties the pool's outbox.
    fn collect(&mut self) {
        let Some(terms) = self.terms else { return };
        let (entries, overflowed) = (self.outbox.take(), self.outbox.take_overflow());
        if terms.direct.is_none() {
            self.overflowed |= overflowed;
            return self.for_manager.extend(entries);
        }
        let mut for_peers = Vec::new();
        keep_costly(&entries, terms.least_nodes, &mut self.for_manager);
        keep_costly(&entries, self.threshold.least_nodes(), &mut for_peers);
        self.threshold.count(for_peers.len());
        self.threshold.note_congestion(!self.broadcast.add(&for_peers) || overflowed);
    }
}

/// The entries of one search at one worker.
pub(super) struct Exchange {
    around: Surroundings,
    /// When entries next go to the peers, in nanoseconds of the host's clock.
    next_flush: AtomicU64,
    state: Mutex<State>,
}

impl Exchange {
    pub fn new(around: Surroundings, outbox: Arc<Outbox>) -> Self {
        let state = State {
            outbox,
            terms: None,
            broadcast: Broadcast::default(),
            threshold: Threshold::new(around.host.now(), FIRST_NODES),
            for_manager: Vec::new(),
            overflowed: false,
            to_peers: v1::Traffic::default(),
            received: 0,
            acknowledged: 0,
        };
        Self { around, next_flush: AtomicU64::new(0), state: Mutex::new(state) }
    }

    pub fn set_terms(&self, terms: Option<v1::Sharing>) {
        let state = &mut *lock(&self.state);
        let before = std::mem::replace(&mut state.terms, terms).and_then(|terms| terms.direct);
        if before.is_none() && state.direct().is_some() {
            self.next_flush.store(0, Ordering::Relaxed);
        }
        state.apply_terms();
    }

    /// Takes note of a message from the manager. Returns whether that needs an update now.
    pub fn receive(&self, v1::Entries { batches, sharing, ring, .. }: &v1::Entries) -> bool {
        self.set_terms(*sharing);
        let state = &mut *lock(&self.state);
        if let Some(ring) = ring {
            state.broadcast.set_ring(ring.clone());
            self.open_links(state);
        }
        for batch in batches {
            state.received += batch.len() as u64;
            if state.direct().is_some() {
                state.broadcast.add(batch);
            }
        }
        state.received - state.acknowledged >= ACKNOWLEDGE_BYTES
    }

    /// Keeps a peer's entries for the workers that this one must pass them on to. An idle worker
    /// sends only now, and so needs no timer.
    pub fn pass_on(&self, message: &v1::PeerMessage) {
        let mut state = lock(&self.state);
        for (&span, entries) in &message.entries {
            state.broadcast.pass_on(span, entries);
        }
        drop(state);
        self.flush_if_due();
    }

    /// Sends the peers what waits for them, once a period.
    pub fn flush_if_due(&self) {
        let now = self.around.host.now();
        let is_due = || nanos(now) >= self.next_flush.load(Ordering::Relaxed);
        let Some(mut state) = is_due().then(|| lock(&self.state)).filter(|_| is_due()) else {
            return;
        };
        let (direct, state) = (state.direct(), &mut *state);
        let period =
            direct.map_or(UPDATE_PERIOD, |direct| Duration::from_nanos(direct.period_nanos));
        self.next_flush.store(nanos(now + period.min(UPDATE_PERIOD)), Ordering::Relaxed);
        let Some(direct) = direct else { return };
        state.collect();
        let (mut queued, mut full) = (0, 0);
        for (peer, message) in state.broadcast.flush(self.around.search) {
            let bytes: usize = message.entries.values().map(|entries| entries.len()).sum();
            match self.around.io.send_to_peer(peer, message) {
                Delivery::Queued => {
                    (queued, state.to_peers.bytes) =
                        (queued + 1, state.to_peers.bytes + bytes as u64)
                }
                Delivery::LinkFull => full += 1,
                Delivery::LinkDown => {}
            }
        }
        state.to_peers.messages += queued;
        // A few slow neighbours only miss entries, and the others go on as before.
        state.threshold.note_congestion(full > queued);
        if state.threshold.is_due(now, period) {
            state.threshold.review(now, direct.bytes_per_second as f64);
            state.apply_terms();
        }
    }

    /// See [`Executor::fill_update`](crate::executor::Executor::fill_update).
    pub fn fill_update(&self, update: &mut v1::Update) -> Duration {
        let state = &mut *lock(&self.state);
        state.collect();
        (update.received, state.acknowledged) = (state.received, state.received);
        update.entries = std::mem::take(&mut state.for_manager).into();
        update.overflowed = std::mem::take(&mut state.overflowed);
        update.to_peers =
            Some(std::mem::take(&mut state.to_peers)).filter(|sent| sent.messages > 0);
        update.unlinked = !self.open_links(state);
        state.terms.map_or(UPDATE_PERIOD, |terms| {
            Duration::from_nanos(terms.period_nanos).min(UPDATE_PERIOD)
        })
    }

    /// Dials each neighbour that has no link. Returns whether all have one.
    fn open_links(&self, state: &State) -> bool {
        state.broadcast.neighbours().filter(|peer| !self.around.io.ensure_link(peer)).count() == 0
    }
}
