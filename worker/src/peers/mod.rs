//! Workers send table entries straight to each other, round a ring that the manager lays out. The parcels of
//! retrograde analysis take the same links.
//!
//! `broadcast` and `parcels` say what goes to which worker, and have no socket, so the simulator runs them
//! too. `links` and `listener` are the two ends of the real connections.

mod broadcast;
mod links;
mod listener;
mod parcels;

pub(crate) use broadcast::Broadcast;
pub(crate) use links::Links;
pub(crate) use listener::Listener;
pub(crate) use parcels::{Incoming, Outgoing};
