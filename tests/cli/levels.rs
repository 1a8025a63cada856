//! `--levels`, and what is refused before any GPU is opened.

use serde_json::{Value, json};

use crate::support::{Finished, answer, assert_fields, column, manyply, run};

/// Asserts that a search with `options` finds what the sequential one does, and returns its object.
#[track_caller]
pub fn assert_sequential(search: &str, options: &str) -> Value {
    let expected = answer(&format!("search {search} --mode sequential"));
    let found = answer(&format!("search {search} {options}"));
    for field in ["score", "best_move", "outcome", "plies", "complete", "moves"] {
        assert_eq!(found[field], expected[field], "{field} of {search} {options}");
    }
    found
}

#[test]
fn levels_count_and_divide_as_the_depth_first_perft_does() {
    let perft = "perft chess --depth 4 --divide";
    let found = answer(&format!("{perft} --levels --device cpu --threads 3 --gpu-memory 64KiB"));
    assert_fields(
        &found,
        json!({"count": 197_281, "device": "cpu", "adapter": null, "threads": 3}),
    );
    assert_eq!(found["moves"], answer(perft)["moves"]);
    assert_fields(
        &answer("perft chess --depth 0 --divide --levels"),
        json!({"count": 1, "moves": []}),
    );
}

#[test]
fn levels_search_as_one_thread_does() {
    assert_sequential("chess --board midgame --depth 2 --all-moves", "--levels");
    assert_sequential("tictactoe --depth 9", "--levels --no-deepening");
    assert_sequential("connect4 --moves 4455 --depth 6", "--levels");
    assert_sequential("connect4 --moves 1212121 --depth 6", "--levels");
}

#[test]
fn stages_account_for_every_position() {
    let found = answer("perft checkers --depth 4 --stages");
    let stages = found["stages"].as_array().unwrap();
    assert_eq!(column(stages, "stage"), json!(["count", "write", "tally"]));
    assert_eq!(column(stages, "positions"), json!([1 + 7 + 49, 7 + 49 + 302, 1469]));
    run("search checkers --depth 4 --stages")
        .exits(0)
        .prints("levels on   the CPU")
        .prints("back-up");
}

/// Runs the study `gpu-levels` at one small depth, with its rows for these `devices`.
pub fn run_study(devices: &[&str]) -> Finished {
    let study = include_str!("../../lab/studies/gpu-levels.toml");
    let study =
        study.replace("[2, 3, 4, 5, 6, 7, 8, 9, 10]", "[2, 4]").replace(", \"eight-men\"", "");
    let is_wanted = |table: &&str| {
        !table.contains("device =")
            || devices.iter().any(|device| table.contains(&format!("\"{device}\"")))
    };
    let folder = tempfile::tempdir().unwrap();
    let tables: Vec<_> = study.split("\n\n").filter(is_wanted).collect();
    std::fs::write(folder.path().join("s.toml"), tables.join("\n\n")).unwrap();
    let line = "compare --study s.toml --runs 1 --hash 1MiB --report r.html --json";
    let finished = Finished::of(manyply(line).current_dir(&folder)).exits(0);
    assert!(
        std::fs::read_to_string(folder.path().join("r.html")).unwrap().contains("the count 1469")
    );
    finished
}

#[test]
fn a_study_sets_levels_beside_the_depth_first_methods() {
    let found = run_study(&["cpu"]).object();
    let rows = found["rows"].as_array().unwrap();
    let on_levels = || rows.iter().filter(|row| row["device"] == "cpu");
    assert_eq!(column(on_levels(), "count"), json!([49, 1469, null, null]));
    let sequential = answer("search czech-draughts --depth 4 --mode sequential");
    assert_eq!(on_levels().next_back().unwrap()["score"], sequential["score"]);
}

#[test]
fn options_that_cannot_apply_are_refused() {
    let refusals = [
        ("perft checkers --depth 3 --levels --mapping cell", "add --device gpu"),
        ("perft checkers --depth 3 --gpu-memory 1GiB", "add --device gpu"),
        ("perft checkers --depth 3 --device tpu", "choose from cpu, gpu"),
        ("perft checkers --depth 3 --device gpu --mapping row", "choose from board, cell, piece"),
        ("perft checkers --depth 3 --levels --gpu-memory 1KiB", "at least 64.0 KiB"),
        ("worker --manager 127.0.0.1:1 --max-depth 5", "add --device gpu"),
        ("search checkers --device gpu --mode flat", "start workers with --device gpu"),
        ("search checkers --levels --manager 127.0.0.1:1", "start workers with --device gpu"),
    ];
    for (line, message) in refusals {
        run(line).exits(2).logs(message);
    }
}

#[cfg(not(feature = "gpu"))]
#[test]
fn a_build_without_the_feature_says_so() {
    for command in ["perft checkers --depth 3", "search checkers"] {
        run(&format!("{command} --device gpu")).exits(1).logs("--features gpu");
    }
    run("compare --study gpu-levels").exits(1).logs("--features gpu");
}
