//! A run's events in the trace-event JSON that Perfetto opens.

use std::cmp::Reverse;
use std::io::{self, BufWriter, Write};
use std::time::Duration;

use manyply_common::stats::{Activity, RunStats, Span, ThreadStats, WorkerStats};
use serde_json::{Value, json};

/// The manager's process. Workers follow from 2, since Perfetto keeps 0 for the kernel.
const MANAGER: usize = 1;

/// Writes a process for each worker, a track for each thread, the manager's messages as instant
/// events on a track for each worker, and the totals under `metadata`.
pub fn write(stats: &RunStats, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    out.write_all(b"{\"displayTimeUnit\":\"ms\",\"traceEvents\":[")?;
    // A large trace is written event by event, and never held as one value.
    let mut separator = "\n";
    let mut emit =
        |event: Value| write!(out, "{}{event}", std::mem::replace(&mut separator, ",\n"));

    // Perfetto takes a thread's id to be unique among all processes, and a process's own id to be
    // that of its first thread.
    let mut track = MANAGER + stats.workers.len();
    if !stats.signals.is_empty() {
        emit(label("process_name", MANAGER, MANAGER, "manager"))?;
        for (index, worker) in stats.workers.iter().enumerate() {
            emit(label(
                "thread_name",
                MANAGER,
                track + 1 + index,
                &format!("link to {}", worker.name),
            ))?;
        }
        for signal in &stats.signals {
            emit(json!({
                "ph": "i", "s": "t", "cat": "message", "name": signal.kind,
                "pid": MANAGER, "tid": track + 1 + signal.worker, "ts": microseconds(signal.at),
            }))?;
        }
        track += stats.workers.len();
    }
    for (index, worker) in stats.workers.iter().enumerate() {
        let process = MANAGER + 1 + index;
        emit(label("process_name", process, process, &worker.name))?;
        for (index, thread) in worker.threads.iter().enumerate() {
            track += 1;
            emit(label("thread_name", process, track, &format!("thread {index}")))?;
            for span in outermost_first(&thread.spans) {
                emit(json!({
                    "ph": "X", "cat": "thread", "name": activity_name(span.activity),
                    "pid": process, "tid": track,
                    "ts": microseconds(span.start), "dur": microseconds(span.length),
                    "args": { "depth": span.depth },
                }))?;
            }
        }
    }
    writeln!(out, "\n],\"metadata\":{}}}", totals(stats))?;
    out.flush()
}

/// `spans` by their start, each before those that it contains.
pub(crate) fn outermost_first(spans: &[Span]) -> Vec<Span> {
    let mut spans = spans.to_vec();
    spans.sort_by_key(|span| (span.start, Reverse(span.length)));
    spans
}

fn activity_name(activity: Activity) -> &'static str {
    match activity {
        Activity::Job => "job",
        Activity::Help => "help",
        Activity::Idle => "idle",
        Activity::Communicate => "communicate",
    }
}

fn label(what: &str, process: usize, track: usize, name: &str) -> Value {
    json!({ "ph": "M", "name": what, "pid": process, "tid": track, "args": { "name": name } })
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

/// The messages and bytes of each kind.
pub(crate) fn traffic(stats: &RunStats) -> Value {
    let kinds = stats.traffic.iter();
    kinds
        .map(|(kind, sent)| (kind, json!({ "messages": sent.messages, "bytes": sent.bytes })))
        .collect()
}

fn totals(stats: &RunStats) -> Value {
    json!({
        "version": crate::VERSION,
        "nodes": stats.nodes(),
        "searching_seconds": stats.searching().as_secs_f64(),
        "communicating_seconds": stats.communicating().as_secs_f64(),
        "manager_seconds": stats.manager.as_secs_f64(),
        "traffic": traffic(stats),
        "workers": stats.workers.iter().map(worker_totals).collect::<Value>(),
    })
}

fn worker_totals(worker: &WorkerStats) -> Value {
    json!({
        "name": worker.name,
        "network_seconds": worker.network.as_secs_f64(),
        "peak_memory": worker.peak_memory,
        "threads": worker.threads.iter().map(thread_totals).collect::<Value>(),
    })
}

fn thread_totals(thread: &ThreadStats) -> Value {
    json!({
        "nodes": thread.nodes,
        "searching_seconds": thread.searching.as_secs_f64(),
        "communicating_seconds": thread.communicating.as_secs_f64(),
        "jobs": thread.jobs,
        "splits": thread.splits,
        "steals": thread.steals,
        "cancels": thread.cancels,
        "bound_updates": thread.bound_updates,
    })
}

#[cfg(test)]
mod tests {
    use manyply_common::stats::{Signal, Traffic};

    use super::*;

    fn written(stats: &RunStats) -> Value {
        let mut bytes = Vec::new();
        write(stats, &mut bytes).unwrap();
        serde_json::from_slice(&bytes).unwrap()
    }

    #[test]
    fn an_empty_run_is_valid_json() {
        assert_eq!(written(&RunStats::default())["traceEvents"], json!([]));
    }

    #[test]
    fn spans_come_outermost_first_on_a_track_of_their_own() {
        let span = |activity, start, length| Span {
            activity,
            start: Duration::from_nanos(start),
            length: Duration::from_nanos(length),
            depth: 3,
        };
        let thread = ThreadStats {
            nodes: 7,
            spans: vec![span(Activity::Idle, 1500, 250), span(Activity::Job, 1500, 9000)],
            ..ThreadStats::default()
        };
        let worker = |name: &str| WorkerStats {
            name: name.to_owned(),
            threads: vec![thread.clone()],
            ..WorkerStats::default()
        };
        let trace = written(&RunStats {
            workers: vec![worker("a"), worker("\"b\"")],
            traffic: [("job".to_owned(), Traffic { messages: 1, bytes: 40 })].into(),
            signals: vec![Signal { at: Duration::from_micros(1), worker: 1, kind: "job".into() }],
            ..RunStats::default()
        });

        let events = trace["traceEvents"].as_array().unwrap();
        let of = |phase| events.iter().filter(move |event| event["ph"] == phase);
        let name = |event: &Value| {
            let label = of("M").find(|label| label["tid"] == event["tid"]).unwrap();
            label["args"]["name"].clone()
        };
        let spans: Vec<_> = of("X").collect();
        let names: Vec<_> = spans.iter().map(|span| &span["name"]).collect();
        assert_eq!(names, ["job", "idle", "job", "idle"]);
        assert_eq!((&spans[1]["ts"], &spans[1]["dur"]), (&json!(1.5), &json!(0.25)));
        assert_ne!(spans[0]["pid"], spans[2]["pid"]);
        assert_ne!(spans[0]["tid"], spans[2]["tid"]);
        assert_eq!(name(spans[2]), "thread 0");
        assert_eq!(name(of("i").next().unwrap()), "link to \"b\"");
        assert_eq!(trace["metadata"]["nodes"], 14);
        assert_eq!(trace["metadata"]["traffic"]["job"]["bytes"], 40);
    }
}
