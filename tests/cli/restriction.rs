//! Games whose search considers only some of the legal moves: Gomoku's `near`.

use serde_json::json;

use crate::support::{answer, assert_fields, feed, run};

/// The corners are far from every stone, and x has four in a row.
const FAR_MOVES: &str = "h8 a1 i8 a15 j8 o1 k8 o15";

#[test]
fn a_user_may_play_any_cell() {
    let won = json!({"game": "gomoku", "outcome": "win", "plies": 1});
    for option in ["--moves", "--position"] {
        assert_fields(
            &answer(&format!("search gomoku {option} '{FAR_MOVES}' --depth 1")),
            won.clone(),
        );
    }
    assert_fields(
        &feed("search gomoku --file - --depth 1 --json", FAR_MOVES).exits(0).object(),
        won,
    );
}

#[test]
fn a_win_is_said_to_hold_among_the_cells_searched() {
    let search = |game| run(&format!("search {game} --moves '{FAR_MOVES}' --depth 1")).exits(0);
    search("gomoku").prints("win in 1 ply, which holds among cells within 2");
    assert!(!search("gomoku,near=0").stdout.contains("among"));
}

#[test]
fn solve_and_perft_consider_every_cell() {
    let counted = json!({"game": "gomoku,near=0", "count": 225 * 224});
    assert_fields(&answer("perft gomoku --depth 2"), counted);
    let solved = answer("solve gomoku --moves h8 --depth 1");
    assert_eq!(solved["moves"].as_array().unwrap().len(), 224);
}

#[test]
fn show_tells_legal_moves_from_candidates() {
    let shown = answer("show gomoku");
    assert_fields(&shown, json!({"game": "gomoku", "candidates": ["h8"]}));
    assert_eq!(shown["legal_moves"].as_array().unwrap().len(), 225);
}

#[test]
fn a_sample_is_that_of_the_game_as_named() {
    for game in ["gomoku:9x9", "gomoku:11x11,near=1"] {
        let sample = &answer(&format!("games {game}"))["examples"][0]["samples"][1];
        let counted = answer(&format!("perft {game} --board midgame --depth 1"));
        assert_eq!(counted["position"], sample["position"]);
    }
}
