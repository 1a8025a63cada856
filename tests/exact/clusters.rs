//! The scheduler, the workers and the pool, on simulated clusters.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use manyply_common::{Partition, Seeded};
use manyply_lab::sim::{Cluster, Simulator};
use manyply_search::{Backend, Goal, Record, Request, Run, Searcher, Shape, game};

use crate::cases::{CASES, Case};
use crate::solves::endgames;

pub fn simulate(cluster: &Cluster, request: &Request) -> Run {
    let mut simulator = Simulator::new(&manyply::games(), cluster.clone()).unwrap();
    let run = simulator.measure(request, &AtomicBool::new(false), &mut |_| {});
    run.unwrap_or_else(|error| panic!("{error}: {cluster:?} {request:?}"))
}

/// A cluster whose messages are delayed, and reordered between workers of unequal speed. In one
/// of three, the manager relays the entries.
fn unruly(shape: Shape, random: &mut Seeded) -> Cluster {
    let mut cluster = Cluster::new(shape, [64, 1 << 12, 1 << 16][random.below(3)]);
    cluster.seed = random.next_u64();
    cluster.has_peer_links = !cluster.seed.is_multiple_of(3);
    cluster.latency = Duration::from_micros([0, 20, 500][random.below(3)]);
    cluster.jitter = Duration::from_micros([0, 50, 2000][random.below(3)]);
    cluster.node_time = Some(Duration::from_nanos([50, 5_000][random.below(2)]));
    cluster.speeds = (0..shape.workers).map(|_| [1.0, 1.0, 0.2][random.below(3)]).collect();
    cluster
}

pub fn any_cluster(random: &mut Seeded) -> Cluster {
    let (workers, threads) = [(1, 3), (2, 1), (3, 2), (5, 1), (4, 4), (16, 1)][random.below(6)];
    unruly(Shape::cluster(workers, threads), random)
}

fn any_partition(case: &Case, random: &mut Seeded) -> Request {
    let mut request = case.request(random);
    request.options.partition =
        [Partition::Strided, Partition::Root, Partition::Tree, Partition::Tree][random.below(4)];
    request
}

#[test]
fn every_partition_gives_the_oracles_answer() {
    let mut random = Seeded::new(7);
    for case in CASES.iter().chain(CASES.iter()) {
        let (cluster, request) = (any_cluster(&mut random), any_partition(case, &mut random));
        case.verify(&request, &simulate(&cluster, &request).report, &format!("{cluster:?}"));
    }
}

#[test]
fn up_to_256_cores_give_the_oracles_answer() {
    let mut random = Seeded::new(8);
    let local = [1, 2, 7, 32, 256].map(Shape::local);
    let managed =
        [(256, 1), (16, 16), (2, 128)].map(|(workers, threads)| Shape::cluster(workers, threads));
    for (case, &shape) in CASES.iter().step_by(3).zip(local.iter().chain(&managed).cycle()) {
        let (cluster, request) = (unruly(shape, &mut random), any_partition(case, &mut random));
        case.verify(&request, &simulate(&cluster, &request).report, &format!("{cluster:?}"));
    }
}

#[test]
fn solves_give_the_oracles_answer() {
    let mut random = Seeded::new(9);
    for case in endgames() {
        let (cluster, mut request) = (any_cluster(&mut random), any_partition(case, &mut random));
        (request.options.goal, request.options.depth) = (Goal::Solve, None);
        case.verify(&request, &simulate(&cluster, &request).report, &format!("{cluster:?}"));
    }
}

/// These are large enough for jobs to be divided, entries shared and the top tree collected.
#[test]
fn deep_trees_with_shared_entries_give_the_sequential_answer() {
    let (registry, mut random) = (manyply::games(), Seeded::new(10));
    let mut alone = Searcher::new(1, 8 << 20).unwrap();
    let midgame = |game, depth| {
        Request::search(game::sample(&registry.open(game).unwrap(), "midgame").unwrap())
            .depth(depth)
    };
    let start = |game| Record::new(&registry.open(game).unwrap());
    for request in [
        midgame("connect4", 15),
        midgame("checkers", 12),
        midgame("chess", 5),
        midgame("abalone", 5),
        midgame("synthetic,width=5,height=11,spread=3,order=0.4", 11),
        Request::solve(start("connect4:6x4")),
        Request::solve(start("treblecross:45")),
        Request::solve_weakly(start("connect4:5x5")),
    ] {
        let expected = alone.run(&request).unwrap();
        for grain in [0.0, 0.05, 1.0] {
            let shape = Shape::cluster(2 + random.below(14), 1 + random.below(3));
            let cluster = Cluster { table_bytes: 1 << 20, ..unruly(shape, &mut random) };
            let mut request = request.clone();
            request.options.grain = grain;
            let Run { report, stats, .. } = simulate(&cluster, &request);
            let context = format!("{cluster:?} {request:?}");
            assert_eq!(
                (report.score, report.best_move()),
                (expected.score, expected.best_move()),
                "{context}"
            );
            assert_eq!(report.pv.len() > 1, expected.pv.len() > 1, "{context}");
            request.record.play(&report.pv.join(" ")).unwrap();
            assert!(stats.traffic["entries"].bytes > 0, "{context}");
        }
    }
}

#[test]
fn a_stopped_cluster_reports_a_finished_depth() {
    let mut random = Seeded::new(11);
    for case in CASES.iter().step_by(2) {
        let (cluster, request) = (any_cluster(&mut random), any_partition(case, &mut random));
        let request = match random.below(2) {
            0 => request.nodes(random.below(3_000) as u64),
            _ => request.time(Duration::from_micros(random.below(10_000) as u64)),
        };
        let report = simulate(&cluster, &request).report;
        Case::at_depth(case.record.clone(), report.depth).verify(
            &request,
            &report,
            &format!("{cluster:?}"),
        );
    }
}

#[test]
fn a_seed_fixes_the_whole_run() {
    let request =
        Request::search(Record::new(&manyply::games().open("connect4").unwrap())).depth(13);
    for shape in [Shape::local(8), Shape::cluster(4, 2)] {
        let cluster = |seed| Cluster { seed, ..Cluster::new(shape, 1 << 20) };
        let first = simulate(&cluster(1), &request);
        assert_eq!(first, simulate(&cluster(1), &request));
        assert_ne!(first.report.elapsed, simulate(&cluster(2), &request).report.elapsed);
    }
}

#[test]
fn small_subtrees_are_not_split() {
    let record = |game| Record::new(&manyply::games().open(game).unwrap());
    for request in [
        Request::solve(record("connect4:6x5")),
        Request::solve(record("mnk:6x4,k=4")),
        Request::search(record("connect4")).depth(14),
        Request::search(record("chess")).depth(7),
    ] {
        let run = simulate(&Cluster::new(Shape::local(4), 16 << 20), &request);
        let splits: u64 = run.stats.workers[0].threads.iter().map(|thread| thread.splits).sum();
        assert!(100 * splits < run.report.nodes, "{splits} in {:?}", run.report);
    }
}
