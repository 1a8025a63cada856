//! The 8x8 board as a GPU holds it, and the part of its rules that is written from the game's
//! tables. The rest is in `kernel.wgsl` and `captures.wgsl`.
//!
//! A set of squares is 32 bits. They are numbered so that each diagonal step is a rotation, by 1 or
//! 7, and reversing the bits turns the board round. The board is always turned so that the side to
//! move goes down, as Black does.

use std::collections::BTreeMap;

use manyply_common::{Game, Kernel, Mapping};

use super::Draughts;
use super::board::{Board, Word};
use super::evaluate::{DISTANCE, ENDGAME_PIECES, LEAD, ROOM};
use super::position::{Position, Side};
use crate::wgsl::{vector, weighted_sum};

/// The rows and columns of a step in each of the kernel's directions.
const STEPS: [(i32, i32); 4] = [(1, 1), (1, -1), (-1, -1), (-1, 1)];

/// The kernel's bit for a square of the CPU's board.
fn bit<W: Word>(square: u32) -> u32 {
    let (row, column) = Board::<W>::place(square);
    (4 * row + 44 - 3 * column) % 32
}

fn bits<W: Word>(squares: impl Iterator<Item = u32>) -> u32 {
    squares.fold(0, |set, square| set | 1 << bit::<W>(square))
}

/// The mover's pieces, the enemy's, the kings, and the clock above a bit for White.
pub(super) fn pack<W: Word>(position: &Position<W>) -> [u32; 4] {
    let is_turned = position.side == Side::White;
    let [mover, enemy, kings] = [position.mover, position.enemy, position.kings].map(|set| {
        let set = bits::<W>(set.squares());
        if is_turned { set.reverse_bits() } else { set }
    });
    [mover, enemy, kings, u32::from(position.clock) << 1 | u32::from(is_turned)]
}

impl<W: Word, const CZECH: bool> Draughts<W, CZECH> {
    pub(super) fn write_kernel(&self, mapping: Mapping) -> Kernel {
        let (lanes, share) = match mapping {
            Mapping::Board => (1, "pieces"),
            Mapping::Cell => (32, "pieces & (1u << lane)"),
            Mapping::Piece => (self.board.men(), "nth(pieces, lane)"),
        };
        let entered = STEPS.map(|(down, right)| {
            bits::<W>(self.board.squares.squares().filter(|&square| {
                let (row, column) = Board::<W>::place(square);
                [row as i32 - down, column as i32 - right].iter().all(|line| (0..8).contains(line))
            }))
        });
        let (men, kings) = (self.worth_of("men", false), self.worth_of("kings", true));
        let source = [
            format!("const FLYING = {CZECH};"),
            format!("const ENTERED = {};", vector(entered)),
            format!("const LAST_ROW = {:#x}u;", bits::<W>(self.board.rows([7]).squares())),
            format!("const ROOM = {ROOM}; const LEAD = {LEAD}; const DISTANCE = {DISTANCE};"),
            format!("const ENDGAME_PIECES = {ENDGAME_PIECES};"),
            format!("fn share(pieces: u32, lane: u32) -> u32 {{ return {share}; }}"),
            format!("fn worth(men: u32, kings: u32) -> i32 {{ return i32({men} + {kings}); }}"),
            format!("fn spell(p: Position) -> vec4<u32> {{ return {}; }}", self.key_expression()),
            include_str!("kernel.wgsl").to_owned(),
            include_str!("captures.wgsl").to_owned(),
        ];
        Kernel::new(source.join("\n"), lanes)
    }

    fn worth_of(&self, set: &str, king: bool) -> String {
        let mut weights = [0; 32];
        for square in self.board.squares.squares() {
            weights[bit::<W>(square) as usize] =
                self.weights.worth(Side::Black, king, square) as u32;
        }
        weighted_sum(set, weights)
    }

    /// The key of `p`, with the board the right way up. Each bit of a position is one bit of its
    /// key, and those that move equally far are moved together.
    fn key_expression(&self) -> String {
        let empty = self.set_up(Side::Black, W::NONE, W::NONE, W::NONE);
        let mut places = vec![("w", 0, Position { side: Side::White, ..empty })];
        for square in self.board.squares.squares() {
            let (from, set) = (bit::<W>(square), W::of(square));
            places.push(("x", from, Position { mover: set, ..empty }));
            places.push(("y", from, Position { enemy: set, ..empty }));
            places.push(("z", from, Position { kings: set, ..empty }));
        }
        let mut masks = BTreeMap::<_, u32>::new();
        for (field, from, position) in places {
            let key = self.key(&position);
            assert!(key.is_power_of_two(), "the key of an 8x8 board spells the position out");
            let to = key.trailing_zeros();
            *masks.entry((to / 32, field, to.wrapping_sub(from) % 32)).or_default() |= 1 << from;
        }
        let mut words = [(); 4].map(|()| "0u".to_owned());
        for ((word, field, turn), mask) in masks {
            words[word as usize] += &format!(" | rotated(p.{field} & {mask:#x}u, {turn}u)");
        }
        format!("vec4({})", words.join(", "))
    }
}
