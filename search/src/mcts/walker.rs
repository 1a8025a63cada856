//! The part of a simulation that needs the game's own types: its position, its moves and its playout.

use manyply_common::{Game, MonteCarlo, Score, Seeded};

use super::summary::WIN;
use crate::game::isa::Isa;
use crate::game::rules::final_score;

/// A playout in a game with no known end is a draw after so many plies.
const LONGEST_PLAYOUT: u32 = 300;

type Priors<G> = fn(&G, &<G as Game>::Position, &[<G as Game>::Move], &mut [f32]);

/// What [`MonteCarlo`] says, for code that knows only that its game is a [`Game`].
pub(crate) struct Hooks<G: Game> {
    pub is_of_game: bool,
    policy: Policy,
    priors: Priors<G>,
    playout: fn(Isa, &G, &mut Line<G>, &mut Seeded, &mut Vec<u16>) -> u64,
}

/// How a game wants its tree searched.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub exploration: f32,
    pub bias: f32,
    pub uses_rave: bool,
}

/// A position, and room for its moves.
struct Line<G: Game> {
    position: G::Position,
    moves: Vec<G::Move>,
}

impl<G: Game> Hooks<G> {
    /// Those of a game that says nothing.
    pub fn plain() -> Self {
        Self {
            is_of_game: false,
            policy: Policy { exploration: 0.6, bias: 0.0, uses_rave: false },
            priors: |_, _, _, _| {},
            playout: |isa, game, line, random, played| {
                isa.call(
                    #[inline(always)]
                    || {
                        play_out(
                            game,
                            line,
                            None,
                            played,
                            #[inline(always)]
                            |position, moves| {
                                game.moves(position, moves);
                                moves[random.below(moves.len())]
                            },
                        )
                    },
                )
            },
        }
    }
}

impl<G: MonteCarlo> Hooks<G> {
    pub fn of_game() -> Self {
        Self {
            is_of_game: true,
            policy: Policy { exploration: G::EXPLORATION, bias: G::BIAS, uses_rave: G::RAVE },
            priors: G::priors,
            playout: |isa, game, line, random, played| {
                isa.call(
                    #[inline(always)]
                    || match game.playout(&line.position, random, played) {
                        Some(ending) => reward_of(ending.score()),
                        None => play_out(
                            game,
                            line,
                            G::CUTOFF,
                            played,
                            #[inline(always)]
                            |position, moves| game.playout_move(position, random, moves),
                        ),
                    },
                )
            },
        }
    }
}

/// The reward for a finished game, or a proven one.
#[inline(always)]
pub(super) fn reward_of(score: Score) -> u64 {
    (1 + score.get().signum()) as u64 * WIN / 2
}

/// Plays the moves that `choose` gives, and returns the reward for the side to move at the start.
#[inline(always)]
fn play_out<G: Game>(
    game: &G,
    Line { position, moves }: &mut Line<G>,
    cutoff: Option<(u32, i32)>,
    played: &mut Vec<u16>,
    mut choose: impl FnMut(&G::Position, &mut Vec<G::Move>) -> G::Move,
) -> u64 {
    let longest =
        cutoff.map(|(plies, _)| plies).or(game.plies_left(position)).unwrap_or(LONGEST_PLAYOUT);
    let mut plies = 0;
    let reward = loop {
        if let Some(score) = final_score(game, position) {
            break reward_of(score);
        } else if plies == longest {
            break cutoff.map_or(WIN / 2, |(_, scale)| {
                let lead = i64::from(Score::evaluation(game.evaluate(position)).get());
                let half = WIN as i64 / 2;
                (half + half * lead / (lead.abs() + i64::from(scale.max(1)))) as u64
            });
        }
        moves.clear();
        let mv = choose(position, moves);
        game.play(position, mv);
        played.push(game.move_id(mv));
        plies += 1;
    };
    if plies % 2 == 0 { reward } else { WIN - reward }
}

/// A position that walks down from the root. Scores and rewards are for its side to move.
pub trait Walker {
    /// See [`Policy`].
    fn policy(&self) -> Policy;

    /// Goes back to the root.
    fn restart(&mut self);

    /// Plays the move with this index or id, and says whether the line is then drawn by repetition or the move clock.
    fn play(&mut self, index: usize, recalled_id: Option<u16>) -> bool;

    /// The outcome, where the game has ended or foresees its end. A margin counts as a win or a loss.
    fn known_outcome(&self) -> Option<Score>;

    /// Lists the moves, and gives their number.
    fn list(&mut self) -> usize;

    /// Tells `each` of every move that has just been listed: its index, its id, whether the game recalls it by
    /// that id, and its prior.
    fn describe(&mut self, each: &mut dyn FnMut(usize, u16, bool, f32));

    /// Plays the game out, adds the ids of its moves to `played`, and gives the reward. The position then has to
    /// be restarted.
    fn play_out(&mut self, random: &mut Seeded, played: &mut Vec<u16>) -> u64;
}

pub(crate) struct TypedWalker<'a, G: Game> {
    game: &'a G,
    hooks: &'a Hooks<G>,
    root: &'a G::Position,
    /// The sorted keys of the positions that score as a draw below the root.
    repetitions: &'a [u128],
    line: Line<G>,
    priors: Vec<f32>,
    isa: Isa,
}

impl<'a, G: Game> TypedWalker<'a, G> {
    pub fn new(
        game: &'a G,
        hooks: &'a Hooks<G>,
        root: &'a G::Position,
        repetitions: &'a [u128],
    ) -> Self {
        let line = Line { position: root.clone(), moves: Vec::new() };
        Self { game, hooks, root, repetitions, line, priors: Vec::new(), isa: Isa::detect() }
    }
}

impl<G: Game> Walker for TypedWalker<'_, G> {
    fn policy(&self) -> Policy {
        self.hooks.policy
    }

    fn restart(&mut self) {
        self.line.position.clone_from(self.root);
    }

    fn play(&mut self, index: usize, recalled_id: Option<u16>) -> bool {
        let mv = recalled_id
            .and_then(|id| self.game.recall(&self.line.position, id))
            .unwrap_or_else(|| {
                self.list();
                self.line.moves[index]
            });
        let (game, position) = (self.game, &mut self.line.position);
        game.play(position, mv);
        game.clock(position).is_some_and(|clock| {
            let is_drawn = clock.remaining() == Some(0)
                || self.repetitions.binary_search(&game.key(position)).is_ok();
            is_drawn && game.ending(position).is_none()
        })
    }

    fn known_outcome(&self) -> Option<Score> {
        let (game, position) = (self.game, &self.line.position);
        match game.ending(position).map(|ending| ending.score().get().signum()) {
            Some(0) => Some(Score::DRAW),
            Some(1) => Some(Score::win_in(0)),
            Some(_) => Some(Score::loss_in(0)),
            // What a game foresees takes no account of repetition or of the move clock.
            None => game
                .foresee(position)
                .filter(|score| score.plies().is_some() && game.clock(position).is_none()),
        }
    }

    fn list(&mut self) -> usize {
        self.line.moves.clear();
        self.game.moves(&self.line.position, &mut self.line.moves);
        self.line.moves.len()
    }

    fn describe(&mut self, each: &mut dyn FnMut(usize, u16, bool, f32)) {
        let Line { position, moves } = &self.line;
        self.priors.clear();
        self.priors.resize(moves.len(), 0.5);
        (self.hooks.priors)(self.game, position, moves, &mut self.priors);
        for (index, (&mv, &prior)) in moves.iter().zip(&self.priors).enumerate() {
            let id = self.game.move_id(mv);
            each(index, id, self.game.recall(position, id) == Some(mv), prior);
        }
    }

    fn play_out(&mut self, random: &mut Seeded, played: &mut Vec<u16>) -> u64 {
        (self.hooks.playout)(self.isa, self.game, &mut self.line, random, played)
    }
}
