//! Who a manager admits.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};

use serde_json::json;
use tempfile::TempDir;

use super::rig::{Port, Process, SMALL, sequential};
use crate::support::{Finished, assert_fields, manyply};

const SEARCH: &str = "search connect4 --depth 6";
const TOKEN: &str = "a-token-for-this-test";

/// Writes a token file in `folder`, and gives the option that names it.
fn token_file(folder: &TempDir, name: &str, text: &str) -> String {
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    format!("--token-file '{}'", path.display())
}

/// Starts `line` with `token`, if any, in its environment.
fn start(line: &str, token: Option<&str>) -> Process {
    Process::of(manyply(line).envs(token.map(|token| ("MANYPLY_TOKEN", token))))
}

#[test]
fn a_missing_or_wrong_token_is_refused() {
    let (port, folder) = (Port::reserve(), tempfile::tempdir().unwrap());
    let manager = port.manager(&token_file(&folder, "right", TOKEN));
    let wrong = token_file(&folder, "wrong", &TOKEN[1..]);
    for command in [SEARCH, &format!("{SEARCH} --fallback"), &format!("worker {SMALL}")] {
        let refused = |options: &str, token| -> Finished {
            start(&port.client(&format!("{command} {options}")), token).finish().exits(1)
        };
        refused("", None).logs("a token is needed: give --token-file, or set MANYPLY_TOKEN");
        refused("", Some("another")).logs("the token is wrong");
        // The file comes before the environment.
        refused(&wrong, Some(TOKEN)).logs("the token is wrong");
    }
    let log = manager.log();
    assert!(!log.contains("search started") && !log.contains("joined"), "{log}");
}

#[test]
fn a_token_comes_from_a_file_or_the_environment_and_is_never_logged() {
    let (port, folder) = (Port::reserve(), tempfile::tempdir().unwrap());
    let file = token_file(&folder, "token", &format!("\u{feff}{TOKEN}\r\n"));
    let ways = [(&*file, None), ("", Some(TOKEN))];
    let search = |(options, token): (&str, _)| {
        let client = start(&port.client(&format!("{SEARCH} {options} --json")), token);
        let found = client.finish().exits(0).object();
        assert_fields(&found, sequential(SEARCH));
        found
    };

    let manager = start(&port.manager_line(""), Some(TOKEN));
    manager.await_log("token=true", 1);
    // The manager's own worker needs the token too.
    assert_fields(&search(ways[0]), json!({"fallback": true}));
    let workers = ways
        .map(|(options, token)| start(&port.client(&format!("worker {SMALL} {options}")), token));
    manager.await_log("standby=false", 2);
    assert_fields(&search(ways[1]), json!({"workers": 2, "fallback": false}));
    for process in workers.iter().chain([&manager]) {
        assert!(!process.log().contains(TOKEN), "{}", process.log());
    }
}

#[test]
fn an_unusable_token_is_bad_input() {
    let (port, folder) = (Port::reserve(), tempfile::tempdir().unwrap());
    let missing = format!("--token-file '{}/missing'", folder.path().display());
    for line in [port.manager_line(""), port.client("worker"), port.client(SEARCH)] {
        let refused = |options: &str, token| start(&format!("{line} {options}"), token).finish();
        refused(&missing, None).exits(2).logs("cannot read the token file");
        refused(&token_file(&folder, "empty", "\n"), None).exits(2).logs("a token is one word");
        refused("", Some("two words")).exits(2).logs("MANYPLY_TOKEN");
    }
}

#[test]
fn listening_beyond_loopback_with_no_token_is_refused_before_any_bind() {
    // The port is taken, so a bind would fail with exit code 1, and nothing is ever exposed.
    let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let line = format!("manager --listen 0.0.0.0:{}", taken.local_addr().unwrap().port());
    start(&line, None).finish().exits(2).logs("--token-file").logs("--insecure");
}
