//! Piskvork's `.psq` game records.

use manyply_common::InputError;
use manyply_common::text::{quoted, tidy};

use crate::mnk::notation::column_letters;

const HEADER: &str = "piskvorky";

/// Where `text` starts with the header of a record, its moves on a board with these `sides`.
pub fn read(text: &str, sides: &[usize]) -> Option<Result<String, InputError>> {
    let lines = (1..).zip(text.lines().map(tidy));
    let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let (number, header) = lines.next()?;
    let (_, rest) = header
        .split_at_checked(HEADER.len())
        .filter(|(name, _)| name.eq_ignore_ascii_case(HEADER))?;
    let at = |number: usize| move |error: InputError| error.at(format_args!("line {number}"));
    let moves = lines.map_while(|(number, line)| Some(read_move(line, sides)?.map_err(at(number))));
    let moves = check_size(rest, sides).map_err(at(number)).and_then(|()| moves.collect());
    Some(moves.map(|moves: Vec<_>| moves.join(" ")))
}

/// `rest` is the header after its first word.
fn check_size(rest: &str, sides: &[usize]) -> Result<(), InputError> {
    let text = rest.split(',').next().unwrap_or_default().trim();
    let size: Result<Vec<usize>, _> =
        text.split(['x', 'X']).map(|side| side.trim().parse()).collect();
    match size.as_deref() {
        Ok(size) if size == sides => Ok(()),
        Ok([width, height]) => Err(InputError::new(format!(
            "the record's board is {width}x{height}, not {}x{}; use the game gomoku:{width}x{height}",
            sides[0], sides[1]
        ))),
        _ => Err(InputError::new(format!(
            "{} is not a size; a record starts like Piskvorky 15x15, 11:11, 0",
            quoted(text)
        ))),
    }
}

/// The cell of an `x,y,time` line, or `None` for a line of another shape.
fn read_move(line: &str, sides: &[usize]) -> Option<Result<String, InputError>> {
    let is_number = |field: &&str| {
        let digits = field.strip_prefix('-').unwrap_or(field);
        !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit())
    };
    let fields: Vec<_> = line.split(',').map(str::trim).collect();
    if fields.len() != 3 || !fields.iter().all(is_number) {
        return None;
    }
    let on_board =
        |axis: usize| fields[axis].parse().ok().filter(|at| (1..=sides[axis]).contains(at));
    Some(match (on_board(0), on_board(1)) {
        (Some(x), Some(y)) => Ok(format!("{}{y}", column_letters(x - 1))),
        _ => Err(InputError::new(format!(
            "{} is off the board; x runs from 1 to {} and y from 1 to {}",
            quoted(line),
            sides[0],
            sides[1]
        ))),
    })
}
