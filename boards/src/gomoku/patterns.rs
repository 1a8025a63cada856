//! What a stone does to the windows of five cells round it.
//!
//! A window is *open* to a side while it holds no stone of the other.

use std::sync::LazyLock;

/// How far a window through a cell reaches.
pub const REACH: usize = 4;
/// The other cells of one line that share a window with a cell.
pub const AROUND: usize = 2 * REACH;

/// What an open window is worth, by its stones. A four has no worth of its own: the search plays on
/// until it is completed or blocked, and under the exact rule it may be part of a useless overline.
const WORTH: [u32; 7] = [0, 2, 12, 60, 0, 0, 0];

/// Sums over the 20 or fewer windows through one cell that are open to one side, packed so that one
/// addition updates them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outlook(u32);

impl Outlook {
    /// That of one open window with this many stones.
    pub fn of_window(stones: usize) -> Self {
        let (three, four) = (u32::from(stones == 3), u32::from(stones == 4));
        Self(WORTH[stones] | WORTH[stones + 1] << 11 | three << 22 | four << 27)
    }

    /// The worth of the windows, which a stone of the other side here destroys.
    #[inline(always)]
    pub fn worth(self) -> i32 {
        (self.0 & 0x7ff) as i32
    }

    /// What the side's own stone here adds to their worth.
    #[inline(always)]
    pub fn growth(self) -> i32 {
        (self.0 >> 11 & 0x7ff) as i32 - self.worth()
    }

    /// The windows with three stones.
    #[inline(always)]
    pub fn threes(self) -> i32 {
        (self.0 >> 22 & 0x1f) as i32
    }

    /// The windows with four stones.
    #[inline(always)]
    pub fn fours(self) -> i32 {
        (self.0 >> 27) as i32
    }

    /// Adds `change` if `SIGN` is 1, and subtracts it if -1. A change may have negative fields,
    /// whose borrows cancel in any total.
    #[inline(always)]
    pub fn shift<const SIGN: i32>(&mut self, change: Self) {
        self.0 = self.0.wrapping_add(change.0.wrapping_mul(SIGN as u32));
    }
}

/// How a new stone changes one side's outlooks at the four cells before it and the four after it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Effect {
    /// Where the stone is the side's own.
    pub own: [Outlook; AROUND],
    /// Where it is the other side's.
    pub other: [Outlook; AROUND],
}

/// The effect of a stone in every setting.
#[derive(Debug)]
pub struct Patterns {
    /// For the four cells before a stone and after it, by their own and blocked bits: the own
    /// stones from the nearest outwards, then a 1 for the first blocked cell. Nothing past it counts.
    arms: [[u8; 256]; 2],
    effects: Box<[Effect; 32 * 32]>,
}

pub static PATTERNS: LazyLock<Patterns> = LazyLock::new(Patterns::new);

impl Patterns {
    fn new() -> Self {
        let arm = |own: u8, blocked: u8| {
            let end = 1 << (blocked | 16).trailing_zeros();
            end | own & (end - 1)
        };
        let mirrored = |cells: u8| cells.reverse_bits() >> 4;
        let before = |bits: usize| arm(mirrored(bits as u8 & 15), mirrored(bits as u8 >> 4));
        let after = |bits: usize| arm(bits as u8 & 15, bits as u8 >> 4);
        let effects: Box<[_]> = (0..32 * 32).map(|arms| effect(arms / 32, arms % 32)).collect();
        Self {
            arms: [std::array::from_fn(before), std::array::from_fn(after)],
            effects: effects.try_into().expect("an effect for each pair of arms"),
        }
    }

    /// The effect of a stone at bit 4 of a line with these `own` stones and `blocked` cells. Bit 4
    /// itself is ignored, and so is an own bit that is also blocked.
    #[inline(always)]
    pub fn effect(&self, own: u64, blocked: u64) -> &Effect {
        let arm = |which: usize, from: usize| {
            usize::from(self.arms[which][(own >> from & 15 | (blocked >> from & 15) << 4) as usize])
        };
        &self.effects[(arm(0, 0) * 32 + arm(1, REACH + 1)) % (32 * 32)]
    }
}

fn effect(before: usize, after: usize) -> Effect {
    let mut effect = Effect::default();
    let (Some(room_before), Some(room_after)) = (before.checked_ilog2(), after.checked_ilog2())
    else {
        return effect;
    };
    let stones = |arm: usize, cells: usize| (arm & ((1 << cells) - 1)).count_ones() as usize;
    for back in REACH - room_after as usize..=room_before as usize {
        let stones = stones(before, back) + stones(after, REACH - back);
        for cell in REACH - back..AROUND - back {
            effect.own[cell].shift::<1>(Outlook::of_window(stones + 1));
            effect.own[cell].shift::<-1>(Outlook::of_window(stones));
            effect.other[cell].shift::<-1>(Outlook::of_window(stones));
        }
    }
    effect
}
