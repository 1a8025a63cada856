//! The evaluation, and what threats prove without a search.
//!
//! A *threat* is a cell that would complete five. A *fork* is a cell that would make two threats.

use manyply_common::Score;

use super::board::{Board, Position};
use super::patterns::Outlook;
use super::scan;
use crate::mnk::bits::Bits;
use crate::mnk::layout::Cell;

/// The side to move can develop its windows first, so they count for more.
const MOVER_WEIGHT: i32 = 6;
const WAITER_WEIGHT: i32 = 5;
/// The most that open windows count for.
const MOST_WORTH: i32 = 9_000;
/// For a win in one, and against a four to block. The search plays these out before it evaluates.
const OWN_THREAT: i32 = 10_000;
const OTHER_THREAT: i32 = 100;
/// The evaluation gives a four no worth, so the order of moves has to.
const FOUR_PRIORITY: i32 = 650;
const FIVE_PRIORITY: i32 = 4_400;

impl<const WORDS: usize> Board<WORDS> {
    #[inline(always)]
    pub fn evaluate(&self, position: &Position<WORDS>) -> i32 {
        let mover = position.stones.mover();
        let lead = MOVER_WEIGHT * position.worth[mover] - WAITER_WEIGHT * position.worth[mover ^ 1];
        let threatens = |side| i32::from(!self.threats(position, side).is_empty());
        lead.clamp(-MOST_WORTH, MOST_WORTH) + OWN_THREAT * threatens(mover)
            - OTHER_THREAT * threatens(mover ^ 1)
    }

    #[inline(always)]
    pub fn priority(&self, position: &Position<WORDS>, cell: Cell) -> i32 {
        let [own, other] = self.outlooks(position, position.stones.mover(), cell.rank());
        gain(own, other)
            + FOUR_PRIORITY * own.threes()
            + FIVE_PRIORITY * (2 * own.fours() + other.fours())
    }

    /// The wins of the side to move, or failing those its blocks.
    #[inline(always)]
    pub fn forced(&self, position: &Position<WORDS>) -> Bits<WORDS> {
        let mover = position.stones.mover();
        let wins = self.threats(position, mover);
        if wins.is_empty() { self.threats(position, mover ^ 1) } else { wins }
    }

    /// The value, where the game ends within two plies.
    #[inline(always)]
    pub fn foresee(&self, position: &Position<WORDS>) -> Option<Score> {
        let mover = position.stones.mover();
        if !self.threats(position, mover).is_empty() {
            return Some(Score::win_in(1));
        }
        self.threats(position, mover ^ 1).iter().nth(1).map(|_| Score::loss_in(2))
    }

    /// Moves that include a best one for a search of `depth` plies. Fours are played out past the
    /// horizon, so a threat is seen at any depth, and a fork at the last ply.
    #[inline(always)]
    pub fn shortlist(&self, position: &Position<WORDS>, depth: u32) -> Bits<WORDS> {
        if let Some(rank) = self.forced(position).first() {
            return Bits::only(rank);
        }
        let (mover, candidates) =
            (position.stones.mover(), self.layout.candidates(&position.stones));
        let (own, other) = (&position.outlooks[mover], &position.outlooks[mover ^ 1]);
        let forcing = scan::filter(candidates, own, |outlook| outlook.threes() > 0);
        for rank in forcing.iter() {
            let threes = self.outlooks(position, mover, rank)[0].threes();
            if threes > 1 && self.threats_after(position, mover, rank).len() > 1 {
                return Bits::only(rank);
            }
        }
        if depth > 1 {
            let mut defences = candidates;
            for rank in scan::filter(candidates, other, |outlook| outlook.threes() > 1).iter() {
                // A quiet move that leaves this fork loses in four plies, and none loses sooner.
                let threats = self.threats_after(position, mover ^ 1, rank);
                match threats.len() {
                    0 | 1 => {}
                    2 => defences &= threats | Bits::only(rank),
                    _ => defences &= Bits::only(rank),
                }
            }
            if !(forcing | defences).is_empty() {
                return forcing | defences;
            }
        }
        // At the last ply a quiet move is worth its evaluation, so only the best one counts.
        let best_quiet = scan::best(candidates - forcing, [own, other], gain);
        best_quiet.map_or(forcing, |rank| forcing | Bits::only(rank))
    }
}

/// What a move that makes no threat adds to the evaluation, for the side that plays it and then waits.
#[inline(always)]
fn gain(own: Outlook, other: Outlook) -> i32 {
    WAITER_WEIGHT * own.growth() + MOVER_WEIGHT * other.worth()
}
