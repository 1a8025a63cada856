//! Counts move sequences, to test a game's rules.

use std::sync::atomic::{AtomicBool, Ordering};

use manyply_common::Game;

use crate::isa::Isa;
use crate::rules::with_move;

/// The sequences of exactly `depth` plies, or `None` once `stop` is set.
pub(crate) fn count<G: Game>(
    game: &G,
    position: &G::Position,
    depth: u32,
    stop: &AtomicBool,
) -> Option<u64> {
    let mut lists = vec![Vec::new(); depth as usize];
    let count = descend(game, &mut position.clone(), &mut lists, (Isa::detect(), stop));
    (!stop.load(Ordering::Relaxed)).then_some(count)
}

/// `lists` holds a move list for each ply that is left. The last ply is counted in its caller.
#[inline(always)]
fn descend<G: Game>(
    game: &G,
    position: &mut G::Position,
    lists: &mut [Vec<G::Move>],
    (isa, stop): (Isa, &AtomicBool),
) -> u64 {
    let Some((moves, deeper)) = lists.split_first_mut() else { return 1 };
    if game.ending(position).is_some() {
        return 0;
    }
    moves.clear();
    if deeper.is_empty() {
        return game.count_moves(position, moves) as u64;
    }
    if stop.load(Ordering::Relaxed) {
        return 0;
    }
    isa.call(
        #[inline(always)]
        || {
            game.moves(position, moves);
            let mut count = 0;
            for &mv in moves.iter() {
                count += with_move(
                    game,
                    position,
                    mv,
                    #[inline(always)]
                    |child| descend(game, child, deeper, (isa, stop)),
                );
            }
            count
        },
    )
}
