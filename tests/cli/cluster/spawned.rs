//! The processes that a flat or hybrid run starts.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use super::rig::{OWN_CORES, Process, SMALL, assert_every_depth_exact, patiently, traced};
use crate::support::{assert_fields, manyply, run};

const SEARCH: &str = "search connect4 --position 43";

/// A flat search that goes on until it is stopped.
fn endless(workers: usize) -> String {
    format!("{SEARCH} --depth 255 --mode flat --workers {workers} --hash 4MiB")
}

#[test]
fn ctrl_c_to_the_process_group_gives_the_last_finished_depth() {
    let command = Process::of(manyply(&endless(2)).process_group(0));
    command.await_depth(8);
    let workers = command.children();
    kill_process_group(Pid::from_child(&command.child), Signal::INT).unwrap();
    let finished = command.finish().exits(130).prints("(cut short)").prints("2 workers");
    assert_eq!(finished.stderr, "");
    assert_every_depth_exact(SEARCH, &finished.stdout);
    assert!(workers.len() == 2 && workers.iter().all(|worker| worker.has_ended()), "{workers:?}");
}

#[test]
fn workers_never_outlive_a_command_that_is_killed() {
    let hybrid = format!("{SEARCH} --depth 255 --workers 3 --threads 2 --hash 4MiB");
    for line in [endless(3), hybrid] {
        let command = Process::start(&line);
        command.await_depth(8);
        let workers = command.children();
        assert_eq!(workers.len(), 3);
        command.signal(Signal::KILL);
        let ended = patiently(|| workers.iter().all(|worker| worker.has_ended()).then_some(()));
        assert!(ended.is_some(), "{workers:?} outlive {line}");
    }
}

#[test]
fn a_killed_worker_leaves_the_answer_unchanged() {
    for partition in ["strided", "root", "tree"] {
        let command = Process::start(&format!("{} --partition {partition}", endless(3)));
        for depth in [6, 10] {
            command.await_depth(depth);
            command.children()[0].kill();
        }
        command.await_depth(14);
        assert_every_depth_exact(SEARCH, &command.interrupt().stdout);
    }
}

#[test]
fn a_run_that_loses_every_worker_goes_on_and_says_so() {
    let command = Process::start(&endless(2));
    command.await_depth(8);
    command.children().iter().for_each(|worker| worker.kill());
    command.await_log(OWN_CORES, 1);
    command.await_depth(14);
    assert_every_depth_exact(SEARCH, &command.interrupt().stdout);
}

#[test]
fn the_manager_admits_no_other_process_and_its_token_is_not_shown() {
    let mut line = manyply("search connect4 --depth 4 --file - --json --mode flat --workers 2");
    let mut command = Process::of(line.env_clear().stdin(Stdio::piped()));
    let mut input = command.child.stdin.take().unwrap();
    writeln!(input, "44").unwrap();
    command.await_output("\"line\":1,");

    let workers = command.children();
    assert_eq!(workers.len(), 2);
    let words = workers[0].words("cmdline");
    let address = words.iter().find(|word| word.starts_with("127.0.0.1:")).unwrap();
    for worker in &workers {
        assert_eq!(worker.words("environ"), [""; 0]);
        // The token is 32 hexadecimal digits, and no other argument is nearly so long.
        let words = worker.words("cmdline");
        assert!(words[1..].iter().all(|word| word.len() < 20), "{words:?}");
    }
    run(&format!("search chess --depth 1 --manager {address}")).exits(1).logs("a token is needed");
    Process::start(&format!("worker {SMALL} --manager {address}"))
        .finish()
        .exits(1)
        .logs("a token is needed");

    writeln!(input, "45").unwrap();
    drop(input);
    assert_fields(&command.finish().exits(0).objects()[1], json!({"line": 2, "workers": 2}));
}

#[test]
fn a_trace_has_every_workers_spans_inside_the_run() {
    let (found, trace) =
        traced(&format!("{SEARCH} --depth 13 --workers 3 --threads 2 --hash 4MiB"));
    let events = trace["traceEvents"].as_array().unwrap();
    let time = |event: &Value, field: &str| event[field].as_f64().unwrap();
    let labelled =
        |label: String| events.iter().find(|event| event["args"]["name"] == label).unwrap();
    let workers = trace["metadata"]["workers"].as_array().unwrap();
    assert_eq!((workers.len(), &trace["metadata"]["nodes"]), (3, &found["nodes"]));

    for name in workers.iter().map(|worker| worker["name"].as_str().unwrap()) {
        let (process, link) = (labelled(name.to_owned()), labelled(format!("link to {name}")));
        let first = |kind: &str| {
            let of_kind = |event: &&Value| event["tid"] == link["tid"] && event["name"] == kind;
            time(events.iter().find(of_kind).unwrap(), "ts")
        };
        let (job, finish, tally) = (first("job"), first("best move"), first("tally"));
        assert!((finish - 1e6 * time(&found, "seconds")).abs() < 1.0, "{finish} {found}");
        // The worker's clock is aligned by the last round trip, and so to within half of that.
        let run = job - (tally - finish) / 2.0 - 1.0..=tally + 1.0;

        let is_its_span = |event: &&Value| event["ph"] == "X" && event["pid"] == process["pid"];
        let spans: Vec<_> = events.iter().filter(is_its_span).collect();
        assert!(spans.iter().any(|span| span["name"] == "job"), "{name} ran no job");
        for span in spans {
            let (start, end) = (time(span, "ts"), time(span, "ts") + time(span, "dur"));
            assert!(run.contains(&start) && run.contains(&end), "{span} is outside {run:?}");
        }
    }
}
