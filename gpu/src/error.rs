//! Why a walk over levels gave no result.

use manyply_common::Mapping;
use manyply_search::SearchError;

/// Why a walk over levels gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LevelError {
    /// The caller asked for it to stop.
    #[error("the work was stopped")]
    Stopped,
    /// The program has no GPU code.
    #[error(
        "this build has no GPU support; build it with `--features gpu`, or use --levels --device cpu"
    )]
    NotBuilt,
    /// No adapter could be opened, for this reason.
    #[error("no GPU: {0}")]
    NoAdapter(String),
    /// The device failed, and cannot be used again.
    #[error("the GPU was lost: {0}")]
    Lost(String),
    /// The device refused a buffer.
    #[error("the GPU is out of memory; give a smaller --gpu-memory than {} MiB", .0 >> 20)]
    OutOfMemory(u64),
    /// The memory cap leaves some level no room.
    #[error("--gpu-memory is too small for {levels} levels; give at least {least}B")]
    TooLittleMemory {
        /// The levels that must be held at once.
        levels: usize,
        /// The bytes that would do.
        least: u64,
    },
    /// The game cannot run on a GPU.
    #[error("{0} has no GPU kernel; use --levels --device cpu")]
    NoKernel(String),
    /// The game has only other mappings.
    #[error("{0} has no GPU kernel for --mapping {1}; use --mapping {2}")]
    NoMapping(String, Mapping, Mapping),
    /// The game's kernel cannot be trusted on this device.
    #[error("the GPU kernel of {game} {fault}")]
    BadKernel {
        /// The game.
        game: String,
        /// What the kernel does wrong.
        fault: String,
    },
    /// A level's children cannot be numbered in 32 bits.
    #[error("a level has over 4 billion children; give a smaller --gpu-memory")]
    TooWide,
    /// The system refused threads.
    #[error("cannot start the threads: {0}")]
    Threads(String),
}

impl From<LevelError> for SearchError {
    fn from(error: LevelError) -> Self {
        match error {
            LevelError::TooLittleMemory { .. } => {
                Self::Input(manyply_common::InputError::new(error))
            }
            other => Self::Failed(other.to_string()),
        }
    }
}
