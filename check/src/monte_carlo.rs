//! Checks of `MonteCarlo`: its playouts are played again by the rules.

use manyply_common::{Score, Seeded};
use manyply_search::AnyPosition;
use manyply_search::mcts::WIN;

use super::trial::{Trial, Verdict, require};

/// The moves of a playout by their ids, and its reward for the side to move.
fn play_out(position: &AnyPosition, seed: u64) -> (Vec<u16>, u64) {
    let mut played = Vec::new();
    let reward = position.erased().walker(&[]).play_out(&mut Seeded::new(seed), &mut played);
    (played, reward)
}

/// The id and the prior of each move.
fn described(position: &AnyPosition) -> Vec<(u16, f32)> {
    let (mut walker, mut moves) = (position.erased().walker(&[]), Vec::new());
    walker.list();
    walker.describe(&mut |_, id, _, prior| moves.push((id, prior)));
    moves
}

/// A playout has only legal moves, ends as the game then does, and depends only on its random numbers.
pub(super) fn playouts(trial: &mut Trial) -> Verdict {
    if !trial.game.erased().has_monte_carlo_hooks() {
        return Ok(());
    }
    trial.each(|trial, start| {
        if start.final_score().is_some() {
            return Ok(());
        }
        let is_share = |&(_, prior): &(u16, f32)| (0.0..=1.0).contains(&prior);
        require(described(start).iter().all(is_share), || "a prior is not from 0 to 1".to_owned())?;

        let seed = trial.random.next_u64();
        let (played, reward) = play_out(start, seed);
        require(play_out(start, seed) == (played.clone(), reward), || {
            "one seed gives two playouts".to_owned()
        })?;
        let (mut position, mut plies) = (start.clone(), 0);
        while let Some(&id) = played.get(plies).filter(|_| position.final_score().is_none()) {
            let moves = described(&position);
            match Vec::from_iter((0..moves.len()).filter(|&index| moves[index].0 == id))[..] {
                [] => return Err(format!("move {} of a playout is not legal", plies + 1)),
                [index] => (position, plies) = (position.play(index), plies + 1),
                // The id does not say which move it was.
                _ => return Ok(()),
            }
        }
        let of_mover = |score: Score| (1 + score.get().signum()) as u64 * WIN / 2;
        let expected = position
            .final_score()
            .map(of_mover)
            .map(|own| if plies % 2 == 0 { own } else { WIN - own });
        require(expected.is_none_or(|expected| expected == reward), || {
            "a playout gives another ending than its moves do".to_owned()
        })
    })
}
