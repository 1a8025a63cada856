//! The pipeline on rayon.

use manyply_gpu::{LevelError, Levels, Settings};

use crate::cases::*;

/// The default, and caps that cut levels into chunks of several blocks and of a few positions.
const MEMORIES: [Option<u64>; 3] = [None, Some(400_000), Some(4000)];

fn open(memory: Option<u64>) -> Levels {
    Levels::open(Settings { threads: 2, memory, ..Settings::default() }).unwrap()
}

#[test]
fn counts_are_the_published_ones_under_any_cap() {
    for (memory, most) in MEMORIES.into_iter().zip([1_000_000, 1_000_000, 40_000]) {
        let levels = &mut open(memory);
        for case in DRAUGHTS_COUNTS.into_iter().chain([CONNECT4_COUNTS]) {
            assert_counts(levels, case, most);
        }
        assert_chunked(levels);
    }
}

#[test]
fn every_game_gives_its_depth_first_count_and_the_oracles_values() {
    let levels = &mut open(None);
    for name in manyply_boards::games().families().iter().map(|family| family.game_strings()[0]) {
        let records = games_of(name, 2, 20);
        assert_perfts(levels, &records, 2);
        assert_searches(levels, &records, 2);
    }
}

#[test]
fn searches_give_the_oracles_values_under_any_cap() {
    for memory in MEMORIES {
        let levels = &mut open(memory);
        assert_searches(levels, &games_of("connect4", 6, 30), 5);
        assert_searches(levels, &with_kings(CZECH, 12), 3);
        assert_draws(levels);
    }
}

#[test]
fn a_walk_stops_at_a_limit_and_the_next_is_right() {
    assert_stops_and_goes_on(&mut open(None));
}

#[test]
fn a_cap_with_no_room_is_refused_with_one_that_would_do() {
    let start = record(CZECH, "");
    let refused = open(Some(100)).perft(start.position(), 5, &mut |_| true);
    let Err(LevelError::TooLittleMemory { levels: 5, least }) = refused else {
        panic!("{refused:?}")
    };
    assert_eq!(perft(&mut open(Some(least)), &start, 5), 7361);
}

/// A kernel is written from its game's tables, and asserts what it assumes of them.
#[test]
fn the_games_with_a_kernel_write_it() {
    let games = [CZECH, "checkers", "connect4", "connect4:11x10", "checkers:10x10", "chess"];
    let has_kernel = games.map(|name| game(name).kernel(Default::default()).is_some());
    assert_eq!(has_kernel, [true, true, true, true, false, false]);
}
