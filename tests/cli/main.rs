//! The real binary, end to end.

mod batch;
#[cfg(unix)]
mod browser;
#[cfg(target_os = "linux")]
mod cluster;
mod describe;
mod lab;
mod perft;
mod refusals;
mod restriction;
mod search;
#[cfg(unix)]
mod signals;
mod solve;
mod support;
