//! Tells what a file holds, and gives each of its parts to the right reader.

use std::io::{self, Read};
use std::iter;
use std::str::FromStr;

use manyply_common::InputError;
use manyply_common::text::is_separator;
use manyply_notation::words;

use crate::entry::{Entry, Found};
use crate::lines::{self, Lines};
use crate::rules::Rules;
use crate::table::{self, Layout, Table};
use crate::text::{Line, Text};
use crate::{sgf, tagged};

/// What a file is read as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Whatever its text shows.
    #[default]
    Auto,
    /// One position or move list a line.
    Lines,
    /// PGN, PDN, or the same syntax for any game.
    Tagged,
    /// SGF.
    Sgf,
    /// A table with any separator.
    Csv,
    /// A table with tabs.
    Tsv,
}

impl FromStr for Format {
    type Err = InputError;

    fn from_str(name: &str) -> Result<Self, InputError> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "auto" => Self::Auto,
            "lines" | "epd" | "fen" | "psq" | "gomocup" => Self::Lines,
            "pgn" | "pdn" => Self::Tagged,
            "sgf" => Self::Sgf,
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            _ => {
                return Err(InputError::new(
                    "the formats are auto, lines, pgn, pdn, sgf, csv and tsv",
                ));
            }
        })
    }
}

/// What the user has said of a file.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Its format.
    pub format: Format,
    /// The column of a table that holds the positions, by its heading or its number from 1.
    pub column: Option<String>,
    /// Whoever writes it may wait for the answer to a line, so no reader may wait for the next.
    pub is_live: bool,
}

type Entries<'a> = Box<dyn Iterator<Item = io::Result<Entry>> + 'a>;

/// The positions and games that `reader` holds. It need not be buffered.
///
/// A bad entry gives an error, and those after it are still read. An I/O error is the last item.
/// Memory is bounded, and an entry is given as soon as its last line has arrived.
pub fn entries<'a>(rules: Rules, reader: impl Read + 'a, settings: &Settings) -> Entries<'a> {
    let mut entries =
        open(rules, reader, settings).unwrap_or_else(|error| Box::new(iter::once(Err(error))));
    let mut has_failed = false;
    Box::new(iter::from_fn(move || {
        let entry = if has_failed { None } else { entries.next() };
        has_failed = !matches!(entry, Some(Ok(_)));
        entry
    }))
}

fn open<'a>(rules: Rules, reader: impl Read + 'a, settings: &Settings) -> io::Result<Entries<'a>> {
    let mut text = Text::open(reader, settings.is_live)?;
    let mut format = settings.format;
    let is_table = matches!(format, Format::Csv | Format::Tsv) || settings.column.is_some();
    if is_table || format == Format::Auto {
        let sample = table::sample(&mut text, &rules)?;
        if is_table || !starts_plainly(&sample, &rules)? {
            let wanted = table::Wanted {
                is_table,
                has_tabs: format == Format::Tsv,
                column: settings.column.as_deref(),
            };
            match table::find_layout(&sample, &rules, wanted) {
                Err((line, error)) => {
                    return Ok(Box::new(iter::once(Ok(Entry::new(line, Err(error))))));
                }
                Ok(Some(Layout::Columns(columns))) => {
                    return Ok(Box::new(Table::new(text, rules, columns)));
                }
                Ok(Some(Layout::Heading { line })) => {
                    while text.next()?.is_some_and(|skipped| skipped.number < line) {}
                    format = Format::Auto;
                }
                Ok(None) => {}
            }
        }
    }
    let lines = Lines::new(&rules);
    let mut file =
        File { text, rules, format, lines, games: 0, cut_short: None, after_fen_tag: false };
    Ok(Box::new(iter::from_fn(move || file.next().transpose())))
}

/// Whether the first entry of `sample` is a game record or a good line, so that the file is no table.
fn starts_plainly(sample: &[Line], rules: &Rules) -> io::Result<bool> {
    let (mut text, mut lines) = (Text::of_lines(sample.to_vec()), Lines::new(rules));
    while let Some(line) = text.next()? {
        if starts_record(&line, &mut text, rules)?.is_some() {
            return Ok(true);
        } else if let Some(entry) = lines.read(&line, &mut text, rules)? {
            return Ok(entry.main_line.is_ok());
        }
    }
    // Every row of a table may start as a comment does, with `#1` and `#2`.
    Ok(false)
}

/// A file that is no table.
struct File<'a> {
    text: Text<'a>,
    rules: Rules,
    format: Format,
    lines: Lines,
    games: usize,
    /// The format of a record that was refused before its end.
    cut_short: Option<Format>,
    /// The last entry was a `[FEN]` tag alone.
    after_fen_tag: bool,
}

impl File<'_> {
    fn next(&mut self) -> io::Result<Option<Entry>> {
        while let Some(line) = self.text.next()? {
            if line.is_blank() || self.is_skipped(&line) {
                continue;
            }
            let format = match self.format {
                Format::Auto => starts_record(&line, &mut self.text, &self.rules)?,
                Format::Tagged if sgf::starts_record(line.rest(), &self.rules) => Some(Format::Sgf),
                format => Some(format),
            };
            let entry = match format {
                Some(format @ (Format::Tagged | Format::Sgf)) => self.read_record(line, format)?,
                _ => self.read_line(&line)?,
            };
            if entry.is_some() {
                return Ok(entry);
            }
        }
        Ok(None)
    }

    /// Whether `line` still belongs to a record that was cut short.
    fn is_skipped(&mut self, line: &Line) -> bool {
        self.cut_short.take_if(|format| match format {
            Format::Sgf => sgf::may_start_root(line.rest()),
            _ => tagged::starts_with_tag(line.rest()),
        });
        self.cut_short.is_some()
    }

    fn read_record(&mut self, line: Line, format: Format) -> io::Result<Option<Entry>> {
        self.text.put_back(line);
        let read = if format == Format::Sgf { sgf::read } else { tagged::read };
        let Some(Found { entry, is_cut_short }) = read(&mut self.text, &self.rules)? else {
            return Ok(None);
        };
        let has_tags = entry.record.as_ref().is_none_or(|record| !record.tags.is_empty());
        if self.format == Format::Auto && format == Format::Tagged && has_tags {
            // No later line of such a file is a position of its own.
            self.format = format;
        }
        (self.games, self.cut_short) = (self.games + 1, is_cut_short.then_some(format));
        Ok(Some(Entry { game_number: Some(self.games), ..entry }))
    }

    fn read_line(&mut self, line: &Line) -> io::Result<Option<Entry>> {
        let Some(mut entry) = self.lines.read(line, &mut self.text, &self.rules)? else {
            return Ok(None);
        };
        let is_fen_tag = self.format == Format::Auto && is_lone_fen_tag(line.rest());
        if std::mem::replace(&mut self.after_fen_tag, is_fen_tag) && is_numbered(&entry.text) {
            entry.main_line = Err(InputError::new(
                "these moves follow a FEN tag that was answered before they came; add --format pgn",
            ));
        }
        Ok(Some(entry))
    }
}

/// The format of the game record that starts with `line`, if one does. `text` has the lines after it.
fn starts_record(line: &Line, text: &mut Text, rules: &Rules) -> io::Result<Option<Format>> {
    let start = line.rest().trim_ascii_start();
    if sgf::starts_record(start, rules) {
        return Ok(Some(Format::Sgf));
    }
    let is_preamble = |line: &[u8]| line.starts_with(b"%") || line.starts_with(b";");
    let starts = if tagged::starts_with_tag(start) {
        // A FEN tag is also a position, and may have moves or a score on its own line.
        let goes_on = |next: &String| {
            let is_other_tag =
                tagged::starts_with_tag(next.as_bytes()) && !tagged::is_fen_tag(next.as_bytes());
            let has_moves = is_numbered(next) || next.starts_with('{') || words::is_result(next);
            is_other_tag || has_moves && is_lone_fen_tag(start) || continues_game(next)
        };
        !tagged::is_fen_tag(start)
            || tagged::after_tag(start).is_some_and(tagged::starts_with_tag)
            || next_content(text, rules, |_| false)?.as_ref().is_some_and(goes_on)
    } else if is_preamble(start) {
        next_content(text, rules, is_preamble)?
            .is_some_and(|next| tagged::starts_with_tag(next.as_bytes()))
    } else if start.starts_with(b"{") {
        !start.contains(&b'}')
    } else {
        let first = String::from_utf8_lossy(start);
        let is_finished = first.split_whitespace().next_back().is_some_and(words::is_result);
        let is_open = |open, close| first.matches(open).count() > first.matches(close).count();
        first.starts_with("1.")
            && !is_finished
            && !first.contains(" #")
            && (is_open('{', '}')
                || next_content(text, rules, |_| false)?.is_some_and(|next| continues_game(&next)))
    };
    Ok(starts.then_some(Format::Tagged))
}

/// The next line that is not blank, a comment, or `skipped`, if it has arrived.
fn next_content(
    text: &mut Text,
    rules: &Rules,
    skipped: impl Fn(&[u8]) -> bool,
) -> io::Result<Option<String>> {
    for index in 0.. {
        let Some(line) = text.peek(index)? else { break };
        if let Some(content) = lines::content(rules, &line.text()).filter(|_| !skipped(line.rest()))
        {
            return Ok(Some(content.to_owned()));
        }
    }
    Ok(None)
}

fn is_lone_fen_tag(line: &[u8]) -> bool {
    tagged::is_fen_tag(line)
        && tagged::after_tag(line).is_some_and(|rest| rest.trim_ascii().is_empty())
}

fn is_numbered(line: &str) -> bool {
    line.split_whitespace().next().is_some_and(|word| words::move_number(word).is_some())
}

/// Whether `line` has the later moves of a game. Its first move number then comes too early for the start.
fn continues_game(line: &str) -> bool {
    let numbered = |(before, word): (usize, &str)| {
        let (number, _) = words::move_number(word).filter(|_| !words::is_number(word))?;
        Some(number? as usize > 1 + before / 2)
    };
    let first_words = line.split(is_separator).filter(|word| !word.is_empty()).take(2).enumerate();
    line.starts_with('(')
        || words::is_result(line)
        || first_words.filter_map(numbered).next() == Some(true)
}
