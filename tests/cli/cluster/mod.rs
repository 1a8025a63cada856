//! Managers and workers as real processes, all on loopback.

mod cases;
mod deploy;
mod detached;
mod exact;
mod faults;
mod journal;
mod launch;
mod perft;
pub mod rig;
mod scale;
mod service;
mod spawned;
mod tls;
mod tokens;
