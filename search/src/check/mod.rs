//! The conformance suite: everything that the `Game` trait asks of a game.

use manyply_common::Game;

use crate::erased::Typed;

/// The checks that need a position's own types.
pub(crate) trait Inspect {}

impl<G: Game> Inspect for Typed<G> {}
