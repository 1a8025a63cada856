//! Positions as PDN FEN, and the board for people.

use manyply_common::InputError;
use manyply_common::text::{quoted, tidy};

use super::Draughts;
use super::board::{Board, Word};
use super::position::{Position, Side};

/// The pieces that a FEN has named so far.
struct Setup<W> {
    /// By side. `None` until its list is read.
    lists: [Option<W>; 2],
    kings: W,
}

impl<W: Word, const CZECH: bool> Draughts<W, CZECH> {
    const EXAMPLE: &str = if CZECH { "W:WKa1,c3:Bb6,d6" } else { "B:W15-17,K10:B1,2,K7" };

    pub(super) fn square_text(&self, square: u32) -> String {
        if CZECH { self.board.algebraic(square) } else { self.board.number(square).to_string() }
    }

    pub(super) fn write_fen(&self, position: &Position<W>) -> String {
        let list = |side| {
            let mut squares: Vec<_> = position.of_side(side).squares().collect();
            if CZECH {
                squares.sort_by_key(|&square| std::cmp::Reverse(Board::<W>::place(square).0));
            }
            let crown = |square| if position.kings.has(square) { "K" } else { "" };
            let piece = |square| format!("{}{}", crown(square), self.square_text(square));
            squares.into_iter().map(piece).collect::<Vec<_>>().join(",")
        };
        let (side, white, black) =
            (&position.side.name()[..1], list(Side::White), list(Side::Black));
        match position.clock {
            0 => format!("{side}:W{white}:B{black}"),
            clock => format!("{side}:W{white}:B{black}:H{clock}"),
        }
    }

    pub(super) fn read_fen(&self, text: &str) -> Result<Position<W>, InputError> {
        let fen = untag(tidy(text)).ok_or_else(|| {
            let (text, example) = (quoted(text), Self::EXAMPLE);
            InputError::new(format!("{text} is not a FEN tag; write one like [FEN \"{example}\"]"))
        })?;
        let malformed = |cause: &str| {
            InputError::new(format!("{cause}; write a position like {}", Self::EXAMPLE))
        };
        let mut fields = fen.strip_suffix('.').unwrap_or(fen).split(':').map(str::trim);
        let turn = fields.next().unwrap_or_default();
        let side = read_side(turn)
            .ok_or_else(|| malformed(&format!("{} is not a side to move, B or W", quoted(turn))))?;

        let mut setup = Setup { lists: [None; 2], kings: W::NONE };
        let (mut clock, mut move_number) = (None, None);
        for field in fields {
            let (letter, rest) = field.split_at_checked(1).unwrap_or_default();
            let repeated = if let Some(owner) = read_side(letter) {
                let repeated = setup.lists[owner as usize].is_some();
                if !repeated {
                    self.read_list(&mut setup, owner, rest)?;
                }
                repeated
            } else if letter.eq_ignore_ascii_case("h") {
                clock.replace(read_counter(field)?).is_some()
            } else if letter.eq_ignore_ascii_case("f") {
                move_number.replace(read_counter(field)?).is_some()
            } else {
                return Err(malformed(&format!("{} does not start with W or B", quoted(field))));
            };
            if repeated {
                return Err(malformed(&format!("two fields start with {}", quoted(letter))));
            }
        }
        let list = |side: Side| {
            let missing = || malformed(&format!("{}'s list is missing", side.name()));
            setup.lists[side as usize].ok_or_else(missing)
        };
        let (white, black) = (list(Side::White)?, list(Side::Black)?);
        if !(white | black).any() {
            return Err(malformed("the board is empty"));
        }
        Ok(Position { clock: clock.unwrap_or(0), ..self.set_up(side, black, white, setup.kings) })
    }

    fn read_list(&self, setup: &mut Setup<W>, side: Side, list: &str) -> Result<(), InputError> {
        let refuse = |cause| InputError::new(cause).at(format_args!("{}'s list", side.name()));
        // In a file, a blank here ends the position, so it may not mean anything else elsewhere.
        if list.starts_with(char::is_whitespace) {
            return Err(refuse(format!("remove the blank before {}", quoted(list.trim()))));
        }
        let others = setup.lists[side.other() as usize].unwrap_or(W::NONE);
        let crowning_row =
            self.board.rows([if side == Side::White { 0 } else { self.board.size - 1 }]);
        let mut pieces = W::NONE;
        for item in list.split(',').map(str::trim).filter(|_| !list.is_empty()) {
            let king = item.strip_prefix(['K', 'k']);
            for square in self.read_range(king.unwrap_or(item)).map_err(refuse)?.squares() {
                let name = self.square_text(square);
                if (pieces | others).has(square) {
                    return Err(refuse(format!("square {name} is given twice; give it one piece")));
                }
                if king.is_some() {
                    setup.kings = setup.kings | W::of(square);
                } else if crowning_row.has(square) {
                    let cause = format!("a man on {name} would have been crowned; write K{name}");
                    return Err(refuse(cause));
                }
                pieces = pieces | W::of(square);
            }
        }
        let (count, most) = (pieces.count(), self.board.men());
        if count > most {
            return Err(refuse(format!("it has {count} pieces, but a side has at most {most}")));
        }
        setup.lists[side as usize] = Some(pieces);
        Ok(())
    }

    /// One square, or a range of numbers.
    fn read_range(&self, text: &str) -> Result<W, String> {
        let numeric = !text.contains(|c: char| c.is_ascii_alphabetic());
        let read = |name: &str| {
            self.board.read_square(name).map_err(|cause| format!("{} {cause}", quoted(name)))
        };
        let Some((first, last)) = text.split_once('-') else {
            let square = read(text)?;
            if !numeric && self.board.size > 10 {
                let (text, number) = (quoted(text), self.board.number(square));
                return Err(format!(
                    "write {text} as {number}: here k is a column as well as a king"
                ));
            }
            return Ok(W::of(square));
        };
        let range = read(first)?..=read(last)?;
        if !numeric || range.is_empty() {
            return Err(format!(
                "{} is not a range; write rising numbers, as in 1-4",
                quoted(text)
            ));
        }
        Ok(range.fold(W::NONE, |set, square| set | W::of(square)) & self.board.squares)
    }

    pub(super) fn diagram(&self, position: &Position<W>) -> String {
        let size = self.board.size;
        let piece = |square| {
            let (black, white) = (position.of_side(Side::Black), position.of_side(Side::White));
            match (black.has(square), white.has(square), position.kings.has(square)) {
                (true, _, false) => " b",
                (true, _, true) => " B",
                (_, true, false) => " w",
                (_, true, true) => " W",
                _ => " .",
            }
        };
        let mut lines = Vec::new();
        for row in 0..size {
            let squares = (0..size).map(|column| Board::<W>::dark(row, column));
            let pieces: String = squares.clone().map(|square| square.map_or("  ", piece)).collect();
            let number = |square: Option<u32>| match square.filter(|_| !CZECH) {
                Some(square) => format!("{:2}", self.board.number(square)),
                None => "  ".to_owned(),
            };
            let numbers: String = squares.map(number).collect();
            lines.push(format!("{:2}{pieces}    {numbers}", size - row).trim_end().to_owned());
        }
        let columns = (b'a'..).take(size as usize).flat_map(|letter| [' ', char::from(letter)]);
        lines.push(format!("  {}", columns.collect::<String>()));
        lines.push(format!("{} to move", position.side.name()));
        lines.join("\n")
    }
}

fn read_side(letter: &str) -> Option<Side> {
    match letter {
        "B" | "b" => Some(Side::Black),
        "W" | "w" => Some(Side::White),
        _ => None,
    }
}

/// The number after a field's one letter.
fn read_counter(field: &str) -> Result<u16, InputError> {
    let (letter, number) = field.split_at(1);
    number.parse().map_err(|_| {
        InputError::new(format!(
            "{} is not a count; write {letter}0 to {letter}65535",
            quoted(field)
        ))
    })
}

/// The FEN, out of its tag if it has one. `None` for any other tag.
fn untag(text: &str) -> Option<&str> {
    let Some(tag) = text.strip_prefix('[') else { return Some(text) };
    let (name, value) = tag.strip_suffix(']')?.trim_start().split_at_checked(3)?;
    name.eq_ignore_ascii_case("fen").then(|| tidy(value))
}

/// The FEN, valid or not, that `line` starts with.
pub(super) fn find(line: &str) -> Option<&str> {
    let line = line.trim_start();
    if line.starts_with('[') {
        return Some(line.find(']').map_or(line, |end| &line[..=end]));
    }
    // A move may hold a colon, but never a w, and its first square has a digit.
    let fen = &line[..extent(line)];
    let (head, tail) = fen.split_once(':')?;
    let is_fen = !head.contains(|c: char| c.is_ascii_digit())
        || head.starts_with(['w', 'W'])
        || tail.starts_with(['w', 'W']);
    is_fen.then_some(fen)
}

/// Where a FEN ends: at a semicolon, or at the first blank that is not inside its punctuation.
fn extent(line: &str) -> usize {
    let line = line.split(';').next().unwrap_or_default();
    let starts_square = |word: &str| {
        let name = word.strip_prefix(['K', 'k']).unwrap_or(word);
        let digits = name.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(name);
        digits.starts_with(|c: char| c.is_ascii_digit())
    };
    let mut end = 0;
    for word in line.split_whitespace() {
        let so_far = &line[..end];
        let goes_on = end == 0
            || so_far.ends_with(':')
            || word.starts_with([':', ','])
            || so_far.ends_with(',') && (starts_square(word) || word.contains(':'));
        if !goes_on {
            return so_far.strip_suffix(',').unwrap_or(so_far).len();
        }
        end = line.len() - line[end..].trim_start().len() + word.len();
    }
    end
}
