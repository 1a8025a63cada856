//! Where the table entries of one search go: to the other workers, to the journal, and from the
//! journal to a worker that is new to the search.

mod ring;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use manyply_common::{Event, Partition};
use manyply_proto::nanos;
use manyply_proto::v1::{self, to_worker};
use manyply_search::alphabeta::Policy;
use manyply_search::checkpoint::{CheckpointWriter, keep_costly, select_entries};
use manyply_search::runtime::lock;
use manyply_search::{Options, SHARED_ENTRY_BYTES};
use prost::bytes::Bytes;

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
    ring: Ring,
    /// When the ring and the terms are next reviewed.
    next_review: Duration,
    /// Entries are shared whenever there are several workers.
    may_share: bool,
    /// Entries are kept in the journal.
    pub is_journalled: bool,
    /// The least cost of an entry for the journal, as each worker that has had a job was last told it.
    told: BTreeMap<WorkerId, u64>,
    restored: Option<Restored>,
}

impl EntryExchange {
    pub fn shared(options: &Options) -> SharedExchange {
        let may_share = options.partition == Partition::Tree
            && Policy::new(options.split, options.switches, 1).uses_table;
        Arc::new(Mutex::new(Self {
            ring: Ring::default(),
            next_review: Duration::ZERO,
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
        if let Some(least_nodes) = self.ask_journal(context)
            && self.told.insert(worker, least_nodes).is_none()
        {
            self.restore(context, worker);
        }
        // Beside other workers, the standby only tries suspect jobs.
        if self.shares(context) && !context.workers[worker].standby {
            lock(&context.search.relay).subscribe(worker);
            self.ring.add(worker);
        }
        self.terms(context)
    }

    /// Saves the manager's own entries, and leaves them for the relay.
    pub fn add(&self, context: &mut Context<'_>, entries: Vec<u8>) {
        context.search.journal.iter_mut().for_each(|journal| journal.collect(&entries));
        if !entries.is_empty() && self.shares(context) {
            lock(&context.search.relay).add(None, entries.into());
        }
    }

    /// Saves the entries that the relay has left in a worker's update, and notes what the worker
    /// says of its links. Returns the entries for the manager's table.
    pub fn receive(
        &mut self,
        context: &mut Context<'_>,
        worker: WorkerId,
        update: &v1::Update,
    ) -> Vec<u8> {
        self.ring.note(worker, update);
        context.search.journal.iter_mut().for_each(|journal| journal.collect(&update.entries));
        let mut for_manager = Vec::new();
        if self.shares(context) {
            let least_nodes = lock(&context.search.relay).least_nodes_for_manager();
            keep_costly(&update.entries, least_nodes, &mut for_manager);
        }
        for_manager
    }

    pub fn forget(&mut self, worker: WorkerId) {
        self.ring.remove(worker);
    }

    /// Once a period, tells the workers of any change to the ring or the terms. A job lasts about
    /// `job_time`.
    pub fn review(&mut self, context: &mut Context<'_>, job_time: Duration) {
        if context.now < self.next_review {
            return;
        }
        let (now, mut rings) = (context.now, self.ring.lay_out(context));
        let (workers, has_new_terms) = {
            let mut relay = lock(&context.search.relay);
            let kind = |terms: v1::Sharing| (terms.direct.is_some(), terms.least_nodes);
            let before = kind(relay.terms());
            relay.set_direct(now, self.ring.terms(context, job_time));
            self.next_review = now + relay.review(now, context.least_threads(), job_time);
            (relay.workers(), kind(relay.terms()) != before)
        };
        if self.ring.has_just_failed(now) {
            let notice = "some workers cannot reach each other, so their table entries go through the \
                          manager, which is slower";
            context.tell(Event::Notice(notice.to_owned()));
        }
        for worker in workers {
            let ring = rings.remove(&worker);
            if has_new_terms || ring.is_some() {
                self.send_terms(context, worker, ring);
            }
        }
    }

    /// Tells workers when the journal wants fewer entries.
    pub fn update_terms(&mut self, context: &mut Context<'_>) {
        let Some(least_nodes) = self.ask_journal(context) else { return };
        self.restored.take_if(|restored| context.now >= restored.taken + RESTORE_PERIOD);
        self.told.retain(|&worker, _| context.workers.get(worker).is_some());
        for (&worker, _) in self.told.iter().filter(|&(_, &told)| told != least_nodes) {
            self.send_terms(context, worker, None);
        }
        self.told.values_mut().for_each(|told| *told = least_nodes);
    }

    fn journal<'a>(&self, context: &'a Context<'_>) -> Option<&'a CheckpointWriter> {
        context.search.journal.as_ref().filter(|_| self.is_journalled)
    }

    /// The cost of the cheapest entry that the journal now wants, of which the relay is told too.
    fn ask_journal(&self, context: &Context<'_>) -> Option<u64> {
        let least_nodes = self.journal(context).map(CheckpointWriter::least_nodes);
        lock(&context.search.relay).least_nodes_for_journal = least_nodes;
        least_nodes
    }

    /// Which entries workers should send, if any.
    fn terms(&self, context: &Context<'_>) -> Option<v1::Sharing> {
        if self.shares(context) {
            return Some(lock(&context.search.relay).terms());
        }
        let least_nodes = self.journal(context)?.least_nodes();
        Some(v1::Sharing { least_nodes, period_nanos: nanos(SENDING_PERIOD), direct: None })
    }

    fn send_terms(&self, context: &mut Context<'_>, worker: WorkerId, ring: Option<v1::Ring>) {
        let (search, sharing) = (context.search.id, self.terms(context));
        let terms = v1::Entries { search, batches: Vec::new(), sharing, ring };
        context.send(worker, to_worker::Body::Entries(terms));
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
