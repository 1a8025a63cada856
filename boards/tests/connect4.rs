//! Connect Four against published counts, and against rules written on plain arrays.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;

use manyply_boards::connect4::{Connect4, Standard};
use manyply_boards::games;
use manyply_common::{Ending, Game, Interval, Score, Seeded};
use manyply_search::Record;

/// Both word sizes, each full to its last bit, and boards too low or too narrow for some lines.
const SIZES: [(u32, u32); 22] = [
    (1, 1),
    (1, 63),
    (1, 127),
    (2, 31),
    (3, 3),
    (3, 20),
    (4, 4),
    (4, 15),
    (4, 31),
    (5, 5),
    (6, 7),
    (7, 5),
    (7, 6),
    (8, 7),
    (8, 8),
    (9, 6),
    (11, 10),
    (16, 7),
    (21, 2),
    (32, 1),
    (32, 3),
    (64, 1),
];

/// Calls `$check(game, empty board)` on each size, in the type that the registry would choose.
macro_rules! on_each_size {
    ($check:ident) => {
        for (width, height) in SIZES {
            let board = Naive::new(width, height);
            match width * (height + 1) {
                _ if (width, height) == (7, 6) => $check(&Standard::new(7, 6), &board),
                ..=64 => $check(&Connect4::<u64>::new(width, height), &board),
                _ => $check(&Connect4::<u128>::new(width, height), &board),
            }
        }
    };
}

/// A board as its columns of letters, each from the bottom.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Naive {
    columns: Vec<Vec<char>>,
    height: usize,
    won: bool,
}

impl Naive {
    fn new(width: u32, height: u32) -> Self {
        Self { columns: vec![Vec::new(); width as usize], height: height as usize, won: false }
    }

    fn is_usual(&self) -> bool {
        (5..=8).contains(&self.columns.len())
    }

    fn stones(&self) -> usize {
        self.columns.iter().map(Vec::len).sum()
    }

    fn empty_cells(&self) -> usize {
        self.columns.len() * self.height - self.stones()
    }

    fn at(&self, column: isize, row: isize) -> Option<char> {
        self.columns.get(usize::try_from(column).ok()?)?.get(usize::try_from(row).ok()?).copied()
    }

    /// The columns with room, from the centre outwards and left before right.
    fn moves(&self) -> Vec<usize> {
        let width = self.columns.len();
        let inwards = (0..width).map(|n| if n % 2 == 0 { width - 1 - n / 2 } else { n / 2 });
        inwards.rev().filter(|&column| self.columns[column].len() < self.height).collect()
    }

    /// The letters of the side to move and of its opponent.
    fn letters(&self) -> [char; 2] {
        if self.stones().is_multiple_of(2) { ['x', 'o'] } else { ['o', 'x'] }
    }

    fn wins(&self, column: usize, letter: char) -> bool {
        let (x, y) = (column as isize, self.columns[column].len() as isize);
        let run = |dx: isize, dy: isize| {
            (1..).take_while(|n| self.at(x + n * dx, y + n * dy) == Some(letter)).count()
        };
        [(1, 0), (0, 1), (1, 1), (1, -1)].iter().any(|&(dx, dy)| run(dx, dy) + run(-dx, -dy) >= 3)
    }

    fn after(&self, column: usize) -> Self {
        let letter = self.letters()[0];
        let mut next = Self { won: self.wins(column, letter), ..self.clone() };
        next.columns[column].push(letter);
        next
    }

    fn ending(&self) -> Option<Ending> {
        if self.won {
            Some(Ending::Loss)
        } else {
            (self.empty_cells() == 0).then_some(Ending::Draw)
        }
    }

    fn text(&self) -> String {
        let row = |row| self.columns.iter().map(|column| column.get(row).unwrap_or(&'.')).collect();
        (0..self.height).rev().map(row).collect::<Vec<String>>().join("/")
    }

    /// A random column. A `patient` player makes the game last: it blocks, and wins only if it must.
    fn pick(&self, patient: bool, random: &mut Seeded) -> usize {
        let (mut moves, [own, other]) = (self.moves(), self.letters());
        let start = random.below(moves.len());
        moves.rotate_left(start);
        let haste = |&column: &usize| (self.wins(column, own), !self.wins(column, other));
        if patient { moves.into_iter().min_by_key(haste).unwrap() } else { moves[0] }
    }

    /// A later position with no four and at most `cells` empty cells.
    fn filled(&self, cells: usize, random: &mut Seeded) -> Self {
        let mut line = vec![self.clone()];
        while let Some(board) = line.last().filter(|board| board.empty_cells() > cells) {
            match board.after(board.pick(true, random)) {
                next if next.won => line.truncate(1 + random.below(line.len())),
                next => line.push(next),
            }
        }
        line.pop().unwrap()
    }
}

fn columns<G: Game>(game: &G, position: &G::Position, moves: &[G::Move]) -> Vec<usize> {
    moves.iter().map(|&mv| game.move_text(position, mv).parse::<usize>().unwrap() - 1).collect()
}

fn refusal(game: &str, text: &str) -> String {
    games().open(game).and_then(|game| Record::parse(&game, text)).unwrap_err().to_string()
}

#[test]
fn perft_gives_the_published_counts() {
    let (start, stop) = (games().open("connect4").unwrap().start(), AtomicBool::new(false));
    let counts: Vec<_> = (1..=8).map(|depth| start.perft(depth, &stop).unwrap()).collect();
    assert_eq!(counts, [7, 49, 343, 2401, 16807, 117649, 823536, 5673234]);
}

#[test]
fn plain_arrays_agree_on_moves_endings_and_texts() {
    fn check(game: &impl Game, empty: &Naive) {
        let (listed, mut random) = (games().open(&game.name()).unwrap(), Seeded::new(1));
        for round in 0..12 {
            let (mut position, mut board) = (game.start(), empty.clone());
            loop {
                let text = board.text();
                assert_eq!(game.position_text(&position), text);
                assert_eq!(game.ending(&position), board.ending(), "{text}");
                let parsed = Record::parse(&listed, &text).unwrap();
                assert_eq!(parsed.position().key(), game.key(&position), "{text}");
                assert_eq!(parsed.final_score(), board.ending().map(Ending::score), "{text}");
                if board.ending().is_some() {
                    break;
                }
                assert_eq!(parsed.position().evaluate().get(), game.evaluate(&position), "{text}");
                let mut moves = Vec::new();
                game.moves(&position, &mut moves);
                assert_eq!(columns(game, &position, &moves), board.moves(), "{text}");
                assert_eq!(game.count_moves(&position, &mut Vec::new()), moves.len(), "{text}");

                let column = board.pick(round % 3 == 0, &mut random);
                let mv = game.parse_move(&position, &(column + 1).to_string()).unwrap();
                game.play(&mut position, mv);
                board = board.after(column);
            }
        }
    }
    on_each_size!(check);
}

/// Solves late positions by trying every move, and holds the game's shortcuts to each value.
struct Solver<'a, G> {
    game: &'a G,
    values: HashMap<Naive, Score>,
    /// The value of each solving key.
    by_key: HashMap<u128, Score>,
    /// How often the rule of answering on top proved a draw at best, and a loss.
    proofs: [usize; 2],
}

impl<G: Game> Solver<'_, G> {
    fn value(&mut self, board: &Naive, position: &G::Position) -> Score {
        if let Some(value) = board.ending().map(Ending::score).or(self.values.get(board).copied()) {
            return value;
        }
        let game = self.game;
        let mut by_column = vec![-Score::INFINITY; board.columns.len()];
        let mut moves = Vec::new();
        game.moves(position, &mut moves);
        for (&mv, column) in moves.iter().zip(board.moves()) {
            let mut child = position.clone();
            game.play(&mut child, mv);
            by_column[column] = self.value(&board.after(column), &child).for_parent();
        }
        let value = *by_column.iter().max().unwrap();

        let Interval { lower, upper } = game.bounds(position);
        assert!(lower <= value && value <= upper, "{}: {value}, {lower} to {upper}", board.text());
        let plain = value.plies().is_some_and(|plies| plies <= 2).then_some(value);
        assert_eq!(game.foresee(position), plain, "{}", board.text());
        moves.clear();
        game.shortlist(position, board.empty_cells() as u32, &mut moves);
        let kept = columns(game, position, &moves).into_iter().map(|column| by_column[column]);
        assert_eq!(kept.max(), Some(value), "{}", board.text());
        if let Some(key) = game.solving_key(position) {
            assert_eq!(*self.by_key.entry(key).or_insert(value), value, "{}", board.text());
        }

        if plain.is_none() && board.empty_cells() >= 4 && !upper.is_win() {
            self.proofs[usize::from(upper.is_loss())] += 1;
        }
        self.values.insert(board.clone(), value);
        value
    }
}

/// Solves all that follows from `rounds` positions with `cells` empty cells.
fn check_late_positions(game: &impl Game, empty: &Naive, rounds: usize, cells: usize) {
    let mut random = Seeded::new(2);
    let mut solver =
        Solver { game, values: HashMap::new(), by_key: HashMap::new(), proofs: [0; 2] };
    for _ in 0..rounds {
        let board = empty.filled(cells, &mut random);
        solver.value(&board, &game.parse_position(&board.text()).unwrap());
    }
    println!("{}: {} positions, {:?} proofs", game.name(), solver.values.len(), solver.proofs);
    assert!(
        !empty.is_usual() || !solver.proofs.contains(&0),
        "{}: the rule went untested",
        game.name()
    );
}

#[test]
fn bounds_and_shortlists_hold_in_late_positions() {
    fn check(game: &impl Game, empty: &Naive) {
        check_late_positions(game, empty, if empty.is_usual() { 60 } else { 6 }, 8);
    }
    on_each_size!(check);
}

#[test]
#[ignore = "slow"]
fn bounds_and_shortlists_hold_further_from_the_end() {
    fn check(game: &impl Game, empty: &Naive) {
        check_late_positions(game, empty, 15, if empty.columns.len() <= 11 { 12 } else { 9 });
    }
    on_each_size!(check);
}

#[test]
fn moves_run_together_only_where_columns_have_one_digit() {
    let text = |game, moves| Record::parse(&games().open(game).unwrap(), moves).unwrap().text();
    assert_eq!(text("connect4", "4453"), "......./......./......./......./...o.../..oxx..");
    assert_eq!(text("connect4:9x2", "119"), "o......../x.......x");
    assert_eq!(text("connect4:11x2", "11"), ".........../..........x");
    assert_eq!(text("connect4:11x2", "10 1, 11"), ".........../o........xx");
}

#[test]
fn refusals_name_their_cause() {
    for (game, text, cause) in [
        ("connect4:12x10", "", "132, and the limit is 128"),
        ("connect4:9999x9999", "", "the limit is 128"),
        ("connect4:7", "", "a width and a height"),
        ("connect4:4x4x4", "", "a width and a height"),
        ("connect4:0x6", "", "not a size"),
        ("connect4,k=5", "", "unknown parameter 'k'"),
        ("connect4", "448", "'8' is not a column"),
        ("connect4", "40", "'0' is not a column"),
        ("connect4", "4é", "'é' is not a column"),
        ("connect4", "4444444", "'4' is a full column; legal moves: 3 5 2 6 1 7"),
        ("connect4", "12121212", "move 8: '2' follows the end of the game"),
        ("connect4:11x10", "4453", "'4453' is not a column"),
        ("connect4:4x4", "..../..../x...", "has 4 rows"),
        ("connect4:4x4", "..../..../..../x....", "4 cells wide"),
        ("connect4:4x4", "..../..../..../r...", "'r' is not a cell"),
        ("connect4:4x4", "..../..../..../xx..", "2 x and 0 o"),
        ("connect4:4x4", "..../.o../..../.x..", "column 2, row 3 from the bottom, has an empty"),
        ("connect4:4x4", "..../..../x.../o...", "o moved last, but it has no stone on top"),
        ("connect4:4x4", "x.../xo../xo../xoo.", "x has four in a row, yet o moved after it"),
        ("connect4:6x3", "....../ooxo../xxxx.o", "x moved last, but it had four in a row before"),
    ] {
        let message = refusal(game, text);
        assert!(message.contains(cause), "{game} {text}: {message}");
    }
}
