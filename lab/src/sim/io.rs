//! What stands for the process round a simulated worker's job queue.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use manyply_common::InputError;
use manyply_proto::v1::{self, from_worker};
use manyply_search::runtime::{Workload, lock};
use manyply_worker::{Delivery, KnownGame, WorkerIo};

use super::cores::Clock;

/// What the queue of some link has asked for. The world does it between two turns.
#[expect(clippy::large_enum_variant, reason = "nearly all are messages to the manager")]
pub(super) enum IoRequest {
    Send { link: usize, at: u64, body: from_worker::Body },
    SendToPeer { link: usize, peer: usize, at: u64, message: v1::PeerMessage },
    Start { link: usize, workload: Arc<dyn Workload> },
}

/// Past this much on its way out of a machine, the links to its peers take no more entries.
const PEER_BUFFER_BYTES: u64 = 256 << 10;

pub(super) struct SimulatedIo {
    link: usize,
    games: Vec<KnownGame>,
    clock: Arc<Mutex<Clock>>,
    requests: Arc<Mutex<Vec<IoRequest>>>,
    pub network_nanos: AtomicU64,
    /// When its machine's network card has sent all that it has for peers, and its bytes a second.
    pub card_free: AtomicU64,
    bandwidth: u64,
    /// Until when it is cut off from its peers.
    pub isolated_until: AtomicU64,
}

impl SimulatedIo {
    pub fn new(
        link: usize,
        games: Vec<KnownGame>,
        bandwidth: u64,
        clock: &Arc<Mutex<Clock>>,
        requests: &Arc<Mutex<Vec<IoRequest>>>,
    ) -> Arc<Self> {
        let (clock, requests) = (Arc::clone(clock), Arc::clone(requests));
        let (network_nanos, card_free, isolated_until) = Default::default();
        Arc::new(Self {
            link,
            games,
            clock,
            requests,
            network_nanos,
            card_free,
            bandwidth,
            isolated_until,
        })
    }
}

impl WorkerIo for SimulatedIo {
    fn send(&self, body: from_worker::Body) {
        let mut clock = lock(&self.clock);
        // The core's turn must end, in case the answer comes before it would otherwise.
        clock.horizon = clock.now;
        lock(&self.requests).push(IoRequest::Send { link: self.link, at: clock.now, body });
    }

    fn ensure_link(&self, _peer: &v1::Peer) -> bool {
        lock(&self.clock).now >= self.isolated_until.load(Ordering::Relaxed)
    }

    fn send_to_peer(&self, peer: &v1::Peer, message: v1::PeerMessage) -> Delivery {
        let (link, mut clock) = (self.link, lock(&self.clock));
        let backlog = self.card_free.load(Ordering::Relaxed).saturating_sub(clock.now);
        let is_full = message.parcels.is_none()
            && backlog > PEER_BUFFER_BYTES * 1_000_000_000 / self.bandwidth;
        if !is_full {
            let peer = peer.address.parse().expect("the number of a link");
            clock.horizon = clock.now;
            lock(&self.requests).push(IoRequest::SendToPeer { link, peer, at: clock.now, message });
        }
        if is_full { Delivery::LinkFull } else { Delivery::Queued }
    }

    fn start(&self, workload: Arc<dyn Workload>) {
        lock(&self.requests).push(IoRequest::Start { link: self.link, workload });
    }

    fn clear_table(&self) {
        // Only a contradiction leads here, and that ends the run.
    }

    fn game(&self, name: &str) -> Result<KnownGame, InputError> {
        let known = self.games.iter().find(|known| known.game.name() == name);
        Ok(known.expect("the game of a simulated search").clone())
    }

    fn network_time(&self) -> Duration {
        Duration::from_nanos(self.network_nanos.load(Ordering::Relaxed))
    }

    fn peak_memory(&self) -> u64 {
        0
    }
}
