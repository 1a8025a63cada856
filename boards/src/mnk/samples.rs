//! Named positions of m,n,k, under any `near`.

use manyply_common::Sample;

use super::notation::parse_point;
use super::shape::Shape;
use crate::grid::{Grid, Side};

/// The samples of `k` in a row on a board of this shape.
pub fn of(shape: &Shape, k: usize) -> Vec<Sample> {
    let sample = |name, about, cells| Sample::new(name, about, placed(shape, cells));
    match (shape.sides(), k) {
        ([3, 3], 3) => vec![midgame(shape, "a3 b2 c1")],
        ([5, 5], 4) => vec![midgame(shape, "c3 b2 d2 b4 b3 d3")],
        ([7, 7], 5) => vec![midgame(shape, "d4 c3 e3 c5 c4 e4 d5 d3")],
        ([4, 4, 4], 4) => vec![midgame(shape, "b2.2 c3.3 a1.1 c2.2 d4.1 b3.3")],
        ([7, 7], 3) => vec![
            sample("empty", "The start", ""),
            sample("win-in-one-a", "x extends a row of two", "c4 b4 d4 d6"),
            sample("win-in-one-b", "o fills a gap in a diagonal", "d2 c3 b6 e5 g3"),
            sample("win-in-two-a", "x makes an open pair", "d4 d5"),
            sample("win-in-two-b", "o blocks, and makes two threats", "a1 d2 b1 a3 g4"),
            Sample::new(
                "crowded",
                "23 candidate cells, and no win within five plies",
                "..xo.o./xo..x.o/o...oxx/xxox..o/o....../xo...../..x....",
            ),
        ],
        _ => Vec::new(),
    }
}

/// The sample `midgame`, with stones on these `cells`.
pub fn midgame(shape: &Shape, cells: &str) -> Sample {
    Sample::new("midgame", "An opening in which no win is in sight", placed(shape, cells))
}

/// The position with x and o in turn on these `cells`. Unlike a move list, it holds under any `near`.
pub fn placed(shape: &Shape, cells: &str) -> String {
    let cell = |text| parse_point(text, shape.sides().len()).and_then(|point| shape.cell(point));
    let cells: Vec<_> = cells.split_whitespace().map(cell).collect();
    let turn = |cell| cells.iter().position(|&taken| taken == Some(cell));
    Grid::new(shape.sides(), |cell| turn(cell).map(Side::to_move)).text()
}
