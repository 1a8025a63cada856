//! `analyse`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{answer, assert_fields, column, feed, run};

const SCHOLAR: &str = "1. e4 e5 2. Qh5 Nc6 3. Bc4 Nf6 4. Qxf7#";

fn analysis(options: &str) -> Vec<Value> {
    run(&format!("analyse {options} --hash 4MiB --json")).exits(0).objects()
}

#[test]
fn both_scores_are_those_that_a_search_of_all_moves_gives() {
    for (game, moves, limit) in [
        ("chess", SCHOLAR, "--depth 3"),
        ("chess", "Nf3 Nf6 Ng1 Ng8 a4", "--depth 1"),
        ("checkers", "11-15 23-19 9-13 22-18 15x22", "--depth 5"),
        ("connect4:5x4", "3 3 1 2 2 5 4", "--solve"),
        ("othello:4x4", "b1 a1 a2 c1", "--solve"),
    ] {
        let objects = analysis(&format!("{game} --moves '{moves}' {limit}"));
        assert_eq!(column(&objects, "ply"), Value::from_iter(1..=objects.len()));
        let mut before = Vec::new();
        for object in &objects {
            let command =
                if limit == "--solve" { "solve".to_owned() } else { format!("search {limit}") };
            let all = answer(&format!(
                "{command} {game} --moves '{}' --all-moves --hash 4MiB",
                before.join(" ")
            ));
            let played = all["moves"]
                .as_array()
                .unwrap()
                .iter()
                .find(|mv| mv["move"] == object["played"])
                .unwrap();
            assert_fields(
                object,
                json!({"game_number": 1, "position": all["position"], "best_move": all["best_move"], "score": all["score"], "played_score": played["score"]}),
            );
            before.push(object["played"].as_str().unwrap());
        }
        assert_eq!(objects.len(), moves.split(' ').filter(|word| !word.ends_with('.')).count());
    }
}

#[test]
fn every_mode_gives_the_same_analysis() {
    let values = |mode: &str| {
        let objects =
            analysis(&format!("gomoku:9x9 --moves 'e5 a1 e6 d4 e7 i9 e4' --depth 3 {mode}"));
        ["played_score", "score", "best_move", "mark"].map(|field| column(&objects, field))
    };
    let expected = values("--mode sequential");
    assert!(expected[0].as_array().unwrap().iter().all(Value::is_i64), "{expected:?}");
    for mode in ["--threads 2", "--mode flat --workers 2", "--mode hybrid --workers 2 --threads 2"]
    {
        assert_eq!(values(mode), expected, "{mode}");
    }
}

#[test]
fn people_see_the_usual_notation_and_where_the_outcome_changed() {
    for limit in ["--depth 3", "--time 20ms", "--nodes 20k"] {
        let table = run(&format!("analyse chess --moves '{SCHOLAR}' {limit} --hash 4MiB")).exits(0);
        table.prints("3... Nf6??").prints("the game").prints("4. Qxf7#");
    }
    let solved = run("analyse tictactoe --moves 'b2 b1 a1 c3' --solve").exits(0);
    solved
        .prints("the outcome changed at 1... b1??, from a draw to a loss")
        .prints("Second: 0 inaccuracies, 0 mistakes, 1 blunder");
    assert_eq!(
        column(&analysis("tictactoe --moves 'b2 b1 b3' --solve"), "changes_outcome"),
        json!([false, true, true])
    );
    run("analyse connect4 --moves 44 --solve --nodes 1000")
        .exits(0)
        .prints("2 moves could not be judged");
    run("analyse chess").exits(2).logs("no move to analyse");
}

#[test]
fn a_game_is_analysed_past_a_repetition_that_nobody_claimed() {
    let objects = analysis("chess --moves 'Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8 e4' --depth 2");
    assert!(
        objects[8]["best_move"].is_string() && objects[8]["played_score"].is_i64(),
        "{}",
        objects[8]
    );
}

#[test]
fn the_files_keep_every_game_and_names_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let [output, report] =
        ["out.pgn", "out.html"].map(|name| folder.path().join(name).display().to_string());
    let bad = "[Event \"Bad\"]\n1. e5 {kept} *";
    let games = format!(
        "{bad}\n[White \"<script>\"]\n[Black \"=1+1\u{1b}[2J\"]\n\n{}",
        SCHOLAR.replace("e5", "e5 {mine} (1... c5)")
    );
    let line =
        format!("analyse chess --depth 3 --hash 4MiB --output '{output}' --report '{report}'");
    let table = feed(&format!("{line} --file -"), games).exits(2).logs("line 2: game 1");
    table.prints("game 2: <script> against =1+1\\u{1b}[2J");
    let (written, page) =
        (fs::read_to_string(&output).unwrap(), fs::read_to_string(&report).unwrap());
    for part in [
        bad,
        "[White \"<script>\"]",
        "e5 {mine} {[%eval ",
        "(1... c5)",
        "Nf6 $4 {[%eval #1] Blunder. ",
    ] {
        assert!(written.contains(part), "{part}: {written}");
    }
    assert!(page.contains("&lt;script&gt; against =1+1") && !page.contains("<script"));
    assert_eq!(page.matches("<figure").count(), 8);

    run(&format!("{line} --file '{output}'")).exits(2).logs("named twice");
    run(&format!("{line} --moves e5")).exits(2);
    assert_eq!(fs::read_to_string(&output).unwrap(), written);
    run(&format!("{line} --moves '1. e4 {{mine}} (1. d4) e5'")).exits(0);
    assert!(fs::read_to_string(&output).unwrap().contains("1. e4 {mine} {[%eval "));
}
