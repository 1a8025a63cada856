//! The stones that a Gomocup manager has told of.

use manyply_common::InputError;
use manyply_common::text::quoted;

/// Whose a stone is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stone {
    Own,
    Other,
}

/// The cell `X,Y` is column X of row Y + 1, as in a `.psq` record.
#[derive(Clone, Debug)]
pub struct Board {
    width: usize,
    cells: Vec<Option<Stone>>,
}

/// `N` whole numbers parted by commas, in the `form` that an error shows.
pub fn numbers<const N: usize>(text: &str, form: &str) -> Result<[usize; N], InputError> {
    let numbers: Option<Vec<_>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
    numbers.ok_or_else(|| InputError::new(format!("{} is not {form}", quoted(text))))
}

impl Board {
    /// An empty board, of a size that Gomoku has.
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, cells: vec![None; width * height] }
    }

    /// The width and the height.
    pub fn size(&self) -> [usize; 2] {
        [self.width, self.cells.len() / self.width]
    }

    /// A board of the same size with no stones.
    pub fn emptied(&self) -> Self {
        Self { width: self.width, cells: vec![None; self.cells.len()] }
    }

    /// The number of empty cells.
    pub fn room(&self) -> usize {
        self.count(None)
    }

    fn count(&self, kind: Option<Stone>) -> usize {
        self.cells.iter().filter(|&&cell| cell == kind).count()
    }

    /// Puts a stone on an empty cell, or with `None` takes one off.
    pub fn set(&mut self, [x, y]: [usize; 2], stone: Option<Stone>) -> Result<(), InputError> {
        let [width, height] = self.size();
        if x >= width || y >= height {
            return Err(InputError::new(format!("{x},{y} is off the board of {width}x{height}")));
        }
        let cell = &mut self.cells[x + width * y];
        if cell.is_some() == stone.is_some() {
            let state = if stone.is_some() { "taken" } else { "empty" };
            return Err(InputError::new(format!("{x},{y} is {state}")));
        }
        *cell = stone;
        Ok(())
    }

    /// Takes in a line `X,Y,f` of a `BOARD` command.
    pub fn set_from(&mut self, line: &str) -> Result<(), InputError> {
        match numbers(line, "X,Y,f or DONE")? {
            [x, y, 1] => self.set([x, y], Some(Stone::Own)),
            [x, y, 2] => self.set([x, y], Some(Stone::Other)),
            _ => Err(InputError::new(format!("{}: a stone is 1 or 2", quoted(line)))),
        }
    }

    /// The game's text of the position, with the engine to move.
    pub fn position(&self) -> Result<String, InputError> {
        let [own, other] = [Stone::Own, Stone::Other].map(|stone| self.count(Some(stone)));
        let first = match other.checked_sub(own) {
            Some(0) => Stone::Own,
            Some(1) => Stone::Other,
            _ => {
                return Err(InputError::new(format!(
                    "it cannot be the engine's turn with {own} stones to the opponent's {other}"
                )));
            }
        };
        let mark =
            |cell: &Option<Stone>| cell.map_or('.', |stone| if stone == first { 'x' } else { 'o' });
        let rows = self.cells.chunks(self.width).rev().map(|row| row.iter().map(mark).collect());
        Ok(rows.collect::<Vec<String>>().join("/"))
    }
}

/// The coordinates of a cell that the game names, such as `h8` or `ab30`.
pub fn coordinates(name: &str) -> Option<[usize; 2]> {
    let (letters, row) = name.split_at(name.find(|c: char| !c.is_ascii_lowercase())?);
    let column = letters.bytes().try_fold(0_usize, |sum, letter| {
        sum.checked_mul(26)?.checked_add(usize::from(letter - b'a') + 1)
    })?;
    Some([column.checked_sub(1)?, row.parse::<usize>().ok()?.checked_sub(1)?])
}
