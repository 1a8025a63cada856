//! `solve`, against published results.

use serde_json::json;

use crate::support::{answer, assert_fields, column, run};

#[test]
fn it_gives_the_outcome_and_the_plies() {
    let draw = json!({"score": 0, "outcome": "draw", "plies": null, "complete": true});
    assert_fields(&answer("solve connect4:4x4"), draw.clone());
    assert_fields(&answer("solve tictactoe"), draw);
    assert_fields(&answer("solve mnk:4x3,k=3"), json!({"outcome": "win", "plies": 7}));
    let win = json!({"score": 29997, "outcome": "win", "plies": 3, "best_move": "3"});
    assert_fields(&answer("solve connect4 --moves 4455"), win);
    run("solve connect4 --moves 4455").exits(0).prints("win in 3 plies");
}

#[test]
fn a_weak_solve_gives_only_the_sign() {
    let loss = json!({"score": -1, "outcome": "loss", "plies": null, "complete": true});
    assert_fields(&answer("solve treblecross:12 --weak"), loss);
    let win = json!({"score": 1, "outcome": "win", "plies": null});
    assert_fields(&answer("solve treblecross:13 --weak"), win);
}

#[test]
fn score_only_gives_no_move() {
    let score = &answer("solve treblecross:13")["score"];
    let expected = json!({"score": score, "best_move": null, "pv": [], "complete": true});
    assert_fields(&answer("solve treblecross:13 --score-only"), expected);
}

#[test]
fn all_moves_tells_winning_moves_from_losing_ones() {
    // Only the centre leaves the other side no cell that is three from it.
    let found = answer("solve treblecross:5 --all-moves");
    let mut moves = found["moves"].as_array().unwrap().clone();
    moves.sort_by_key(|mv| mv["move"].to_string());
    assert_eq!(column(&moves, "outcome"), json!(["loss", "loss", "win", "loss", "loss"]));
    assert_eq!(column(&moves, "plies"), json!([4, 4, 3, 4, 4]));
}

#[test]
fn cut_short_it_gives_bounds_and_no_score() {
    for limit in ["--nodes 1000", "--time 10ms", "--depth 4"] {
        let found = answer(&format!("solve connect4 {limit}"));
        let nothing = json!({"score": null, "best_move": null, "outcome": null, "complete": false});
        assert_fields(&found, nothing);
        let moves = found["moves"].as_array().unwrap();
        assert_eq!(moves.len(), 7);
        // The centre wins in 41 plies.
        assert_fields(&moves[0], json!({"move": "4", "score": null, "plies": null}));
        let bound = |name: &str| moves[0][name].as_i64().unwrap();
        assert!((bound("lower")..=bound("upper")).contains(&(30_000 - 41)), "{found}");
    }
    run("solve connect4 --nodes 1000").exits(0).prints("not solved").prints("cut short");
}
