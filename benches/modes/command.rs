//! Runs the real binary.

use std::env;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use manyply::Record;
use serde::Deserialize;

use crate::support::Outcome;

/// A mode, with its processes and their threads.
#[derive(Clone, Copy)]
pub struct Shape {
    pub mode: &'static str,
    pub workers: u16,
    pub threads: u16,
}

impl Shape {
    /// One thread first, and then each way to use `cores`.
    pub fn all(cores: u16) -> [Self; 4] {
        [("sequential", 1, 1), ("threads", 1, cores), ("hybrid", 1, cores), ("flat", cores, 1)]
            .map(|(mode, workers, threads)| Self { mode, workers, threads })
    }

    pub fn label(self) -> String {
        format!("{} {}x{}", self.mode, self.workers, self.threads)
    }

    /// The options of a search in which each process has a table of `table_bytes`.
    pub fn options(self, table_bytes: usize) -> String {
        let Self { mode, workers, threads } = self;
        let size = match mode {
            "threads" => format!("--threads {threads}"),
            "flat" => format!("--workers {workers}"),
            "hybrid" => format!("--workers {workers} --threads {threads}"),
            _ => String::new(),
        };
        format!("--mode {mode} {size} --hash {}KiB", table_bytes >> 10)
    }
}

/// What is needed of a search's JSON.
#[derive(Deserialize)]
pub struct Answer {
    pub score: i32,
    pub best_move: String,
    pub nodes: u64,
    pub seconds: f64,
    /// From starting the process until it had ended.
    #[serde(skip)]
    pub process: Duration,
}

/// A `manyply search` that has been started.
pub struct Search {
    child: Child,
    command: String,
    start: Instant,
}

impl Search {
    /// Starts the binary that `MANYPLY` names, or else the one that was built with this benchmark.
    pub fn start(record: &Record, options: &str) -> Outcome<Self> {
        let binary = env::var_os("MANYPLY").unwrap_or_else(|| env!("CARGO_BIN_EXE_manyply").into());
        let mut command = Command::new(&binary);
        command.args(["search", record.game().name(), "--json", "--position", &record.text()]);
        command.args(options.split_whitespace());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let start = Instant::now();
        let child = command.spawn().map_err(|error| {
            format!("cannot run {}: {error}; set MANYPLY to the binary's path", binary.display())
        })?;
        Ok(Self { child, command: format!("{command:?}"), start })
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    pub fn finish(self) -> Result<Answer, String> {
        let failed = |cause: &dyn std::fmt::Display| format!("{}: {cause}", self.command);
        let output = self.child.wait_with_output().map_err(|error| failed(&error))?;
        let process = self.start.elapsed();
        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            return Err(failed(&format_args!("{}: {}", output.status, errors.trim())));
        }
        let lines = String::from_utf8_lossy(&output.stdout);
        let answer = serde_json::from_str(lines.lines().last().unwrap_or_default());
        Ok(Answer { process, ..answer.map_err(|error| failed(&error))? })
    }
}

/// Runs a search to its end.
pub fn search(record: &Record, options: &str) -> Outcome<Answer> {
    Ok(Search::start(record, options)?.finish()?)
}
