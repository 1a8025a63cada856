//! The conformance suite: everything that the `Game` trait asks of a game.

mod fingerprint;
mod inspect;

pub use self::fingerprint::fingerprint;
pub(crate) use self::inspect::Inspect;
