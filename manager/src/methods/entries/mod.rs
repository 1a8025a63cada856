//! Where the table entries of one search go: to the other workers, to the journal, and from the
//! journal to a worker that is new to the search.

mod relay;
mod ring;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use manyply_common::{Event, Partition};
use manyply_proto::nanos;
use manyply_proto::v1::{self, to_worker};
use manyply_search::alphabeta::Policy;
use manyply_search::checkpoint::{CheckpointWriter, keep_costly, select_entries};
use manyply_search::{Options, SHARED_ENTRY_BYTES};
use prost::bytes::Bytes;

use self::relay::Relay;
use self::ring::Ring;
use crate::scheduler::{Context, WorkerId};

/// The entries that are restored to all workers together, and the fewest for each.
const RESTORED_ENTRIES: usize = 1 << 24;
const LEAST_RESTORED: usize = 1 << 14;
/// They go in messages of this many, which a worker takes in between two pings.
const MESSAGE_ENTRIES: usize = 4096;
/// Workers that join within this time of each other are sent the same entries.
const RESTORE_PERIOD: Duration = Duration::from_secs(2);
/// How often workers send entries that are for the journal alone.
const SENDING_PERIOD: Duration = Duration::from_millis(10);

/// The journal's entries, as they are sent before a worker's first job.
struct Restored {
    entries: Bytes,
    taken: Duration,
}

/// The one exchange of a search, which each of its methods uses in its turn.
pub(super) type SharedExchange = Arc<Mutex<EntryExchange>>;

pub(super) struct EntryExchange {
    relay: Relay,
    ring: Ring,
    /// Entries are shared whenever there are several workers.
    may_share: bool,
    /// Entries are kept in the journal.
    pub is_journalled: bool,
    /// The least cost of an entry for the journal, as each worker that has had a job was last told it.
    told: BTreeMap<WorkerId, u64>,
    restored: Option<Restored>,
}

impl EntryExchange {
    pub fn shared(context: &Context<'_>, options: &Options) -> SharedExchange {
        let may_share = options.partition == Partition::Tree
            && Policy::new(options.split, options.switches, 1).uses_table;
        let (relay, ring) = (Relay::new(context.now, context.search.tuning), Ring::default());
        Arc::new(Mutex::new(Self {
            relay,
            ring,
            may_share,
            is_journalled: false,
            told: BTreeMap::new(),
            restored: None,
        }))
    }

    /// Whether entries pass between the workers.
    pub fn shares(&self, context: &Context<'_>) -> bool {
        self.may_share && context.members().len() > 1
    }

    /// Readies a worker for a job, and gives the terms on which it should send entries.
    pub fn enlist(&mut self, context: &mut Context<'_>, worker: WorkerId) -> Option<v1::Sharing> {
        if !context.workers[worker].shares_entries {
            return None;
        }
        if let Some(least_nodes) = self.journal(context).map(CheckpointWriter::least_nodes)
            && self.told.insert(worker, least_nodes).is_none()
        {
            self.restore(context, worker);
        }
        // Beside other workers, the standby only tries suspect jobs.
        if self.shares(context) && !context.workers[worker].standby {
            self.relay.subscribe(worker);
            self.ring.add(worker);
        }
        self.terms(context)
    }

    /// Saves and passes on the entries of a worker, or with no `sender` the manager's own. Returns
    /// those for the manager's table.
    pub fn add(
        &mut self,
        context: &mut Context<'_>,
        sender: Option<WorkerId>,
        mut entries: Bytes,
    ) -> Vec<u8> {
        context.search.journal.iter_mut().for_each(|journal| journal.collect(&entries));
        if !self.shares(context) {
            return Vec::new();
        }
        if sender.is_some() && self.terms(context) != Some(self.relay.terms()) {
            // The journal has asked for more than the links have room for.
            let mut costly = Vec::new();
            keep_costly(&entries, self.relay.terms().least_nodes, &mut costly);
            entries = costly.into();
        }
        let mut for_manager = Vec::new();
        keep_costly(&entries, self.relay.least_nodes_for_manager(), &mut for_manager);
        self.relay.add(sender, entries);
        for_manager
    }

    /// Takes in a worker's entries, and what it says of its links. Returns those for the manager's table.
    pub fn receive(
        &mut self,
        context: &mut Context<'_>,
        worker: WorkerId,
        update: v1::Update,
    ) -> Vec<u8> {
        self.relay.acknowledge(worker, &update);
        self.ring.note(worker, &update);
        self.add(context, Some(worker), update.entries)
    }

    pub fn forget(&mut self, worker: WorkerId) {
        self.relay.forget(worker);
        self.ring.remove(worker);
    }

    /// When entries that wait are due.
    pub fn due(&self) -> Option<Duration> {
        self.relay.due()
    }

    /// Once a period, sends the entries that wait, and any change of the ring or the terms. A job
    /// lasts about `job_time`.
    pub fn flush(&mut self, context: &mut Context<'_>, job_time: Duration) {
        if !self.relay.is_due(context.now) {
            return;
        }
        let kind = |terms: v1::Sharing| (terms.direct.is_some(), terms.least_nodes);
        let (before, mut rings) = (kind(self.relay.terms()), self.ring.lay_out(context));
        self.relay.set_direct(context.now, self.ring.terms(context, job_time));
        let mut batches = self.relay.flush(context.now, context.least_threads(), job_time);
        if self.ring.has_just_failed(context.now) {
            let notice = "some workers cannot reach each other, so their table entries go through the \
                          manager, which is slower";
            context.tell(Event::Notice(notice.to_owned()));
        }
        let has_new_terms = kind(self.relay.terms()) != before;
        for worker in self.relay.workers() {
            let (batches, ring) = (batches.remove(&worker), rings.remove(&worker));
            if has_new_terms || batches.is_some() || ring.is_some() {
                self.send(context, worker, batches.unwrap_or_default(), ring);
            }
        }
    }

    /// Tells workers when the journal wants fewer entries.
    pub fn update_terms(&mut self, context: &mut Context<'_>) {
        let Some(least_nodes) = self.journal(context).map(CheckpointWriter::least_nodes) else {
            return;
        };
        self.restored.take_if(|restored| context.now >= restored.taken + RESTORE_PERIOD);
        self.told.retain(|&worker, _| context.workers.get(worker).is_some());
        for (&worker, _) in self.told.iter().filter(|&(_, &told)| told != least_nodes) {
            self.send(context, worker, Vec::new(), None);
        }
        self.told.values_mut().for_each(|told| *told = least_nodes);
    }

    fn journal<'a>(&self, context: &'a Context<'_>) -> Option<&'a CheckpointWriter> {
        context.search.journal.as_ref().filter(|_| self.is_journalled)
    }

    /// Which entries workers should send: those that the relay wants, and those for the journal.
    fn terms(&self, context: &Context<'_>) -> Option<v1::Sharing> {
        let relayed = self.shares(context).then(|| self.relay.terms());
        let Some(journal) = self.journal(context) else { return relayed };
        let terms = relayed.unwrap_or(v1::Sharing {
            least_nodes: u64::MAX,
            period_nanos: nanos(SENDING_PERIOD),
            direct: None,
        });
        Some(v1::Sharing { least_nodes: terms.least_nodes.min(journal.least_nodes()), ..terms })
    }

    fn send(
        &self,
        context: &mut Context<'_>,
        worker: WorkerId,
        batches: Vec<Bytes>,
        ring: Option<v1::Ring>,
    ) {
        let entries =
            v1::Entries { search: context.search.id, batches, sharing: self.terms(context), ring };
        context.send(worker, to_worker::Body::Entries(entries));
    }

    /// Sends a worker the journal's entries.
    fn restore(&mut self, context: &mut Context<'_>, worker: WorkerId) {
        let Some(journal) = self.journal(context) else { return };
        let restored = self.restored.get_or_insert_with(|| {
            let most = (RESTORED_ENTRIES / context.members().len().max(1)).max(LEAST_RESTORED);
            let all = journal.saved().entries;
            let fits = all.len() <= most * SHARED_ENTRY_BYTES;
            let entries = if fits { all } else { select_entries(&all, most) };
            Restored { entries: entries.into(), taken: context.now }
        });
        for part in restored.entries.chunks(MESSAGE_ENTRIES * SHARED_ENTRY_BYTES) {
            let restore = v1::Restore { entries: restored.entries.slice_ref(part) };
            context.send(worker, to_worker::Body::Restore(restore));
        }
    }
}
