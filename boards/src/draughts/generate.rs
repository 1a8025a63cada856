//! Move generation, by shifting whole sets of pieces.

use std::hint::select_unpredictable;

use super::Draughts;
use super::board::Word;
use super::position::{Move, Position, Side};

/// Follows the search for captures. Only texts need the route, so a move list ignores it.
pub(super) trait Trail<W> {
    fn enter(&mut self, _square: u32) {}
    fn leave(&mut self) {}
    /// The squares entered and not yet left are a route of `capture`.
    fn finish(&mut self, capture: Move<W>);
}

impl<W: Word> Trail<W> for Vec<Move<W>> {
    #[inline(always)]
    fn finish(&mut self, capture: Move<W>) {
        if !self.contains(&capture) {
            self.push(capture);
        }
    }
}

impl<W: Word, const CZECH: bool> Draughts<W, CZECH> {
    #[inline(always)]
    pub(super) fn empty(&self, position: &Position<W>) -> W {
        self.board.squares ^ (position.mover | position.enemy)
    }

    /// The pieces among which the mover must choose one to capture with.
    #[inline(always)]
    pub(super) fn capturers(&self, position: &Position<W>) -> W {
        let (prey, empty) = (position.enemy, self.empty(position));
        let kings = position.mover & position.kings;
        if CZECH && kings.any() {
            let kings = flying_capturers(kings, prey, empty);
            if kings.any() {
                return kings;
            }
        }
        let ((down, up), [a, b, c, d]) = (position.headings(), springboards(prey, empty));
        down & (a | b) | up & (c | d)
    }

    /// For each direction, the pieces that can jump that way. `None` where a capture might take a
    /// second victim or a flying king, which few positions allow.
    #[inline(always)]
    fn single_jumps(&self, position: &Position<W>) -> Option<[W; 4]> {
        if CZECH && (position.mover & position.kings).any() {
            return None;
        }
        let ((down, up), [a, b, c, d]) =
            (position.headings(), springboards(position.enemy, self.empty(position)));
        let jumpers = [down & a, down & b, up & c, up & d];
        let land = |way: usize| jumpers[way].step(2 * W::DIRECTIONS[way]);
        let if_any = |pieces: W, squares: W| if pieces.any() { squares } else { W::NONE };
        let onward = if_any(down, a | b) | if_any(up, c | d);
        (!((land(0) | land(1) | land(2) | land(3)) & onward).any()).then_some(jumpers)
    }

    /// Adds every capture by the given [`Self::capturers`].
    #[inline(always)]
    pub(super) fn list_captures(
        &self,
        position: &Position<W>,
        capturers: W,
        moves: &mut Vec<Move<W>>,
    ) {
        let Some(jumpers) = self.single_jumps(position) else {
            return self.captures(position, capturers, moves);
        };
        for from in capturers.squares() {
            let can_jump = |way: usize| u64::from(jumpers[way].has(from)) << way;
            for way in (can_jump(0) | can_jump(1) | can_jump(2) | can_jump(3)).squares() {
                let direction = W::DIRECTIONS[way as usize % 4];
                let to = from.wrapping_add_signed(2 * direction);
                moves.push(Move::new(from, to, W::of(from).step(direction)));
            }
        }
    }

    /// The number of legal moves. `scratch` is empty.
    #[inline(always)]
    pub(super) fn count(&self, position: &Position<W>, scratch: &mut Vec<Move<W>>) -> usize {
        let captures = match self.single_jumps(position) {
            Some([a, b, c, d]) => (a.count() + b.count() + c.count() + d.count()) as usize,
            None => {
                self.captures(position, self.capturers(position), scratch);
                scratch.len()
            }
        };
        // Whether there is a capture is hard to predict, and steps are cheap to count.
        select_unpredictable(captures > 0, captures, self.count_steps(position) as usize)
    }

    #[inline(always)]
    pub(super) fn can_move(&self, position: &Position<W>) -> bool {
        let (down, up) = position.headings();
        (W::spread(down, up) & self.empty(position)).any() || self.capturers(position).any()
    }

    /// Adds the moves that capture nothing.
    #[inline(always)]
    pub(super) fn steps(&self, position: &Position<W>, moves: &mut Vec<Move<W>>) {
        let (empty, (down, up)) = (self.empty(position), position.headings());
        if down.any() {
            Self::steps_towards(W::DOWN_LEFT, down, position.kings, empty, moves);
            Self::steps_towards(W::DOWN_RIGHT, down, position.kings, empty, moves);
        }
        if up.any() {
            Self::steps_towards(W::UP_LEFT, up, position.kings, empty, moves);
            Self::steps_towards(W::UP_RIGHT, up, position.kings, empty, moves);
        }
    }

    #[inline(always)]
    fn steps_towards(direction: i32, pieces: W, kings: W, empty: W, moves: &mut Vec<Move<W>>) {
        for from in (pieces & empty.step(-direction)).squares() {
            let mut to = from.wrapping_add_signed(direction);
            moves.push(Move::new(from, to, W::NONE));
            while CZECH && kings.has(from) && (W::of(to).step(direction) & empty).any() {
                to = to.wrapping_add_signed(direction);
                moves.push(Move::new(from, to, W::NONE));
            }
        }
    }

    #[inline(always)]
    fn count_steps(&self, position: &Position<W>) -> u32 {
        let (empty, (down, up)) = (self.empty(position), position.headings());
        let kings = position.mover & position.kings;
        let count = |pieces: W, direction| {
            // Pieces block each other, so no two reach one square from the same direction.
            let far = if CZECH { slide(kings, direction, empty) } else { W::NONE };
            (pieces.step(direction) & empty | far).count()
        };
        let mut total = 0;
        if down.any() {
            total += count(down, W::DOWN_LEFT) + count(down, W::DOWN_RIGHT);
        }
        if up.any() {
            total += count(up, W::UP_LEFT) + count(up, W::UP_RIGHT);
        }
        total
    }

    /// Shows `trail` every route of every capture by the given [`Self::capturers`].
    #[inline(always)]
    pub(super) fn captures(&self, position: &Position<W>, capturers: W, trail: &mut impl Trail<W>) {
        // A position whose address no call takes can stay in registers.
        let Position { enemy, kings, side, .. } = *position;
        Self::hunt(capturers, kings, side, enemy, self.empty(position), trail);
    }

    #[inline(never)]
    fn hunt(capturers: W, kings: W, side: Side, enemy: W, empty: W, trail: &mut impl Trail<W>) {
        for from in capturers.squares() {
            let mut hunt = Hunt { from, enemy, empty: empty | W::of(from), trail };
            match (kings.has(from), side) {
                (true, _) if CZECH => hunt.fly(from, W::NONE),
                (true, _) => hunt.jump::<0, 4>(from, W::NONE),
                (false, Side::Black) => hunt.jump::<0, 2>(from, W::NONE),
                (false, Side::White) => hunt.jump::<2, 4>(from, W::NONE),
            }
        }
    }
}

/// The search for one piece's captures. Victims stay on the board until it ends.
struct Hunt<'a, W, T> {
    from: u32,
    enemy: W,
    empty: W,
    trail: &'a mut T,
}

impl<W: Word, T: Trail<W>> Hunt<'_, W, T> {
    /// Goes on from `at` by short jumps, in the directions `FIRST..END`. A man stays a man
    /// throughout, so it stops on the row that crowns it.
    fn jump<const FIRST: usize, const END: usize>(&mut self, at: u32, victims: W) {
        self.trail.enter(at);
        let mut stuck = true;
        for &direction in &W::DIRECTIONS[FIRST..END] {
            let victim = W::of(at).step(direction) & (self.enemy ^ victims);
            if (victim.step(direction) & self.empty).any() {
                stuck = false;
                self.jump::<FIRST, END>(at.wrapping_add_signed(2 * direction), victims | victim);
            }
        }
        if stuck {
            self.trail.finish(Move::new(self.from, at, victims));
        }
        self.trail.leave();
    }

    /// Goes on from `at`, where a flying king can capture.
    fn fly(&mut self, at: u32, victims: W) {
        self.trail.enter(at);
        for direction in W::DIRECTIONS {
            let approach = W::of(at) | slide(W::of(at), direction, self.empty);
            let victim = approach.step(direction) & (self.enemy ^ victims);
            let landings = slide(victim, direction, self.empty);
            if !landings.any() {
                continue;
            }
            let victims = victims | victim;
            let onward = flying_capturers(landings, self.enemy ^ victims, self.empty);
            if onward.any() {
                onward.squares().for_each(|landing| self.fly(landing, victims));
                continue;
            }
            for landing in landings.squares() {
                self.trail.enter(landing);
                self.trail.finish(Move::new(self.from, landing, victims));
                self.trail.leave();
            }
        }
        self.trail.leave();
    }
}

/// For each direction, the squares from which a short jump passes one of `prey`, unmasked.
#[inline(always)]
fn springboards<W: Word>(prey: W, empty: W) -> [W; 4] {
    let before = |direction: i32| (empty.step(-direction) & prey).step(-direction);
    [before(W::DOWN_LEFT), before(W::DOWN_RIGHT), before(W::UP_LEFT), before(W::UP_RIGHT)]
}

/// The empty squares that `pieces` pass over until each is blocked.
#[inline(always)]
fn slide<W: Word>(pieces: W, direction: i32, empty: W) -> W {
    let (mut passed, mut front) = (W::NONE, pieces.step(direction) & empty);
    while front.any() {
        passed = passed | front;
        front = front.step(direction) & empty;
    }
    passed
}

/// Those of `squares` from which a flying king could capture one of `prey`.
#[inline]
fn flying_capturers<W: Word>(squares: W, prey: W, empty: W) -> W {
    let facing = |back: i32| {
        let exposed = empty.step(back) & prey;
        (exposed | slide(exposed, back, empty)).step(back)
    };
    squares & W::DIRECTIONS.into_iter().fold(W::NONE, |found, back| found | facing(back))
}
