//! The coordinator of a solve or a proof. It lets the coordinators of its methods take turns, until
//! one has the answer.

use std::collections::BTreeMap;
use std::time::Duration;

use manyply_common::{Event, Method, Progress, Report};
use manyply_proto::v1::{self, to_worker};
use manyply_search::alphabeta::{Policy, Problem};
use manyply_search::checkpoint::Checkpoint;
use manyply_search::runtime::lock;
use manyply_search::solve::{Effort, Turns, merge_progress, merge_reports};
use manyply_search::{Goal, Request, replay};

use super::alphabeta::AlphaBetaCoordinator;
use super::dfpn::ProofCoordinator;
use super::entries::{EntryExchange, SharedExchange};
use super::retrograde::RetrogradeCoordinator;
use crate::scheduler::{
    Context, Coordinator, JobId, Lease, Place, Rejection, Submission, Task, TaskKey, Wanted,
    Worker, WorkerId,
};

/// A turn lasts at least this many round trips, since its last jobs are cancelled.
const LEAST_TRIPS: u32 = 20;

pub(super) struct TurnsCoordinator {
    request: Request,
    fingerprint: u64,
    turns: Turns,
    turn_start: Duration,
    /// Those that have had a turn.
    methods: BTreeMap<Method, Box<dyn Coordinator>>,
    entries: SharedExchange,
    /// The work of earlier runs, for the methods that have not started, and the answer if it holds that.
    saved: Option<Checkpoint>,
    recalled: Option<Report>,
    is_over: bool,
}

impl TurnsCoordinator {
    pub fn new(
        &Submission { request, fingerprint, .. }: &Submission<'_>,
        context: &Context<'_>,
    ) -> Result<Self, String> {
        let mut turns = Turns::new(request);
        if request.options.goal != Goal::Prove {
            // Only the workers know whether an earlier analysis has the answer.
            turns.start_with_retrograde();
        }
        let mut coordinator = Self {
            request: request.clone(),
            fingerprint,
            turns,
            turn_start: context.now,
            methods: BTreeMap::new(),
            entries: EntryExchange::shared(&request.options),
            saved: None,
            recalled: None,
            is_over: false,
        };
        coordinator.add_method(context).map(|()| coordinator)
    }

    fn current(&self) -> &dyn Coordinator {
        &*self.methods[&self.turns.method()]
    }

    fn current_mut(&mut self) -> &mut dyn Coordinator {
        &mut **self.methods.get_mut(&self.turns.method()).expect("the method whose turn it is")
    }

    /// Makes the coordinator of the method whose turn it is.
    fn add_method(&mut self, context: &Context<'_>) -> Result<(), String> {
        let (request, entries) = (self.turns.request(), self.entries.clone());
        let cores = context.workers.iter().map(|(_, worker)| worker.threads).sum();
        let problem = || v1::Problem::new(&Problem::new(&request, cores), self.fingerprint);
        let coordinator: Box<dyn Coordinator> = match request.options.method {
            Method::Dfpn => Box::new(ProofCoordinator::new(&request, problem(), entries)),
            Method::Retrograde => {
                Box::new(RetrogradeCoordinator::new(&request, problem(), entries))
            }
            _ => Box::new(AlphaBetaCoordinator::new(&request, self.fingerprint, entries, context)?),
        };
        self.methods.insert(request.options.method, coordinator);
        Ok(())
    }

    /// Gives the present method the work of earlier runs. The first gets the entries for the manager's table.
    fn resume_method(&mut self, context: &mut Context<'_>) -> Result<(), Rejection> {
        let Some(saved) = &mut self.saved else { return Ok(()) };
        let work = Checkpoint { entries: std::mem::take(&mut saved.entries), ..saved.clone() };
        self.current_mut().resume(context, work)
    }

    fn effort(context: &Context<'_>) -> Effort {
        Effort { time: context.now - context.search.start, nodes: context.search.stats.nodes() }
    }

    /// Whether the present turn is over. If not, it sees to a dispatch for when it may be.
    fn is_turn_over(&mut self, context: &mut Context<'_>) -> bool {
        let earliest = self.turn_start + LEAST_TRIPS * context.search.pace.round_trip();
        let is_over = self.turns.is_over(Self::effort(context));
        let due = if is_over {
            Some(earliest)
        } else {
            context.search.start.checked_add(self.turns.end().time)
        };
        due.filter(|&due| due > context.now && due < Duration::MAX)
            .into_iter()
            .for_each(|due| context.search.dispatch_by(due));
        is_over && context.now >= earliest
    }

    /// Gives the turn to the next method, unless the search is over.
    fn pass_turn(&mut self, context: &mut Context<'_>) -> Result<(), Rejection> {
        let (method, is_out) = (self.turns.method(), self.current().is_over());
        let is_answered = is_out && self.current().report(0, Duration::ZERO).score.is_some();
        self.is_over = is_answered || !self.turns.advance(Self::effort(context), is_out, |_| true);
        self.turn_start = context.now;
        if self.is_over || self.turns.method() == method {
            return Ok(());
        }
        context.drop_tasks();
        context.search.eligible.invalidate();
        if !self.methods.contains_key(&self.turns.method()) {
            self.add_method(context).map_err(Rejection::Contradiction)?;
            self.resume_method(context)?;
        }
        Ok(())
    }
}

impl Coordinator for TurnsCoordinator {
    fn resume(&mut self, context: &mut Context<'_>, saved: Checkpoint) -> Result<(), Rejection> {
        let options = &self.request.options;
        self.recalled = (saved.nodes > 0).then(|| replay(&self.request, &saved)).flatten();
        self.is_over = self.recalled.is_some();
        saved
            .notice(self.is_over)
            .into_iter()
            .for_each(|notice| context.tell(Event::Notice(notice)));
        lock(&self.entries).is_journalled =
            Policy::new(options.split, options.switches, 1).uses_table;
        self.saved = Some(saved).filter(|_| !self.is_over);
        self.resume_method(context)
    }

    fn wanted(&mut self, context: &mut Context<'_>) -> Result<Option<Wanted>, Rejection> {
        self.turns
            .take_warning()
            .into_iter()
            .for_each(|warning| context.tell(Event::Notice(warning)));
        while !self.is_over {
            if !self.is_turn_over(context)
                && let Some(wanted) = self.current_mut().wanted(context)?
            {
                return Ok(Some(wanted));
            }
            self.pass_turn(context)?;
        }
        Ok(None)
    }

    fn place(&self, task: TaskKey) -> Place {
        self.current().place(task)
    }

    fn job(&mut self, context: &mut Context<'_>, task: TaskKey, worker: WorkerId) -> v1::Job {
        self.current_mut().job(context, task, worker)
    }

    fn has_capacity(&self, context: &Context<'_>, worker: &Worker) -> bool {
        self.current().has_capacity(context, worker)
    }

    /// The lease of an earlier turn has no task, so no method takes its result for one of its own.
    fn on_result(
        &mut self,
        context: &mut Context<'_>,
        lease: &Lease,
        result: v1::JobResult,
    ) -> Result<(), Rejection> {
        self.current_mut().on_result(context, lease, result)
    }

    fn divide(&mut self, task: TaskKey) {
        self.current_mut().divide(task);
    }

    fn stop(&mut self, interrupted: bool) {
        self.is_over = true;
        self.methods.values_mut().for_each(|method| method.stop(interrupted));
    }

    fn is_over(&self) -> bool {
        self.is_over
    }

    fn progress(&self) -> Progress {
        merge_progress(self.methods.values().map(|method| method.progress()))
    }

    fn report(&self, nodes: u64, elapsed: Duration) -> Report {
        let merged =
            || merge_reports(self.methods.values().map(|method| method.report(nodes, elapsed)));
        let mut report = self.recalled.clone().unwrap_or_else(merged);
        (report.nodes, report.elapsed) = (nodes, elapsed);
        report
    }

    fn save(&mut self, context: &mut Context<'_>) {
        self.current_mut().save(context);
    }

    fn forget(&mut self, worker: WorkerId) {
        self.methods.values_mut().for_each(|method| method.forget(worker));
    }

    fn check_invariants(&self) {
        self.methods.values().for_each(|method| method.check_invariants());
    }

    /// A worker of an earlier release has only alpha-beta.
    fn greatest_depth(&self, worker: &Worker) -> u8 {
        let needs_more = matches!(self.request.options.method, Method::Dfpn | Method::Retrograde);
        if needs_more && !worker.proves() { 0 } else { worker.greatest_depth }
    }

    fn least_depth(&self) -> u8 {
        self.current().least_depth()
    }

    fn cancels(&self) -> bool {
        self.current().cancels()
    }

    fn duplicates(&self) -> bool {
        self.current().duplicates()
    }

    fn revise(&self, job: JobId, task: Task) -> Option<to_worker::Body> {
        self.current().revise(job, task)
    }

    fn on_update(
        &mut self,
        context: &mut Context<'_>,
        worker: WorkerId,
        update: v1::Update,
    ) -> Result<(), Rejection> {
        self.current_mut().on_update(context, worker, update)
    }

    /// Under a node limit a turn may end with no result to cause a dispatch.
    fn after_step(&mut self, context: &mut Context<'_>) {
        if !self.is_over && self.is_turn_over(context) {
            context.search.dispatch_by(context.now);
        }
        self.current_mut().after_step(context);
    }

    fn next_step(&self) -> Option<Duration> {
        self.current().next_step()
    }

    fn steps(&self) -> u64 {
        self.methods.values().map(|method| method.steps()).sum()
    }
}
