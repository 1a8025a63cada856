//! The real binary, end to end.

mod batch;
mod describe;
mod perft;
mod refusals;
mod restriction;
mod search;
#[cfg(unix)]
mod signals;
mod solve;
mod support;
