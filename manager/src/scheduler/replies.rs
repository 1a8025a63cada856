//! What a search does with its workers' messages, and with their loss.

use std::time::Duration;

use manyply_common::Event;
use manyply_common::text::printable;
use manyply_proto::v1::{self, from_worker};
use manyply_search::AnyPosition;
use manyply_search::runtime::lock;

use super::commands::{JobId, WorkerId};
use super::context::Context;
use super::coordinator::{Coordinator, Rejection};
use super::leases::LeaseState;
use super::poison::STANDBY_LOSSES;
use super::task::Place;

/// The most characters that are kept of a worker's reason for a refusal, which may be a traceback.
const REASON_CHARS: usize = 4000;

/// One worker's part in one search. A method returns an error, with the reason, if the search must fail.
pub(super) struct Replies<'a, 'b> {
    pub context: &'a mut Context<'b>,
    pub coordinator: &'a mut dyn Coordinator,
    pub worker: WorkerId,
}

impl Replies<'_, '_> {
    pub fn receive(&mut self, body: from_worker::Body) -> Result<(), String> {
        match body {
            from_worker::Body::Result(result) => self.take_result(result),
            from_worker::Body::Update(update) => self.take_update(update),
            from_worker::Body::HandBack(back) => self.take_hand_back(back.job, &back.reason),
            from_worker::Body::Refusal(refusal) if refusal.contradiction => {
                let reason = refusal.reason.chars().take(REASON_CHARS).collect();
                self.reject(Rejection::Contradiction(reason))
            }
            from_worker::Body::Refusal(refusal) => self.take_refusal(&refusal.reason),
            _ => Ok(()),
        }
    }

    /// The worker is gone, and its jobs go to others. Unless it had said that it was leaving, one
    /// of them may be what killed it.
    pub fn lose(&mut self, root: &AnyPosition) -> Result<(), String> {
        let mut leases = self.context.end_leases(self.worker);
        let (worker, search) = (&self.context.workers[self.worker], &mut *self.context.search);
        leases.retain(|lease| {
            !worker.leaving && lease.state != LeaseState::Cancelled && lease.task.is_some()
        });
        leases.iter().for_each(|lease| search.suspects.blame(lease, worker.heard));
        search.pace.forget(self.worker);
        search.eligible.forget(self.worker);
        lock(&search.relay).forget(self.worker);
        self.coordinator.forget(self.worker);
        let Some(fatal) = leases.first().filter(|_| worker.standby) else { return Ok(()) };
        search.suspects.standby_losses += 1;
        if search.suspects.standby_losses < STANDBY_LOSSES {
            return Ok(());
        }
        Err(format!(
            "the manager's own worker died {STANDBY_LOSSES} times in this search, last in the job \
             {}; the game's code may crash or hang there, or memory may be short",
            describe(root, &fatal.place)
        ))
    }

    fn take_update(&mut self, update: v1::Update) -> Result<(), String> {
        let more = update.nodes.saturating_sub(self.context.search.stats.nodes_of(self.worker));
        self.context.workers.note_usage(self.worker, more, update.peak_memory);
        self.context.search.stats.count(self.worker, update.nodes);
        update
            .to_peers
            .into_iter()
            .for_each(|sent| self.context.search.stats.count_peer_messages(sent));
        let taken = self.coordinator.on_update(self.context, self.worker, update);
        taken.or_else(|rejection| self.reject(rejection))
    }

    fn take_result(&mut self, mut result: v1::JobResult) -> Result<(), String> {
        let runs = self.context.search.leases.get_mut(result.job).runs();
        if runs && !result.has_answer() && !self.context.workers[self.worker].leaving {
            // Given the same job again, it might drop it for ever.
            return self.take_hand_back(result.job, "it drops its jobs");
        }
        let lease = self.context.end_lease(result.job, Some(result.nodes));
        if let Some(update) = result.update.take() {
            self.take_update(update)?;
        }
        if let Some(begun) = lease.begun.filter(|_| result.has_answer()) {
            let Context { now, search, workers, .. } = self.context;
            let (worker, age) = (&workers[self.worker], *now - lease.sent);
            let held = Duration::from_nanos(result.held_nanos).min(age);
            // A pool runs its queued job beside the first, so each has a part of the threads.
            let threads = worker.threads as f64 / worker.threads.min(worker.jobs.len() + 1) as f64;
            search.pace.observe_job(self.worker, result.nodes, held.min(*now - begun), threads);
            search.pace.observe_trip(age - held);
        }
        let taken = self.coordinator.on_result(self.context, &lease, result);
        taken.or_else(|rejection| self.reject(rejection))
    }

    /// The worker cannot do a job. From now on it gets only shallower ones.
    fn take_hand_back(&mut self, job: JobId, reason: &str) -> Result<(), String> {
        let depth = self.context.end_lease(job, None).place.depth;
        let worker = &self.context.workers[self.worker];
        if worker.leaving {
            return Ok(());
        }
        if depth < 2 || worker.standby {
            return self.take_refusal(reason);
        }
        self.context.search.eligible.limit_depth(self.worker, depth - 1);
        Ok(())
    }

    fn take_refusal(&mut self, reason: &str) -> Result<(), String> {
        self.context.end_leases(self.worker);
        lock(&self.context.search.relay).forget(self.worker);
        self.coordinator.forget(self.worker);
        if !self.context.search.eligible.exclude(self.worker) {
            return Ok(());
        }
        let worker = &self.context.workers[self.worker];
        let reason = printable(&reason.chars().take(REASON_CHARS).collect::<String>());
        let notice = format!("the worker {} cannot take part: {reason}", worker.name);
        if worker.standby {
            return Err(notice);
        }
        self.context.tell(Event::Notice(notice));
        Ok(())
    }

    fn reject(&mut self, rejection: Rejection) -> Result<(), String> {
        match rejection {
            Rejection::Impossible(reason) => self.take_refusal(reason),
            contradiction => Err(contradiction.into_failure(self.context)),
        }
    }
}

/// A job's place in the user's terms.
fn describe(root: &AnyPosition, place: &Place) -> String {
    if !place.is_in_the_tree() {
        return "that it was given".to_owned();
    }
    let mut position = root.clone();
    let text = |&index: &u16| {
        let text = position.move_text(index.into());
        position = position.play(index.into());
        text
    };
    let moves = Vec::from_iter(place.path.iter().map(text));
    format!("of depth {} after the moves {}", place.depth, moves.join(" "))
}
