//! The seeded suite of the scaling benchmark.

#[path = "../../benches/scaling/suite.rs"]
mod positions;

use std::collections::HashSet;

use manyply_search::Record;
use positions::{SUITE, seeded};

/// Connect Four has the fewest lines to choose from.
#[test]
fn a_seed_chooses_no_position_twice_and_none_of_the_fixed_suite() {
    let game = SUITE.iter().position(|(name, ..)| *name == "connect4").unwrap();
    let rules = manyply_boards::games().open("connect4").unwrap();
    let mirror = |line: &str| -> String {
        line.chars().filter_map(|c| c.to_digit(10)).map(|column| (8 - column).to_string()).collect()
    };
    let board = |line: &str| Record::parse(&rules, line).unwrap().draw();
    for seed in 0..8 {
        let mut seen = HashSet::from(SUITE[game].2.map(board));
        for number in 0..4 {
            let line = seeded(seed, game, number).unwrap();
            assert!(!seen.contains(&board(&mirror(&line))), "seed {seed} mirrors {line}");
            assert!(seen.insert(board(&line)), "seed {seed} repeats {line}");
        }
    }
}
