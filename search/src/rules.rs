//! The rules that hold in every game: how a move is tried, and when a line is over.

use manyply_common::{Game, Score};

/// Calls `visit` on the position after `mv`, and leaves `position` as it was.
#[inline(always)]
pub(crate) fn with_move<G: Game, T>(
    game: &G,
    position: &mut G::Position,
    mv: G::Move,
    visit: impl FnOnce(&mut G::Position) -> T,
) -> T {
    if G::UNDO {
        game.play(position, mv);
        let result = visit(position);
        game.undo(position, mv);
        result
    } else {
        visit(&mut after(game, position, mv))
    }
}

/// A copy of `position` with `mv` played.
#[inline(always)]
pub(crate) fn after<G: Game>(game: &G, position: &G::Position, mv: G::Move) -> G::Position {
    let mut child = position.clone();
    game.play(&mut child, mv);
    child
}

/// The legal moves, which a finished game has none of.
pub(crate) fn legal_moves<G: Game>(game: &G, position: &G::Position) -> Vec<G::Move> {
    let mut moves = Vec::new();
    if game.ending(position).is_none() {
        game.moves(position, &mut moves);
    }
    moves
}

/// The score of a game that is over, by its ending or else by its move clock.
#[inline(always)]
pub(crate) fn final_score<G: Game>(game: &G, position: &G::Position) -> Option<Score> {
    if let Some(ending) = game.ending(position) {
        return Some(ending.score());
    }
    (game.clock(position)?.remaining()? == 0).then_some(Score::DRAW)
}
