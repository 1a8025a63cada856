//! Positions and move lists as people type them.

use manyply_common::InputError;
use manyply_common::limits::MAX_TEXT;
use manyply_common::text::{is_separator, tidy};

use crate::{AnyGame, Record};

impl Record {
    /// Reads a position, or a list of moves from the game's start.
    pub fn parse(game: &AnyGame, text: &str) -> Result<Self, InputError> {
        check_length(text)?;
        let text = tidy(text);
        if game.erased().find_position(text).is_some() {
            return game.parse_position(text).map(Self::at);
        }
        let mut record = Self::new(game);
        record.play(text)?;
        Ok(record)
    }

    /// Plays a list of moves. After an error the record is as it was.
    pub fn play(&mut self, moves: &str) -> Result<(), InputError> {
        check_length(moves)?;
        let game = self.game();
        let mut record = self.clone();
        let words =
            tidy(moves).split(is_separator).map(without_number).filter(|word| !word.is_empty());
        for (index, text) in words.flat_map(|word| game.erased().split_moves(word)).enumerate() {
            let mv = record.position().parse_move(text);
            record.play_index(mv.map_err(|error| error.at(format_args!("move {}", index + 1)))?);
        }
        *self = record;
        Ok(())
    }
}

fn check_length(text: &str) -> Result<(), InputError> {
    if text.len() > MAX_TEXT {
        return Err(InputError::new("the text is longer than the limit of 64 KiB"));
    }
    Ok(())
}

/// `word` without a leading move number such as `1.` or `1...`.
fn without_number(word: &str) -> &str {
    let rest = word.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.starts_with('.') { rest.trim_start_matches('.') } else { word }
}
