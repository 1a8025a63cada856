//! The units: `systemd-analyze` reads them, and the test runs their commands in systemd's place.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::super::rig::{Port, Process, SMALL, sequential};
use super::{MANYPLY, SEARCH, command, deployed, finish};
use crate::support::{answer, assert_fields};

const UNITS: [&str; 2] = ["manyply-manager.service", "manyply-worker@.service"];
const INSTALLED: &str = "/usr/local/bin/manyply";

fn unit(name: &str) -> String {
    fs::read_to_string(deployed("systemd").join(name)).unwrap()
}

#[test]
#[ignore = "needs systemd"]
fn systemd_accepts_the_units() {
    let folder = TempDir::new().unwrap();
    let verify = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text.replace(INSTALLED, MANYPLY)).unwrap();
        let line = format!("systemd-analyze verify ./{}", name.replace('@', "@1"));
        finish(&mut command(folder.path(), &line))
    };
    for name in UNITS {
        // It only warns of most mistakes.
        verify(name, &unit(name).replace("RestartSec", "RestartSecs")).logs("RestartSecs");
        assert_eq!(verify(name, &unit(name)).exits(0).stderr, "");
    }
}

#[test]
#[ignore = "runs with the other test of the units"]
fn their_commands_make_a_cluster() {
    let (folder, port) = (TempDir::new().unwrap(), Port::reserve());
    let token = folder.path().join("token");
    fs::write(&token, "open-sesame\n").unwrap();
    let start = |name| {
        let unit = unit(name);
        let line = unit.lines().find_map(|line| line.strip_prefix("ExecStart=")).unwrap();
        let line = line.replace(INSTALLED, "exec \"$MANYPLY\"").replace("%i", "0");
        // The shell reads these settings and expands these lines as systemd does.
        let address = port.address();
        let script = format!(
            ". \"$0\"; : $LISTEN $MANAGER $MANAGER_OPTIONS $WORKER_OPTIONS
            LISTEN={address} MANAGER={address} MANAGER_OPTIONS='{SMALL}' WORKER_OPTIONS='{SMALL}'
            CREDENTIALS_DIRECTORY=$PWD STATE_DIRECTORY=$PWD
            {line}"
        );
        let mut shell = command(folder.path(), "sh -eu -c");
        Process::of(shell.arg(script).arg(deployed("systemd/manyply.conf")))
    };
    let [manager, _worker] = UNITS.map(start);
    manager.await_log("worker joined", 1);
    let found = answer(&port.client(&format!("{SEARCH} --token-file '{}'", token.display())));
    assert_fields(&found, sequential(SEARCH));
    assert_fields(&found, json!({"workers": 1, "fallback": false}));
    assert!(folder.path().join("journal").is_dir());
}
