//! The public API through grpcurl, which is given no `.proto` file, and the manual's certificate.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::checks::Bystander;
use super::rig::{Port, Process, SMALL, sequential};
use super::tls::Certificates;
use crate::support::{Finished, assert_fields};

const TOKEN: &str = "a-token-for-this-test";
const REQUEST: &str = r#"{"game": "connect4", "position": "43", "depth": 8}"#;

/// A manager with a token and TLS, its worker, and a search that runs all the while.
struct Cluster {
    port: Port,
    metrics: Port,
    folder: TempDir,
    bystander: Bystander,
    _processes: [Process; 2],
}

fn finish(command: &mut Command) -> Finished {
    Finished::of(command.stdout(Stdio::piped()).stderr(Stdio::piped()))
}

impl Cluster {
    fn start() -> Self {
        let ([port, metrics], folder) =
            ([(); 2].map(|()| Port::reserve()), TempDir::new().unwrap());
        let manual = include_str!("../../../docs/clusters.md");
        let recipe = &manual[manual.find("openssl req").unwrap()..];
        let recipe = recipe.split_once("\nmanyply").unwrap().0;
        finish(Command::new("sh").args(["-c", recipe]).current_dir(&folder)).exits(0);
        fs::write(folder.path().join("token"), TOKEN).unwrap();

        let at = folder.path().display();
        let manager = port.manager(&format!(
            "--token-file '{at}/token' --tls-cert '{at}/head.pem' --tls-key '{at}/head.key' --metrics {}",
            metrics.address()
        ));
        let access = format!("--token-file '{at}/token' --tls-ca '{at}/head.pem'");
        let worker = port.worker(&format!("{SMALL} {access}"));
        manager.await_log("worker joined", 1);
        let bystander = Bystander::start(&port, &access);
        Self { port, metrics, folder, bystander, _processes: [manager, worker] }
    }

    /// Runs grpcurl with `options` and then `words`, and with `request` on its standard input.
    fn grpcurl(&self, options: &[&str], request: &str, words: &str) -> Finished {
        let input = self.folder.path().join("request");
        fs::write(&input, request).unwrap();
        let mut command = Command::new("grpcurl");
        command.args(options).args(if request.is_empty() { &[][..] } else { &["-d", "@"] });
        command.arg(self.port.address()).args(words.split(' '));
        finish(command.stdin(fs::File::open(input).unwrap()).current_dir(&self.folder))
    }

    fn admitted(&self, request: &str, words: &str) -> Finished {
        let bearer = format!("authorization: Bearer {TOKEN}");
        self.grpcurl(&["-cacert", "head.pem", "-H", &bearer], request, words)
    }

    /// The messages with which the manager answers `method`.
    #[track_caller]
    fn call(&self, method: &str, request: &str) -> Vec<Value> {
        let output =
            self.admitted(request, &format!("manyply.v1.Manager/{method}")).exits(0).stdout;
        serde_json::Deserializer::from_str(&output).into_iter().map(Result::unwrap).collect()
    }
}

#[track_caller]
fn assert_exact(updates: &[Value]) {
    let report = &updates.last().unwrap()["result"]["report"];
    let found = json!({"score": report["score"], "best_move": report["pv"][0]});
    assert_fields(&found, sequential("search connect4 --position 43 --depth 8"));
}

#[test]
#[ignore = "needs grpcurl and openssl"]
fn reflection_is_enough_to_use_every_call() {
    let cluster = Cluster::start();
    cluster
        .admitted("", "list")
        .exits(0)
        .prints("manyply.v1.Manager")
        .prints("grpc.health.v1.Health");
    cluster
        .admitted("", "describe manyply.v1.Manager")
        .exits(0)
        .prints("// Starts a detached search");
    assert_exact(&cluster.call("Search", REQUEST));
    let id = cluster.call("Submit", REQUEST)[0].to_string();
    assert_exact(&cluster.call("Attach", &id));

    let id = cluster.call("Submit", r#"{"game": "connect4", "goal": "GOAL_SOLVE"}"#).remove(0);
    let running = json!({"id": id["id"], "state": "SEARCH_STATE_RUNNING", "client": "127.0.0.1"});
    assert_fields(&cluster.call("Status", "{}")[0]["searches"][1], running);
    cluster.call("Cancel", &id.to_string());
    let last = cluster.call("Attach", &id.to_string()).pop().unwrap();
    assert_eq!(last["result"]["report"]["moves"].as_array().unwrap().len(), 7);
    cluster.bystander.assert_unharmed();
}

#[test]
#[ignore = "needs grpcurl and openssl"]
fn each_refusal_has_its_status() {
    let (cluster, search) = (Cluster::start(), "manyply.v1.Manager/Search");
    let (right, wrong) = (format!("authorization: Bearer {TOKEN}"), "authorization: Bearer other");
    cluster.grpcurl(&["-cacert", "head.pem"], "", "list").exits(1).logs("Unauthenticated");
    cluster.grpcurl(&["-plaintext", "-H", &right], "", "list").exits(1).logs("TLS is needed");
    let other = Certificates::loopback();
    cluster
        .grpcurl(&["-cacert", &other.path("ca"), "-H", &right], "", "list")
        .exits(1)
        .logs("x509");

    // Here reflection has the token, so that the call itself is made. grpcurl exits with 64 + the code.
    let reflecting = ["-cacert", "head.pem", "-reflect-header", &right];
    cluster.grpcurl(&reflecting, REQUEST, search).exits(64 + 16).logs("a token is needed");
    let options = [&reflecting[..], &["-rpc-header", wrong]].concat();
    cluster.grpcurl(&options, REQUEST, search).exits(64 + 16).logs("the token is wrong");
    cluster.grpcurl(&reflecting, "{}", "grpc.health.v1.Health/Check").exits(0).prints("SERVING");

    let oversized = json!({"game": "chess", "position": " ".repeat(2 << 20)}).to_string();
    cluster.admitted(&oversized, search).exits(64 + 8).logs("ResourceExhausted");
    let malformed = r#"{"game": "connect4", "position": "49"}"#;
    cluster.admitted(malformed, search).exits(64 + 3).logs("InvalidArgument");
    let hello = r#"{"hello": {"protocol": 99, "threads": 1}}"#;
    cluster.admitted(hello, "manyply.v1.Work/Join").exits(64 + 9).logs("FailedPrecondition");
    cluster.bystander.assert_unharmed();
}

#[test]
#[ignore = "needs openssl, and Debian's python3-prometheus-client"]
fn the_reference_parser_reads_the_metrics_over_tls() {
    const SCRAPE: &str = r#"
import http.client, ssl, sys
from prometheus_client.openmetrics.parser import text_string_to_metric_families
link = http.client.HTTPSConnection(sys.argv[1], context=ssl.create_default_context(cafile="head.pem"))
link.request("GET", "/metrics", headers={"Authorization": "Bearer " + open("token").read()})
for family in text_string_to_metric_families(link.getresponse().read().decode()):
    print(family.name, family.type, family.samples[0].value)
"#;
    let cluster = Cluster::start();
    let mut python = Command::new("/usr/bin/python3");
    python.args(["-c", SCRAPE, &cluster.metrics.address()]).current_dir(&cluster.folder);
    let families = finish(&mut python).exits(0).prints("manyply_searches_running gauge 1").stdout;
    let manual = include_str!("../../../docs/clusters.md");
    for name in families.lines().map(|line| line.split(' ').next().unwrap()) {
        assert!(manual.contains(&name.replacen("manyply_", "`", 1)), "the manual lacks {name}");
    }
}
