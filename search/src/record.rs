//! A position together with the game that led to it.

use manyply_common::{InputError, Score};

use crate::{AnyGame, AnyPosition};

/// A position, and as much of the game before it as can still repeat.
///
/// ```
/// # use {manyply_boards as manyply, manyply_search::*};
/// let mut record = Record::new(&manyply::games().open("chess")?);
/// record.play("1. Nf3 Nf6 2. Ng1 Ng8")?;
/// assert_eq!(record.legal_moves().len(), 20);
///
/// // The third time that a position stands, the game is drawn.
/// record.play("3. Nf3 Nf6 4. Ng1 Ng8")?;
/// assert_eq!(record.final_score().map(|score| score.get()), Some(0));
/// # Ok::<(), SearchError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Record {
    position: AnyPosition,
    /// The positions since the last irreversible move, oldest first.
    earlier: Vec<AnyPosition>,
}

impl Record {
    /// The start of `game`.
    pub fn new(game: &AnyGame) -> Self {
        Self::at(game.start())
    }

    #[doc(hidden)]
    pub fn at(position: AnyPosition) -> Self {
        Self { position, earlier: Vec::new() }
    }

    /// The record with these canonical texts.
    #[doc(hidden)]
    pub fn from_texts(
        game: &AnyGame,
        position: &str,
        earlier: &[String],
    ) -> Result<Self, InputError> {
        let earlier = earlier.iter().map(|text| game.parse_position(text));
        Ok(Self {
            position: game.parse_position(position)?,
            earlier: earlier.collect::<Result<_, _>>()?,
        })
    }

    /// The game.
    pub fn game(&self) -> AnyGame {
        self.position.game()
    }

    /// The canonical text of the position.
    pub fn text(&self) -> String {
        self.position.text()
    }

    /// The score for the side to move where the game is over: by its ending, its move clock or a
    /// threefold repetition.
    pub fn final_score(&self) -> Option<Score> {
        let key = self.position.key();
        let threefold = self.earlier.iter().filter(|earlier| earlier.key() == key).count() >= 2;
        self.position.final_score().or(threefold.then_some(Score::DRAW))
    }

    /// The texts of the legal moves, in the game's order.
    pub fn legal_moves(&self) -> Vec<String> {
        let count = if self.final_score().is_some() { 0 } else { self.position.move_count() };
        (0..count).map(|index| self.position.move_text(index)).collect()
    }

    #[doc(hidden)]
    pub fn position(&self) -> &AnyPosition {
        &self.position
    }

    #[doc(hidden)]
    pub fn earlier(&self) -> &[AnyPosition] {
        &self.earlier
    }

    /// Plays the move with this index in the game's order.
    #[doc(hidden)]
    pub fn play_index(&mut self, index: usize) {
        let next = self.position.play(index);
        let left = std::mem::replace(&mut self.position, next);
        if self.position.clock().is_some_and(|clock| clock.plies > 0) {
            self.earlier.push(left);
        } else {
            self.earlier.clear();
        }
    }

    /// The same record under other rules that share its position texts.
    #[doc(hidden)]
    pub fn under(&self, game: &AnyGame) -> Result<Self, InputError> {
        let earlier: Vec<_> = self.earlier.iter().map(AnyPosition::text).collect();
        Self::from_texts(game, &self.text(), &earlier)
    }

    /// The sorted keys of the positions that score as a draw below the root.
    #[doc(hidden)]
    pub fn repetitions(&self) -> Vec<u128> {
        if self.position.clock().is_none() {
            return Vec::new();
        }
        let mut keys: Vec<_> =
            self.earlier.iter().chain([&self.position]).map(AnyPosition::key).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}
