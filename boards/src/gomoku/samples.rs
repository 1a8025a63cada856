//! Named positions of Gomoku, under either rule and any `near`.

use manyply_common::Sample;

use crate::mnk::samples::{midgame, placed};
use crate::mnk::shape::Shape;

/// The samples of a board of this shape.
pub fn of(shape: &Shape) -> Vec<Sample> {
    let sample = |name, about, cells| Sample::new(name, about, placed(shape, cells));
    match shape.sides() {
        [15, 15] => vec![midgame(shape, "h8 i9 g9 i7 i8 g8 h10 j8 h6 h7")],
        [11, 11] => vec![
            midgame(shape, "f6 g7 e7 g5 g6 e6 f8 h6 f4 f5"),
            sample("empty", "The start", ""),
            sample("win-in-one-a", "x extends a row of four", "d6 c6 e6 e7 f6 f7 g6 f5"),
            sample("win-in-one-b", "o fills a gap in a diagonal", "f6 d3 f7 e4 e6 g6 g8 h7 d8"),
            sample("win-in-two-a", "x makes an open four", "f6 g6 f5 e5 f7 g8"),
            sample(
                "win-in-two-b",
                "o makes two fours at once",
                "c6 d6 g2 e6 e5 f6 f4 g3 h8 g4 d8 g5 j4",
            ),
            sample(
                "crowded",
                "Twenty-four stones, and no quick win",
                "f6 g7 e7 g5 g6 e6 f8 h6 f4 f5 h5 i7 e5 d6 h7 g8 d4 c3 e4 g4 d8 c9 e8 c8",
            ),
        ],
        _ => Vec::new(),
    }
}
