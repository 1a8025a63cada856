//! A seeded random tree, for testing and measuring searches.
//!
//! Values are dealt from the root down: each node knows its true value, one of its moves keeps
//! it, and the others do no better. So the tree needs no memory, and its order can be dialled.

mod tree;

use manyply_common::limits::{MAX_DEPTH, MAX_MOVES};
use manyply_common::{GameSpec, InputError};
use manyply_search::{AnyGame, Family, Registry};

use tree::Tree;

/// With the noise and the drift of a step a ply, values stay within the range of a margin.
const MAX_SPREAD: i32 = 10_000;
/// A search cannot be stopped inside a leaf, so one costs a few milliseconds at most.
const MAX_WORK: u32 = 1_000_000;

/// The parameters of the game string.
#[derive(Clone, Copy, Debug)]
struct Shape {
    width: u16,
    height: u8,
    seed: u64,
    order: f64,
    work: u32,
    spread: i32,
}

impl Shape {
    const DEFAULT: Self = Self { width: 8, height: 12, seed: 1, order: 0.8, work: 0, spread: 100 };

    fn read(spec: &GameSpec) -> Result<Self, InputError> {
        let default = Self::DEFAULT;
        Ok(Self {
            width: spec.number("width", 1..=MAX_MOVES as u16)?.unwrap_or(default.width),
            height: spec.number("height", 1..=MAX_DEPTH as u8)?.unwrap_or(default.height),
            seed: spec.number("seed", 0..=u64::MAX)?.unwrap_or(default.seed),
            // Minus zero would get a name of its own.
            order: spec.number("order", 0.0..=1.0)?.map_or(default.order, f64::abs),
            work: spec.number("work", 0..=MAX_WORK)?.unwrap_or(default.work),
            spread: spec.number("spread", 0..=MAX_SPREAD)?.unwrap_or(default.spread),
        })
    }

    fn parameters(&self) -> [String; 6] {
        [
            format!(",width={}", self.width),
            format!(",height={}", self.height),
            format!(",seed={}", self.seed),
            format!(",order={}", self.order),
            format!(",work={}", self.work),
            format!(",spread={}", self.spread),
        ]
    }

    fn name(&self) -> String {
        let defaults = Self::DEFAULT.parameters();
        let changed = self.parameters().into_iter().filter(|given| !defaults.contains(given));
        changed.fold("synthetic".to_owned(), |name, parameter| name + &parameter)
    }
}

pub(crate) fn register(registry: Registry) -> Registry {
    let build = |spec: &GameSpec| Ok(AnyGame::new(Tree::new(Shape::read(spec)?)));
    registry.with(
        Family::new("synthetic", "A seeded random tree, for testing and measuring searches", build)
            .parameter("width", "moves in each position, 1 to 4096 (default 8)")
            .parameter("height", "plies from the root to each leaf, 1 to 255 (default 12)")
            .parameter("seed", "picks the tree (default 1)")
            .parameter("order", "how often the first move is best, 0 to 1 (default 0.8)")
            .parameter("work", "rounds of hashing that a leaf costs, 0 to 1000000 (default 0)")
            .parameter("spread", "values lie within about this of 0, 0 to 10000 (default 100)")
            .examples(&["synthetic", "synthetic,width=3,height=7,order=0.3,spread=2"]),
    )
}
