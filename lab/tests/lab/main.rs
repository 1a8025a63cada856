//! Comparisons and studies, on backends whose times are set by the test.

mod bench;
mod study;
mod support;
