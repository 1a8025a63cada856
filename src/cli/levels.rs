//! Breadth-first levels: the options that choose their device, and what is said about it.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use indicatif::HumanCount;
use manyply_common::{Device, Event, InputError, Mapping};
use manyply_gpu::{LevelError, Levels, Settings, Stage, StageFigures};
use manyply_search::{Backend, Registry, Request, Run, SearchError, TableSize};
use serde::Serialize;

use super::failure::Failure;
use super::placement::{Placement, PlacementOptions};
use super::{console, human, units};
use crate::engine::Engine;
use crate::web::Watched;

/// The heading of these options.
pub const HEADING: &str = "Level by level";
/// Room for a position on every level of the deepest search.
const LEAST_MEMORY: u64 = 64 << 10;

/// The device, and how it is used.
#[derive(Args, Clone, Debug, Default)]
pub struct DeviceOptions {
    /// Expand whole levels of the tree, with no pruning. --device gpu implies it
    #[arg(long, help_heading = HEADING)]
    levels: bool,
    /// cpu (the default) or gpu
    #[arg(long, help_heading = HEADING)]
    device: Option<Device>,
    /// What each GPU thread generates the moves of: board (the default), cell or piece
    #[arg(long, help_heading = HEADING)]
    mapping: Option<Mapping>,
    /// The most memory for levels, on either device [default: 2GiB on a card, else 512MiB]
    #[arg(long, value_name = "SIZE", value_parser = memory, help_heading = HEADING)]
    gpu_memory: Option<u64>,
    /// The GPU's number from 0, or a part of its name [default: the strongest kind]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    adapter: Option<String>,
}

fn memory(text: &str) -> Result<u64, String> {
    let bytes = Some(units::size(text)?).filter(|&bytes| bytes >= LEAST_MEMORY);
    bytes.ok_or_else(|| format!("give at least {}", ByteSize(LEAST_MEMORY)))
}

impl DeviceOptions {
    /// The settings, where these options or `on_levels` ask for levels. The threads are one.
    pub fn settings(&self, on_levels: bool) -> Result<Option<Settings>, InputError> {
        let (device, on_levels) = (self.device.unwrap_or_default(), on_levels || self.levels);
        let unused = [
            ("--mapping", self.mapping.is_some()),
            ("--adapter", self.adapter.is_some()),
            ("--gpu-memory", self.gpu_memory.is_some() && !on_levels),
        ];
        if let Some((option, _)) = unused.iter().find(|(_, given)| *given && device == Device::Cpu)
        {
            return Err(InputError::new(format!("{option} is for a GPU; add --device gpu")));
        }
        Ok((on_levels || device == Device::Gpu).then(|| Settings {
            device,
            mapping: self.mapping.unwrap_or_default(),
            memory: self.gpu_memory,
            adapter: self.adapter.clone(),
            threads: 1,
            timed: false,
        }))
    }
}

/// The options of a command that can run level by level.
#[derive(Args, Clone, Debug, Default)]
pub struct LevelOptions {
    #[command(flatten)]
    device: DeviceOptions,
    /// Time each stage of the pipeline apart, which slows a GPU down. It implies --levels
    #[arg(long, help_heading = HEADING)]
    stages: bool,
}

impl LevelOptions {
    /// The settings, where levels are asked for. The threads are one.
    fn settings(&self) -> Result<Option<Settings>, InputError> {
        let settings = self.device.settings(self.stages)?;
        Ok(settings.map(|settings| Settings { timed: self.stages, ..settings }))
    }
}

impl From<LevelError> for Failure {
    fn from(error: LevelError) -> Self {
        SearchError::from(error).into()
    }
}

/// What runs a command's searches.
pub enum Runner {
    /// Alpha-beta, wherever it was placed.
    Engine(Engine),
    /// Levels, in this process.
    Levels(Watched<Levels>),
}

impl Runner {
    /// Checks the options against each other and this machine. It starts nothing.
    pub fn resolve(
        levels: &LevelOptions,
        placement: &PlacementOptions,
    ) -> Result<(Option<Settings>, Placement), InputError> {
        let settings = levels.settings()?.map(|settings| placement.place_levels(settings));
        Ok((settings.transpose()?, placement.resolve()?))
    }

    /// Opens the levels where there are `settings`, and else starts the `placement`.
    pub fn start(
        settings: Option<Settings>,
        placement: Placement,
        registry: &Registry,
        announces: bool,
    ) -> Result<Self, Failure> {
        match settings {
            Some(settings) => {
                placement.watch_levels(open(settings, announces)?, registry).map(Self::Levels)
            }
            None => placement.start(registry).map(Self::Engine),
        }
    }

    /// See [`Backend::measure`].
    pub fn measure(
        &mut self,
        request: &Request,
        interrupt: &AtomicBool,
        observer: &mut dyn FnMut(Event),
    ) -> Result<Run, SearchError> {
        match self {
            Self::Engine(engine) => engine.measure(request, interrupt, observer),
            Self::Levels(levels) => levels.measure(request, interrupt, observer),
        }
    }

    /// The table size per process where it is known, and the pipeline where levels ran.
    pub fn describe(&mut self) -> (Option<TableSize>, Option<Pipeline>) {
        match self {
            Self::Engine(engine) => (engine.hash(), None),
            Self::Levels(levels) => (None, Some(Pipeline::take(&mut levels.backend))),
        }
    }
}

/// A result's object, with the fields of its pipeline where levels gave it.
#[derive(Serialize)]
pub struct WithPipeline<T> {
    /// The result.
    #[serde(flatten)]
    pub answer: T,
    /// The pipeline.
    #[serde(flatten)]
    pub pipeline: Option<Pipeline>,
}

/// A result's `summary`, and after it that of its pipeline.
pub fn with_pipeline(summary: String, pipeline: Option<Pipeline>) -> String {
    pipeline.iter().fold(summary, |text, pipeline| text + "\n" + &pipeline.summary())
}

/// Opens the device. With `announces`, for results that have no room to name it, it is logged.
pub fn open(settings: Settings, announces: bool) -> Result<Box<Levels>, Failure> {
    let levels = Levels::open(settings)?;
    if announces && levels.adapter().is_some() {
        console::log(human::field("levels on", &levels));
    }
    Ok(Box::new(levels))
}

/// What a result says of the pipeline that gave it.
#[derive(Serialize)]
pub struct Pipeline {
    device: String,
    adapter: Option<String>,
    software: bool,
    mapping: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stages: Option<Vec<StageRow>>,
    #[serde(skip)]
    place: String,
}

#[derive(Serialize)]
struct StageRow {
    stage: String,
    chunks: u64,
    positions: u64,
    seconds: f64,
    positions_per_second: u64,
}

impl StageRow {
    fn new((stage, StageFigures { chunks, positions, time }): (Stage, StageFigures)) -> Self {
        let seconds = time.as_secs_f64();
        let positions_per_second = (positions as f64 / seconds.max(1e-9)) as u64;
        Self { stage: stage.to_string(), chunks, positions, seconds, positions_per_second }
    }
}

impl Pipeline {
    /// Describes `levels`, with its work since the last call.
    fn take(levels: &mut Levels) -> Self {
        let (profile, settings, adapter) =
            (levels.take_profile(), levels.settings(), levels.adapter());
        Self {
            device: settings.device.to_string(),
            adapter: adapter.map(|adapter| adapter.name.clone()),
            software: adapter.is_some_and(|adapter| adapter.is_software),
            mapping: adapter.map(|_| settings.mapping.to_string()),
            stages: settings.timed.then(|| profile.stages().map(StageRow::new).collect()),
            place: levels.to_string(),
        }
    }

    /// The line that names the device, and a table of the stages where they were timed.
    fn summary(&self) -> String {
        let line = |[stage, chunks, positions, time, rate]: [&str; 5]| {
            format!("{stage:<11} {chunks:>9} {positions:>19} {time:>10} {rate:>17}")
        };
        let mut lines = vec![human::field("levels on", &self.place)];
        if let Some(rows) = &self.stages {
            lines.push(format!(
                "\n{}",
                line(["stage", "chunks", "positions", "time", "positions/s"])
            ));
            lines.extend(rows.iter().map(|row| {
                let [chunks, positions, rate] =
                    [row.chunks, row.positions, row.positions_per_second]
                        .map(|count| HumanCount(count).to_string());
                let time = human::time(Duration::from_secs_f64(row.seconds));
                line([&row.stage, &chunks, &positions, &time, &rate])
            }));
        }
        lines.join("\n")
    }
}
