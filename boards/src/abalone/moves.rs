//! What a move is, and a table of what each one does.

use super::evaluation::{MARBLE, cell_worth};
use super::hexagon::{CELLS, DIRECTIONS, walk};

/// How the marbles of a move lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// Along the direction of the move.
    InLine { marbles: usize, pushed: usize },
    /// Along the axis that is `turn` sixths of a circle on from the direction of the move.
    Sideways { marbles: usize, turn: usize },
}

/// The shapes in the game's order. The first [`PUSHES`] push.
pub(super) const SHAPES: [Shape; 10] = [
    Shape::InLine { marbles: 3, pushed: 2 },
    Shape::InLine { marbles: 3, pushed: 1 },
    Shape::InLine { marbles: 2, pushed: 1 },
    Shape::InLine { marbles: 3, pushed: 0 },
    Shape::InLine { marbles: 2, pushed: 0 },
    Shape::Sideways { marbles: 3, turn: 1 },
    Shape::Sideways { marbles: 3, turn: 2 },
    Shape::Sideways { marbles: 2, turn: 1 },
    Shape::Sideways { marbles: 2, turn: 2 },
    Shape::InLine { marbles: 1, pushed: 0 },
];
pub(super) const PUSHES: usize = 3;

/// The axis of a sideways line. Axes point up the alphabet or the numbers, so that the line starts
/// at its lower end.
#[inline(always)]
pub(super) const fn axis(direction: usize, turn: usize) -> usize {
    (direction + turn) % 3
}

/// An Abalone move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Move(u16);

/// A power of two above every move's number, so that a mask can stand for a bounds check.
const NUMBERS: usize = 4096;

impl Move {
    /// The move of `SHAPES[shape]` whose rear marble, or lower end, is on `cell`.
    #[inline(always)]
    pub(super) const fn new(shape: usize, direction: usize, cell: usize) -> Self {
        Self(((shape * DIRECTIONS + direction) * 64 + cell) as u16)
    }

    /// It has no shape, and may not fit on the board, until it is known to be legal.
    #[inline(always)]
    pub(super) fn numbered(number: u16) -> Self {
        Self(number)
    }

    #[inline(always)]
    pub(super) fn number(self) -> u16 {
        self.0
    }

    #[inline(always)]
    pub(super) const fn cell(self) -> usize {
        self.0 as usize % 64
    }

    #[inline(always)]
    pub(super) const fn direction(self) -> usize {
        self.0 as usize / 64 % DIRECTIONS
    }

    #[inline(always)]
    pub(super) const fn shape_index(self) -> usize {
        self.0 as usize / 64 / DIRECTIONS
    }

    pub(super) const fn shape(self) -> Shape {
        SHAPES[self.shape_index()]
    }

    #[inline(always)]
    pub(super) fn effect(self) -> &'static Effect {
        &EFFECTS[usize::from(self.0) % NUMBERS]
    }

    #[inline(always)]
    pub(super) fn priority(self) -> i32 {
        PRIORITIES[usize::from(self.0) % NUMBERS].into()
    }
}

/// What a move does, which is the same wherever it is legal.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    /// The cells that the mover's marbles leave or enter.
    pub own: u64,
    /// The same for the other side.
    pub other: u64,
    /// What the mover's standing gains.
    pub gain: i16,
    pub ejects: bool,
}

impl Effect {
    const NONE: Self = Self { own: 0, other: 0, gain: 0, ejects: false };

    /// `None` where the move does not fit on the board.
    const fn of(mv: Move) -> Option<Self> {
        let (cell, direction) = (mv.cell(), mv.direction());
        let mut effect = Self::NONE;
        match mv.shape() {
            Shape::InLine { marbles, pushed } => {
                let Some(front) = walk(cell, direction, marbles) else { return None };
                effect.shift_own(cell, front);
                if pushed > 0 {
                    effect.other = 1 << front;
                    effect.gain += cell_worth(front);
                    if let Some(end) = walk(front, direction, pushed) {
                        effect.other |= 1 << end;
                        effect.gain -= cell_worth(end);
                    } else {
                        effect.gain += MARBLE;
                        effect.ejects = true;
                    }
                }
            }
            Shape::Sideways { marbles, turn } => {
                let mut index = 0;
                while index < marbles {
                    let Some(from) = walk(cell, axis(direction, turn), index) else { return None };
                    let Some(to) = walk(from, direction, 1) else { return None };
                    effect.shift_own(from, to);
                    index += 1;
                }
            }
        }
        Some(effect)
    }

    const fn shift_own(&mut self, from: usize, to: usize) {
        self.own |= 1 << from | 1 << to;
        self.gain += cell_worth(to) - cell_worth(from);
    }
}

static EFFECTS: [Effect; NUMBERS] = {
    let mut effects = [Effect::NONE; NUMBERS];
    let mut number = 0;
    while number < SHAPES.len() * DIRECTIONS * 64 {
        let mv = Move(number as u16);
        if mv.cell() < CELLS
            && let Some(effect) = Effect::of(mv)
        {
            effects[number] = effect;
        }
        number += 1;
    }
    effects
};

/// Puts every push ahead of every other move.
const PUSH_PRIORITY: i16 = 200;

/// Apart from the effects, since the search reads it for every move and plays few of them.
static PRIORITIES: [i16; NUMBERS] = {
    let mut priorities = [0; NUMBERS];
    let mut number = 0;
    while number < NUMBERS {
        let effect = &EFFECTS[number];
        priorities[number] = effect.gain + if effect.other == 0 { 0 } else { PUSH_PRIORITY };
        number += 1;
    }
    priorities
};
