//! The games that come with manyply, one module each.
//!
//! Depend on the `manyply` crate, which re-exports what is stable.

pub mod abalone;
mod chess;
pub mod connect4;
mod draughts;
pub mod gomoku;
mod grid;
pub mod mnk;
mod synthetic;
mod treblecross;
mod wgsl;

use manyply_search::Registry;

/// A registry of the built-in games.
pub fn games() -> Registry {
    let modules = [
        mnk::register,
        gomoku::register,
        treblecross::register,
        connect4::register,
        draughts::register,
        chess::register,
        abalone::register,
        synthetic::register,
    ];
    modules.iter().fold(Registry::new(), |registry, register| register(registry))
}
