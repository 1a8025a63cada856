//! Reads moves in UCI and in standard algebraic notation (SAN).

use cozy_chess::{BitBoard, File, Piece, Rank, Square};
use manyply_common::text::quoted;
use manyply_common::{Game, InputError, illegal_move};

use super::move_type::{Kind, Move};
use super::position::Position;
use super::{legality, moves};

pub(super) fn read(
    game: &impl Game<Position = Position>,
    position: &Position,
    text: &str,
) -> Result<Move, InputError> {
    let refuse = |reason: &str| illegal_move(game, position, text, reason);
    let word = without_remarks(text);
    let board = position.board();
    if let Some(file) = castling_file(word) {
        let castles = |mv: &Move| matches!(mv.kind, Kind::Castling(_)) && mv.to.file() == file;
        let found =
            moves::matching(board, board.pieces(Piece::King), BitBoard::FULL, castles).pop();
        return found.ok_or_else(|| refuse(&why_illegal(position)));
    }
    let [Some(likelier), other] = readings(word) else {
        return Err(refuse("is not a move in UCI (g1f3, e7e8q) or SAN (Nf3, exd8=Q, O-O)"));
    };
    let on_file = likelier.from_file.map_or(BitBoard::FULL, File::bitboard);
    let (movers, targets) = match likelier.piece {
        Some(piece) => (board.pieces(piece) & on_file, likelier.to.bitboard()),
        None => (on_file, BitBoard::FULL),
    };
    let mut found = moves::matching(board, movers, targets, |&mv| likelier.fits(mv));
    // Only a leading b has two readings. Its case settles them, unless the whole move is in capitals.
    if let Some(other) = other
        && (found.is_empty() || !word.contains(|c: char| c.is_ascii_lowercase()))
    {
        found = moves::matching(board, BitBoard::FULL, BitBoard::FULL, |&mv| {
            likelier.fits(mv) || other.fits(mv)
        });
    }
    match found[..] {
        [] => Err(refuse(&why_illegal(position))),
        [mv] if mv.victim.is_none() && likelier.captures => Err(refuse("captures nothing")),
        [mv] => Ok(mv),
        [first, ..] => {
            let is_one_pawn = found.iter().all(|mv| mv.from == first.from && mv.to == first.to);
            let fault = if is_one_pawn { "needs a piece to promote to" } else { "is ambiguous" };
            let candidates: Vec<_> = found.iter().map(Move::to_string).collect();
            let (text, candidates) = (quoted(text), candidates.join(" "));
            Err(InputError::new(format!("{text} {fault}; write one of {candidates}")))
        }
    }
}

fn why_illegal(position: &Position) -> String {
    let mover = legality::name(position.board().side_to_move());
    let check = if position.in_check() { ", who is in check" } else { "" };
    format!("is not a legal move for {mover}{check}")
}

/// The move without signs for check, mate, its quality or en passant.
fn without_remarks(text: &str) -> &str {
    const SIGNS: [char; 4] = ['+', '#', '!', '?'];
    let word = text.trim_end_matches(SIGNS);
    if word.ends_with(|c: char| c.is_ascii_digit()) {
        return word;
    }
    let without = |remark: &str| {
        let (head, tail) = word.split_at_checked(word.len().checked_sub(remark.len())?)?;
        tail.eq_ignore_ascii_case(remark).then_some(head)
    };
    ["e.p.", "ep"].into_iter().find_map(without).unwrap_or(word).trim_end_matches(SIGNS)
}

/// The file on which the king lands, where `word` is a way to write castling.
fn castling_file(word: &str) -> Option<File> {
    let is_letter = |mark: u8| matches!(mark, b'O' | b'o' | b'0');
    match *word.as_bytes() {
        [a, b'-', b, b'-', c] | [a, b, c] if [a, b, c].into_iter().all(is_letter) => Some(File::C),
        [a, b'-', b] | [a, b] if is_letter(a) && is_letter(b) => Some(File::G),
        _ => None,
    }
}

/// The ways to read `word`, starting with the one that its first letter's case suggests.
fn readings(word: &str) -> [Option<Pattern>; 2] {
    let plain = Pattern::parse(None, word);
    let named = word
        .split_at_checked(1)
        .and_then(|(mut letter, rest)| Pattern::parse(Some(take_last(&mut letter)?), rest));
    // A mistaken b1c3 or B1C3 is UCI, and never a bishop's move from the first rank.
    let is_capital = word.starts_with(|c: char| c.is_ascii_uppercase());
    let is_mixed = is_capital && word.contains(|c: char| c.is_ascii_lowercase());
    let is_uci = plain.is_some_and(|pattern| pattern.piece.is_none());
    let named = named.filter(|_| is_mixed || !is_uci);
    // Bb3 and Bxc3 are a bishop's moves even where only a pawn could make them.
    let plain = plain.filter(|_| !is_mixed || is_uci || named.is_none());
    let [first, second] = if is_capital { [named, plain] } else { [plain, named] };
    if first.is_some() { [first, second] } else { [second, None] }
}

/// What a text says about a move.
#[derive(Clone, Copy)]
struct Pattern {
    /// `None` where two whole squares leave it open.
    piece: Option<Piece>,
    from_file: Option<File>,
    from_rank: Option<Rank>,
    captures: bool,
    to: Square,
    promotion: Option<Piece>,
}

impl Pattern {
    /// Reads the text after the letter of `piece`, from its end.
    fn parse(piece: Option<Piece>, mut text: &str) -> Option<Self> {
        let promotion = take_last::<Piece>(&mut text);
        if promotion.is_some() {
            text = text.strip_suffix('=').unwrap_or(text);
        }
        let to_rank = take_last(&mut text)?;
        let to = Square::new(take_last(&mut text)?, to_rank);
        let captures = text.ends_with(['x', 'X', ':']);
        text = text.strip_suffix(['x', 'X', ':', '-']).unwrap_or(text);
        let from_rank = take_last(&mut text);
        let mut from_file = take_last(&mut text);
        let is_uci = from_file.is_some() && from_rank.is_some();
        if !text.is_empty() || (piece.is_none() && from_rank.is_some() && !is_uci) {
            return None;
        }
        let piece = if is_uci { piece } else { piece.or(Some(Piece::Pawn)) };
        if piece == Some(Piece::Pawn) && !captures {
            from_file = from_file.or(Some(to.file()));
        }
        Some(Self { piece, from_file, from_rank, captures, to, promotion })
    }

    /// A pattern with no promotion fits all four, so that the message can offer them.
    fn fits(self, mv: Move) -> bool {
        let reaches = match (mv.kind, self.piece) {
            // Castling is the king taking its rook or, from the orthodox square, its two steps.
            (Kind::Castling(_), None) => {
                self.to == mv.cozy().to || (self.to == mv.to && mv.from.file() == File::E)
            }
            (Kind::Castling(_), Some(_)) => false,
            _ => self.to == mv.to,
        };
        reaches
            && self.piece.is_none_or(|piece| piece == mv.piece)
            && self.from_file.is_none_or(|file| file == mv.from.file())
            && self.from_rank.is_none_or(|rank| rank == mv.from.rank())
            && (self.promotion.is_none() || self.promotion == mv.promotion)
    }
}

/// Removes the last character of `text`, where it is a `T` in either case.
fn take_last<T: TryFrom<char>>(text: &mut &str) -> Option<T> {
    let mut chars = text.chars();
    let value = T::try_from(chars.next_back()?.to_ascii_lowercase()).ok()?;
    *text = chars.as_str();
    Some(value)
}
