//! The pipeline against published counts, the depth-first perft and plain negamax.

mod cases;
mod cpu;
#[cfg(feature = "gpu")]
mod needs_vulkan;
