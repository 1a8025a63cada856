//! Flat and hybrid runs give plain negamax's score and best move.

use manyply::{Record, Seeded};
use manyply_search::oracle;
use serde_json::json;

use super::cases::{Batch, Line};
use super::rig::{sequential, traced};
use crate::support::assert_fields;

const PARTITIONS: [&str; 3] = ["strided", "root", "tree"];
const SHAPES: [(&str, usize, usize); 4] =
    [("flat", 2, 1), ("hybrid", 2, 2), ("flat", 3, 1), ("hybrid", 1, 3)];
/// The first holds only a few entries.
const TABLES: [&str; 2] = ["128", "1MiB"];

/// Verifies `batch` under each partition, on seeded shapes and tables. One lists all moves.
fn on_every_partition(batch: &Batch, command: &str, options: &str, random: &mut Seeded) {
    let lists_moves = random.below(PARTITIONS.len());
    for (turn, partition) in PARTITIONS.iter().enumerate() {
        let (mode, workers, threads) = SHAPES[random.below(SHAPES.len())];
        let options = format!(
            "{options} --mode {mode} --workers {workers} --threads {threads} \
             --partition {partition} --hash {} {}",
            TABLES[random.below(TABLES.len())],
            if turn == lists_moves { "--all-moves" } else { "" }
        );
        for found in batch.verify(command, &options).objects() {
            assert_fields(
                &found,
                json!({"workers": workers, "threads": threads, "fallback": false}),
            );
        }
    }
}

#[test]
fn every_game_on_every_partition() {
    let mut random = Seeded::new(21);
    for game in manyply::games().families().iter().flat_map(|family| family.game_strings()) {
        on_every_partition(&Batch::seeded(game, 6, &mut random), "search", "", &mut random);
    }
}

#[test]
fn ties_go_to_the_first_move() {
    let (mut random, mut ties) = (Seeded::new(22), 0);
    for game in [
        "synthetic,width=3,height=12,spread=1,order=0.3",
        "synthetic,width=12,height=5,spread=2,order=0.1",
        "synthetic,width=6,height=8,spread=0,order=0.5",
    ] {
        let batch = Batch::seeded(game, 12, &mut random);
        for values in &batch.values {
            let best = values.iter().max();
            ties += usize::from(values.iter().filter(|&value| Some(value) == best).count() > 1);
        }
        on_every_partition(&batch, "search", "", &mut random);
    }
    assert!(ties >= 12, "only {ties} positions have a tie for the best move");
}

#[test]
fn the_history_travels_with_the_job() {
    let mut random = Seeded::new(23);
    for (game, depth, position, moves) in [
        ("chess", 3, "6k1/5p1p/6pQ/8/8/8/qr6/6K1 w - - 0 1", "h6g5 g8g7 g5e5 g7g8"),
        ("chess", 4, "4k3/8/8/8/8/8/8/R3K3 b - - 0 1", "e8d8 a1a2 d8e8 a2a1"),
        ("checkers", 6, "B:WK14,K23:BK1", "1-5 14-10 5-1"),
        ("abalone", 2, "", "a1b1 i9h9 c1b1"),
    ] {
        let line = Line::new(game, position, moves);
        let lines = (0..4).map(|plies| line.clone().wander(plies, &mut random)).collect();
        let batch = Batch::new(lines, depth);
        let history_matters = batch.lines.iter().zip(&batch.values).any(|(line, values)| {
            oracle::move_values(&Record::at(line.record.position().clone()), depth) != *values
        });
        assert!(history_matters, "{game} {position}");
        batch.verify("search", "--mode flat --workers 2 --hash 1MiB --all-moves");
        on_every_partition(&batch, "search", "", &mut random);
    }
}

#[test]
fn move_clocks_run_out_in_the_workers() {
    let mut random = Seeded::new(24);
    for (game, depth, position) in [
        ("chess", 4, "7k/8/5K2/8/8/8/8/6R1 w - - 96 80"),
        ("checkers,limit=5", 6, "W:WK18,K27:BK3,12"),
        ("czech-draughts,limit=4", 4, "W:WKa1,Kc1:BKh6,h4"),
    ] {
        let line = Line::new(game, position, "");
        let lines = (0..4).map(|plies| line.clone().wander(plies, &mut random)).collect();
        on_every_partition(&Batch::new(lines, depth), "search", "", &mut random);
    }
}

#[test]
fn solves_have_the_true_value() {
    let mut random = Seeded::new(25);
    for (game, plies) in
        [("tictactoe", 1), ("mnk:4x3,k=3", 4), ("connect4:4x4", 6), ("treblecross:11", 1)]
    {
        let start = Line::new(game, "", "");
        let lines = (0..6).map(|_| start.clone().wander(plies, &mut random)).collect();
        let batch = Batch::new(lines, start.record.position().plies_left().unwrap());
        for options in ["", "--weak"] {
            on_every_partition(&batch, "solve", options, &mut random);
        }
    }
}

/// These are past plain negamax, and large enough for jobs to be divided and entries shared.
#[test]
fn deep_trees_give_the_sequential_answer() {
    for (search, shape) in [
        ("search connect4 --board midgame --depth 15", "--mode flat --workers 4"),
        ("search checkers --board midgame --depth 11", "--workers 2 --threads 2"),
        ("search chess --board midgame --depth 5", "--mode flat --workers 3"),
        ("solve connect4:6x4", "--workers 3 --threads 2"),
    ] {
        let (found, trace) = traced(&format!("{search} {shape} --partition tree --hash 4MiB"));
        assert_fields(&found, sequential(search));
        assert!(trace["metadata"]["traffic"]["entries"]["bytes"].as_u64() > Some(0), "{search}");
    }
}
