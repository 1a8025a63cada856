//! The scheduler's perft in virtual time, with workers that differ in speed, repeat themselves,
//! stall and die.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use manyply::{Record, Request, Seeded};
use manyply_manager::{Command, Scheduler};
use manyply_proto::v1::{self, from_worker, to_worker};
use manyply_search::{Goal, Options, Run};

/// The time that each of three workers takes for a sequence.
const COSTS: [Duration; 3] =
    [Duration::from_nanos(500), Duration::from_micros(100), Duration::from_micros(400)];

/// Counts Czech draughts to depth 7. One job in `fault_every` meets a fault.
fn count(seed: u64, fault_every: usize) -> Run {
    let (registry, mut random) = (manyply::games(), Seeded::new(seed));
    let record = Record::new(&registry.open("czech-draughts").unwrap());
    let options = Options { depth: Some(7), all_moves: true, ..Options::new(Goal::Perft) };
    let mut hello = manyply_worker::hello(&registry, "worker".to_owned(), 1, false);
    hello.goals.push(v1::Goal::Perft.into());

    let (mut scheduler, mut now) = (Scheduler::default(), Duration::ZERO);
    (0..3).for_each(|worker| scheduler.join(worker, hello.clone()).unwrap());
    scheduler.submit(now, 1, &Request { record: record.clone(), options }, 0, usize::MAX).unwrap();
    let (mut mail, mut newest) = (Vec::new(), 2);
    loop {
        for command in scheduler.step(now) {
            let (worker, job) = match command {
                Command::Done(_, result) => return result.unwrap(),
                Command::Send(worker, to_worker::Body::Job(job)) => (worker, job),
                _ => continue,
            };
            let at =
                job.path.iter().fold(record.position().clone(), |at, &mv| at.play(mv as usize));
            let count = at.perft(job.depth, &AtomicBool::new(false));
            let result = v1::JobResult { job: job.id, count, ..Default::default() };
            let mut due = now + COSTS[worker as usize % 3] * (1 + count.unwrap() as u32);
            match random.below(3 * fault_every) {
                0 => mail.push((2 * due - now, worker, result.clone())),
                1 => due += Duration::from_secs(20),
                2 => {
                    newest += 1;
                    scheduler.leave(worker);
                    scheduler.join(newest, hello.clone()).unwrap();
                }
                _ => {}
            }
            mail.push((due, worker, result));
        }
        now =
            mail.iter().map(|(due, ..)| *due).chain(scheduler.next_step()).min().unwrap().max(now);
        assert!(now < Duration::from_secs(3600), "seed {seed} does not end");
        for (_, worker, result) in mail.extract_if(.., |(due, ..)| *due <= now) {
            scheduler.receive(now, worker, from_worker::Body::Result(result));
        }
    }
}

#[test]
fn each_sequence_is_counted_once_under_any_fault() {
    let start = manyply::games().open("czech-draughts").unwrap().start();
    let after = |index| start.play(index).perft(6, &AtomicBool::new(false));
    let counts: Vec<_> = (0..start.move_count()).map(after).collect();
    for seed in 0..40 {
        let report = count(seed, 6).report;
        assert_eq!((report.count, &report.counts), (Some(179_740), &counts), "seed {seed}");
    }
}

#[test]
fn a_fast_worker_gets_most_of_the_work_in_few_jobs() {
    let stats = count(0, usize::MAX / 3).stats;
    assert!(stats.workers[0].threads[0].nodes > 150_000, "{stats:?}");
    assert!(stats.traffic["job"].messages < 100, "{stats:?}");
}
