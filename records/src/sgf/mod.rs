//! Records in Smart Game Format, for Gomoku, Hex and Othello.

mod nodes;
mod points;
mod replay;
mod write;

pub(crate) use nodes::{may_start_root, starts_record};
pub use points::cell_text;
pub(crate) use replay::{no_such_game, read};
pub(crate) use write::{insertions, write};
