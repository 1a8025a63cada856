//! Strips as text.

use std::ops::Range;

use manyply_common::InputError;
use manyply_common::text::{is_separator, quoted, tidy};

use super::cells::Cells;

const MARKED: [char; 2] = ['x', 'X'];
const EMPTY: [char; 3] = ['.', '-', '_'];
/// The cells on one line of a diagram.
const LINE: u16 = 60;

pub(super) fn write<const WORDS: usize>(marks: &Cells<WORDS>, cells: Range<u16>) -> String {
    cells.map(|cell| if marks.has(cell) { 'x' } else { '.' }).collect()
}

pub(super) fn read<const WORDS: usize>(
    text: &str,
    length: u16,
) -> Result<Cells<WORDS>, InputError> {
    let stranger = |&(_, c): &(usize, char)| !MARKED.contains(&c) && !EMPTY.contains(&c);
    if let Some((cell, c)) = text.chars().enumerate().find(stranger) {
        return Err(InputError::new(format!(
            "cell {} is {}; write x for either player's mark and . for an empty cell",
            cell + 1,
            quoted(&c.to_string())
        )));
    }
    if text.len() != usize::from(length) {
        return Err(InputError::new(format!(
            "the strip has {length} cells, not {}; write x or . for each, or name another \
             length, as in treblecross:20",
            text.len()
        )));
    }
    let mut marks = Cells::NONE;
    text.match_indices(MARKED).for_each(|(cell, _)| marks.toggle(cell as u16));

    let Some(first) = marks.three() else { return Ok(marks) };
    let could_be_last = |cell| {
        let mut earlier = marks;
        earlier.toggle(cell);
        earlier.three().is_none()
    };
    if (first..first + 3).any(could_be_last) {
        return Ok(marks);
    }
    Err(InputError::new(format!(
        "play went on after three in a row: cells {} to {} and another three share no last move; \
         remove a mark",
        first + 1,
        first + 3
    )))
}

/// The strip, valid or not, that `line` starts with.
pub(super) fn find(line: &str) -> Option<&str> {
    let word = tidy(line.trim_start().split(is_separator).next()?);
    let is_strip = !word.starts_with(|c: char| c.is_ascii_digit())
        && (word.contains(MARKED) || word.matches(EMPTY).count() > 1);
    is_strip.then_some(word)
}

pub(super) fn diagram<const WORDS: usize>(marks: &Cells<WORDS>, length: u16) -> String {
    let mut lines = Vec::new();
    for first in (0..length).step_by(LINE.into()) {
        let cells = first..length.min(first + LINE);
        let ruler: String =
            cells.clone().step_by(5).map(|cell| format!("{:<5}", cell + 1)).collect();
        lines.extend([write(marks, cells), ruler.trim_end().to_owned()]);
    }
    let side = if marks.count().is_multiple_of(2) { "first" } else { "second" };
    lines.push(format!("The {side} player to move"));
    lines.join("\n")
}
