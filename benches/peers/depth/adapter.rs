//! One of our games, as the `minimax` crate wants it.
//!
//! It suits games that end with no margin and no move clock. The crate's quiescence cannot stand
//! pat, so standing pat is given to it as a move, which leads to a leaf with the negated evaluation.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering};

use manyply::{Ending, Game, Score};
use manyply_common::MOVE_IDS;
use minimax::{Evaluation, Winner};

/// A game with one value, since the crate's rules are static functions.
pub trait Rules: Game {
    /// Whether its tactical moves may be declined. Such a game must copy its positions.
    const STANDS_PAT: bool;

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
    pub root_key: u128,
    pub root_depth: i32,
}

pub struct State<G: Game> {
    context: &'static Context<G>,
    position: G::Position,
    /// The plies to the horizon of the last iteration. The crate does not say which iteration is
    /// running, but entries of earlier ones are too shallow to reach the result.
    depth: i32,
    /// The next move that is applied means standing pat. It is set through a shared reference.
    will_stand: AtomicBool,
    /// The other side has stood pat.
    stood: bool,
}

impl<G: Game> State<G> {
    pub fn root(context: &'static Context<G>, position: G::Position) -> Self {
        Self {
            context,
            position,
            depth: context.root_depth,
            will_stand: false.into(),
            stood: false,
        }
    }

    /// As in our search, a return to the root is a draw.
    #[inline]
    fn repeats_root(&self) -> bool {
        let Context { game, root_key, root_depth, .. } = *self.context;
        game.clock(&self.position).is_some()
            && game.key(&self.position) == root_key
            && self.depth < root_depth
    }
}

impl<G: Game> Clone for State<G> {
    #[inline]
    fn clone(&self) -> Self {
        Self { position: self.position.clone(), will_stand: false.into(), ..*self }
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
        if G::STANDS_PAT && std::mem::take(state.will_stand.get_mut()) {
            return Some(State { stood: true, ..state.clone() });
        }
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
        if state.repeats_root() {
            return Some(Winner::Draw);
        }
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
        let value = Score::evaluation(state.context.game.evaluate(&state.position)).get();
        (if G::STANDS_PAT && state.stood { -value } else { value }) as Evaluation
    }

    #[inline]
    fn generate_noisy_moves(&self, state: &State<G>, moves: &mut Vec<G::Move>) {
        let game = state.context.game;
        if G::STANDS_PAT && state.stood {
            return;
        }
        game.tactical_moves(&state.position, moves);
        debug_assert!(moves.is_empty() || game.is_forced(&state.position) != G::STANDS_PAT);
        if G::STANDS_PAT && !moves.is_empty() {
            moves.insert(0, state.context.any_move);
            state.will_stand.store(true, Ordering::Relaxed);
        }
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
