//! A game's rules, as a GPU runs them.

/// A game's rules in WGSL, which the level pipeline compiles into its stages.
///
/// The source declares the type `Position`, laid out as [`Game::pack`](crate::Game::pack) writes
/// it, and these functions:
///
/// | Function | Gives |
/// |---|---|
/// | `ending(p: Position) -> i32` | `GOES_ON`, `WIN`, `LOSS`, `DRAW` or a margin |
/// | `evaluate(p: Position) -> i32` | As [`Game::evaluate`](crate::Game::evaluate) |
/// | `count_moves(p: Position, lane: u32, tactical: bool) -> u32` | This lane's share of the legal moves, or of the tactical ones: 0 where the game has ended |
/// | `play_moves(p: Position, lane: u32, tactical: bool)` | Calls `emit(child)` for each of those moves, in any fixed order. There is at least one |
/// | `is_forced(p: Position) -> bool` | Only with quiescence: there is a tactical move, and one must be played |
/// | `clock(p: Position) -> u32` | Only with a move clock: its plies |
/// | `key(p: Position) -> vec4<u32>` | Only with a move clock: the key, low word first |
///
/// The pipeline declares `emit`, the four endings, and names that start with `level_` or `LEVEL_`.
/// A GPU does not prune quiescence, so tactical moves must be few.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// The WGSL.
    pub source: String,
    /// The threads that share one position's moves.
    pub lanes: u32,
}

impl Kernel {
    /// A kernel that deals each position's moves out among `lanes` threads, from 1 to 1,024.
    pub fn new(source: String, lanes: u32) -> Self {
        assert!((1..=1024).contains(&lanes), "a kernel has 1 to 1,024 lanes");
        Self { source, lanes }
    }
}
