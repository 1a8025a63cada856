//! Where a walk's time went.

use std::fmt;
use std::time::Duration;

/// One step of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Counts a level's moves and sums the counts. Its positions are the parents.
    Count,
    /// Plays the moves. Its positions are the children.
    Write,
    /// Counts the last level of a perft. Its positions are those counted.
    Tally,
    /// Gives each position its own value.
    Evaluate,
    /// Takes children's values up to their parents. Its positions are the children.
    BackUp,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Count => "count",
            Self::Write => "write",
            Self::Tally => "tally",
            Self::Evaluate => "evaluate",
            Self::BackUp => "back-up",
        })
    }
}

/// The work of one stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StageFigures {
    /// The chunks that it ran on.
    pub chunks: u64,
    /// The positions, as its [`Stage`] counts them.
    pub positions: u64,
    /// The wall time. On a GPU it is the stage's own only where the stages are timed.
    pub time: Duration,
}

/// The work of every stage.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile([StageFigures; 5]);

impl Profile {
    /// The stages that ran, in the pipeline's order.
    pub fn stages(&self) -> impl Iterator<Item = (Stage, StageFigures)> {
        let stages = [Stage::Count, Stage::Write, Stage::Tally, Stage::Evaluate, Stage::BackUp];
        stages.into_iter().zip(self.0).filter(|(_, figures)| figures.chunks > 0)
    }

    pub(crate) fn of(&mut self, stage: Stage) -> &mut StageFigures {
        &mut self.0[stage as usize]
    }
}
