//! `--file`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::support::{Finished, answer, assert_fields, column, feed, manyply};

const MIXED: &str = "# wins\n4455 18\n\n4x4\n445566 18\n";

#[test]
fn a_bad_line_is_reported_in_its_place_and_the_others_run() {
    let finished = feed("search connect4 --depth 3 --file - --json", MIXED).exits(2);
    let objects = finished.logs("refused 1 of 3 positions, the first on line 4").objects();
    assert_eq!(column(&objects, "line"), json!([2, 4, 5]));
    assert_eq!(column(&objects, "plies"), json!([3, null, 1]));
    assert_eq!(objects[1], json!({"line": 4, "error": objects[1]["error"].as_str().unwrap()}));
}

#[test]
fn people_get_one_result_a_line() {
    for command in ["search --depth 3", "solve", "perft --depth 2 --divide", "show"] {
        let finished = feed(&format!("{command} connect4 --file -"), MIXED).exits(2);
        let lines: Vec<_> = finished.stdout.lines().map(|line| &line[..7]).collect();
        assert_eq!(lines, ["line 2:", "line 5:"], "{command}");
        finished.logs("error: line 4: ");
    }
}

#[test]
fn one_table_for_all_lines_changes_no_answer() {
    let positions = ["4453", "44", "4453", "445"];
    let found = feed("search connect4 --depth 6 --file - --json", positions.join("\n")).exits(0);
    assert_eq!(found.objects().len(), positions.len());
    for (object, moves) in found.objects().iter().zip(positions) {
        let alone = answer(&format!("search connect4 --depth 6 --moves {moves}"));
        assert_fields(object, json!({"score": alone["score"], "best_move": alone["best_move"]}));
    }
}

#[test]
fn moves_are_played_on_each_line() {
    let objects =
        feed("show connect4 --moves 4 --file - --json", "12\n444444\n").exits(2).objects();
    assert_eq!(objects[0]["position"], answer("show connect4 --moves 124")["position"]);
    assert!(objects[1]["error"].as_str().unwrap().starts_with("--moves: "));
}

#[test]
fn a_file_from_windows_is_read() {
    let text = "\u{feff}4k3/8/8/8/8/8/8/4K2R w K - 0 1 ;D1 15 ;D2 66\r\ne4\r\n";
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let found = Finished::of(manyply("perft chess --depth 2 --json --file").arg(file.path()));
    assert_eq!(column(&found.exits(0).objects(), "count"), json!([66, 600]));
}

#[test]
fn a_line_over_the_limit_is_refused_alone() {
    let input = "4".repeat(100_000) + "\n44\n";
    let objects = feed("show connect4 --file - --json", input).exits(2).objects();
    assert!(objects[0]["error"].as_str().unwrap().contains("64 KiB"));
    assert_fields(&objects[1], json!({"line": 2, "over": false}));
}

#[test]
fn an_empty_file_is_pointed_out() {
    assert_eq!(
        feed("show chess --file - --json", "# none\n").exits(0).logs("no position").stdout,
        ""
    );
}

#[test]
fn each_line_is_answered_before_the_next_arrives() {
    let mut command = manyply("search connect4 --depth 2 --file - --json");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for line in 1..=3 {
        writeln!(child.stdin.as_mut().unwrap(), "4{line}").unwrap();
        assert!(answers.next().unwrap().unwrap().contains(&format!("\"line\":{line},")));
    }
    Finished::after(child).exits(0);
}

#[test]
fn code_fences_and_a_separator_line_are_skipped() {
    let input = "```csv\nsep=;\n4453;2\n```\n";
    let found = feed("show connect4 --file - --json", input).exits(0).object();
    let position = &answer("show connect4 --moves 4453")["position"];
    assert_fields(&found, json!({"line": 3, "position": position}));
}

#[test]
fn cells_that_a_spreadsheet_rewrote_are_refused() {
    let input = "#DIV/0!,2\n\"#NAME?\"\n1.234;0\n4.54617E+07,11\n1.4 4 2.5\n#NAMES follow\n44.0";
    let objects = feed("show connect4 --file - --json", input).exits(2).objects();
    assert_eq!(column(&objects, "line"), json!([1, 2, 3, 4, 5, 7]));
    for refused in objects[..4].iter().chain(&objects[5..]) {
        assert!(refused["error"].as_str().unwrap().contains("format the column as text"));
    }
    assert_eq!(objects[4]["position"], answer("show connect4 --moves 445")["position"]);
    // Where digits do not run together, this is the first move.
    feed("show treblecross:200 --file -", "1.120").exits(0);
}

#[test]
fn dashes_and_exponents_from_other_programs_are_read() {
    let input = "4k3/8/8/8/8/8/8/4K2R w K – 0 1\ne4,−1.5E+01\ne4 1–0\n";
    let found = feed("perft chess --depth 2 --file - --json", input).exits(0);
    assert_eq!(column(&found.objects(), "count"), json!([66, 600, 600]));
    assert_eq!(answer("show checkers --moves 11–15"), answer("show checkers --moves 11-15"));
}
