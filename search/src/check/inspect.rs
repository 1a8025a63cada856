//! What the checks ask of a position that needs its own types.
//!
//! This is compiled for every game, so it only reports. The judging is done elsewhere, once.

use manyply_common::Game;

use crate::erased::Typed;

/// Moves as indices in the game's order, with `None` for one that is not legal.
pub(crate) type Indices = Vec<Option<usize>>;

/// The hooks that only the search calls otherwise. The game must not have ended.
pub(crate) trait Inspect {
    fn quiescence_plies(&self) -> u32;
    fn is_forced(&self) -> bool;
    fn tactical_moves(&self) -> Indices;
}

impl<G: Game> Inspect for Typed<G> {
    fn quiescence_plies(&self) -> u32 {
        G::QUIESCENCE_PLIES
    }

    fn is_forced(&self) -> bool {
        self.rules.game.is_forced(&self.position)
    }

    fn tactical_moves(&self) -> Indices {
        let mut moves = Vec::new();
        self.rules.game.tactical_moves(&self.position, &mut moves);
        indices(self.moves(), &moves)
    }
}

fn indices<M: Eq>(legal: &[M], moves: &[M]) -> Indices {
    moves.iter().map(|mv| legal.iter().position(|known| known == mv)).collect()
}
