//! `--engine`: what one side of a match is, and its limits.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::{Args, Parser};
use manyply_common::InputError;
use manyply_common::text::{printable, quoted};
use manyply_search::{Goal, Options};

use crate::cli::placement::PlacementOptions;
use crate::cli::tuning::TuningOptions;
use crate::cli::units;

const DEFAULT_TIME: Duration = Duration::from_millis(100);
const LIMIT_KEYS: [&str; 5] = ["depth", "time", "nodes", "clock", "increment"];
const PLACEMENT_KEYS: [&str; 5] = ["mode", "workers", "threads", "hash", "manager"];

/// What ends an engine's search for a move.
#[derive(Args, Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    /// Search each move to this depth, in plies
    #[arg(long, value_name = "N", value_parser = units::depth)]
    pub depth: Option<u32>,
    /// Search each move for this long
    #[arg(long, value_name = "DURATION", value_parser = units::duration)]
    pub time: Option<Duration>,
    /// Search about this many nodes for each move
    #[arg(long, value_name = "N", value_parser = units::count)]
    pub nodes: Option<u64>,
    /// The time for all the moves of a game
    #[arg(long, value_name = "DURATION", value_parser = units::duration)]
    pub clock: Option<Duration>,
    /// What each move adds to that clock
    #[arg(long, value_name = "DURATION", value_parser = units::duration, requires = "clock")]
    pub increment: Option<Duration>,
}

impl Limits {
    /// `options`, with these limits for a move.
    pub fn over(self, options: &Options) -> Options {
        Options {
            depth: self.depth,
            time: self.time.or(self.clock),
            nodes: self.nodes,
            ..options.clone()
        }
    }
}

/// The settings that are options of a search, read as those options are.
#[derive(Debug, Parser)]
#[command(no_binary_name = true, disable_help_flag = true, allow_negative_numbers = true)]
struct AsOptions {
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    placement: PlacementOptions,
    #[command(flatten)]
    tuning: TuningOptions,
}

/// An outside engine. No shell reads its command.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub path: PathBuf,
    pub arguments: Vec<String>,
    /// Each of its own options, with the value.
    pub options: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct EngineSettings {
    pub name: String,
    pub limits: Limits,
    /// The options of its searches, but for the limits.
    pub options: Options,
    /// Where it searches, if it does not leave that to the match.
    pub placement: Option<PlacementOptions>,
    pub program: Option<Program>,
}

impl FromStr for EngineSettings {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let (mut name, mut command, mut program, mut keys, mut words) =
            (None, None, Program::default(), Vec::new(), Vec::new());
        for setting in text.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            let (key, value) = setting
                .split_once('=')
                .map_or((setting, None), |(key, value)| (key.trim(), Some(value.trim())));
            match (key, key.strip_prefix("option."), value) {
                ("name", _, Some(value)) => name = Some(value),
                ("command", _, Some(value)) => command = Some(value),
                ("arg", _, Some(value)) => program.arguments.push(value.to_owned()),
                (_, Some(option), Some(value)) => {
                    program.options.push((printable(option), printable(value)))
                }
                _ => {
                    words.push(format!(
                        "--{key}{}",
                        value.map(|value| format!("={value}")).unwrap_or_default()
                    ));
                    keys.push(key);
                }
            }
        }
        let AsOptions { limits, placement, tuning } =
            units::parse_words(&words).map_err(|error| {
                InputError::new(format!(
                    "{}; write settings like depth=8,threads=2",
                    error.to_string().replace("--", "")
                ))
            })?;
        if placement.web.web.is_some() {
            return Err(InputError::new("one page shows both engines; give --web to the match"));
        }
        let mut options = Options::new(Goal::Search);
        tuning.apply(&mut options);
        limits.over(&options).validate_method()?;
        let program = match (command, keys.iter().find(|key| !LIMIT_KEYS.contains(key))) {
            (Some(_), Some(key)) => {
                return Err(InputError::new(format!(
                    "{} is not for an outside engine; give its own options as option.NAME=VALUE",
                    quoted(key)
                )));
            }
            (Some(command), None) => Some(program.of(command)),
            (None, _) if program.arguments.is_empty() && program.options.is_empty() => None,
            (None, _) => {
                return Err(InputError::new(
                    "arg and option.NAME are for an outside engine; add command=PROGRAM",
                ));
            }
        };
        let of_program = program.as_ref().and_then(|program| program.path.file_stem()?.to_str());
        let name = printable(
            name.or(of_program)
                .or(Some(text.trim()).filter(|text| !text.is_empty()))
                .unwrap_or("manyply"),
        );
        let placement =
            Some(placement).filter(|_| keys.iter().any(|key| PLACEMENT_KEYS.contains(key)));
        Ok(Self { name, limits, options, placement, program })
    }
}

impl Program {
    /// The program that `command` names. Unless a file has that whole name, its later words are arguments.
    fn of(mut self, command: &str) -> Self {
        let mut words = if Path::new(command).is_file() {
            vec![command]
        } else {
            command.split_whitespace().collect()
        }
        .into_iter();
        self.path = words.next().unwrap_or_default().into();
        self.arguments.splice(..0, words.map(str::to_owned));
        self
    }
}

impl EngineSettings {
    /// The same, with the match's `limits` where it has none of its own.
    pub fn or_limits(self, limits: Limits) -> Self {
        if self.options.has_limit() {
            return self;
        }
        let given = [self.limits, limits].into_iter().find(|&limits| limits != Limits::default());
        Self { limits: given.unwrap_or(Limits { time: Some(DEFAULT_TIME), ..limits }), ..self }
    }
}

/// The engines' names, which differ.
pub fn names([first, second]: &[EngineSettings; 2]) -> [String; 2] {
    match first.name == second.name {
        true => [1, 2].map(|number| format!("{} ({number})", first.name)),
        false => [first.name.clone(), second.name.clone()],
    }
}
