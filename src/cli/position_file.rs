//! `--file`: positions that are read ahead, in bounded memory, while earlier ones are answered.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use manyply_common::InputError;
use manyply_records::{Entry, Expected, Rules, Settings, entries};
use manyply_search::Record;
use manyply_search::batch::MAX_ITEMS;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::failure::Failure;
use super::{console, human, input, interrupt, json};

/// In the limit on reading ahead, so many positions of a line's history count as one more line.
const EARLIER_PER_LINE: usize = 4;
/// So do so many bytes of its text.
const BYTES_PER_LINE: usize = 1024;
/// A line waits this long for others if it is the first, so that a short file is one batch, or if it is alone
/// and from a regular file, so that the reader need not wake a thread for each.
const HEAD_START: Duration = Duration::from_millis(2);

/// Where a position stands in its file.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// Its line, from 1.
    pub line: usize,
    game_number: Option<usize>,
}

impl Origin {
    /// The `line`, which in a file of records belongs to a game with a number.
    pub fn new(line: usize, game_number: Option<usize>) -> Self {
        Self { line, game_number }
    }
}

/// A line, a row or a game that should hold a position.
pub struct Line {
    /// What the file has, with `--moves` played.
    pub entry: Entry,
    /// Its last position under the rules that the command wants, or why there is none.
    pub record: Result<Record, InputError>,
    /// What its EPD operations expect, where they are scored.
    pub expected: Option<Expected>,
}

impl Line {
    /// Where it stands.
    pub fn origin(&self) -> Origin {
        Origin::new(self.entry.line, self.entry.game_number)
    }

    /// Its share of the limit on reading ahead.
    fn size(&self) -> usize {
        let Entry { main_line, record, text, .. } = &self.entry;
        let earlier = main_line.as_ref().map_or(0, |game| game.end.earlier().len());
        let bytes = text.len() + record.as_ref().map_or(0, |record| record.bytes.len());
        (1 + earlier / EARLIER_PER_LINE + bytes / BYTES_PER_LINE).min(MAX_ITEMS)
    }
}

/// An open file of positions.
pub struct PositionFile {
    name: String,
    /// Someone may be waiting for an answer before they send the next line.
    is_live: bool,
    /// Each line holds its share of the limit on reading ahead.
    lines: UnboundedReceiver<(io::Result<Line>, OwnedSemaphorePermit)>,
    /// A read that blocks cannot be interrupted, so it has a thread of its own.
    reader: JoinHandle<()>,
}

impl PositionFile {
    /// Starts to read `path`. Each of its entries passes through `finish`.
    pub fn open(
        path: &Path,
        rules: Rules,
        mut settings: Settings,
        finish: impl Fn(Entry) -> Line + Send + 'static,
    ) -> Result<Self, Failure> {
        let is_live = !path.is_file() || path == Path::new("-");
        settings.is_live = is_live;
        let (name, bytes): (_, Box<dyn Read + Send>) = if path == Path::new("-") {
            ("standard input".to_owned(), input::stdin())
        } else {
            let (name, path) = (format!("'{}'", path.display()), path.to_owned());
            // Opening a named pipe waits for its writer.
            let file = interrupt::abandoning(|| File::open(path))?;
            let file = file.map_err(|error| unreadable(&name, &error))?;
            (name, Box::new(file))
        };
        let ((sender, lines), room) = (unbounded_channel(), Arc::new(Semaphore::new(MAX_ITEMS)));
        let reader = interrupt::spawn(move || {
            entries(rules, bytes, &settings).all(|entry| {
                let line = entry.map(&finish);
                let share = Arc::clone(&room)
                    .acquire_many_owned(line.as_ref().map_or(1, Line::size) as u32);
                pollster::block_on(share).is_ok_and(|share| sender.send((line, share)).is_ok())
            });
        })?;
        Ok(Self { name, is_live, lines, reader })
    }

    /// Calls `answer` with all the lines that have come, again and again. It never waits for more
    /// while one is unanswered. A bad line fails the command once the others have run.
    pub fn read(
        mut self,
        mut answer: impl FnMut(Vec<Line>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (mut total, mut refused, mut first_refused) = (0, 0, None);
        while let Some(first) = interrupt::wait_for(self.lines.recv())? {
            let is_alone = !self.is_live && self.lines.is_empty();
            if (total == 0 || is_alone) && !self.reader.is_finished() {
                thread::sleep(HEAD_START);
            }
            let more = std::iter::from_fn(|| self.lines.try_recv().ok());
            let (mut lines, mut fault) = (Vec::new(), None);
            for (line, _share) in Vec::from_iter([first].into_iter().chain(more)) {
                match line {
                    Ok(line) => lines.push(line),
                    Err(error) => fault = fault.or(Some(unreadable(&self.name, &error))),
                }
            }
            total += lines.len() as u64;
            for line in lines.iter().filter(|line| line.record.is_err()) {
                refused += 1;
                first_refused.get_or_insert(line.entry.line);
            }
            answer(lines)?;
            fault.map_or(Ok(()), Err)?;
        }
        let Self { name, reader, .. } = self;
        reader.join().map_err(|_| Failure::Run(format!("the game panicked on {name}")))?;
        if total == 0 {
            console::note(format_args!("{name} holds no position"));
        }
        first_refused.map_or(Ok(()), |line| {
            let total = human::counted(total, "position", "positions");
            Err(Failure::input(format_args!(
                "{name}: refused {refused} of {total}, the first on line {line}"
            )))
        })
    }
}

/// Says why a line holds no position, and does so `as_json` in the place of its result.
pub fn report_bad_line(origin: Origin, error: InputError, as_json: bool) -> Result<(), Failure> {
    let Origin { line, game_number } = origin;
    let error = game_number
        .into_iter()
        .fold(error, |error, number| error.at(format_args!("game {number}")));
    if as_json {
        return console::print_json(&json::BadLine { line, game_number, error: error.to_string() });
    }
    console::error(error.at(format_args!("line {line}")));
    Ok(())
}

fn unreadable(name: &str, error: &io::Error) -> Failure {
    Failure::input(format_args!(
        "--file: cannot read {name}: {error}; name a text file, or - for standard input"
    ))
}
