//! The sizes past which input is refused.

/// Cells on a board.
pub const MAX_CELLS: usize = 1024;
/// Plies of search depth.
pub const MAX_DEPTH: u32 = 255;
/// Legal moves in one position.
pub const MAX_MOVES: usize = 4096;
/// Bytes in a position, a move list or a line of a file.
pub const MAX_TEXT: usize = 64 * 1024;
/// Threads in one process.
pub const MAX_THREADS: usize = 4096;
/// Workers at one manager.
pub const MAX_WORKERS: usize = 4096;
