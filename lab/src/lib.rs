//! Comparisons, simulated clusters and reports, for manyply.

pub mod compare;
mod figures;
pub mod output;
pub mod report;
pub mod sim;
pub mod study;
mod timeline;
pub mod trace;

/// The version that every output names.
const VERSION: &str = env!("CARGO_PKG_VERSION");
