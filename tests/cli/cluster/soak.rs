//! A manager that is left running.

use std::{fs, thread};

use manyply::Seeded;
use manyply_proto::v1;
use tonic::Code;

use super::cases::Batch;
use super::rig::{Port, Process};
use super::wire::{block_on, client, request, result};
use crate::support::manyply;

const CLIENTS: usize = 50;
const SEARCHES_EACH: usize = 5;
/// Each round has all the clients at once.
const ROUNDS: usize = 4;
const GAMES: [&str; 5] = ["connect4", "checkers", "connect4:5x4", "mnk:4x4,k=3", "treblecross:20"];
/// glibc keeps freed memory for each thread. That takes thousands of searches to level off, and
/// would look like a leak.
const NO_THREAD_CACHES: &str = "glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1";

/// The KiB of its own that a process has in memory, and its open files.
fn holdings(process: &Process) -> (u64, usize) {
    let folder = format!("/proc/{}", process.child.id());
    let status = fs::read_to_string(format!("{folder}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    let files = fs::read_dir(format!("{folder}/fd")).unwrap().count();
    (line.trim_end_matches("kB").trim().parse().unwrap(), files)
}

/// One client's searches, on a connection of its own, and one more that it walks away from.
async fn visit(port: &Port, name: usize, batch: &Batch) {
    let mut client = client(port).await;
    let named = |wire| v1::SearchRequest { client: name.to_string(), ..wire };
    let abandoned = client.search(named(request("connect4", "", 255))).await.unwrap();
    let refused = client.search(named(request("connect4", "8", 1))).await;
    assert_eq!(refused.unwrap_err().code(), Code::InvalidArgument);
    drop(abandoned);
    for (line, values) in batch.lines.iter().zip(&batch.values) {
        let asked = manyply::Request::search(line.record.clone()).depth(batch.depth);
        let updates = client.search(named((&asked).into())).await.unwrap().into_inner();
        let found = result(updates).await.unwrap();
        let best = values.iter().max().unwrap();
        let first =
            &line.record.legal_moves()[values.iter().position(|value| value == best).unwrap()];
        assert_eq!((found.score, &found.pv[0]), (Some(best.get()), first), "{found:?}");
    }
}

/// `SOAK_ROUNDS=40` makes it longer.
#[test]
#[ignore = "slow"]
fn fifty_clients_get_a_thousand_right_answers_and_the_manager_does_not_grow() {
    let rounds = std::env::var("SOAK_ROUNDS").map_or(ROUNDS, |text| text.parse().unwrap());
    let port = Port::reserve();
    // With fewer places than clients, the queue is at work too.
    let mut command = manyply(&port.manager_line("--max-running 32"));
    let manager = Process::of(command.env("GLIBC_TUNABLES", NO_THREAD_CACHES));
    let _workers = [(); 2].map(|()| port.worker("--threads 1 --hash 1MiB"));
    manager.await_log("worker joined", 2);
    let mut random = Seeded::new(60);
    let round = |_| {
        let batch =
            |name: usize| Batch::seeded(GAMES[name % GAMES.len()], SEARCHES_EACH, &mut random);
        let batches: Vec<_> = (0..CLIENTS).map(batch).collect();
        thread::scope(|scope| {
            for (name, batch) in batches.iter().enumerate() {
                let port = &port;
                scope.spawn(move || block_on(visit(port, name, batch)));
            }
        });
        port.await_status(|status| status["searches"][0].is_null());
        holdings(&manager)
    };
    // The allocator keeps what the first crowd has needed.
    let held: Vec<_> = (0..rounds).map(round).collect();
    eprintln!("KiB and files after each {} searches: {held:?}", CLIENTS * SEARCHES_EACH);
    let (first, last) = (held[0], held[rounds - 1]);
    assert!(last.0 <= first.0 + 2048 && last.1 <= first.1 + 2, "{held:?}");
}
