//! Peers of a running manager that die, hang or fall silent.

use std::io::Write;
use std::process::Stdio;
use std::thread;

use manyply_proto::KEEPALIVE;
use rustix::process::Signal;
use serde_json::json;

use super::rig::{OWN_CORES, Port, Process, SMALL, assert_every_depth_exact, sequential};
use crate::support::{assert_fields, manyply};

const SEARCH: &str = "search connect4 --position 4453";

#[test]
fn workers_come_and_go_in_one_search() {
    let port = Port::reserve();
    let manager = port.manager("");
    let client = Process::start(&port.client(&format!("{SEARCH} --depth 255")));
    client.await_log(OWN_CORES, 1);
    let mut workers = vec![port.worker(SMALL)];
    for (turn, depth) in [8, 10, 12].into_iter().enumerate() {
        workers.push(port.worker(SMALL));
        manager.await_log("standby=false", turn + 2);
        client.await_depth(depth);
        workers.remove(0);
    }
    client.await_depth(15);
    assert_every_depth_exact(SEARCH, &client.interrupt().stdout);
}

#[test]
fn a_terminated_worker_hands_its_work_back() {
    let port = Port::reserve();
    let (manager, mut workers) = port.cluster(2);
    let client = Process::start(&port.client(&format!("{SEARCH} --depth 255")));
    client.await_depth(12);
    workers[0].signal(Signal::TERM);
    workers.remove(0).finish().exits(0).logs("handed its work back");
    manager.await_log("worker left", 1);
    client.await_depth(16);
    assert_every_depth_exact(SEARCH, &client.interrupt().stdout);
}

#[test]
fn a_client_that_loses_its_manager_fails() {
    let port = Port::reserve();
    let (manager, _workers) = port.cluster(1);
    let client = Process::start(&port.client(&format!("{SEARCH} --depth 255")));
    client.await_depth(4);
    manager.signal(Signal::KILL);
    client.finish().exits(1).logs("lost the manager at 127.0.0.1:");
}

#[test]
#[ignore = "slow"]
fn a_worker_that_hangs_is_dropped_and_may_come_back() {
    let (port, search) = (Port::reserve(), format!("{SEARCH} --depth 10"));
    let (manager, workers) = port.cluster(2);
    workers[0].signal(Signal::STOP);
    // Its stride of the moves is its own for as long as it is on the staff.
    let client = Process::start(&port.client(&format!("{search} --partition strided --json")));
    assert_fields(&client.finish().exits(0).object(), sequential(&search));
    manager.await_log("worker left", 1);
    workers[0].signal(Signal::CONT);
    manager.await_log("worker joined", 3);
}

#[test]
#[ignore = "slow"]
fn a_client_may_wait_long_for_its_next_line() {
    let port = Port::reserve();
    let _cluster = port.cluster(2);
    let line = "search connect4 --depth 4 --file - --json";
    let clients = [port.client(line), format!("{line} --mode flat --workers 2")].map(|line| {
        let mut client = Process::of(manyply(&line).stdin(Stdio::piped()));
        writeln!(client.child.stdin.as_mut().unwrap(), "44").unwrap();
        client.await_output("\"line\":1,");
        client
    });
    // By now the manager has dropped any peer that did not answer its ping.
    thread::sleep(KEEPALIVE * 5 / 2);
    for mut client in clients {
        writeln!(client.child.stdin.take().unwrap(), "45").unwrap();
        assert_fields(&client.finish().exits(0).objects()[1], json!({"line": 2, "workers": 2}));
    }
}
