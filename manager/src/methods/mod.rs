//! The coordinator of each search method. A new method is one more module, and one more arm here.

mod alphabeta;
mod batch;
mod dfpn;
mod entries;
mod mcts;
mod perft;
mod retrograde;
mod turns;
mod verify;

use manyply_common::Method;
use manyply_search::Goal;

use crate::scheduler::{Context, Coordinator, Scheduler, Submission};
use alphabeta::AlphaBetaCoordinator;
use batch::BatchCoordinator;
use entries::EntryExchange;
use mcts::MonteCarloCoordinator;
use perft::PerftCoordinator;
use turns::TurnsCoordinator;
use verify::VerifyCoordinator;

/// A scheduler that knows every method, and has no worker or search yet.
pub fn scheduler() -> Scheduler {
    Scheduler::new(new_coordinator)
}

fn new_coordinator(
    submission: &Submission<'_>,
    context: &Context<'_>,
) -> Result<Box<dyn Coordinator>, String> {
    if let Some(batch) = submission.batch.clone() {
        return Ok(Box::new(BatchCoordinator::new(submission, batch)));
    } else if let Some(proof) = submission.checks.clone() {
        return Ok(Box::new(VerifyCoordinator::new(submission, proof)));
    }
    let request = submission.request;
    Ok(match request.options.goal {
        Goal::Search
            if request.options.method == Method::Mcts && request.record.final_score().is_none() =>
        {
            let cores = context.workers.iter().map(|(_, worker)| worker.threads).sum();
            Box::new(MonteCarloCoordinator::new(submission, cores))
        }
        Goal::Search => {
            let entries = EntryExchange::shared(&submission.request.options);
            Box::new(AlphaBetaCoordinator::new(
                submission.request,
                submission.fingerprint,
                entries,
                context,
            )?)
        }
        Goal::Solve | Goal::Weak | Goal::Prove => {
            Box::new(TurnsCoordinator::new(submission, context)?)
        }
        Goal::Perft => Box::new(PerftCoordinator::new(submission)),
    })
}
