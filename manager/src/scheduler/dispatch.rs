//! Brings the workers' jobs into line with what a coordinator wants: revisions, cancels and new jobs.

use std::time::Duration;

use manyply_proto::v1::{self, to_worker};

use super::commands::WorkerId;
use super::context::Context;
use super::coordinator::Coordinator;
use super::fair_share::FairShare;
use super::leases::{Lease, LeaseState, ids};
use super::task::{Division, Placement, Task, Wanted};
use super::workers::most_jobs;

/// One round of dispatching, for one search.
pub(super) struct Dispatcher<'a, 'b> {
    pub context: &'a mut Context<'b>,
    pub coordinator: &'a mut dyn Coordinator,
}

impl Dispatcher<'_, '_> {
    pub fn dispatch(
        &mut self,
        Wanted { mut tasks, division, useful_workers, is_for_one_thread }: Wanted,
        share: &mut FairShare,
    ) {
        let is_alone = share.active_searches == Some(1);
        self.review_spares(&mut tasks);
        self.revise(&tasks);
        let mut waiting = Vec::from_iter(tasks.iter().filter(|task| task.job.is_none()).copied());
        self.try_suspects(&mut waiting);
        // Other searches may be using the first few workers.
        let most = if is_alone { useful_workers } else { usize::MAX };
        let workers = Vec::from_iter(self.context.members().iter().copied().take(most));
        let threads = workers.iter().map(|&id| self.context.workers[id].threads).max().unwrap_or(1);
        // Beside other searches it takes only idle workers, so that each gets its turn.
        let mut open = workers.clone();
        open.retain(|&id| is_alone || self.context.workers[id].jobs.is_empty());
        let rounds = match is_alone {
            true => most_jobs(threads),
            false if is_for_one_thread => threads,
            false => 1,
        };
        let starved = self.assign(&mut waiting, open, rounds, division.is_some());
        if let Some(division) = division {
            if starved > 0 {
                self.divide_too_deep_task(&waiting, &workers);
            }
            self.divide_large_jobs(&tasks, starved, division);
        }
        if !is_alone {
            self.preempt(share, division.is_some());
        }
    }

    /// Gives a task to a worker, under a new lease.
    pub fn lease(&mut self, worker: WorkerId, task: Task) {
        let context = &mut *self.context;
        let (job, place) =
            (self.coordinator.job(context, task.key, worker), self.coordinator.place(task.key));
        let holder = &context.workers[worker];
        let lease = Lease {
            worker,
            task: Some(task),
            place,
            state: LeaseState::Running,
            sent: context.now,
            begun: (holder.jobs.len() < holder.threads).then_some(context.now),
            nodes_before: context.search.stats.nodes_of(worker),
        };
        let id = context.workers.assign(context.now, worker);
        context.search.leases.by_job.insert(id, lease);
        let job =
            v1::Job { search: context.search.id, id, speculation: task.speculation.into(), ..job };
        context.send(worker, to_worker::Body::Job(job));
    }

    /// Cancels each spare job whose task is not wanted, and relies again on one that is the only
    /// job for its task, if its worker answers.
    fn review_spares(&mut self, tasks: &mut [Task]) {
        let context = &mut *self.context;
        for job in ids(context.search.leases.in_state(LeaseState::Spare)) {
            let lease = context.search.leases.get_mut(job);
            let answers = context.search.late.answers(lease.worker, context.workers);
            match tasks.iter_mut().find(|task| Some(task.key) == lease.key()) {
                None => context.call_back(job, LeaseState::Cancelled),
                Some(task) if task.job.is_none() && answers => {
                    (task.job, lease.state) = (Some(job), LeaseState::Running);
                }
                Some(_) => {}
            }
        }
    }

    /// Tells each job whose task has changed, and cancels the jobs that can no longer matter. This
    /// is how a cutoff or a better bound reaches another worker.
    fn revise(&mut self, tasks: &[Task]) {
        let mut wanted = Vec::from_iter(tasks.iter().filter(|task| task.job.is_some()));
        wanted.sort_unstable_by_key(|task| task.job);
        for job in ids(self.context.search.leases.held()) {
            let lease = self.context.search.leases.get_mut(job);
            let Ok(found) = wanted.binary_search_by_key(&Some(job), |task| task.job) else {
                if self.coordinator.cancels() {
                    self.context.call_back(job, LeaseState::Cancelled);
                }
                continue;
            };
            let (task, worker) = (*wanted[found], lease.worker);
            // Only a pool of several threads chooses among its jobs by their speculation.
            let is_pool = self.context.workers[worker].threads > 1;
            let has_changed = |told: Task| {
                told.version != task.version || (is_pool && told.speculation != task.speculation)
            };
            if lease.state == LeaseState::Running
                && lease.task.replace(task).is_some_and(has_changed)
                && let Some(revision) = self.coordinator.revise(job, task)
            {
                self.context.send(worker, revision);
            }
        }
    }

    /// Takes the suspect tasks out of `waiting`, and gives the standby one at a time.
    fn try_suspects(&mut self, waiting: &mut Vec<Task>) {
        let is_suspect =
            |task: &mut Task| self.context.is_suspect(|| self.coordinator.place(task.key));
        let suspects = Vec::from_iter(waiting.extract_if(.., is_suspect));
        let Context { now, search, workers, .. } = self.context;
        search.suspects.awaits_standby = false;
        let Some(&first) = suspects.first() else { return };
        let standby = workers.iter().find(|(_, worker)| worker.standby && worker.is_ready());
        match standby {
            Some((id, standby)) if standby.jobs.is_empty() => {
                search.stats.add_worker(id, standby);
                self.lease(id, first);
            }
            // It may be busy for another search, whose results cause no dispatch in this one.
            Some(_) => search.dispatch_by(*now + Duration::from_millis(10)),
            None => search.suspects.awaits_standby = true,
        }
    }

    /// Deals the `waiting` tasks out to the `open` workers. In round n, each that holds n jobs gets one more.
    /// Returns how many workers are starved: left with nothing, or with speculative work.
    fn assign(
        &mut self,
        waiting: &mut Vec<Task>,
        mut open: Vec<WorkerId>,
        rounds: usize,
        divides: bool,
    ) -> usize {
        let speculative = self.context.search.tuning.speculative;
        let mut starved = 0;
        for round in 0..rounds {
            open.retain(|&id| {
                self.coordinator.has_capacity(self.context, &self.context.workers[id])
            });
            let mut free = open.clone();
            free.retain(|&id| self.context.workers[id].jobs.len() == round);
            let most_speculation = match round {
                0 => u8::MAX,
                _ if divides => speculative.saturating_sub(1),
                _ => 0,
            };
            for by_affinity in [true, false] {
                free.retain(|&worker| {
                    let Some(task) = self.pick(waiting, worker, most_speculation, by_affinity)
                    else {
                        return true;
                    };
                    starved += usize::from(task.speculation >= speculative);
                    self.lease(worker, task);
                    false
                });
            }
            if round == 0 {
                starved += free.len();
                self.reclaim(&free);
            }
            if waiting.is_empty() || open.is_empty() {
                break;
            }
        }
        starved
    }

    /// Takes a task that suits a worker, from among the least speculative.
    fn pick(
        &self,
        waiting: &mut Vec<Task>,
        worker: WorkerId,
        most_speculation: u8,
        by_affinity: bool,
    ) -> Option<Task> {
        let least = waiting.first()?.speculation.min(most_speculation);
        let deepest = self.context.search.eligible.depth_limit(worker);
        let suits = |task: &Task| match task.placement {
            _ if task.depth > deepest => false,
            Placement::Only(only) => only == worker,
            placement => !by_affinity || placement == Placement::Prefer(worker),
        };
        let found = waiting.iter().take_while(|task| task.speculation <= least).position(suits)?;
        Some(waiting.remove(found))
    }

    /// For each worker that is `idle`, calls back a job that waits behind a long one. One that is too deep for them
    /// stays, since it would only go back to where it was.
    fn reclaim(&mut self, idle: &[WorkerId]) {
        let context = &mut *self.context;
        let (patience, mut count) = (context.search.pace.least_time(), idle.len());
        let deepest = idle.iter().map(|&id| context.search.eligible.depth_limit(id)).max();
        let is_queued = |lease: &Lease| {
            lease.begun.is_none() && lease.may_move() && Some(lease.place.depth) <= deepest
        };
        for job in ids(context.search.leases.held().filter(|(_, lease)| is_queued(lease))) {
            let lease = &context.search.leases.by_job[&job];
            let due = lease.sent + patience;
            if due > context.now {
                context.search.dispatch_by(due);
            } else if count > 0 {
                count -= 1;
                context.call_back(job, LeaseState::Cancelled);
            }
        }
    }

    /// Has a waiting task divided where it is too deep for every one of `workers` that is idle.
    fn divide_too_deep_task(&mut self, waiting: &[Task], workers: &[WorkerId]) {
        let context = &mut *self.context;
        let idle = workers.iter().filter(|&&id| context.workers[id].jobs.is_empty());
        if let Some(deepest) = idle.map(|&id| context.search.eligible.depth_limit(id)).max()
            && let Some(task) = waiting.first().filter(|task| task.depth > deepest.max(1))
        {
            self.coordinator.divide(task.key);
            context.search.dispatch_by(context.now);
        }
    }

    /// Calls back the jobs that have turned out large, and sooner while workers are `starved`.
    fn divide_large_jobs(&mut self, tasks: &[Task], starved: usize, division: Division) {
        let context = &mut *self.context;
        let search = &*context.search;
        let coming = search.leases.in_state(LeaseState::Dividing).count();
        let mut needed = starved.div_ceil(2).saturating_sub(coming);
        let divisible = tasks.iter().filter(|task| task.depth >= 2).filter_map(|task| {
            let lease = search.leases.by_job.get(&task.job?)?;
            let trial = search.suspects.trial_time(|| lease.place.clone(), context.workers);
            let begun = lease.begun? + trial.unwrap_or_default();
            (lease.state == LeaseState::Running).then_some((task.speculation, begun, task.job?))
        });
        let mut divisible = Vec::from_iter(divisible);
        divisible.sort_unstable();
        for (speculation, begun, job) in divisible {
            let is_urgent = needed > 0 && speculation < context.search.tuning.speculative;
            let time = if is_urgent { division.if_starved_after } else { division.after };
            // Without this floor, a job would be called back before its worker had begun it.
            let due = begun + time.max(context.search.pace.round_trip());
            if due <= context.now {
                needed = needed.saturating_sub(1);
                context.call_back(job, LeaseState::Dividing);
            } else {
                context.search.dispatch_by(due);
            }
        }
    }

    /// Calls back the jobs that have had their time slice, so that other searches get theirs. The
    /// slice doubles each time, so even a job that keeps none of its work ends.
    fn preempt(&mut self, share: &mut FairShare, divides: bool) {
        let (context, slice) = (&mut *self.context, share.slice);
        let state = if divides { LeaseState::Dividing } else { LeaseState::Cancelled };
        for job in ids(context.search.leases.in_state(LeaseState::Running)) {
            let lease = &context.search.leases.by_job[&job];
            // The parts of a suspect that was divided early would go to ordinary workers.
            let trial = context.search.suspects.trial_time(|| lease.place.clone(), context.workers);
            let due = lease.sent + slice + trial.unwrap_or_default();
            context.search.dispatch_by(due.max(context.now));
            if due <= context.now {
                share.slice = 2 * slice;
                context.call_back(job, state);
            }
        }
    }
}
