//! The real binary, end to end.

mod batch;
mod bench;
#[cfg(target_os = "linux")]
mod cluster;
mod describe;
mod lab;
#[cfg(unix)]
mod needs_browser;
mod perft;
mod refusals;
mod restriction;
mod search;
#[cfg(unix)]
mod signals;
mod solve;
mod support;
