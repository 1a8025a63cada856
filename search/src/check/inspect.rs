//! What the checks ask of a position that needs its own types.
//!
//! This is compiled for every game, so it only reports. The judging is done elsewhere, once.

use manyply_common::{Ending, Game, Interval, MOVE_IDS, Score};

use crate::AnyPosition;
use crate::erased::Typed;
use crate::oracle::Negamax;
use crate::rules::after;

/// Moves as indices in the game's order, with `None` for one that is not legal.
pub(crate) type Indices = Vec<Option<usize>>;

/// The methods of [`Game`] that otherwise only the search calls. All but the first three need a
/// position that has not ended.
pub(crate) trait Inspect {
    fn quiescence_plies(&self) -> u32;
    fn ending(&self) -> Option<Ending>;
    /// Plain negamax with no repetitions. `depth` may be 0.
    fn value(&self, depth: u32) -> Score;
    /// The evaluation before it is clamped.
    fn raw_evaluation(&self) -> i32;
    fn is_forced(&self) -> bool;
    fn tactical_moves(&self) -> Indices;
    fn shortlist(&self, depth: u32) -> Indices;
    fn count_moves(&self) -> usize;
    fn foresee(&self) -> Option<Score>;
    fn bounds(&self) -> Interval;
    fn priority(&self, index: usize) -> i32;
    fn move_id(&self, index: usize) -> u16;
    /// Each id that `recall` answers, and its move.
    fn recalled(&self) -> Vec<(u16, Option<usize>)>;
    fn key_after(&self, index: usize) -> Option<u128>;
    /// The position once a move is played and taken back, in a game that takes moves back.
    fn undone(&self, index: usize) -> Option<AnyPosition>;
}

impl<G: Game> Inspect for Typed<G> {
    fn quiescence_plies(&self) -> u32 {
        G::QUIESCENCE_PLIES
    }

    fn ending(&self) -> Option<Ending> {
        self.rules.game.ending(&self.position)
    }

    fn value(&self, depth: u32) -> Score {
        Negamax { game: &self.rules.game, repetitions: &[] }.value(&self.position, depth)
    }

    fn raw_evaluation(&self) -> i32 {
        self.rules.game.evaluate(&self.position)
    }

    fn is_forced(&self) -> bool {
        self.rules.game.is_forced(&self.position)
    }

    fn tactical_moves(&self) -> Indices {
        let mut moves = Vec::new();
        self.rules.game.tactical_moves(&self.position, &mut moves);
        indices(self.moves(), &moves)
    }

    fn shortlist(&self, depth: u32) -> Indices {
        let mut moves = Vec::new();
        self.rules.game.shortlist(&self.position, depth, &mut moves);
        indices(self.moves(), &moves)
    }

    fn count_moves(&self) -> usize {
        self.rules.game.count_moves(&self.position, &mut Vec::new())
    }

    fn foresee(&self) -> Option<Score> {
        self.rules.game.foresee(&self.position)
    }

    fn bounds(&self) -> Interval {
        self.rules.game.bounds(&self.position)
    }

    fn priority(&self, index: usize) -> i32 {
        self.rules.game.priority(&self.position, self.moves()[index])
    }

    fn move_id(&self, index: usize) -> u16 {
        self.rules.game.move_id(self.moves()[index])
    }

    fn recalled(&self) -> Vec<(u16, Option<usize>)> {
        let recall = |id| {
            let mv = self.rules.game.recall(&self.position, id)?;
            Some((id, self.moves().iter().position(|&legal| legal == mv)))
        };
        (0..MOVE_IDS).filter_map(recall).collect()
    }

    fn key_after(&self, index: usize) -> Option<u128> {
        self.rules.game.key_after(&self.position, self.moves()[index])
    }

    fn undone(&self, index: usize) -> Option<AnyPosition> {
        if !G::UNDO {
            return None;
        }
        let mv = self.moves()[index];
        let mut position = after(&self.rules.game, &self.position, mv);
        self.rules.game.undo(&mut position, mv);
        Some(self.rules.erase(position))
    }
}

fn indices<M: Eq>(legal: &[M], moves: &[M]) -> Indices {
    if moves == legal {
        return (0..legal.len()).map(Some).collect();
    }
    moves.iter().map(|mv| legal.iter().position(|known| known == mv)).collect()
}
