//! The evaluation, in hundredths of a pawn.
//!
//! Each term has a weight for the middle game and one for the endgame, and the pieces that are left
//! blend the two.

use std::ops::{AddAssign, Mul};

use cozy_chess::{BitBoard, Board, Color, Piece, Square};

use super::moves::{ahead, beside};

/// The phase with every piece on the board: a minor piece adds 1, a rook 2 and a queen 4.
const FULL_PHASE: i32 = 24;
const TEMPO: i32 = 10;

const BISHOP_PAIR: Tally = Tally::new(28, 46);
const DOUBLED_PAWN: Tally = Tally::new(-9, -19);
const ISOLATED_PAWN: Tally = Tally::new(-11, -9);
/// Times the square of the ranks that the pawn has advanced, plus two.
const PASSED_PAWN: Tally = Tally::new(1, 3);
/// Once with no pawn of its own on its file, and twice with no pawn at all.
const ROOK_ON_FREE_FILE: Tally = Tally::new(14, 5);
/// For each of the three files at the king with no pawn of its own just in front.
const GAP_IN_SHELTER: Tally = Tally::new(-15, 0);

/// A middle-game and an endgame score in one word, so that one addition updates both.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tally(i32);

impl Tally {
    pub const ZERO: Self = Self(0);

    const fn new(middle: i32, end: i32) -> Self {
        Self((end << 16) + middle)
    }

    /// What a piece on a square is worth to White.
    #[inline(always)]
    pub fn of(color: Color, piece: Piece, square: Square) -> Self {
        PIECE_SQUARES[color as usize][piece as usize][square as usize]
    }

    #[inline]
    fn blend(self, phase: i32) -> i32 {
        let middle = i32::from(self.0 as i16);
        let end = (self.0 - middle) >> 16;
        (middle * phase + end * (FULL_PHASE - phase)) / FULL_PHASE
    }
}

impl AddAssign for Tally {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Mul<i32> for Tally {
    type Output = Self;

    #[inline(always)]
    fn mul(self, times: i32) -> Self {
        Self(self.0 * times)
    }
}

static PIECE_SQUARES: [[[Tally; Square::NUM]; Piece::NUM]; Color::NUM] = {
    let mut table = [[[Tally::ZERO; Square::NUM]; Piece::NUM]; Color::NUM];
    let mut index = 0;
    while index < Piece::NUM * Square::NUM {
        let (piece, square) = (index / Square::NUM, index % Square::NUM);
        let worth = piece_square(Piece::ALL[piece], square % 8, square / 8);
        table[Color::White as usize][piece][square] = worth;
        table[Color::Black as usize][piece][square ^ 56] = Tally(-worth.0);
        index += 1;
    }
    table
};

/// What a white piece is worth on a file and a rank, both counted from 0.
const fn piece_square(piece: Piece, file: usize, rank: usize) -> Tally {
    // Steps from the nearer edge, 0 to 3.
    let file_depth = if file < 4 { file } else { 7 - file };
    let rank_depth = if rank < 4 { rank } else { 7 - rank };
    let centre = [0, 4, 6, 7][file_depth] + [0, 4, 6, 7][rank_depth];
    match piece {
        Piece::Pawn => {
            // Only central pawns gain by an early advance: the others shelter a king.
            let space = [0, 0, 1, 3, 3, 3, 3, 0][rank] * [0, 0, 3, 8][file_depth];
            let advance = [0, 0, 0, 0, 4, 14, 36, 0][rank];
            Tally::new(84 + space + advance, 108 + 2 * advance)
        }
        Piece::Knight => {
            let outpost = [-4, 0, 2, 4, 10, 14, 4, -6][rank];
            Tally::new(286 + 4 * centre + outpost, 282 + 3 * centre)
        }
        Piece::Bishop => {
            let long_diagonal = if file_depth == rank_depth { 8 } else { 0 };
            let at_home = if rank == 0 { 8 } else { 0 };
            Tally::new(314 + 2 * centre + long_diagonal - at_home, 308 + 3 * centre / 2)
        }
        Piece::Rook => {
            let seventh = if rank == 6 { 18 } else { 0 };
            Tally::new(468 + 4 * file_depth as i32 + seventh, 536 + rank as i32 + seventh / 2)
        }
        Piece::Queen => Tally::new(960 + centre / 2, 964 + 3 * centre),
        Piece::King => {
            let wing = [16, 30, 16, -8, 0, -6, 32, 18][file];
            let exposure = [0, 16, 44, 66, 80, 88, 92, 96][rank];
            Tally::new(wing - exposure, 6 * centre)
        }
    }
}

/// The estimate for the side to move. `tally` is the sum of the piece-square values.
#[inline(always)]
pub(super) fn evaluate(board: &Board, mut tally: Tally) -> i32 {
    let minors = board.pieces(Piece::Knight) | board.pieces(Piece::Bishop);
    let phase =
        minors.len() + 2 * board.pieces(Piece::Rook).len() + 4 * board.pieces(Piece::Queen).len();
    let phase = FULL_PHASE.min(phase as i32);
    tally += structure(board, Color::White);
    tally += structure(board, Color::Black) * -1;
    let mut score = tally.blend(phase);
    if Color::ALL.iter().any(|&color| board.colored_pieces(color, Piece::Pawn).is_empty()) {
        if board.pieces(Piece::Pawn).is_empty() && phase <= 1 {
            return 0;
        }
        score = pawnless(board, score);
    }
    TEMPO + if board.side_to_move() == Color::White { score } else { -score }
}

/// The terms of one side that depend on more than one piece.
#[inline(always)]
fn structure(board: &Board, us: Color) -> Tally {
    let own = |piece| board.colored_pieces(us, piece);
    let (pawns, their_pawns) = (own(Piece::Pawn), board.colored_pieces(!us, Piece::Pawn));
    let (behind_ours, before_theirs) = (span(pawns, !us), span(their_pawns, !us));
    let our_files = pawns | behind_ours | span(pawns, us);
    let their_files = their_pawns | before_theirs | span(their_pawns, us);

    let mut tally = BISHOP_PAIR * i32::from(has_several(own(Piece::Bishop)));
    tally += DOUBLED_PAWN * (pawns & behind_ours).len() as i32;
    tally += ISOLATED_PAWN * (pawns - beside(our_files)).len() as i32;
    for pawn in pawns - behind_ours - before_theirs - beside(before_theirs) {
        let advance = pawn.rank().relative_to(us) as i32 - 1;
        tally += PASSED_PAWN * (advance * advance + 2);
    }
    for rook in own(Piece::Rook) - our_files {
        tally += ROOK_ON_FREE_FILE * (2 - i32::from(their_files.has(rook)));
    }
    let front = ahead(own(Piece::King) | beside(own(Piece::King)), us);
    tally += GAP_IN_SHELTER * (front - pawns - ahead(pawns, !us)).len() as i32;
    tally
}

/// White's `score`, corrected for an ending in which a side has no pawns.
fn pawnless(board: &Board, score: i32) -> i32 {
    let leader = if score > 0 { Color::White } else { Color::Black };
    // Without pawns, a lead of a minor piece or two knights alone seldom mates.
    let only_knights = (board.colors(leader) - board.pieces(Piece::Knight)).len() == 1;
    if board.colored_pieces(leader, Piece::Pawn).is_empty() && (score.abs() < 420 || only_knights) {
        return score / 8;
    }
    if has_several(board.colors(!leader)) {
        return score;
    }
    // A bare king is mated with the help of the other king.
    let (white, black) = (board.king(Color::White), board.king(Color::Black));
    let distance = (white.file() as i32 - black.file() as i32).abs()
        + (white.rank() as i32 - black.rank() as i32).abs();
    score + score.signum() * 10 * (14 - distance)
}

/// All squares ahead of `squares` on their files, as `color` moves.
#[inline(always)]
fn span(squares: BitBoard, color: Color) -> BitBoard {
    let mut span = ahead(squares, color).0;
    for shift in [8, 16, 32] {
        span |= if color == Color::White { span << shift } else { span >> shift };
    }
    BitBoard(span)
}

#[inline(always)]
fn has_several(squares: BitBoard) -> bool {
    squares.0 & squares.0.wrapping_sub(1) != 0
}
