//! The links on which workers send each other table entries and parcels.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use manyply_proto::v1::from_worker::Body;
use manyply_proto::v1::{self, to_worker};
use manyply_proto::{PeerIdentity, connect_to_peer};
use serde_json::{Value, json};

use super::rig::{Port, Process, SMALL, assert_every_depth_exact, patiently, sequential};
use super::tls::Certificates;
use super::wire::{MockWorker, block_on, hello};
use crate::support::{answer, assert_fields};

const SEARCH: &str = "connect4 --position 4453";
const BETWEEN_WORKERS: &str = "between workers";

/// The traffic of all `workers` of the manager at `port` in one `search`, whose answer `compare` has checked.
fn traffic(port: &Port, workers: usize, search: &str) -> Value {
    let found =
        answer(&port.client(&format!("compare {search} --runs 1 --hash 1MiB --workers {workers}")));
    let row = found["rows"].as_array().unwrap().iter().find(|row| row["workers"] == workers);
    row.unwrap()["traffic"].clone()
}

/// The messages that they send each other in a search by alpha-beta.
fn messages_between(port: &Port, workers: usize, options: &str) -> u64 {
    let traffic = traffic(port, workers, &format!("{SEARCH} --depth 17 {options}"));
    traffic[BETWEEN_WORKERS]["messages"].as_u64().unwrap_or(0)
}

/// Where a worker has said that it listens.
fn peer_address(worker: &Process) -> SocketAddr {
    worker.await_log("joined", 1);
    worker
        .log()
        .split("peer_address=\"")
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

fn assert_closed(mut stream: TcpStream) {
    let mut rest = Vec::new();
    _ = stream.read_to_end(&mut rest);
    assert!(rest.is_empty(), "it answered");
}

#[test]
fn workers_send_entries_to_each_other_with_and_without_tls() {
    let certificates = Certificates::loopback();
    for (serve, trust) in [Default::default(), (certificates.serve(), certificates.trust())] {
        let port = Port::reserve();
        let manager = port.manager(&serve);
        let workers = [(); 3].map(|()| port.worker(&format!("{SMALL} {trust}")));
        manager.await_log("worker joined", 3);
        assert!(workers.iter().all(|worker| peer_address(worker).ip().is_loopback()));
        // On a busy machine, a search may end before its workers are linked.
        assert!(patiently(|| (messages_between(&port, 3, &trust) > 0).then_some(())).is_some());
    }
}

#[test]
fn the_positions_of_a_retrograde_analysis_go_round_the_manager() {
    let port = Port::reserve();
    let _cluster = port.cluster(3);
    // On a busy machine, much of it may be over before its workers are linked.
    let is_direct = || {
        let traffic = traffic(&port, 3, "connect4:4x4 --solve --method retrograde");
        let bytes = |kind: &str| traffic[kind]["bytes"].as_u64().unwrap_or(0);
        assert!(bytes("result") > 0, "{traffic}");
        (bytes(BETWEEN_WORKERS) > 4 * bytes("result")).then_some(())
    };
    assert!(patiently(is_direct).is_some());
}

#[test]
fn a_worker_that_cannot_listen_still_works() {
    let (port, taken) = (Port::reserve(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (manager, _others) = port.cluster(2);
    let deaf = port.worker(&format!("{SMALL} --peer-port {}", taken.local_addr().unwrap().port()));
    deaf.await_log("cannot listen for other workers", 1);
    manager.await_log("worker joined", 3);
    let search = format!("search {SEARCH} --depth 16");
    let found = answer(&port.client(&search));
    assert_fields(&found, sequential(&search));
    assert_fields(&found, json!({"workers": 3}));
}

#[test]
fn a_worker_lets_in_only_one_that_has_its_secret_and_checks_what_that_sends() {
    let port = Port::reserve();
    let (_manager, workers) = port.cluster(1);
    let address = peer_address(&workers[0]);
    let mut stranger = TcpStream::connect(address).unwrap();
    stranger.write_all(&[0; 16]).unwrap();
    assert_closed(stranger);

    // A second worker, at whose address nothing listens, learns the secret from the manager.
    let (nowhere, search) = (Port::reserve(), format!("search {SEARCH}"));
    let peer =
        v1::Peer { address: nowhere.address(), secret: vec![1; 16].into(), ..Default::default() };
    let (client, secret) = block_on(async {
        let mut mock =
            MockWorker::open(&port, Body::Hello(v1::Hello { peer: Some(peer), ..hello() }))
                .await
                .unwrap();
        let client = Process::start(&port.client(&format!("{search} --depth 255")));
        let ring =
            |body| if let to_worker::Body::Entries(entries) = body { entries.ring } else { None };
        let secret = mock.next(ring).await.unwrap().neighbours[&1].secret.clone();
        workers[0].await_log("cannot reach another worker", 1);
        (client, secret)
    });
    // The last is a message whose entries for span 1 are a single byte.
    let frames: [(&[u8], _); 3] = [
        (&[1, 0, 0, 0], "longer than the limit"),
        (&[0, 0, 0, 1, 0xff], "failed to decode"),
        (&[0, 0, 0, 7, 0x12, 5, 0x08, 1, 0x12, 1, 0], "impossible size"),
    ];
    for (frame, fault) in frames {
        let mut link = TcpStream::connect(address).unwrap();
        link.write_all(&secret).unwrap();
        link.read_exact(&mut [0]).unwrap();
        link.write_all(frame).unwrap();
        assert_closed(link);
        workers[0].await_log(fault, 1);
    }
    client.await_depth(10);
    assert_every_depth_exact(&search, &client.interrupt().stdout);
}

#[test]
fn a_link_trusts_only_the_key_that_the_manager_gave() {
    let [own, other] = [(); 2].map(|()| PeerIdentity::generate().unwrap());
    block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        for (key, is_trusted) in
            [(own.public_key(), true), (other.public_key(), false), (&[], false)]
        {
            let stream =
                tokio::net::TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
            let accepted = listener.accept().await.unwrap().0;
            let (dialled, _) = tokio::join!(connect_to_peer(stream, key), own.accept(accepted));
            assert_eq!(dialled.is_ok(), is_trusted);
        }
    });
}
