//! One of our games, as the `minimax` crate wants it.
//!
//! It suits games that cannot repeat, end with no margin, and have only forced tactical moves: the
//! crate's quiescence cannot stand pat.

use std::cell::RefCell;
use std::marker::PhantomData;

use manyply::{Ending, Game, Score};
use manyply_common::MOVE_IDS;
use minimax::{Evaluation, Winner};

/// A game with one value, since the crate's rules are static functions.
pub trait Rules: Game {
    fn rules() -> &'static Self;
}

/// The order in which the crate is given moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Game,
    Priority,
    /// By priority, but for the last ply, where sorting may cost more than it saves.
    PriorityAboveLeaves,
}

/// What one search's positions share. A pointer to it is cheaper to follow than [`Rules::rules`].
pub struct Context<G: Game> {
    pub game: &'static G,
    pub order: Order,
    /// List the game's shortlist, not every move.
    pub shortlist: bool,
    pub any_move: G::Move,
}

pub struct State<G: Game> {
    pub context: &'static Context<G>,
    pub position: G::Position,
    /// The plies to the horizon of the last iteration. The crate does not say which iteration is
    /// running, but entries of earlier ones are too shallow to reach the result.
    pub depth: i32,
}

impl<G: Game> Clone for State<G> {
    #[inline]
    fn clone(&self) -> Self {
        Self { position: self.position.clone(), ..*self }
    }
}

/// The rules and the evaluator.
pub struct Adapter<G>(pub PhantomData<G>);

impl<G> Clone for Adapter<G> {
    fn clone(&self) -> Self {
        Self(PhantomData)
    }
}

impl<G: Rules> minimax::Game for Adapter<G> {
    type S = State<G>;
    type M = G::Move;

    #[inline]
    fn generate_moves(state: &State<G>, moves: &mut Vec<G::Move>) -> Option<Winner> {
        if let Some(winner) = Self::get_winner(state) {
            return Some(winner);
        }
        let Context { game, order, shortlist, .. } = *state.context;
        if shortlist {
            game.shortlist(&state.position, state.depth.max(1) as u32, moves);
        } else {
            game.moves(&state.position, moves);
        }
        let sorts = order == Order::Priority || (order != Order::Game && state.depth > 1);
        if sorts && moves.len() > 1 {
            sort(moves, |mv| game.priority(&state.position, mv));
        }
        None
    }

    #[inline]
    fn apply(state: &mut State<G>, mv: G::Move) -> Option<State<G>> {
        let play = |state: &mut State<G>| {
            state.context.game.play(&mut state.position, mv);
            state.depth -= 1;
        };
        if G::UNDO {
            play(state);
            return None;
        }
        let mut child = state.clone();
        play(&mut child);
        Some(child)
    }

    #[inline]
    fn undo(state: &mut State<G>, mv: G::Move) {
        if G::UNDO {
            state.context.game.undo(&mut state.position, mv);
            state.depth += 1;
        }
    }

    #[inline]
    fn get_winner(state: &State<G>) -> Option<Winner> {
        state.context.game.ending(&state.position).map(|ending| match ending {
            Ending::Win => Winner::PlayerToMove,
            Ending::Loss => Winner::PlayerJustMoved,
            Ending::Draw => Winner::Draw,
            Ending::Margin(_) => unreachable!("the crate has no margins"),
        })
    }

    /// A key may be a plain encoding, and the crate takes its bits as they come.
    #[inline]
    fn zobrist_hash(state: &State<G>) -> u64 {
        let key = state.context.game.key(&state.position);
        let mix = |word: u64| {
            let product = u128::from(word) * 0x9e37_79b9_7f4a_7c15;
            product as u64 ^ (product >> 64) as u64
        };
        mix(key as u64 ^ mix((key >> 64) as u64))
    }

    /// It is never played, since null-move pruning stays off. The crate fills its new table of
    /// countermoves with it, and keeps no such table without it.
    fn null_move(state: &State<G>) -> Option<G::Move> {
        Some(state.context.any_move)
    }

    #[inline]
    fn table_index(mv: G::Move) -> u16 {
        G::rules().move_id(mv)
    }

    fn max_table_index() -> u16 {
        MOVE_IDS - 1
    }
}

impl<G: Rules> minimax::Evaluator for Adapter<G> {
    type G = Self;

    #[inline]
    fn evaluate(&self, state: &State<G>) -> Evaluation {
        Score::evaluation(state.context.game.evaluate(&state.position)).get() as Evaluation
    }

    #[inline]
    fn generate_noisy_moves(&self, state: &State<G>, moves: &mut Vec<G::Move>) {
        let game = state.context.game;
        game.tactical_moves(&state.position, moves);
        debug_assert!(moves.is_empty() || game.is_forced(&state.position));
    }
}

/// A stable sort, highest first, that asks for each priority once and allocates nothing.
#[inline]
fn sort<M: Copy>(moves: &mut Vec<M>, priority: impl Fn(M) -> i32) {
    thread_local! {
        static RANKS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
    }
    RANKS.with_borrow_mut(|ranks| {
        let rank =
            |(index, &mv)| ((30_000 - priority(mv).clamp(-30_000, 30_000)) as u32) << 16 | index;
        ranks.clear();
        ranks.extend((0..).zip(moves.iter()).map(rank));
        ranks.sort_unstable();
        for rank in ranks.iter() {
            moves.push(moves[(rank & 0xffff) as usize]);
        }
        moves.drain(..ranks.len());
    });
}
