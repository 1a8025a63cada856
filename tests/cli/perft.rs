//! `perft`, against published counts.

use serde_json::json;

use crate::support::{answer, assert_fields, column, run};

#[test]
fn any_number_of_threads_gives_the_published_count() {
    let counts = [("chess", 4, 197_281), ("connect4", 7, 823_536), ("checkers", 7, 179_740)];
    for (game, depth, count) in counts {
        for (options, mode, threads) in
            [("--mode sequential", "sequential", 1), ("--threads 5", "threads", 5)]
        {
            let expected = json!({
                "schema": 1, "game": game, "depth": depth, "count": count, "complete": true,
                "mode": mode, "threads": threads,
            });
            assert_fields(&answer(&format!("perft {game} --depth {depth} {options}")), expected);
        }
    }
}

#[test]
fn divide_counts_the_sequences_after_each_move() {
    let found = answer("perft chess --depth 3 --divide");
    let moves = found["moves"].as_array().unwrap();
    assert_eq!(column(moves, "move"), answer("show chess")["legal_moves"]);
    assert_eq!(moves.iter().map(|mv| mv["count"].as_u64().unwrap()).sum::<u64>(), 8902);
    assert!(moves.contains(&json!({"move": "e2e4", "count": 600})));
    run("perft chess --depth 3 --divide").exits(0).prints("e2e4        600").prints("8902");
}

#[test]
fn the_empty_sequence_counts_and_finished_games_are_not_extended() {
    assert_eq!(answer("perft chess --depth 0")["count"], 1);
    assert_eq!(answer("perft connect4 --moves 1212121 --depth 1")["count"], 0);
    assert_eq!(answer("perft treblecross:5 --depth 255")["count"], 0);
}

#[test]
fn repetitions_and_move_clocks_are_ignored() {
    let threefold = "--moves 'Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8'";
    assert_eq!(answer(&format!("show chess {threefold}"))["over"], true);
    assert_eq!(answer(&format!("perft chess {threefold} --depth 2"))["count"], 400);
    let late = "--position '4k3/8/8/8/8/8/8/4K2R w K - 100 90'";
    assert_eq!(answer(&format!("perft chess {late} --depth 5"))["count"], 133_987);
}
