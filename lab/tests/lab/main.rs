//! Comparisons and studies, on backends whose times are set by the test.

mod bench;
mod signature;
mod study;
mod suite;
mod support;
