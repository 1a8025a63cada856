//! Positions and move lists as people type them. `docs/notation.md` states the rules.

mod decode;
mod entry;
mod grid;
mod lines;
mod list;
mod samples;
mod spreadsheet;
mod words;

use manyply_common::InputError;
use manyply_common::limits::MAX_TEXT;
use manyply_common::text::tidy;

pub use self::lines::Lines;
use self::list::Source;
pub use self::samples::{sample, samples};
use crate::{AnyGame, Record};

impl Record {
    /// Reads a position, or a list of moves from the game's start.
    ///
    /// A position may be followed by the word `moves` and a list to play from it. Other text after
    /// it, such as EPD operations, is left out, and refused where it could be meant as moves.
    pub fn parse(game: &AnyGame, text: &str) -> Result<Self, InputError> {
        check_length(text)?;
        if let Some(moves) = game.erased().read_record(tidy(text)) {
            return entry::whole_file(game, moves);
        }
        let lines: Vec<_> = text.split(['\n', '\r']).filter_map(words::content).collect();
        entry::read(game, &lines.join("\n"), &mut Source::Position)
    }

    /// Plays a list of moves, which may have move numbers, comments and a final result. After an
    /// error the record is as it was.
    pub fn play(&mut self, moves: &str) -> Result<(), InputError> {
        self.read_moves(moves)?.into_iter().for_each(|index| self.play_index(index));
        Ok(())
    }

    /// The moves that [`Self::play`] would play, each by its index in the game's order.
    #[doc(hidden)]
    pub fn read_moves(&self, moves: &str) -> Result<Vec<usize>, InputError> {
        check_length(moves)?;
        list::indices(self.clone(), &words::with_hyphens(words::unwrapped(moves)))
    }
}

fn check_length(text: &str) -> Result<(), InputError> {
    if text.len() > MAX_TEXT { Err(too_long("text")) } else { Ok(()) }
}

fn too_long(what: &str) -> InputError {
    InputError::new(format!("the {what} is longer than the limit of {} KiB", MAX_TEXT / 1024))
}
