//! The real scheduler, workers and journal under seeded faults.
//!
//! `MANYPLY_SEEDS=FIRST..END` chooses the seeds of `every_seed_ends_with_the_oracles_answer`.

mod cases;
mod plan;
mod run;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::LazyLock;
use std::time::Duration;

use cases::{CASES, Case};
use manyply_common::{Method, Partition, Seeded, Split, Switch};
use manyply_search::{Goal, Options, Request, Shape};
use plan::{Fault, MILLISECOND, SECOND};
use run::{FaultRun, SimEvent};

use super::cluster::Cluster;

fn pick<T: Copy>(random: &mut Seeded, choices: &[T]) -> T {
    choices[random.below(choices.len())]
}

fn any_search(random: &mut Seeded) -> (&'static Case, Request) {
    let case = &CASES[random.below(CASES.len())];
    if random.below(5) == 0 {
        return (case, case.perft());
    } else if random.below(10) == 0 {
        let lanes =
            case.request().method(Method::Mcts).simulations(60).lanes(1 + random.below(9) as u32);
        let options =
            Options { goal: Goal::Search, depth: None, seed: random.next_u64(), ..lanes.options };
        return (case, Request { options, ..lanes });
    }
    let mut request = case.request();
    let options = &mut request.options;
    if options.goal == Goal::Solve {
        options.goal = pick(random, &[Goal::Solve, Goal::Weak, Goal::Prove]);
        let by_prover = if options.goal == Goal::Prove { Method::Dfpn } else { Method::Auto };
        options.method = pick(
            random,
            &[Method::Auto, by_prover, Method::Retrograde, Method::Deepening, Method::AlphaBeta],
        );
        // Alpha-beta proves no draw in a game with no known end.
        if case.record.position().plies_left().is_none() && options.method != Method::Retrograde {
            options.method = by_prover;
        }
        if !matches!(options.method, Method::AlphaBeta | Method::Deepening) {
            (options.all_moves, options.grain) =
                (random.below(8) == 0, pick(random, &[0.003, 0.05]));
            // These games are so small that their parcels would otherwise all go through the manager.
            options.tuning.least_parcel_bytes = pick(random, &[0, 100]);
            return (case, request);
        }
    }
    options.partition =
        pick(random, &[Partition::Tree, Partition::Tree, Partition::Root, Partition::Strided]);
    options.split = pick(random, &[Split::Ybwc, Split::Ybwc, Split::Abdada, Split::Strided]);
    // Without pruning a run would only be longer.
    let switches = Switch::ALL.iter().copied().filter(|&switch| switch != Switch::NoPruning);
    options.switches = switches.filter(|_| random.below(12) == 0).collect();
    (options.all_moves, options.grain) = (random.below(8) == 0, pick(random, &[0.05, 1.0]));
    (case, request)
}

/// Runs the cluster, the searches and the faults that `seed` picks, and says what struck.
fn run_seed(seed: u64) -> BTreeMap<&'static str, u32> {
    let random = &mut Seeded::new(seed);
    let shape = Shape::cluster(2 + random.below(5), pick(random, &[1, 1, 2, 3]));
    let cluster = Cluster {
        seed: random.next_u64(),
        latency: Duration::from_micros(pick(random, &[50, 2000, 30_000])),
        has_peer_links: random.below(8) > 0,
        jitter: Duration::from_micros(pick(random, &[0, 500, 50_000])),
        node_time: Some(Duration::from_micros(pick(random, &[50, 500, 4000]))),
        ..Cluster::new(shape, pick(random, &[64, 1 << 12, 1 << 16]))
    };
    let searches = (0..pick(random, &[1, 1, 1, 2])).map(|_| any_search(random)).collect();
    let mut run = FaultRun::new(cluster, searches);
    for client in &mut run.clients {
        if client.request.options.split == Split::default() && random.below(5) == 0 {
            client.items = vec![None; 1 + random.below(24)];
        }
    }
    run.disk = (random.below(5) > 0).then(Vec::new);
    run.plan.faults_left = 1 + random.below(8) as u32;
    run.plan.fault_rate = pick(random, &[2, 6, 15]);
    run.plan.duplicate_rate = pick(random, &[0, 0, 10]);
    run.plan.peer_loss_rate = pick(random, &[0, 2, 10]);
    run.plan.hand_back_rate = pick(random, &[0, 0, 0, 30]);
    run.plan.restarts_within = (random.below(4) > 0).then_some(3 * SECOND);
    run.after(random.below(2) as u64 * SECOND, SimEvent::StartManager);
    for machine in 0..run.standby() {
        run.machines[machine].greatest_depth = pick(random, &[255, 255, 255, 255, 255, 5]);
        let late = random.below(3) == 0;
        run.after(
            u64::from(late) * random.below(3 * SECOND as usize) as u64,
            SimEvent::Dial(machine),
        );
    }
    run.run();

    let mut struck = std::mem::take(&mut run.plan.struck);
    for client in &run.clients {
        let result = client.result.as_ref().expect("a finished run");
        let report = result.as_ref().unwrap();
        if client.items.is_empty() {
            client.case.verify_result(&client.request, report);
        }
        *struck.entry("item of a batch").or_default() +=
            client.items.iter().flatten().count() as u32;
        let resumed = client.notices.iter().filter(|notice| notice.contains("journal")).count();
        *struck.entry("resumption").or_default() += resumed as u32;
    }
    let perfts = run.clients.iter().filter(|client| client.request.options.goal == Goal::Perft);
    for (method, name) in
        [(Method::Dfpn, "dfpn"), (Method::Retrograde, "retrograde"), (Method::Mcts, "mcts")]
    {
        let reports = run.clients.iter().filter_map(|client| client.result.as_ref()?.as_ref().ok());
        struck.insert(name, reports.filter(|report| report.method == Some(method)).count() as u32);
    }
    struck.extend([("late joiner", run.late_joiners), ("perft", perfts.count() as u32)]);
    struck
}

fn run_seeds(seeds: Range<u64>) {
    let mut totals = BTreeMap::<_, u64>::new();
    for seed in seeds.clone() {
        let Ok(struck) = catch_unwind(|| run_seed(seed)) else {
            panic!("seed {seed} failed; MANYPLY_SEEDS={seed}..{} runs it again", seed + 1);
        };
        struck
            .into_iter()
            .for_each(|(kind, count)| *totals.entry(kind).or_default() += u64::from(count));
    }
    println!("seeds {seeds:?}: {totals:?}");
    if seeds.count() >= 1000 {
        assert_eq!(totals.values().filter(|&&count| count > 0).count(), 23, "{totals:?}");
    }
}

#[test]
fn a_few_seeds_end_with_the_oracles_answer() {
    run_seeds(1_000_000..1_000_100);
}

#[test]
#[ignore = "slow"]
fn jobs_are_not_called_back_for_ever_for_idle_workers_that_cannot_take_them() {
    run_seeds(52_639..52_640);
}

#[test]
#[ignore = "slow"]
fn every_seed_ends_with_the_oracles_answer() {
    let text = std::env::var("MANYPLY_SEEDS").unwrap_or_else(|_| "0..1000".to_owned());
    let range =
        text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    run_seeds(range.expect("MANYPLY_SEEDS is FIRST..END, such as 0..100000"));
}

/// Its jobs last for seconds where a node takes half a millisecond.
static LONG: LazyLock<Case> = LazyLock::new(|| {
    Case::new("synthetic,width=4,height=20,order=1", 0, Some(10), &mut Seeded::new(0))
});

/// A manager with `workers` that have all joined, and no fault in store.
fn faultless_run(workers: usize, searches: Vec<(&'static Case, Request)>) -> FaultRun {
    let node_time = Some(Duration::from_micros(500));
    let cluster = Cluster { node_time, ..Cluster::new(Shape::cluster(workers + 1, 1), 1 << 16) };
    let mut run = FaultRun::new(cluster, searches);
    run.after(0, SimEvent::StartManager);
    (0..workers).for_each(|machine| run.after(0, SimEvent::Dial(machine)));
    run
}

/// One job for each root move, all wanted from the start.
fn root_jobs() -> (&'static Case, Request) {
    let mut request = LONG.request().all_moves().switch(Switch::NoDeepening);
    request.options.partition = Partition::Root;
    (&LONG, request)
}

fn finish(run: &mut FaultRun) {
    run.run();
    for client in &run.clients {
        client
            .case
            .verify_result(&client.request, client.result.as_ref().unwrap().as_ref().unwrap());
    }
}

/// How long after `fault` strikes the first `victims` of five workers the first job is given to another.
fn time_to_move_a_job(fault: Fault, victims: usize) -> u64 {
    let (mut run, struck) = (faultless_run(5, vec![root_jobs()]), 100 * MILLISECOND);
    (0..victims).for_each(|machine| run.after(struck, SimEvent::Strike(fault, machine)));
    finish(&mut run);
    let first = &run.jobs[0];
    let again = run.jobs[1..].iter().find(|other| other.job.path == first.job.path);
    let again = again.unwrap_or_else(|| panic!("no second job after {fault:?}"));
    assert!(first.link == 0 && again.link != 0);
    again.at - struck
}

#[test]
fn a_job_moves_at_once_from_a_dead_worker_and_after_a_lease_from_a_silent_one() {
    assert!(time_to_move_a_job(Fault::Crash, 1) < MILLISECOND);
    assert!(time_to_move_a_job(Fault::Terminate, 1) < 100 * MILLISECOND);
    for fault in [
        Fault::PowerCut,
        Fault::Freeze(60 * SECOND),
        Fault::Hang(60 * SECOND),
        Fault::Partition(60 * SECOND),
    ] {
        assert!((2 * SECOND..4 * SECOND).contains(&time_to_move_a_job(fault, 4)), "{fault:?}");
    }
}

#[test]
fn a_worker_whose_pool_hangs_does_not_keep_its_jobs_by_answering_cancels() {
    for struck in (1..10).map(|tenths| tenths * 100 * MILLISECOND) {
        let mut run = faultless_run(3, vec![(&LONG, LONG.request())]);
        run.after(struck, SimEvent::Strike(Fault::Hang(3600 * SECOND), 0));
        finish(&mut run);
        assert!(run.world.now < 30 * SECOND);
    }
}

#[test]
fn a_straggler_is_overtaken_and_an_equal_is_not() {
    let mut faultless = faultless_run(5, vec![root_jobs()]);
    finish(&mut faultless);
    assert_eq!(faultless.jobs.len(), 4);
    // Its lease would run out only later.
    assert!(time_to_move_a_job(Fault::Lag, 1) < 2500 * MILLISECOND);
}

#[test]
fn a_worker_gets_only_the_jobs_that_it_takes() {
    for limits in [[4, 4], [255, 4]] {
        let mut run = faultless_run(2, vec![(&LONG, LONG.request().switch(Switch::NoDeepening))]);
        (0..2).for_each(|machine| run.machines[machine].greatest_depth = limits[machine]);
        finish(&mut run);
        let workers: BTreeSet<_> = run.jobs.iter().map(|seen| seen.link).collect();
        assert_eq!(workers, [0, 1].into(), "both work, and no standby is needed");
    }
}

#[test]
fn a_job_that_kills_fails_its_search_and_spares_the_cluster() {
    for &partition in Partition::ALL {
        let mut poisoned = LONG.request();
        poisoned.options.partition = partition;
        let mut run = faultless_run(6, vec![(&LONG, poisoned), (&CASES[3], CASES[3].request())]);
        run.plan.poison = Some(vec![0; 8]);
        run.run();
        let [poisoned, healthy] = [0, 1].map(|id| run.clients[id].result.clone().unwrap());
        let reason = poisoned.unwrap_err();
        assert!(
            reason.contains("died 3 times") && reason.contains("after the moves 1"),
            "{reason}"
        );
        CASES[3].verify_result(&run.clients[1].request, &healthy.unwrap());
        let alive = run.machines[..6].iter().filter(|machine| machine.link.is_some());
        assert_eq!(alive.count(), 4, "{partition}");
    }
}

#[test]
fn a_frozen_worker_costs_a_search_on_a_clock_at_most_a_depth() {
    let [healthy, frozen] = [false, true].map(|freezes| {
        let mut request = LONG.request().time(Duration::from_millis(500));
        request.options.grain = 0.05;
        let mut run = faultless_run(4, vec![(&LONG, request)]);
        // Nodes then take 20 microseconds.
        (0..5).for_each(|machine| run.hinder(machine, 0, 0.04));
        if freezes {
            run.after(1, SimEvent::Strike(Fault::Freeze(60 * SECOND), 0));
        }
        run.run();
        assert!(run.world.now < 700 * MILLISECOND);
        run.clients[0].result.clone().unwrap().unwrap().depth
    });
    assert!(healthy >= 8 && frozen + 1 >= healthy, "{frozen} and {healthy}");
}

#[test]
fn a_perft_outlasts_a_healthy_worker_that_is_killed_again_and_again() {
    let mut run = faultless_run(1, vec![(&LONG, LONG.perft())]);
    run.plan.restarts_within = Some(MILLISECOND);
    (0..2).for_each(|machine| run.hinder(machine, 0, 20.0));
    (1..500)
        .for_each(|kill| run.after(kill * 100 * MILLISECOND, SimEvent::Strike(Fault::Crash, 0)));
    finish(&mut run);
    assert!(run.plan.struck["crash"] > 3);
}

#[test]
fn a_perft_fails_on_a_job_that_kills_and_names_it() {
    let mut run = faultless_run(6, vec![(&LONG, LONG.perft())]);
    run.plan.poison = Some(vec![0; 6]);
    run.run();
    let reason = run.clients[0].result.clone().unwrap().unwrap_err();
    assert!(reason.contains("died 3 times") && reason.contains("after the moves 1"), "{reason}");
}

#[test]
fn a_perft_and_a_search_share_one_worker() {
    let mut run = faultless_run(1, vec![(&LONG, LONG.perft()), (&LONG, LONG.request())]);
    finish(&mut run);
    let turns = run.jobs.windows(2).filter(|pair| pair[0].job.search != pair[1].job.search);
    assert!(turns.count() > 10);
}

#[test]
fn a_perft_resumes_from_the_journal_of_a_manager_that_crashed() {
    let [restarted, resumed] = [None, Some(Vec::new())].map(|disk| {
        let mut run = faultless_run(2, vec![(&LONG, LONG.perft())]);
        run.disk = disk;
        run.after(800 * MILLISECOND, SimEvent::Strike(Fault::ManagerCrash, 0));
        finish(&mut run);
        run.jobs
            .iter()
            .filter(|seen| seen.link >= 2)
            .map(|seen| 4u64.pow(seen.job.depth))
            .sum::<u64>()
    });
    assert!(resumed < restarted / 2, "{resumed} and {restarted} leaves after the crash");
}

#[test]
fn a_fast_worker_gets_most_of_a_perft_in_few_jobs() {
    let mut run = faultless_run(2, vec![(&LONG, LONG.perft())]);
    run.hinder(0, 0, 0.001);
    finish(&mut run);
    let fast = run.jobs.iter().filter(|seen| seen.link == 0);
    assert!(fast.map(|seen| 4u64.pow(seen.job.depth)).sum::<u64>() > 4000);
    assert!(run.jobs.len() < 40, "{} jobs", run.jobs.len());
}

#[test]
fn a_worker_whose_pool_hangs_is_not_revived_by_the_end_of_a_search() {
    let mut run = faultless_run(3, vec![(&LONG, LONG.request().time(Duration::from_secs(1)))]);
    run.after(100 * MILLISECOND, SimEvent::Strike(Fault::Hang(3600 * SECOND), 0));
    run.run();
    let mut jobs_for_it = Vec::new();
    for _ in 0..3 {
        run.jobs.clear();
        run.submit(&LONG, LONG.request());
        run.run();
        jobs_for_it.push(run.jobs.iter().filter(|seen| seen.link == 0).count());
    }
    assert_eq!(jobs_for_it[1..], [0, 0]);
}

/// A batch of so many `items`, each a search of a few hundred nodes, on `workers`.
fn batch_run(workers: usize, items: usize) -> FaultRun {
    let mut run = faultless_run(workers, vec![(&CASES[0], CASES[0].request())]);
    run.clients[0].items = vec![None; items];
    run
}

#[test]
fn small_items_travel_in_bundles_and_keep_every_worker_busy() {
    let [one, four] = [1, 4].map(|workers| {
        let mut run = batch_run(workers, 1000);
        // Nodes then take 2 microseconds.
        (0..workers).for_each(|machine| run.hinder(machine, 0, 0.004));
        run.run();
        assert!(run.clients[0].items.iter().all(Option::is_some));
        assert!(run.jobs.len() < 200, "{} jobs", run.jobs.len());
        run.world.now - run.jobs[0].at
    });
    assert!(3 * four < one, "{four} and {one}");
}

#[test]
fn a_batch_leaves_the_items_of_a_lost_worker_and_of_one_that_holds_the_rest_up() {
    for fault in [Fault::Crash, Fault::Hang(3600 * SECOND), Fault::Lag] {
        let mut run = batch_run(3, 30);
        run.after(1101 * MILLISECOND, SimEvent::Strike(fault, 0));
        run.run();
        let left = run.clients[0].items.iter().filter(|item| item.is_none()).count();
        assert!((1..=2).contains(&left), "{left} after {fault:?}");
    }
}

#[test]
fn entries_go_through_the_manager_only_while_a_worker_is_cut_off_from_the_others() {
    let [linked, healed, apart] = [0, 1000 * MILLISECOND, 3600 * SECOND].map(|length| {
        let mut run = faultless_run(3, vec![(&LONG, LONG.request())]);
        (0..3).for_each(|machine| run.hinder(machine, 0, 4.0));
        run.after(1, SimEvent::Strike(Fault::Isolation(length), 0));
        finish(&mut run);
        let is_told = run.clients[0].notices.iter().any(|notice| notice.contains("cannot reach"));
        (run.plan.struck.get("message between workers").copied().unwrap_or(0), is_told)
    });
    assert!(linked.0.min(healed.0) > 10 * apart.0, "{linked:?}, {healed:?} and {apart:?}");
    assert_eq!([linked.1, healed.1, apart.1], [false, false, true]);
}

#[test]
fn parcels_go_straight_to_their_workers_and_their_loss_costs_only_time() {
    let case = CASES.iter().find(|case| case.record.game().name() == "connect4:4x4").unwrap();
    for loss_rate in [0, 1] {
        let mut request = case.request().method(Method::Retrograde);
        request.options.tuning.least_parcel_bytes = 0;
        let mut run = faultless_run(3, vec![(case, request)]);
        run.plan.peer_loss_rate = loss_rate;
        finish(&mut run);
        let has_started_again =
            run.clients[0].notices.iter().any(|notice| notice.contains("has lost"));
        let has_sent = run.plan.struck.contains_key("message between workers");
        assert_eq!((has_sent, has_started_again), (loss_rate == 0, loss_rate == 1));
    }
}
