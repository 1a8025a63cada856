//! The live page: a server on a thread of its own, which reads a monitor's snapshots.

mod feed;
mod guard;
mod history;
mod local;
mod positions;
mod proofs;
mod routes;
mod searches;
mod server;
mod subject;

pub use self::local::{CommandPage, Watched};
pub use self::server::{Admission, LivePage};
pub use self::subject::Subject;
