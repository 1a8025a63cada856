//! One process, on real threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use manyply_common::{Event, Seeded, Switch};
use manyply_search::{Record, Request, Searcher, oracle};

use crate::cases::{CASES, Case};

#[test]
fn every_split_switch_and_thread_count_gives_the_oracles_answer() {
    // A searcher keeps its table, so each also meets the entries of other games and depths.
    let sizes = [64, 1 << 20, 256, 1 << 16];
    let mut searchers: Vec<_> =
        (1..=8).map(|threads| Searcher::new(threads, sizes[threads % 4]).unwrap()).collect();
    let mut random = Seeded::new(2);
    assert!(CASES.len() >= 200);
    for case in CASES.iter() {
        let plain = Request::search(case.record.clone()).depth(case.depth);
        case.verify(&plain, &searchers[0].run(&plain).unwrap(), "defaults");
        for (index, searcher) in searchers.iter_mut().enumerate() {
            let request = case.request(&mut random);
            case.verify(
                &request,
                &searcher.run(&request).unwrap(),
                &format!("{} threads", index + 1),
            );
        }
    }
}

#[test]
fn deep_searches_agree_with_alpha_beta_without_a_table() {
    let mut random = Seeded::new(3);
    let (mut alone, mut pool) = (Searcher::new(1, 64).unwrap(), Searcher::new(4, 1 << 18).unwrap());
    for case in CASES.iter().step_by(5) {
        let mut request = Request::search(case.record.clone()).depth(case.depth + 2);
        let expected =
            alone.run(&request.clone().switch(Switch::NoTable).switch(Switch::NoSymmetry)).unwrap();
        request.options.grain = [0.05, 1.0][random.below(2)];
        let found = pool.run(&request).unwrap();
        let answer = |report: &manyply::Report| {
            (report.score, report.best_move().map(str::to_owned), report.depth)
        };
        assert_eq!(answer(&found), answer(&expected), "{:?}", case.record);
    }
}

#[test]
fn a_search_stopped_at_any_moment_reports_a_finished_depth() {
    let mut random = Seeded::new(4);
    let (mut pool, mut alone) =
        (Searcher::new(3, 1 << 16).unwrap(), Searcher::new(1, 1 << 20).unwrap());
    for case in CASES.iter().step_by(2) {
        let mut request = case.request(&mut random).depth(case.depth + 3);
        let interrupt = AtomicBool::new(false);
        let mut last_wanted = u32::MAX;
        match random.below(3) {
            0 => request = request.nodes(random.below(20_000) as u64),
            1 => request = request.time(Duration::from_micros(random.below(3_000) as u64)),
            _ => (request, last_wanted) = (request.nodes(50_000), random.below(4) as u32),
        }
        let observer = |event| {
            if matches!(event, Event::Depth(report) if report.depth >= last_wanted) {
                interrupt.store(true, Ordering::Relaxed);
            }
        };
        let report = pool.watch(&request, &interrupt, observer).unwrap();
        assert!(report.depth >= 1);
        if report.depth <= case.depth {
            Case::at_depth(case.record.clone(), report.depth).verify(&request, &report, "stopped");
        } else {
            let whole =
                alone.run(&Request::search(case.record.clone()).depth(report.depth)).unwrap();
            assert_eq!((report.score, report.best_move()), (whole.score, whole.best_move()));
            case.record.clone().play(&report.pv.join(" ")).unwrap();
        }
    }
}

#[test]
fn plain_minimax_plays_every_position_of_tic_tac_toe_once() {
    let record = Record::new(&manyply::games().open("tictactoe").unwrap());
    let plain = [Switch::NoPruning, Switch::NoTable, Switch::NoDeepening, Switch::NoSymmetry];
    let request = plain.into_iter().fold(Request::search(record).depth(9), Request::switch);
    for threads in [1, 4] {
        // The published tree has 549,946 nodes, of which the root is not played.
        assert_eq!(Searcher::new(threads, 64).unwrap().run(&request).unwrap().nodes, 549_945);
    }
}

#[test]
fn the_principal_variation_keeps_the_score() {
    let mut searcher = Searcher::new(2, 1 << 20).unwrap();
    for case in CASES.iter().filter(|case| case.record.position().clock().is_none()).step_by(3) {
        let report = searcher.run(&Request::search(case.record.clone()).depth(case.depth)).unwrap();
        let (mut record, mut score) = (case.record.clone(), report.score.unwrap());
        for (mv, depth) in report.pv.iter().zip((1..report.depth).rev()) {
            record.play(mv).unwrap();
            score = score.for_child();
            assert_eq!(oracle::best(&record, depth).0, score, "{:?} {:?}", case.record, report.pv);
        }
        let mut end = case.record.clone();
        end.play(&report.pv.join(" ")).unwrap();
        assert!(
            report.pv.len() == report.depth as usize || end.final_score().is_some(),
            "{report:?}"
        );
    }
}
