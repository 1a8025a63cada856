//! Colours a game's own drawing of its board, and marks what the last move changed.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use manyply_search::{AnyGame, Registry};

/// Both read well on a dark background and on a light one.
const SIDES: [Style; 2] =
    [AnsiColor::Red.on_default().bold(), AnsiColor::BrightBlue.on_default().bold()];
const FAINT: Style = Style::new().dimmed();

/// The characters that stand for each side's pieces in the drawings of `game`.
pub fn pieces(registry: &Registry, game: &AnyGame) -> [&'static str; 2] {
    registry.family_of(game).map_or([""; 2], |family| family.pieces)
}

/// `drawing`, with the characters in `pieces` coloured by side. Cells that differ from those of the
/// drawing `before` are inverted, and the pieces on them also marked in a way that needs no colour.
pub fn paint(drawing: &str, before: Option<&str>, pieces: [&str; 2]) -> String {
    let lines =
        cells(drawing, before, pieces).map(|line| line.map_or_else(str::to_owned, paint_row));
    Vec::from_iter(lines).join("\n")
}

/// Each line of `drawing`: the cells of a row of the board, or else its text.
fn cells<'a>(
    drawing: &'a str,
    before: Option<&'a str>,
    pieces: [&'a str; 2],
) -> impl Iterator<Item = Result<Vec<Cell>, &'a str>> {
    let side = move |mark: char| pieces.iter().position(|marks| marks.contains(mark));
    let mut earlier = before.unwrap_or(drawing).lines();
    drawing.lines().map(move |line| {
        let earlier: Vec<_> = earlier.next().unwrap_or(line).chars().collect();
        // Past its own label a row has no letters but pieces, unlike the columns' labels or a remark.
        let mut past_label = line.split_whitespace().skip(1).flat_map(str::chars);
        if past_label.any(|mark| mark.is_alphabetic() && side(mark).is_none()) {
            return Err(line);
        }
        let cell = |(place, mark)| {
            let was = earlier.get(place).copied().unwrap_or(mark);
            let is_changed = was != mark && side(was).or(side(mark)).is_some();
            Cell { mark, side: side(mark), is_changed }
        };
        Ok(line.chars().enumerate().map(cell).collect())
    })
}

/// One character of a row.
#[derive(Clone, Copy)]
struct Cell {
    mark: char,
    /// The side whose piece it is.
    side: Option<usize>,
    /// A piece has come to it or left it.
    is_changed: bool,
}

impl Cell {
    const BLANK: Self = Self { mark: ' ', side: None, is_changed: false };

    fn has_arrived(&self) -> bool {
        self.is_changed && self.side.is_some()
    }

    fn style(&self) -> Style {
        let style = match self.side {
            Some(side) => SIDES[side],
            None if self.mark == '.' => FAINT,
            None => Style::new(),
        };
        if self.is_changed { style.invert() } else { style }
    }
}

/// New pieces stand in brackets, or above a caret in a row with no blanks between its cells.
fn paint_row(mut cells: Vec<Cell>) -> String {
    cells.push(Cell::BLANK);
    let is_blank = |place: Option<usize>| place.is_some_and(|place| cells[place].mark == ' ');
    let has_room = (0..cells.len())
        .filter(|&place| cells[place].has_arrived())
        .all(|place| is_blank(place.checked_sub(1)) && is_blank(Some(place + 1)));
    let has_arrived = |place| cells.get(place).is_some_and(Cell::has_arrived);
    let mut row = String::new();
    for (place, cell) in cells.iter().enumerate() {
        let mark = match (place > 0 && has_arrived(place - 1), has_arrived(place + 1)) {
            (false, true) if has_room => '[',
            (true, false) if has_room => ']',
            _ => cell.mark,
        };
        let style = cell.style();
        _ = write!(row, "{style}{mark}{style:#}");
    }
    let caret = |cell: &Cell| if cell.has_arrived() { '^' } else { ' ' };
    let carets: String = cells.iter().map(caret).filter(|_| !has_room).collect();
    format!("{}\n{carets}", row.trim_end()).trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use manyply_search::Record;

    use super::*;

    fn painted(game: &str, before: &str, mv: &str) -> String {
        let mut record = Record::parse(&crate::games().open(game).unwrap(), before).unwrap();
        let before = record.position().draw();
        record.play(mv).unwrap();
        let pieces = if game == "chess" { ["PNBRQK", "pnbrqk"] } else { ["x", "o"] };
        paint(&record.position().draw(), Some(&before), pieces)
    }

    fn plain(painted: &str) -> String {
        anstream::adapter::strip_str(painted).to_string()
    }

    #[test]
    fn the_last_move_shows_without_colour() {
        assert_eq!(
            plain(&painted("tictactoe", "b2", "c3")),
            "3 . .[o]\n2 . x .\n1 . . .\n  a b c\nx to move"
        );
        let castled = plain(&painted("chess", "4k3/8/8/8/8/8/8/4K2R w K -", "O-O"));
        assert!(castled.contains("\n1  . . . . .[R K].\n"), "{castled}");
        assert!(plain(&painted("treblecross:9", "1", "5")).starts_with("x...x....\n    ^\n1"));
    }

    #[test]
    fn labels_that_look_like_pieces_are_left_alone() {
        assert!(painted("chess", "", "e4").ends_with("\n   a b c d e f g h\nBlack to move"));
        assert!(painted("gomoku", "", "h8").ends_with(" l m n o\no to move"));
    }
}
