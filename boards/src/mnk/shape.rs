//! The geometry of a board of two to four dimensions, in the cell numbers of a [`Grid`].
//!
//! [`Grid`]: crate::grid::Grid

use std::cmp::Reverse;

use manyply_common::InputError;
use manyply_common::limits::MAX_CELLS;

/// Coordinates from 0. Those past the board's dimensions are 0.
pub type Point = [usize; 4];

/// The sides of a board.
#[derive(Clone, Debug)]
pub struct Shape {
    dimensions: usize,
    /// Padded with ones.
    sides: Point,
}

impl Shape {
    pub fn new(sides: &[usize]) -> Result<Self, InputError> {
        if !(2..=4).contains(&sides.len()) || sides.contains(&0) {
            return Err(InputError::new("the size has two to four sides, as in 7x7 or 4x4x4"));
        }
        let cells = sides.iter().fold(1, |cells, &side| side.saturating_mul(cells));
        if cells > MAX_CELLS {
            return Err(InputError::new(format!(
                "the board has {cells} cells, and the limit is {MAX_CELLS}, as in 32x32"
            )));
        }
        let padded = std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(1));
        Ok(Self { dimensions: sides.len(), sides: padded })
    }

    pub fn sides(&self) -> &[usize] {
        &self.sides[..self.dimensions]
    }

    pub fn cells(&self) -> usize {
        self.sides.iter().product()
    }

    /// The size as a game string has it.
    pub fn text(&self) -> String {
        self.sides().iter().map(usize::to_string).collect::<Vec<_>>().join("x")
    }

    pub fn point(&self, cell: usize) -> Point {
        digits(cell, self.sides)
    }

    /// The cell at `point`, if that is on the board.
    pub fn cell(&self, point: Point) -> Option<usize> {
        (0..4).rev().try_fold(0, |cell, axis| {
            (point[axis] < self.sides[axis]).then(|| cell * self.sides[axis] + point[axis])
        })
    }

    /// Every run of `length` cells in a straight line. The runs along one row, column or diagonal
    /// follow one another, in order.
    pub fn lines(&self, length: usize) -> Vec<Vec<usize>> {
        if length == 1 {
            return (0..self.cells()).map(|cell| vec![cell]).collect();
        }
        let mut lines = Vec::new();
        // The 81 steps lie opposite each other round number 40, which stands still.
        for step in (41..81).map(|code| digits(code, [3; 4]).map(|digit| digit as isize - 1)) {
            if (0..4).any(|axis| step[axis] != 0 && self.sides[axis] < length) {
                continue;
            }
            for from in (0..self.cells()).map(|cell| self.point(cell)) {
                let along = |steps: isize| {
                    let moved = |axis: usize| from[axis].wrapping_add_signed(step[axis] * steps);
                    self.cell(std::array::from_fn(moved))
                };
                if along(-1).is_none() {
                    let edge_to_edge: Vec<_> = (0..).map_while(along).collect();
                    lines.extend(edge_to_edge.windows(length).map(<[usize]>::to_vec));
                }
            }
        }
        lines
    }

    /// The cells on most `lines` first, then those nearest the centre, then the lowest.
    pub fn order(&self, lines: &[Vec<usize>]) -> Vec<usize> {
        let mut crossings = vec![0; self.cells()];
        for &cell in lines.iter().flatten() {
            crossings[cell] += 1;
        }
        let mut order: Vec<_> = (0..self.cells()).collect();
        order.sort_by_cached_key(|&cell| (Reverse(crossings[cell]), self.eccentricity(cell)));
        order
    }

    /// Four times the square of the distance from the centre.
    pub fn eccentricity(&self, cell: usize) -> usize {
        let point = self.point(cell);
        (0..4).map(|axis| (2 * point[axis] + 1).abs_diff(self.sides[axis]).pow(2)).sum()
    }

    /// For each reflection and rotation but the identity, where it takes each cell.
    pub fn symmetries(&self) -> Vec<Vec<usize>> {
        let points: Vec<_> = (0..self.cells()).map(|cell| self.point(cell)).collect();
        let mut maps = Vec::new();
        for source in (0..256).map(|code| digits(code, [4; 4])) {
            // A side of one cell stays as it is: moving it would only repeat a map.
            let fits = |axis: usize| match self.sides[axis] {
                1 => source[axis] == axis,
                side => side == self.sides[source[axis]] && source.contains(&axis),
            };
            if !(0..4).all(fits) {
                continue;
            }
            for flip in (0..16).map(|code| digits(code, [2; 4])) {
                let repeats = (0..4).any(|axis| flip[axis] == 1 && self.sides[axis] == 1);
                if repeats || (source, flip) == ([0, 1, 2, 3], [0; 4]) {
                    continue;
                }
                let image = |point: &Point| {
                    self.cell(std::array::from_fn(|axis| match flip[axis] {
                        0 => point[source[axis]],
                        _ => self.sides[axis] - 1 - point[source[axis]],
                    }))
                };
                maps.push(points.iter().filter_map(image).collect());
            }
        }
        maps
    }
}

/// The digits of `number`, least significant first, each in its own base.
fn digits(mut number: usize, bases: [usize; 4]) -> [usize; 4] {
    bases.map(|base| {
        let digit = number % base;
        number /= base;
        digit
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn lines_are_counted_by_the_formula_for_cubes() {
        for (side, dimensions) in [(3, 2), (3, 3), (4, 3), (3, 4), (5, 4)] {
            let shape = Shape::new(&vec![side; dimensions as usize]).unwrap();
            let expected = ((side + 2).pow(dimensions) - side.pow(dimensions)) / 2;
            assert_eq!(shape.lines(side).len(), expected);
        }
        assert_eq!(Shape::new(&[4, 4, 4]).unwrap().lines(4).len(), 76);
        assert_eq!(Shape::new(&[7, 6]).unwrap().lines(4).len(), 69);
    }

    #[test]
    fn symmetries_are_distinct_and_complete() {
        for (sides, group) in
            [(&[3, 3][..], 8), (&[4, 3], 4), (&[5, 1], 2), (&[3, 2, 3], 16), (&[2; 4], 384)]
        {
            let shape = Shape::new(sides).unwrap();
            let mut maps: BTreeSet<_> = shape.symmetries().into_iter().collect();
            assert!(maps.insert((0..shape.cells()).collect()));
            assert_eq!((maps.len(), shape.symmetries().len()), (group, group - 1), "{sides:?}");
        }
    }
}
