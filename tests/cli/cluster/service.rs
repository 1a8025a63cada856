//! A running manager, with its workers and clients.

use std::{fs, thread};

use manyply::Seeded;
use rustix::process::Signal;
use serde_json::json;

use super::cases::Batch;
use super::rig::{
    OWN_CORES, Port, Process, SMALL, assert_every_depth_exact, patiently, sequential,
};
use crate::support::{answer, assert_fields, run};

const SEARCH: &str = "search connect4 --position 43 --depth 9";

#[test]
fn the_address_file_leads_to_the_manager() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("address");
    let line = format!("manager --listen 127.0.0.1:0 --address-file '{}' {SMALL}", file.display());
    let manager = Process::start(&line);
    let address = patiently(|| fs::read_to_string(&file).ok()).expect("an address file");
    let _workers = [1, 2].map(|threads| {
        Process::start(&format!("worker --manager {address} --threads {threads} --hash 1MiB"))
    });
    manager.await_log("worker joined", 2);

    let found = answer(&format!("{SEARCH} --manager {address}"));
    assert_fields(&found, sequential(SEARCH));
    assert_fields(&found, json!({"mode": "hybrid", "workers": 2, "threads": 2, "fallback": false}));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a draft is left behind");
}

#[test]
fn workers_may_start_first_and_outlast_their_manager() {
    let port = Port::reserve();
    let workers = [(); 2].map(|()| port.worker(SMALL));
    for managers_so_far in 0..2 {
        workers.iter().for_each(|worker| worker.await_log("trying again", managers_so_far + 1));
        let manager = port.manager("");
        manager.await_log("worker joined", 2);
        let found = answer(&port.client(SEARCH));
        assert_fields(&found, sequential(SEARCH));
        assert_fields(&found, json!({"mode": "flat", "workers": 2}));
    }
}

#[test]
fn the_best_move_reaches_every_workers_log() {
    let port = Port::reserve();
    let (manager, workers) = port.cluster(3);
    let found = answer(&port.client("search chess --board midgame --depth 3"));
    for worker in workers {
        worker.await_log(&format!("best_move={}", found["best_move"]), 1);
        worker.interrupt();
    }
    manager.await_log("worker left", 3);
    manager.interrupt().logs("search finished");
}

#[test]
fn clients_with_different_games_share_the_workers() {
    let port = Port::reserve();
    let _cluster = port.cluster(3);
    thread::scope(|scope| {
        for (seed, game) in [(31, "connect4"), (32, "checkers"), (33, "connect4:8x8")] {
            let port = &port;
            scope.spawn(move || {
                let batch = Batch::seeded(game, 5, &mut Seeded::new(seed));
                for partition in ["tree", "root", "strided"] {
                    batch.verify("search", &port.client(&format!("--partition {partition}")));
                }
            });
        }
    });
}

#[test]
fn a_short_search_passes_an_endless_one() {
    let (port, endless) = (Port::reserve(), "search connect4 --position 352");
    let _cluster = port.cluster(3);
    let first = Process::start(&port.client(&format!("{endless} --depth 255")));
    first.await_depth(6);
    let short = "search checkers --depth 6";
    let second = Process::start(&port.client(&format!("{short} --json")));
    assert_fields(&second.finish().exits(0).object(), sequential(short));
    assert_every_depth_exact(endless, &first.interrupt().stdout);
}

#[test]
fn a_killed_client_frees_the_workers() {
    let port = Port::reserve();
    let (manager, workers) = port.cluster(2);
    let client = Process::start(&port.client("search chess --depth 255"));
    client.await_depth(3);
    client.signal(Signal::KILL);
    manager.await_log("its client went away", 1);
    workers.iter().for_each(|worker| worker.await_log("search finished", 1));
    let found = answer(&port.client(SEARCH));
    assert_fields(&found, sequential(SEARCH));
    assert_fields(&found, json!({"workers": 2}));
}

#[test]
fn a_manager_with_no_workers_searches_on_its_own_cores() {
    let port = Port::reserve();
    let manager = port.manager("");
    let finished =
        Batch::seeded("gomoku", 3, &mut Seeded::new(34)).verify("search", &port.client(""));
    assert_eq!(finished.stderr.matches(OWN_CORES).count(), 1, "{}", finished.stderr);
    for found in finished.objects() {
        assert_fields(&found, json!({"workers": 1, "threads": 1, "fallback": true}));
    }

    let _worker = port.worker("--threads 2 --hash 1MiB");
    manager.await_log("standby=false", 1);
    let finished = run(&port.client(&format!("{SEARCH} --json"))).exits(0);
    assert_fields(&finished.object(), json!({"workers": 1, "threads": 2, "fallback": false}));
    assert_eq!(finished.stderr, "");

    let [standby] = manager.children().try_into().unwrap();
    manager.signal(Signal::KILL);
    assert!(patiently(|| standby.has_ended().then_some(())).is_some(), "it outlives its manager");
}

#[test]
fn only_fallback_searches_here_for_want_of_a_manager() {
    let port = Port::reserve();
    let search = port.client(SEARCH);
    assert_eq!(run(&search).exits(1).logs("cannot reach a manager at 127.0.0.1:").stdout, "");
    for (options, mode) in [("--threads 2", "threads"), ("--mode flat --workers 2", "flat")] {
        let finished = run(&format!("{search} --fallback {options} --hash 1MiB --json")).exits(0);
        let found = finished.logs("searching on this machine").object();
        assert_fields(&found, sequential(SEARCH));
        assert_fields(&found, json!({"mode": mode, "fallback": true}));
    }

    let _cluster = port.cluster(2);
    let found = answer(&format!("{search} --fallback --threads 2"));
    assert_fields(&found, json!({"mode": "flat", "workers": 2, "fallback": false}));
}

#[test]
fn a_manager_that_cannot_start_says_why() {
    let (port, folder) = (Port::reserve(), tempfile::tempdir().unwrap());
    let file = format!("--address-file '{}/missing/address'", folder.path().display());
    Process::start(&port.manager_line(&file)).finish().exits(1).logs("cannot write");
    let _first = port.manager("");
    Process::start(&port.manager_line("")).finish().exits(1).logs("cannot listen on 127.0.0.1:");
}
