//! Abalone against published counts and against rules that are written out cell by cell.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::AtomicBool;

use manyply_boards::abalone::{Abalone, Layout, Move, Position};
use manyply_common::{Ending, Game, MOVE_IDS, Score, Seeded};
use manyply_search::Record;

const GAME: Abalone = Abalone::new(Layout::Standard);
const STANDARD: &str = "sssss/ssssss/2sss2/8/9/8/2SSS2/SSSSSS/SSSSS 0 0 b 0 1";
const PUSHES: &str = "1s3/2S3/3S3/1s2S3/ssSSSSss1/2Ss4/2S1s2/2S3/S1s2 5 3 b 0 1";

fn legal(position: &Position) -> Vec<Move> {
    let mut moves = Vec::new();
    GAME.moves(position, &mut moves);
    moves
}

fn after(mut position: Position, mv: Move) -> Position {
    GAME.play(&mut position, mv);
    position
}

fn ejections(position: &Position) -> Vec<Move> {
    let mut moves = Vec::new();
    GAME.tactical_moves(position, &mut moves);
    moves
}

/// Visits the unfinished positions of seeded games, in which pushes are frequent.
fn for_each_position(mut visit: impl FnMut(&Position)) {
    let mut random = Seeded::new(9);
    let starts = [Layout::Standard, Layout::Belgian, Layout::German]
        .map(|layout| Abalone::new(layout).start());
    for mut position in [&starts[..], &[GAME.parse_position(PUSHES).unwrap()]].concat().repeat(2) {
        for _ in 0..150 {
            visit(&position);
            let moves = legal(&position);
            let among = if random.below(3) == 0 { moves.len().min(3) } else { moves.len() };
            position = after(position, moves[random.below(among)]);
            if GAME.ending(&position).is_some() {
                break;
            }
        }
    }
}

fn check_perft(depths_left_out: usize) {
    let table: [(&str, &str, &[u64]); 4] = [
        ("abalone", "", &[44, 1936, 98_912, 5_045_110, 283_320_928]),
        ("abalone:start=belgian", "", &[52, 2692, 149_322, 8_270_666]),
        ("abalone,start=german", "", &[80, 6244, 493_480, 38_240_570]),
        ("abalone", PUSHES, &[69, 2638, 180_745, 7_081_648]),
    ];
    for (name, text, counts) in table {
        let record = Record::parse(&manyply_boards::games().open(name).unwrap(), text).unwrap();
        let counted: Option<Vec<_>> = (1..=counts.len() - depths_left_out)
            .map(|depth| record.position().perft(depth as u32, &AtomicBool::new(false)))
            .collect();
        assert_eq!(counted.unwrap(), counts[..counts.len() - depths_left_out], "{name} {text}");
    }
}

#[test]
fn short_perft_counts_hold() {
    check_perft(1);
}

#[test]
#[ignore = "slow"]
fn long_perft_counts_hold() {
    check_perft(0);
}

/// `S`, `s` or `.` at each (row, number), both counted from 1.
type Cells = BTreeMap<(i32, i32), char>;

fn cells(position: &Position) -> Cells {
    let text = GAME.position_text(position);
    let rows = text.split(' ').next().unwrap().rsplit('/');
    let mut cells = Cells::new();
    for (row, marks) in (1..).zip(rows) {
        let run = |mark: char| mark.to_digit(10).map_or(vec![mark], |run| vec!['.'; run as usize]);
        for (number, mark) in ((row - 4).max(1)..).zip(marks.chars().flat_map(run)) {
            cells.insert((row, number), mark);
        }
    }
    cells
}

/// The text of each legal move, with the board that it leaves.
fn naive_moves(board: &Cells, own: char) -> BTreeMap<String, Cells> {
    let other = if own == 'S' { 's' } else { 'S' };
    let name = |(row, number): (i32, i32)| format!("{}{number}", (b'`' + row as u8) as char);
    let step = |cell: (i32, i32), by: (i32, i32), n| (cell.0 + by.0 * n, cell.1 + by.1 * n);
    let run = |cell, by, mark| {
        (0..).take_while(|&n| board.get(&step(cell, by, n)) == Some(&mark)).count() as i32
    };
    let shifted = |line: Vec<(i32, i32)>, by| {
        let mut next = board.clone();
        next.extend(line.iter().map(|&cell| (cell, '.')));
        next.extend(line.iter().map(|&cell| (step(cell, by, 1), board[&cell])));
        next.retain(|cell, _| board.contains_key(cell));
        next
    };
    let axes = [(0, 1), (1, 0), (1, 1)];
    let mut moves = BTreeMap::new();
    for (&cell, _) in board.iter().filter(|&(_, &mark)| mark == own) {
        for by in axes.into_iter().flat_map(|(rows, numbers)| [(rows, numbers), (-rows, -numbers)])
        {
            let marbles = run(cell, by, own);
            let pushed = run(step(cell, by, marbles), by, other);
            let has_room = board
                .get(&step(cell, by, marbles + pushed))
                .map_or(pushed > 0, |&mark| mark == '.');
            if marbles <= 3 && pushed < marbles && has_room {
                let line = (0..marbles + pushed).map(|n| step(cell, by, n)).collect();
                moves.insert(name(cell) + &name(step(cell, by, 1)), shifted(line, by));
            }
            for axis in axes {
                for marbles in 2..=run(cell, axis, own).min(3) {
                    let line: Vec<_> = (0..marbles).map(|n| step(cell, axis, n)).collect();
                    if line.iter().all(|&cell| board.get(&step(cell, by, 1)) == Some(&'.')) {
                        let spelling = [cell, step(cell, axis, marbles - 1), step(cell, by, 1)];
                        moves.insert(spelling.map(name).concat(), shifted(line, by));
                    }
                }
            }
        }
    }
    moves
}

#[test]
fn moves_match_the_naive_rules() {
    let mut turn = 0;
    for_each_position(|position| {
        turn += 1;
        if turn % 5 != 0 {
            return;
        }
        let text = GAME.position_text(position);
        let expected = naive_moves(&cells(position), if text.contains('b') { 'S' } else { 's' });
        let outcome = |mv| (GAME.move_text(position, mv), cells(&after(*position, mv)));
        assert_eq!(legal(position).len(), expected.len(), "{text}");
        assert_eq!(
            BTreeMap::from_iter(legal(position).into_iter().map(outcome)),
            expected,
            "{text}"
        );
    });
}

#[test]
fn incremental_state_and_speed_hooks_match_playing_each_move() {
    let (mut ejections_seen, mut wins_seen) = (0, 0);
    for_each_position(|position| {
        assert_eq!(GAME.parse_position(&GAME.position_text(position)), Ok(*position));
        let moves = legal(position);
        assert_eq!(GAME.count_moves(position, &mut Vec::new()), moves.len());
        let ids: HashSet<_> = moves.iter().map(|&mv| GAME.move_id(mv)).collect();
        assert!(ids.len() == moves.len() && ids.iter().all(|&id| id < MOVE_IDS));
        let (mut ejecting, mut wins) = (Vec::new(), false);
        for mv in moves {
            let child = after(*position, mv);
            assert_eq!(GAME.key_after(position, mv), Some(GAME.key(&child)));
            if GAME.clock(&child).unwrap().plies == 0 {
                ejecting.push(mv);
            }
            wins |= GAME.ending(&child).is_some();
        }
        assert_eq!(ejections(position), ejecting);
        assert_eq!(GAME.foresee(position), wins.then_some(Score::win_in(1)));
        ejections_seen += ejecting.len();
        wins_seen += usize::from(wins);
    });
    assert!(ejections_seen > 50 && wins_seen > 0, "{ejections_seen} {wins_seen}");
}

#[test]
fn pushes_come_first_in_order_and_in_priority() {
    let position = GAME.parse_position(PUSHES).unwrap();
    let whites =
        |position| Vec::from_iter(cells(&position).into_iter().filter(|cell| cell.1 == 's'));
    let is_quiet = |&mv: &Move| whites(after(position, mv)) == whites(position);
    let mut moves = legal(&position);
    assert!(!is_quiet(&moves[0]) && moves.is_sorted_by_key(is_quiet));
    moves.sort_by_key(|&mv| -GAME.priority(&position, mv));
    assert!(moves.is_sorted_by_key(is_quiet));
    assert!(ejections(&position).contains(&moves[0]));
}

#[test]
fn images_keep_the_evaluation_and_the_moves() {
    let traits = |position: &Position| {
        let mut replies: Vec<_> =
            legal(position).into_iter().map(|mv| GAME.evaluate(&after(*position, mv))).collect();
        replies.sort_unstable();
        (GAME.evaluate(position), ejections(position).len(), replies)
    };
    for_each_position(|position| {
        assert!(GAME.images(position).iter().all(|image| traits(image) == traits(position)));
    });
    let lopsided = GAME.parse_position(PUSHES).unwrap();
    let keys: HashSet<_> = GAME.images(&lopsided).iter().map(|image| GAME.key(image)).collect();
    assert!(keys.len() == 11 && !keys.contains(&GAME.key(&lopsided)));
}

#[test]
fn a_side_that_cannot_move_has_lost() {
    let walled_in = "5/6/7/7s/7sS/6sS/5sS/sssssS/SSSSS 5 5";
    let ending =
        |side| GAME.ending(&GAME.parse_position(&format!("{walled_in} {side} 0 1")).unwrap());
    assert_eq!((ending('b'), ending('w')), (Some(Ending::Loss), None));
}

#[test]
fn moves_are_read_in_both_spellings_or_refused_with_a_cause() {
    let start = GAME.start();
    let read = |text| GAME.parse_move(&start, text).map(|mv| GAME.move_text(&start, mv));
    for (text, canonical) in [("A1B2", "a1b2"), ("c3c5d3", "c3c5d3"), ("c5c3d5", "c3c5d3")] {
        assert_eq!(read(text).unwrap(), canonical);
    }
    for (text, cause) in [
        ("a1", "is not a move"),
        ("a1é", "is not a move"),
        ("a6b6", "a6, which is off the board"),
        ("g5f5", "marble of Black's on g5"),
        ("c3e5", "neighbour of c3"),
        ("a1a2", "up to three marbles"),
        ("c3c5c4", "sideways"),
    ] {
        let error = read(text).expect_err(text).to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn bad_positions_name_their_cause() {
    let game = manyply_boards::games().open("abalone").unwrap();
    for (text, cause) in [
        (STANDARD.replace(" 0 1", ""), "6 fields, not 4"),
        (STANDARD.replace("/9", ""), "9 rows"),
        (STANDARD.replace("/9", "/8"), "row E has 9 cells, not 8"),
        (STANDARD.replace("/9", "/8ß"), "'ß' in row E"),
        (STANDARD.replace("/9", "/8S"), "Black has 15 marbles"),
        (STANDARD.replace("0 0", "1 0"), "White has 14 marbles on the board and 1 ejected"),
        (STANDARD.replace("0 0", "0 7"), "from 0 to 6"),
        (STANDARD.replace('b', "x"), "b or w"),
        (STANDARD.replace("0 1", "0 99999999999"), "move number"),
        (STANDARD.replace("ssssss", "6").replace("0 0", "6 0"), "the game ended"),
    ] {
        let error = Record::parse(&game, &text).expect_err(&text).to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_line_is_cut_where_its_position_ends() {
    for tail in ["", " -35", ";win", "\t# é"] {
        assert_eq!(GAME.find_position(&format!("{STANDARD}{tail}")), Some(STANDARD));
    }
    assert_eq!(GAME.find_position("a1b2 i5h5"), None);
}

#[test]
fn the_drawing_shows_rows_and_numbers() {
    let drawing = [
        "    I s s s s s",
        "   H s s s s s s",
        "  G . . s s s . .",
        " F . . . . . . . .",
        "E . . . . . . . . .",
        " D . . . . . . . . 9",
        "  C . . S S S . . 8",
        "   B S S S S S S 7",
        "    A S S S S S 6",
        "       1 2 3 4 5",
        "Black (S) to move; ejected by Black 0, by White 0",
    ];
    assert_eq!(GAME.draw(&GAME.start()), drawing.join("\n"));
}

#[test]
fn every_legal_move_is_recalled_by_its_id_and_no_other() {
    for_each_position(|position| {
        let recalled: Vec<_> = (0..MOVE_IDS).filter_map(|id| GAME.recall(position, id)).collect();
        assert_eq!(recalled, legal(position), "{}", GAME.position_text(position));
    });
}
