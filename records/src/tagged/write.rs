//! Writes movetext, for a new record and for the notes in one.

use manyply_common::conventions::RecordFormat;
use manyply_search::AnyPosition;

use super::tags::{start_tags, tag_pair};
use crate::entry::WordPlace;
use crate::header::Header;
use crate::main_line::MainLine;
use crate::note::{Insertion, Mark, Note};

const LINE_BYTES: usize = 79;

/// Words in lines of the length that PGN asks for.
#[derive(Debug, Default)]
pub struct LineWriter {
    text: String,
    line_start: usize,
}

impl LineWriter {
    /// Adds a word, which is kept on one line.
    pub fn push(&mut self, word: &str) {
        if self.text.len() - self.line_start + word.len() >= LINE_BYTES && !self.text.is_empty() {
            self.text.push('\n');
            self.line_start = self.text.len();
        } else if !self.text.is_empty() {
            self.text.push(' ');
        }
        self.text.push_str(word);
    }

    /// The lines, with no end after the last.
    pub fn finish(self) -> String {
        self.text
    }
}

/// The number of the move after so many plies: `12.` for the first player, and `12...` for the second.
pub fn move_number(ply: usize) -> String {
    format!("{}{}", ply / 2 + 1, if ply.is_multiple_of(2) { "." } else { "..." })
}

/// The `moves` from `position`, which stands after so many plies, as players write them with their numbers.
pub fn numbered(position: &AnyPosition, first_ply: usize, moves: &[usize]) -> Vec<String> {
    let mut position = position.clone();
    let write = |(ply, &index): (usize, &usize)| {
        let text = position.recorded_move(index);
        position = position.play(index);
        if ply == first_ply || ply.is_multiple_of(2) {
            format!("{} {text}", move_number(ply))
        } else {
            text
        }
    };
    (first_ply..).zip(moves).map(write).collect()
}

fn comment(text: &str) -> String {
    format!("{{{}}}", text.replace(['{', '}'], ""))
}

/// A whole record.
pub(crate) fn write(game: &MainLine, header: Header) -> String {
    let Header { event, round, players, decision, movetext } = header;
    let (conventions, round) =
        (game.start.game().conventions(), round.map(|round| round.to_string()));
    let result = header
        .result(game)
        .map_or("*", |winner| winner.map_or("1/2-1/2", |side| ["1-0", "0-1"][side]));
    let is_chess = matches!(conventions.format, RecordFormat::Pgn { .. });
    let mut tags = vec![("Event", event.unwrap_or("?"))];
    // PGN asks for seven tags in every game.
    if is_chess {
        tags.extend([("Site", "?"), ("Date", "????.??.??")]);
    }
    tags.extend(round.as_deref().or(is_chess.then_some("-")).map(|round| ("Round", round)));
    tags.extend(conventions.sides.into_iter().zip(players.unwrap_or(["?"; 2])));
    tags.push(("Result", result));
    tags.extend(decision.map(|decision| ("Termination", decision.termination)));
    let start = start_tags(game.start.position());
    tags.extend(start.iter().map(|(name, value)| (*name, &**value)));
    let header: String =
        tags.into_iter().map(|(name, value)| tag_pair(name, value) + "\n").collect();
    let mut lines = LineWriter::default();
    match movetext {
        Some(text) => lines.push(text.trim()),
        None => numbered(game.start.position(), game.ply(0), &game.moves)
            .iter()
            .for_each(|word| lines.push(word)),
    }
    decision.into_iter().for_each(|decision| lines.push(&comment(decision.cause)));
    if !movetext
        .and_then(|text| text.split_whitespace().next_back())
        .is_some_and(manyply_notation::words::is_result)
    {
        lines.push(result);
    }
    format!("{header}\n{}\n", lines.finish())
}

/// What `notes` add to the record `bytes`. A numbered move after a note starts a line.
pub(crate) fn insertions(
    bytes: &[u8],
    places: &[Option<WordPlace>],
    game: &MainLine,
    notes: &[Note],
) -> Vec<Insertion> {
    // PGN numbers a move again after a comment, which some readers of PDN cannot follow.
    let is_chess = matches!(game.start.game().conventions().format, RecordFormat::Pgn { .. });
    let (mut insertions, mut last_end) = (Vec::new(), None::<usize>);
    for (index, (((before, _), place), note)) in game.steps().zip(places).zip(notes).enumerate() {
        let Some(place) = place else { continue };
        let ply = game.ply(index);
        if let Some(start) = place.unnumbered_start.filter(|_| is_chess && last_end.is_some()) {
            insertions.push((start, format!("\n{} ", move_number(ply))));
        } else if let Some(end) = last_end.filter(|&end| {
            // At the start of a line, a wrong move number 1 would begin another game.
            let is_first = bytes[end..].starts_with(b" 1.") && !bytes[end..].starts_with(b" 1..");
            let has_number = matches!(bytes[end..], [b' ', b'0'..=b'9', ..]);
            place.unnumbered_start.is_none() && has_number && !is_first
        }) {
            insertions.push((end + 1, "\n".to_owned()));
        }
        let glyph = note.mark.filter(|_| !place.is_marked).map(|mark| match mark {
            Mark::Inaccuracy => "$6",
            Mark::Mistake => "$2",
            Mark::Blunder => "$4",
        });
        let comment = Some(comment(&note.comment)).filter(|_| !note.comment.is_empty());
        let line = numbered(before.position(), ply, &note.variation);
        let variation = (!line.is_empty()).then(|| format!("( {} )", line.join(" ")));
        last_end = (comment.is_some() || variation.is_some()).then_some(place.variations_end);
        let parts = [
            (place.end, glyph.map(str::to_owned)),
            (place.comments_end, comment),
            (place.variations_end, variation),
        ];
        for (offset, text) in parts {
            // After a comment that runs to the end of its line, the next line must stay as it is.
            let padded = |text| {
                if bytes[offset - 1] == b'\n' { format!("{text}\n") } else { format!(" {text}") }
            };
            insertions.extend(text.map(|text| (offset, padded(text))));
        }
    }
    insertions
}
