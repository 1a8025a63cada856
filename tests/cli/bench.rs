//! `bench`, and the signature of the sequential search.

use std::{env, fs};

use serde_json::Value;

use crate::support::{answer, assert_fields, column, run};

const SIGNATURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/signature.txt");

fn signature(answer: &Value) -> String {
    let line = |row: &Value| {
        let fields = ["game", "goal", "depth", "best_move", "score", "nodes"];
        fields.map(|field| row[field].to_string().replace('"', "")).join(" ") + "\n"
    };
    let rows: String = answer["rows"].as_array().unwrap().iter().map(line).collect();
    format!("# game goal depth best_move score nodes\n{rows}")
}

#[test]
fn node_counts_match_the_signature() {
    let all = answer("bench");
    let found = signature(&all);
    if env::var_os("UPDATE_SIGNATURE").is_some() {
        fs::write(SIGNATURE, &found).unwrap();
    }
    let known = fs::read_to_string(SIGNATURE).unwrap();
    assert!(
        found.lines().eq(known.lines()),
        "the search has changed from\n{known}to\n{found}If that is meant, run this test with \
         UPDATE_SIGNATURE=1. A score or a move changes only with a game's evaluation or order."
    );
    let rows = all["rows"].as_array().unwrap();
    assert_eq!(all["nodes"], rows.iter().map(|row| row["nodes"].as_u64().unwrap()).sum::<u64>());

    let alone = signature(&answer("bench treblecross:60"));
    assert!(alone.lines().all(|line| known.lines().any(|known| known == line)), "{alone}");
}

#[test]
fn a_row_has_the_answer_of_the_same_search() {
    let bench = answer("bench connect4:5x4 tictactoe");
    let rows = bench["rows"].as_array().unwrap();
    assert_eq!(column(rows, "goal"), serde_json::json!(["search", "solve"]));
    let same = answer(&format!("search connect4:5x4 --board midgame --depth {}", rows[0]["depth"]));
    let fields = ["game", "position", "score", "best_move"];
    let expected = fields.into_iter().map(|field| (field, same[field].clone()));
    assert_fields(&rows[0], expected.collect());
}

#[test]
fn people_get_a_table_and_an_unknown_game_is_refused() {
    run("bench tictactoe").exits(0).prints("nodes/s").prints("mnk:3x3,k=3  solve").prints("total");
    assert_eq!(run("bench tictactoe go").exits(2).logs("'go'").stdout, "");
}
