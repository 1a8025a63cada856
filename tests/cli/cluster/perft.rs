//! Perft across a cluster, and workers that work on levels.

use manyply::Seeded;
use rustix::process::Signal;
use serde_json::json;

use super::cases::Batch;
use super::rig::{Port, Process, SMALL, patiently, sequential, traced};
use crate::support::{answer, assert_fields, run};

const CZECH_11: &str = "perft czech-draughts --depth 11 --json";

#[test]
fn a_cluster_gives_the_counts_of_one_process() {
    let perfts =
        ["chess --depth 4", "czech-draughts --depth 9", "connect4 --moves 121212 --depth 3"];
    let port = Port::reserve();
    let _cluster = port.cluster(3);
    for perft in perfts.into_iter().chain(["chess --depth 1", "chess --depth 0"]) {
        let line = format!("perft {perft} --divide");
        let (expected, found) = (answer(&line), answer(&port.client(&line)));
        assert_fields(&found, json!({"count": expected["count"], "moves": expected["moves"]}));
    }
    let found = answer("perft checkers --depth 9 --mode hybrid --workers 2 --threads 2");
    assert_fields(&found, json!({"count": 3_963_680, "mode": "hybrid", "workers": 2}));
}

#[test]
fn a_manager_with_no_worker_counts_on_its_own_cores() {
    let port = Port::reserve();
    let _manager = port.manager("");
    let found = run(&port.client("perft chess --depth 4 --json")).exits(0).logs("its own cores");
    assert_fields(&found.object(), json!({"count": 197_281, "fallback": true}));
}

#[test]
fn workers_that_die_freeze_or_leave_have_each_sequence_counted_once() {
    let port = Port::reserve();
    let (manager, workers) = port.cluster(3);
    // They are frozen before the perft starts, so each fault finds a worker that holds jobs.
    workers.iter().for_each(|worker| worker.signal(Signal::STOP));
    let client = Process::start(&port.client(CZECH_11));
    manager.await_log("search started", 1);
    let _late = port.worker(SMALL);
    workers[0].signal(Signal::KILL);
    workers[1].signal(Signal::TERM);
    workers[1].signal(Signal::CONT);
    assert_fields(&client.finish().exits(0).object(), json!({"count": 84_967_210}));
}

#[test]
fn ctrl_c_ends_a_perft_and_frees_the_workers() {
    let port = Port::reserve();
    let (manager, _workers) = port.cluster(1);
    let client = Process::start(&port.client("perft chess --depth 30 --json"));
    manager.await_log("search started", 1);
    assert_fields(&client.interrupt().object(), json!({"count": null, "complete": false}));
    assert_eq!(answer(&port.client("perft chess --depth 3"))["count"], 8902);
}

#[test]
fn a_detached_perft_shows_in_status_and_gives_its_count_to_attach() {
    let port = Port::reserve();
    let _cluster = port.cluster(1);
    let endless = answer(&port.client("perft chess --depth 30 --detach"))["id"].clone();
    let status = port.await_status(|status| status["workers"][0]["jobs"].as_u64() > Some(0));
    assert_fields(
        &status["searches"][0],
        json!({"id": endless, "goal": "perft", "state": "running"}),
    );

    // The one worker is shared, so a second perft and a search end beside the first.
    let id = answer(&port.client("perft chess --depth 4 --divide --detach"))["id"].clone();
    let (found, alone) =
        (answer(&port.client(&format!("attach {id}"))), answer("perft chess --depth 4 --divide"));
    assert_fields(&found, json!({"count": 197_281, "moves": alone["moves"]}));
    run(&port.client(&format!("attach {id}"))).exits(0).prints("197281");
    assert_eq!(answer(&port.client("status"))["finished"][0]["count"], 197_281);
    assert_fields(
        &answer(&port.client("search connect4 --depth 8")),
        sequential("search connect4 --depth 8"),
    );
    assert_fields(
        &answer(&port.client(&format!("cancel {endless}"))),
        json!({"count": null, "complete": false}),
    );
}

#[test]
fn a_perft_that_is_cut_short_in_one_mode_resumes_in_another() {
    let folder = tempfile::tempdir().unwrap();
    let perft =
        format!("perft czech-draughts --depth 12 --json --journal {}", folder.path().display());
    let first = Process::start(&format!("{perft} --mode sequential"));
    let size = || Some(std::fs::metadata(folder.path().join("manyply.journal")).ok()?.len());
    patiently(|| size().filter(|&bytes| bytes > 200)).expect("the first counts on the disk");
    first.signal(Signal::KILL);
    first.finish();
    let second = run(&format!("{perft} --mode flat --workers 2")).exits(0).logs("from the journal");
    assert_eq!(second.object()["count"], 386_262_109);
    let third = run(&perft).exits(0).logs("the answer comes from the journal");
    assert_eq!(third.object()["count"], 386_262_109);
}

#[test]
fn a_worker_on_levels_leaves_the_others_sharing_entries() {
    let port = Port::reserve();
    let (manager, _workers) = port.cluster(2);
    let _levels = port.worker("--levels --threads 1 --max-depth 4");
    manager.await_log("worker joined", 3);
    let (_, trace) = traced(&port.client("search connect4 --depth 20"));
    // More than a window of entries is sent only if the threshold for sharing stays low.
    let bytes = |kind: &str| trace["metadata"]["traffic"][kind]["bytes"].as_u64().unwrap_or(0);
    assert!(bytes("entries") + bytes("between workers") > 512 << 10, "{}", trace["metadata"]);
}

/// A worker with these `options` gives exact answers alone, and then beside an ordinary one.
fn assert_exact_in_a_cluster(options: &str) {
    let (port, mut random) = (Port::reserve(), Seeded::new(8));
    let games = ["czech-draughts", "checkers", "connect4"];
    let batches = games.map(|game| Batch::seeded(game, 3, &mut random));
    let (manager, mut workers) = (port.manager(""), Vec::new());
    for (count, options) in [(1, options), (2, SMALL)] {
        workers.push(port.worker(options));
        manager.await_log("worker joined", count);
        for batch in &batches {
            let found = batch.verify("search", &port.client(""));
            assert!(found.objects().iter().all(|object| object["fallback"] == false), "{found:?}");
        }
        let found = answer(&port.client("perft czech-draughts --depth 8"));
        assert_fields(&found, json!({"count": 845_931, "workers": count, "fallback": false}));
    }
    let (_, trace) = traced(&port.client("search connect4 --depth 8"));
    assert!(trace.to_string().contains("(levels on "), "the trace names each worker");
}

#[test]
fn a_worker_on_levels_gives_exact_answers() {
    assert_exact_in_a_cluster("--levels --threads 1 --max-depth 4");
}

#[cfg(feature = "gpu")]
mod needs_vulkan {
    use super::*;
    use crate::support::manyply;

    #[test]
    #[ignore = "needs a Vulkan adapter"]
    fn a_gpu_worker_gives_exact_answers() {
        assert_exact_in_a_cluster("--device gpu --max-depth 5");
    }

    #[test]
    #[ignore = "needs a Vulkan adapter"]
    fn a_worker_that_loses_its_device_hands_its_job_back() {
        let port = Port::reserve();
        let manager = port.manager("");
        let search = "search connect4 --depth 8";
        let perft = ("perft connect4 --depth 8", json!({"count": 5_673_234}));
        for (turn, (line, expected)) in
            [(search, sequential(search)), perft].into_iter().enumerate()
        {
            let mut command = manyply(&port.client("worker --device gpu"));
            let worker = Process::of(command.env("MANYPLY_LOSE_GPU_AFTER", "20"));
            manager.await_log("(levels on ", turn + 1);
            assert_fields(&answer(&port.client(line)), expected);
            worker.finish().exits(1).logs("handed its work back").logs("the GPU was lost");
        }
    }

    #[test]
    #[ignore = "needs a Vulkan adapter"]
    fn a_gpu_worker_leaves_other_games_to_the_rest() {
        let port = Port::reserve();
        let (manager, _workers) = port.cluster(1);
        let _gpu = port.worker("--device gpu");
        manager.await_log("worker joined", 2);
        assert_eq!(answer(&port.client("perft chess --depth 3"))["workers"], 1);
        let found = run(&port.client("perft checkers:6x6 --depth 9")).exits(0);
        found.logs("checkers:6x6 has no GPU kernel");
    }
}
