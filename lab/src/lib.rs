//! Comparisons, simulated clusters and reports, for manyply.

pub mod sim;
pub mod trace;
