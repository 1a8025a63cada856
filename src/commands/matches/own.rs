//! Our own search as a contestant, and the cores or the cluster that it runs on.

use std::time::Duration;

use manyply_common::InputError;
use manyply_records::MainLine;
use manyply_search::{AnyGame, Options, Registry, Request};

use super::contestant::{Contestant, Fault, Turn};
use super::settings::EngineSettings;
use crate::cli::failure::Failure;
use crate::cli::interrupt;
use crate::cli::placement::PlacementOptions;
use crate::cli::web::WebOptions;
use crate::engine::Engine;
use crate::engine::spawned::Spawned;
use crate::player::{Budget, Expectation};
use crate::web::{CommandPage, Subject};

/// Each game has two tables, and clears them.
const DEFAULT_HASH: u64 = 16 << 20;
/// A clock is shared out over so many moves, each of which may lose this long outside the search.
const HORIZON: u32 = 30;
const OVERHEAD: Duration = Duration::from_millis(2);

/// Where the engines search that have no place of their own.
pub struct Venue {
    options: PlacementOptions,
    /// The workers that they all share, where the match has started some.
    cluster: Option<Spawned>,
    page: CommandPage,
}

impl Venue {
    pub fn open(options: &PlacementOptions, registry: &Registry) -> Result<Self, Failure> {
        refuse_journal(options)?;
        let (placement, (page, _)) =
            (options.resolve()?, options.start_page(registry, Subject::Process)?);
        let mut options = options.clone();
        options.web = WebOptions::default();
        Ok(Self { options, cluster: placement.start_workers(registry)?, page })
    }

    /// The place of `engine`, which in this process is one thread unless it asks for more.
    fn place(&self, engine: &EngineSettings) -> Result<PlacementOptions, InputError> {
        let mut options = engine.placement.clone().unwrap_or_else(|| self.options.clone());
        refuse_journal(&options)?;
        if options.resolve()?.is_in_process() {
            let is_shared = self.cluster.is_some() || self.options.manager.is_some();
            let inherited = Some(&self.options).filter(|_| !is_shared);
            options.threads = options.threads.or(inherited.and_then(|own| own.threads)).or(Some(1));
            options.hash =
                options.hash.or(inherited.and_then(|own| own.hash)).or(Some(DEFAULT_HASH));
        }
        Ok(options)
    }

    /// The games that can be played at once, with a core for every thread of the side that is to move.
    pub fn room(&self, engines: &[EngineSettings; 2]) -> Result<usize, Failure> {
        let room_for = |engine: &EngineSettings| {
            let threads = engine
                .program
                .iter()
                .flat_map(|program| &program.options)
                .find(|(name, _)| name.eq_ignore_ascii_case("threads"));
            let cores = match (&engine.program, &self.cluster, self.place(engine)?) {
                (Some(_), ..) => threads.and_then(|(_, value)| value.parse().ok()).unwrap_or(1),
                (_, Some(cluster), _) if engine.placement.is_none() => return Ok(cluster.workers()),
                (_, _, place) if place.manager.is_some() => {
                    let workers =
                        place.resolve()?.connect().and_then(|mut manager| manager.status());
                    // A manager that cannot be reached is reported when the engine starts.
                    return Ok(workers.map_or(1, |workers| workers.len()));
                }
                (_, _, place) => place.resolve()?.shape.cores(),
            };
            Ok::<_, Failure>(manyply_machine::cores() / cores.max(1))
        };
        Ok(room_for(&engines[0])?.min(room_for(&engines[1])?).max(1))
    }
}

fn refuse_journal(options: &PlacementOptions) -> Result<(), InputError> {
    let refusal = "a match keeps no journal; --output keeps its games as they end";
    options.journal.as_ref().map_or(Ok(()), |_| Err(InputError::new(refusal)))
}

pub struct Own {
    engine: Engine,
    /// No other game uses its tables.
    has_own_tables: bool,
    options: Options,
    /// The game as it was named, where its searches leave out moves.
    restricted: Option<AnyGame>,
    expectation: Expectation,
}

impl Own {
    pub fn start(
        settings: &EngineSettings,
        game: &AnyGame,
        venue: &Venue,
        registry: &Registry,
    ) -> Result<Self, Failure> {
        let engine = match venue.cluster.as_ref().filter(|_| settings.placement.is_none()) {
            Some(cluster) => Engine {
                backend: Box::new(cluster.another_client()?),
                started: None,
                is_fallback: false,
            },
            None => venue.place(settings)?.resolve()?.start_backend(registry, None)?,
        };
        let cores = engine.started.map_or(1, |started| started.cores);
        let backend = Box::new(venue.page.watch(engine.backend, &settings.name, cores));
        let engine = Engine { backend, ..engine };
        Ok(Self {
            has_own_tables: engine.started.is_some(),
            engine,
            options: settings.options.clone(),
            restricted: game.restriction().map(|_| game.clone()),
            expectation: Expectation::default(),
        })
    }
}

impl Contestant for Own {
    fn new_game(&mut self, _opening: &MainLine) -> Result<(), Fault> {
        self.expectation = Expectation::default();
        if self.has_own_tables {
            self.engine.clear().map_err(Failure::from)?;
        }
        Ok(())
    }

    /// A failure of our own search, such as a lost manager, says nothing of strength, and ends the match.
    fn choose(&mut self, turn: &Turn) -> Result<String, Fault> {
        let record = match &self.restricted {
            Some(game) => turn.game.end.under(game).map_err(Failure::from)?,
            None => turn.game.end.clone(),
        };
        let share = turn.clocks[0].map(|(left, increment)| {
            let Budget { enough, most } = Budget::on_clock(left, increment, HORIZON, OVERHEAD);
            (2 * enough).min(most)
        });
        let options = Options {
            time: turn.limits.time.into_iter().chain(share).min(),
            expected_line: self.expectation.line_from(&record),
            ..turn.limits.over(&self.options)
        };
        let request = Request { record, options };
        let searched = self.engine.watch(&request, interrupt::flag(), |_| {});
        interrupt::check()?;
        let report = searched.map_err(Failure::from)?;
        self.expectation = Expectation::new(&request.record, &report.pv);
        Ok(report.best_move().unwrap_or_default().to_owned())
    }
}
