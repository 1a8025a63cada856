//! The live page's server, with no browser.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::cluster::rig::{Port, Process, patiently};
use crate::support::{assert_fields, run};

/// The status and the body of the answer to a call with these `headers`.
fn post(address: &str, path: &str, headers: &str, body: &Value) -> (u16, String) {
    let (mut stream, body, mut answer) =
        (TcpStream::connect(address).unwrap(), body.to_string(), String::new());
    let request = format!(
        "POST {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).unwrap();
    stream.read_to_string(&mut answer).unwrap();
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
}

#[track_caller]
fn call(address: &str, path: &str, body: Value) -> Value {
    let (status, answer) = post(address, path, &format!("Host: {address}"), &body);
    assert_eq!(status, 200, "{answer}");
    serde_json::from_str(&answer).unwrap()
}

#[track_caller]
fn await_state(address: &str, suits: impl Fn(&Value) -> bool) -> Value {
    patiently(|| Some(call(address, "/state", json!({}))).filter(&suits))
        .unwrap_or_else(|| panic!("{}", call(address, "/state", json!({}))))
}

#[test]
fn another_site_can_neither_read_nor_start_nor_cancel() {
    let (port, web) = (Port::reserve(), Port::reserve());
    let (address, _manager) =
        (web.address(), port.manager(&format!("--web {} --web-host proxy.example", web.address())));
    let form = json!({"game": "chess", "goal": "search"});
    for (path, body) in [
        ("/state", json!({})),
        ("/start", form),
        ("/cancel", json!({"search": 1})),
        ("/", json!({})),
    ] {
        for headers in [
            format!("Host: {address}\r\nOrigin: http://other.example"),
            format!("Host: {address}\r\nOrigin: http://127.0.0.1:1"),
            format!("Host: {address}\r\nOrigin: null"),
            format!("Host: other.example:{}", web.number()),
            "Host: localhost.other.example\r\nOrigin: http://localhost.other.example".to_owned(),
            "Host: 192.0.2.1".to_owned(),
        ] {
            assert_eq!(post(&address, path, &headers, &body).0, 403, "{path} with {headers}");
        }
    }
    assert_eq!(
        post(
            &address,
            "/state",
            &format!("Host: {address}\r\nSec-Fetch-Site: cross-site"),
            &json!({})
        )
        .0,
        403
    );
    assert_eq!(
        post(
            &address,
            "/state",
            "Host: proxy.example\r\nOrigin: https://proxy.example",
            &json!({})
        )
        .0,
        200
    );
    assert_eq!(port.await_status(|_| true)["searches"], json!([]));
}

#[test]
fn the_managers_token_guards_every_call_and_is_needed_beyond_loopback() {
    let (folder, port, web) = (tempfile::tempdir().unwrap(), Port::reserve(), Port::reserve());
    let (token, address) = (folder.path().join("token"), web.address());
    fs::write(&token, "a-long-secret").unwrap();
    let manager = port.manager(&format!("--web {address} --token-file '{}'", token.display()));
    for path in ["/state", "/board", "/start", "/cancel", "/prove", "/walk"] {
        for (given, status) in [
            ("", 401),
            ("\r\nAuthorization: Bearer other", 401),
            ("\r\nAuthorization: Bearer a-long-secret", 200),
        ] {
            assert_eq!(
                post(&address, path, &format!("Host: {address}{given}"), &json!({})).0,
                status,
                "{path}{given}"
            );
        }
    }
    assert!(!manager.log().contains("secret"));
    for line in ["manager --listen 127.0.0.1:0", "search chess --depth 1"] {
        run(&format!("{line} --web 0.0.0.0:0")).exits(2).logs("give --token-file");
    }
    run("match chess --engine depth=1,web=127.0.0.1:0 --engine depth=1")
        .exits(2)
        .logs("to the match");
}

#[test]
fn a_search_from_the_form_runs_on_the_workers_and_outlives_a_restart() {
    let (folder, port, web) = (tempfile::tempdir().unwrap(), Port::reserve(), Port::reserve());
    let (address, options) =
        (web.address(), format!("--web {} --journal '{}'", web.address(), folder.path().display()));
    let (manager, _worker) = (port.manager(&options), port.worker(""));
    await_state(&address, |state| state["overview"]["workers"][0]["state"] == "idle");
    let refusal =
        call(&address, "/start", json!({"game": "connect4", "goal": "search", "depth": "deep"}));
    assert!(refusal["error"].as_str().unwrap().contains("depth"), "{refusal}");
    let id =
        call(&address, "/start", json!({"game": "connect4:5x4", "moves": "3 3", "goal": "solve"}))
            ["id"]
            .take();
    let expected = json!({"id": id, "state": "finished", "verdict": "draw"});
    let state = await_state(&address, |state| state["search"]["summary"]["state"] == "finished");
    assert_fields(&state["search"]["summary"], expected.clone());
    assert!(state["frames"].as_array().unwrap().iter().any(|frame| frame["jobs"] != json!([])));
    assert!(
        call(&address, "/board", json!({"search": id, "moves": ["1"]}))["board"]
            .as_str()
            .unwrap()
            .contains("<svg")
    );
    assert!(call(&address, "/board", json!({"search": id, "moves": ["9"]}))["error"].is_string());
    manager.interrupt();
    let _manager = port.manager(&options);
    assert_fields(
        &await_state(&address, |state| state["search"].is_object())["search"]["summary"],
        expected,
    );
}

/// Starts a command with a page, and gives the page's address.
fn start_with_page(line: &str) -> (Process, String) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("url");
    let options = format!("--web 127.0.0.1:0 --web-address-file '{}'", file.display());
    let command = Process::start(&format!("{line} {options}"));
    let url = patiently(|| fs::read_to_string(&file).ok()).unwrap();
    (command, url.trim().trim_start_matches("http://").trim_end_matches('/').to_owned())
}

#[test]
fn every_local_mode_serves_its_search_and_names_its_address() {
    for (mode, workers) in [("--threads 2", 1), ("--mode flat --workers 2", 2)] {
        let (search, address) =
            start_with_page(&format!("prove connect4:9x7 --method dfpn {mode} --hash 4MiB"));
        let state =
            await_state(&address, |state| state["search"]["moves"][0]["numbers"].is_array());
        assert_eq!(state["overview"]["workers"].as_array().unwrap().len(), workers);
        call(&address, "/cancel", json!({"search": state["search"]["summary"]["id"]}));
        search.finish().prints("not solved");
    }
}

#[test]
fn levels_comparisons_and_matches_are_shown_and_can_be_cancelled() {
    let engines = "--engine name=deep,depth=40 --engine name=shallow,depth=1";
    for (line, workers) in [
        ("search connect4 --depth 30 --levels --gpu-memory 1MiB", &["this command"][..]),
        ("compare chess --depth 30 --modes threads --hash 4MiB", &["sequential"]),
        (&format!("match chess {engines} --jobs 1"), &["deep", "shallow"]),
    ] {
        let (command, address) = start_with_page(line);
        let state = await_state(&address, |state| {
            state["overview"]["workers"][0]["rate"].as_f64() > Some(0.0)
        });
        let names = state["overview"]["workers"].as_array().unwrap().iter();
        assert_eq!(Vec::from_iter(names.map(|worker| &worker["name"])), workers, "{line}");
        call(&address, "/cancel", json!({"search": state["search"]["summary"]["id"]}));
        command.finish().exits(130);
    }
}
