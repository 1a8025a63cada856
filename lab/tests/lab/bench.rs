//! What a comparison runs, and the figures that it derives.

use std::sync::atomic::Ordering;
use std::time::Duration;

use manyply_common::Score;
use manyply_common::stats::{ThreadStats, WorkerStats};
use manyply_lab::compare::{Comparison, Row, Stop};
use manyply_lab::output;
use manyply_lab::report::Report;
use manyply_search::{Record, Request, Searcher};

use crate::support::{run, study_text};

const WORK: &str = "game = 'connect4', depths = [4]";
const FLAT: &str = "mode = 'flat', cores = [4]";

fn rows(comparison: &Comparison) -> &[Row] {
    &comparison.sections[0].trials[0].rows
}

#[test]
fn runs_are_interleaved_and_cold_and_only_an_untimed_one_is_traced() {
    let (comparison, calls) = run(&study_text(WORK, &[FLAT]), |_, _, _| {});
    let seen: Vec<_> = calls
        .iter()
        .map(|call| (call.setup.shape.workers, call.setup.partition.is_some()))
        .collect();
    let round = [(1, false), (1, true), (4, true)];
    assert_eq!(seen, [&round.repeat(3)[..], &[(4, true)]].concat());
    assert!(calls.iter().all(|call| call.cold));
    assert!(calls.iter().all(|call| call.table_bytes * call.setup.shape.workers == 1 << 20));
    let traced: Vec<_> =
        (0..calls.len()).filter(|&call| calls[call].request.options.trace).collect();
    assert_eq!(traced, [9]);
    assert!(rows(&comparison).iter().all(|row| row.times.len() == 3));
}

#[test]
fn figures_follow_their_definitions() {
    let (comparison, _) = run(&study_text(WORK, &[FLAT]), |calls, run, _| {
        let seconds = [8, 10, 9, 8, 10, 3, 8, 10, 4, 100][calls.len() - 1];
        let workers = calls[calls.len() - 1].setup.shape.workers;
        let elapsed = Duration::from_secs(seconds);
        let thread = ThreadStats {
            searching: elapsed / 2,
            communicating: elapsed / 8,
            ..ThreadStats::default()
        };
        let worker =
            WorkerStats { threads: vec![thread], peak_memory: 1000, ..WorkerStats::default() };
        run.stats.workers = vec![worker; workers];
        (run.report.elapsed, run.report.nodes) = (elapsed, if workers == 1 { 200 } else { 250 });
    });
    let [baseline, _, flat] = rows(&comparison) else { panic!("three rows") };
    assert_eq!((baseline.speedup, baseline.serial_fraction()), (Some(1.0), None));
    assert_eq!((flat.seconds, flat.range(), flat.spread()), (4.0, (3.0, 9.0), Some(0.75)));
    assert_eq!((flat.speedup, flat.relative_speedup), (Some(2.0), Some(2.5)));
    assert_eq!((flat.efficiency(), flat.extra_nodes), (Some(0.5), Some(0.25)));
    assert_eq!((flat.idle, flat.ccr, flat.memory), (0.375, 0.25, Some(4000)));
    // Amdahl's law: 1 / (0.2 + 0.8 / 4) = 2.5.
    assert!((flat.serial_fraction().unwrap() - 0.2).abs() < 1e-12);
    assert!(comparison.warnings[0].contains("raise --runs"), "{:?}", comparison.warnings);
}

#[test]
fn a_different_score_or_move_stops_the_comparison() {
    for changes_move in [false, true] {
        let (comparison, calls) = run(&study_text(WORK, &[FLAT]), move |calls, run, _| {
            match (calls.len(), changes_move) {
                (6, true) => run.report.pv[0] = "1".to_owned(),
                (6, false) => run.report.score = Some(Score::evaluation(4321)),
                _ => {}
            }
        });
        let Some(Stop::Failed(reason)) = &comparison.stop else { panic!("{:?}", comparison.stop) };
        let odd = if changes_move { "best move 1" } else { "score 4321" };
        for part in ["disagree", "sequential", "flat, tree on 4×1", odd] {
            assert!(reason.contains(part), "no {part:?} in {reason}");
        }
        assert_eq!(calls.len(), 6);
    }
}

#[test]
fn an_interrupt_keeps_the_runs_that_finished() {
    for (last, kept) in [(3, &[1, 1][..]), (5, &[2, 1, 1])] {
        let (comparison, _) = run(&study_text(WORK, &[FLAT]), move |calls, run, interrupt| {
            interrupt.store(calls.len() == last, Ordering::Relaxed);
            run.report.complete = calls.len() < last;
        });
        assert_eq!(comparison.stop, Some(Stop::Interrupted));
        let runs: Vec<_> = rows(&comparison).iter().map(|row| row.times.len()).collect();
        assert_eq!(runs, kept);
        assert_eq!(output::json(&comparison)["complete"], false);
        assert!(Report::new(&comparison).html().contains("was interrupted"));
    }
}

#[test]
fn a_whole_game_keeps_its_tables_and_passes_on_the_line() {
    let work = "game = 'connect4:4x4', depths = [5], whole_game = true";
    let (comparison, calls) = run(&study_text(work, &["mode = 'sequential'"]), |_, _, _| {});
    let answers = &comparison.sections[0].trials[0].answers;

    let mut record = Record::new(&manyply_boards::games().open("connect4:4x4").unwrap());
    let mut searcher = Searcher::new(1, 1 << 20).unwrap();
    for (ply, (answer, call)) in answers.iter().zip(&calls).enumerate() {
        let expected = searcher.run(&Request::search(record.clone()).depth(5)).unwrap();
        assert_eq!(answer.best_move.as_deref(), expected.best_move());
        assert_eq!((call.cold, call.request.record.text()), (ply == 0, record.text()));
        let line = &call.request.options.expected_line;
        assert!(ply != 1 || !line.is_empty());
        record.clone().play(&line.join(" ")).unwrap();
        record.play(expected.best_move().unwrap()).unwrap();
    }
    assert!(record.final_score().is_some());
    assert_eq!(calls.len(), 3 * answers.len());
    assert_eq!(rows(&comparison)[0].moves.len(), answers.len());
}

#[test]
fn simulated_nodes_cost_what_the_measured_ones_did() {
    let series =
        "mode = 'threads', cores = [8], switches = ['no-pruning', 'no-table', 'no-symmetry']";
    let text = study_text("game = 'connect4', depths = [7]", &[series]);
    let timed = |nanoseconds_per_node: f64| {
        let (comparison, calls) = run(&text, move |_, run, _| {
            let time =
                Duration::from_secs_f64(run.report.nodes as f64 * nanoseconds_per_node / 1e9);
            (run.report.elapsed, run.stats.workers[0].threads[0].searching) = (time, time);
        });
        assert!(calls.iter().all(|call| call.setup.shape.cores() == 1));
        rows(&comparison)[2].clone()
    };
    // Minimax searches the same nodes on any number of cores, so they share the measured time.
    for row in [timed(1000.0), timed(50_000.0)] {
        assert!(row.setup.is_simulated() && row.memory.is_none());
        assert!((6.0..8.3).contains(&row.relative_speedup.unwrap()), "{:?}", row.relative_speedup);
    }
}

#[test]
fn names_stay_text_in_html_and_csv() {
    let work = "game = 'connect4', depths = [2], position = '44', name = '=1+1'";
    let series =
        ["mode = 'threads', cores = [2], name = '<script>\"'", "mode = 'sequential', name = ' @x'"];
    let text = study_text(work, &series).replace("'test'", "'</title><script>'");
    let (comparison, _) = run(&text, |_, run, _| run.report.score = Some(Score::evaluation(-5)));

    let report = Report::new(&comparison);
    assert!(!report.html().contains("<script") && report.html().contains("&lt;script&gt;&quot;"));
    assert!(
        report.figures()[0].starts_with("<svg") && report.figures()[0].contains("&lt;script&gt;")
    );

    let mut bytes = Vec::new();
    output::write_csv(&comparison, &mut bytes).unwrap();
    let mut reader = csv::Reader::from_reader(&bytes[..]);
    let lines: Vec<std::collections::HashMap<String, String>> =
        reader.deserialize().map(Result::unwrap).collect();
    let cells = |column: &str| lines.iter().map(|line| line[column].as_str()).collect::<Vec<_>>();
    assert_eq!(cells("board"), ["'=1+1"; 2]);
    assert_eq!(cells("name"), ["' @x", "<script>\""]);
    assert_eq!(cells("score"), ["-5"; 2]);
}
