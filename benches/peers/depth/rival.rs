//! Runs the `minimax` crate, and finds its best settings.

use std::marker::PhantomData;
use std::time::{Duration, Instant};

use manyply::Record;
use minimax::{IterativeOptions, IterativeSearch, ParallelOptions, ParallelSearch};
use minimax::{Replacement, Strategy};

use super::Timing;
use super::adapter::{Adapter, Context, Order, Rules, State};
use crate::Arguments;
use crate::support::Outcome;

/// How many of the fastest settings go on to be timed at full depth.
const FINALISTS: usize = 2;
/// A trial is given up once it has taken this many times as long as the fastest so far.
const PATIENCE: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Engine {
    Iterative,
    /// Nodes of at most this depth are not shared.
    Parallel {
        serial_cutoff: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Window {
    Full,
    Null,
    Aspiration(i16),
    Mtdf,
}

/// Each of the crate's settings that is not selective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub threads: u16,
    engine: Engine,
    order: Order,
    window: Window,
    double_step: bool,
    replacement: Replacement,
    countermoves: bool,
    history: bool,
}

impl Settings {
    /// The crate's defaults, with moves by priority.
    pub fn first(threads: u16) -> Self {
        Self {
            threads,
            engine: if threads > 1 {
                Engine::Parallel { serial_cutoff: 1 }
            } else {
                Engine::Iterative
            },
            order: Order::Priority,
            window: Window::Null,
            double_step: false,
            replacement: Replacement::TwoTier,
            countermoves: false,
            history: false,
        }
    }

    /// The settings that differ in one choice, by choice. The parallel search ignores several.
    fn neighbours(self, depth: u32) -> [Vec<Self>; 6] {
        let iterative = |choices: &[Self]| match self.engine {
            Engine::Iterative => choices.to_vec(),
            Engine::Parallel { .. } => Vec::new(),
        };
        let cutoffs =
            [1, 2, 3, 4, 6, 8, 10, 12].into_iter().filter(|&plies| u32::from(plies) < depth);
        let engines = match self.threads {
            1 => vec![Engine::Iterative, Engine::Parallel { serial_cutoff: u8::MAX }],
            _ => cutoffs.map(|serial_cutoff| Engine::Parallel { serial_cutoff }).collect(),
        };
        let orders = [Order::Game, Order::Priority, Order::PriorityAboveLeaves];
        let window = |window| Self { window, ..self };
        let narrow = [Window::Mtdf, Window::Aspiration(5), Window::Aspiration(30)].map(window);
        let learning = [(false, false), (true, false), (false, true), (true, true)];
        let replacements = [Replacement::Always, Replacement::DepthPreferred, Replacement::TwoTier];
        [
            orders.map(|order| Self { order, ..self }).to_vec(),
            iterative(&learning.map(|(countermoves, history)| Self {
                countermoves,
                history,
                ..self
            })),
            [vec![window(Window::Full), window(Window::Null)], iterative(&narrow)].concat(),
            vec![Self { double_step: !self.double_step, ..self }],
            iterative(&replacements.map(|replacement| Self { replacement, ..self })),
            engines.into_iter().map(|engine| Self { engine, ..self }).collect(),
        ]
    }

    fn options(self, table_bytes: usize, quiescence_plies: u32) -> IterativeOptions {
        let options = IterativeOptions::new()
            .with_table_byte_size(table_bytes)
            .with_quiescence_search_depth(quiescence_plies as u8)
            .with_replacement_strategy(self.replacement)
            .with_null_window_search(self.window != Window::Full);
        let options = match self.window {
            Window::Full | Window::Null => options,
            Window::Aspiration(width) => options.with_aspiration_window(width),
            Window::Mtdf => options.with_mtdf(),
        };
        let options = if self.double_step { options.with_double_step_increment() } else { options };
        let options = if self.countermoves { options.with_countermoves() } else { options };
        if self.history { options.with_countermove_history() } else { options }
    }
}

/// Searches with a new table, which is made and touched before the clock starts. With a `limit`,
/// it may stop short of `depth`.
pub fn search<G: Rules>(
    record: &Record,
    depth: u32,
    settings: Settings,
    limit: Option<Duration>,
    arguments: &Arguments,
) -> Outcome<Timing> {
    let (game, mut moves) = (G::rules(), Vec::new());
    let position = game.parse_position(&record.text())?;
    game.moves(&position, &mut moves);
    let context = Context {
        game,
        order: settings.order,
        shortlist: arguments.shortlist,
        any_move: moves[0],
        root_key: game.key(&position),
        root_depth: depth as i32,
    };
    let state = State::root(Box::leak(Box::new(context)), position);
    let time = |search: &mut dyn Strategy<Adapter<G>>| {
        // The crate reads zero as no limit.
        search.set_depth_or_timeout(depth as u8, limit.unwrap_or_default());
        let start = Instant::now();
        search.choose_move(&state);
        start.elapsed()
    };
    let options = settings.options(arguments.effort.table_bytes(), G::QUIESCENCE_PLIES);
    let (elapsed, value) = match settings.engine {
        Engine::Iterative => {
            let mut search = IterativeSearch::new(Adapter::<G>(PhantomData), options);
            (time(&mut search), search.root_value())
        }
        Engine::Parallel { serial_cutoff } => {
            let parallel = ParallelOptions::new()
                .with_num_threads(settings.threads.into())
                .with_serial_cutoff_depth(serial_cutoff);
            let mut search = ParallelSearch::new(Adapter::<G>(PhantomData), options, parallel);
            (time(&mut search), search.root_value())
        }
    };
    let score = match value {
        _ if limit.is_some_and(|limit| elapsed >= limit) => "unknown".to_owned(),
        minimax::BEST_EVAL => "win".to_owned(),
        minimax::WORST_EVAL => "loss".to_owned(),
        _ => value.to_string(),
    };
    Ok(Timing { elapsed, score })
}

/// The greatest depth, up to `deepest`, that `settings` reach within `limit`.
pub fn depth_within<G: Rules>(
    record: &Record,
    deepest: u32,
    settings: Settings,
    limit: Duration,
    arguments: &Arguments,
) -> Outcome<u32> {
    for depth in 2..=deepest {
        if search::<G>(record, depth, settings, Some(limit), arguments)?.elapsed >= limit {
            return Ok(depth - 1);
        }
    }
    Ok(deepest)
}

/// The fastest settings on `threads` threads, over `trials` of a position and a depth each.
///
/// It takes the best value of one choice after another, until no single change helps.
pub fn tune<G: Rules>(
    trials: &[(Record, u32)],
    threads: u16,
    arguments: &Arguments,
) -> Outcome<Vec<Settings>> {
    let cost = |settings, limit: Option<Duration>| -> Outcome<Duration> {
        let mut spent = Duration::ZERO;
        for (record, depth) in trials {
            if limit.is_none_or(|limit| spent < limit) {
                let left = limit.map(|limit| limit - spent);
                spent += search::<G>(record, *depth, settings, left, arguments)?.elapsed;
            }
        }
        Ok(spent)
    };
    let deepest = trials.iter().map(|&(_, depth)| depth).max().unwrap_or(1);
    let first = Settings::first(threads);
    let mut tried = vec![(first, cost(first, None)?)];
    loop {
        let leader = tried[0].0;
        for choice in 0..leader.neighbours(deepest).len() {
            for &settings in &tried[0].0.neighbours(deepest)[choice] {
                if tried.iter().all(|&(known, _)| known != settings) {
                    tried.push((settings, cost(settings, Some(tried[0].1 * PATIENCE))?));
                    tried.sort_by_key(|&(_, time)| time);
                }
            }
        }
        if tried[0].0 == leader || arguments.effort.smoke {
            break;
        }
    }
    if arguments.verbose {
        tried.iter().for_each(|(settings, time)| println!("  {time:9.1?}  {settings:?}"));
    }
    println!("  {} settings tried on {threads} thread(s)", tried.len());
    Ok(tried.into_iter().take(FINALISTS).map(|(settings, _)| settings).collect())
}
