//! The real kernels, on whatever adapter there is. With none, these tests fail.

use manyply_common::{Device, Ending, Game, InputError, Kernel, Mapping};
use manyply_gpu::{LevelError, Levels, Settings, Task};
use manyply_search::AnyGame;

use crate::cases::*;

const SMALL: Option<u64> = Some(48 << 10);

fn open(mapping: Mapping, memory: Option<u64>) -> Levels {
    Levels::open(Settings { device: Device::Gpu, mapping, memory, ..Settings::default() }).unwrap()
}

/// A software adapter runs every branch for every thread, so a mapping costs it about its lanes.
fn assert_mapping(mapping: Mapping, lanes: u64, searches: usize) {
    let (roomy, cramped) =
        (&mut open(mapping, None), &mut open(mapping, Some(1000 * lanes + 2000)));
    for case in DRAUGHTS_COUNTS {
        assert_counts(roomy, case, 200_000);
        assert_counts(cramped, case, 10_000);
    }
    for name in [CZECH, "checkers"] {
        let records = with_kings(name, 300);
        assert_perfts(roomy, &records[..200], 3);
        assert_perfts(cramped, &records[200..], 3);
    }
    assert_chunked(cramped);

    for levels in [roomy, &mut open(mapping, Some(10_000 * lanes + 20_000))] {
        for name in [CZECH, "checkers"] {
            assert_searches(levels, &games_of(name, searches, 70), 3);
            assert_searches(levels, &played_on(with_kings(name, searches), 3), 3);
        }
    }
}

fn assert_depth_10(mapping: Mapping) {
    let levels = &mut open(mapping, Some(16 << 20));
    assert_eq!(perft(levels, &record(CZECH, ""), 10), 18_368_918);
    assert_chunked(levels);
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn a_thread_for_each_board_gives_the_counts_and_the_values() {
    assert_mapping(Mapping::Board, 1, 12);
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn a_thread_for_each_board_counts_depth_10_in_chunks() {
    assert_depth_10(Mapping::Board);
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn a_thread_for_each_cell_gives_the_counts_and_the_values() {
    assert_mapping(Mapping::Cell, 32, 2);
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn a_thread_for_each_cell_counts_depth_10_in_chunks() {
    assert_depth_10(Mapping::Cell);
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn a_thread_for_each_piece_gives_the_counts_and_the_values() {
    assert_mapping(Mapping::Piece, 12, 2);
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn a_thread_for_each_piece_counts_depth_10_in_chunks() {
    assert_depth_10(Mapping::Piece);
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn the_two_draughts_part_at_depth_9() {
    let levels = &mut open(Mapping::Board, None);
    for (name, counts) in [(CZECH, [3_963_671, 18_368_918]), ("checkers", [3_963_680, 18_391_564])]
    {
        assert_eq!([9, 10].map(|depth| perft(levels, &record(name, ""), depth)), counts);
    }
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn connect_four_gives_the_counts_and_the_values_on_any_board() {
    assert_counts(&mut open(Mapping::Board, None), CONNECT4_COUNTS, u64::MAX);
    let levels = &mut open(Mapping::Board, SMALL);
    assert_counts(levels, CONNECT4_COUNTS, 200_000);
    assert_chunked(levels);
    assert_searches(levels, &games_of("connect4", 20, 30), 4);
    for size in ["4x4", "3x9", "8x8", "4x31"] {
        let records = games_of(&format!("connect4:{size}"), 4, 24);
        assert_perfts(levels, &records, 4);
        assert_searches(levels, &records, 3);
    }
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn repetitions_and_the_move_clock_draw_as_on_the_cpu() {
    assert_draws(&mut open(Mapping::Board, None));
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn a_walk_stops_at_a_limit_and_the_next_is_right() {
    assert_stops_and_goes_on(&mut open(Mapping::Board, None));
}

/// Take up to `MOVES` matches from a heap; whoever cannot move has lost. Its kernel is
/// `RULES` and then the given text.
struct Heap(&'static str);

const MOVES: u32 = 2048;
const RULES: &str = "
alias Position = u32;
fn ending(heap: Position) -> i32 { return select(GOES_ON, LOSS, heap == 0u); }
fn play_moves(heap: Position, lane: u32, tactical: bool) {
    for (var taken = 1u; taken <= min(heap, 2048u); taken++) { emit(heap - taken); }
}";
const RIGHT: &str = "
fn evaluate(heap: Position) -> i32 { return i32(heap % 7u); }
fn count_moves(heap: Position, lane: u32, tactical: bool) -> u32 { return min(heap, 2048u); }";

impl Game for Heap {
    type Position = u32;
    type Move = u32;

    fn name(&self) -> String {
        "heap".to_owned()
    }

    fn start(&self) -> u32 {
        100_000
    }

    fn moves(&self, heap: &u32, moves: &mut Vec<u32>) {
        moves.extend(1..=MOVES.min(*heap));
    }

    fn count_moves(&self, heap: &u32, _: &mut Vec<u32>) -> usize {
        MOVES.min(*heap) as usize
    }

    fn play(&self, heap: &mut u32, taken: u32) {
        *heap -= taken;
    }

    fn ending(&self, heap: &u32) -> Option<Ending> {
        (*heap == 0).then_some(Ending::Loss)
    }

    fn evaluate(&self, heap: &u32) -> i32 {
        (heap % 7) as i32
    }

    fn key(&self, heap: &u32) -> u128 {
        (*heap).into()
    }

    fn position_text(&self, heap: &u32) -> String {
        heap.to_string()
    }

    fn parse_position(&self, text: &str) -> Result<u32, InputError> {
        text.parse().map_err(InputError::new)
    }

    fn move_text(&self, _: &u32, taken: u32) -> String {
        format!("take{taken}")
    }

    fn kernel(&self, _: Mapping) -> Option<Kernel> {
        Some(Kernel::new(format!("{RULES}{}", self.0), 1))
    }

    fn pack(&self, heap: &u32, words: &mut Vec<u32>) {
        words.push(*heap);
    }
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn a_new_game_needs_only_its_kernel_and_counts_pass_32_bits() {
    let (levels, game) = (&mut open(Mapping::Board, None), AnyGame::new(Heap(RIGHT)));
    assert_eq!(levels.perft(&game.start(), 3, &mut |_| true), Ok(u64::from(MOVES).pow(3)));
    assert_searches(levels, &[manyply_search::Record::parse(&game, "2100").unwrap()], 2);
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn a_faulty_kernel_is_refused_and_the_device_goes_on() {
    let levels = &mut open(Mapping::Board, None);
    let fault = |kernel: String, task| {
        // Each gets a device of its own, since kernels are known by their game's name.
        let levels = &mut open(Mapping::Board, None);
        levels.prepare(&AnyGame::new(Heap(kernel.leak())), task).unwrap_err().to_string()
    };
    assert!(fault(RIGHT.replace("7u", "5u"), Task::Search).contains("where the game gives"));
    assert!(fault(RIGHT.replace("2048u", "2047u"), Task::Perft).contains("perft 2 of 100000"));
    if levels.adapter().unwrap().name.contains("llvmpipe") {
        let slow = "{ var n = 1u; for (var i = 0u; i < heap; i++) { n ^= n * i; } return i32(n); }";
        let kernel = RIGHT.replace("{ return i32(heap % 7u); }", slow);
        assert!(fault(kernel, Task::Search).contains("loops for longer"));
    }

    let refused = levels.prepare(&AnyGame::new(Heap("nonsense")), Task::Perft).unwrap_err();
    assert!(refused.to_string().contains("does not compile"), "{refused}");
    assert_eq!(
        levels.prepare(&game("chess"), Task::Perft),
        Err(LevelError::NoKernel("chess".into()))
    );
    assert_eq!(perft(levels, &record(CZECH, ""), 4), 1469);
}
