//! m,n,k against published counts and values, a naive referee and plain negamax.

mod lines;

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;

use lines::{after, moves, open, playout, refusal};
use manyply_boards::mnk::{LargeMnk, MediumMnk, SmallMnk};
use manyply_common::{Ending, Game, Score, Seeded};
use manyply_search::{Record, Request};

/// Calls a generic function on games of every type, dimension and `near`.
macro_rules! for_each_game {
    ($check:ident) => {
        for (sides, k, near) in [
            (&[3, 3][..], 3, 0),
            (&[4, 4], 3, 0),
            (&[5, 4], 4, 0),
            (&[5, 4], 4, 1),
            (&[9, 2], 4, 1),
            (&[12, 1], 3, 0),
            (&[3, 2], 1, 1),
            (&[2, 2, 2], 2, 0),
            (&[3, 3, 2], 3, 0),
        ] {
            $check(&SmallMnk::new(sides, k, near).unwrap(), sides, k);
            $check(&LargeMnk::new(sides, k, near).unwrap(), sides, k);
        }
        $check(&MediumMnk::new(&[6, 6], 3, 1).unwrap(), &[6, 6], 3);
        $check(&MediumMnk::new(&[4, 4, 4], 4, 0).unwrap(), &[4, 4, 4], 4);
        $check(&MediumMnk::new(&[8, 8], 7, 0).unwrap(), &[8, 8], 7);
        $check(&LargeMnk::new(&[3, 3, 3, 3], 3, 0).unwrap(), &[3, 3, 3, 3], 3);
        $check(&LargeMnk::new(&[28, 3], 4, 2).unwrap(), &[28, 3], 4);
    };
}

#[test]
fn perft_counts_hold() {
    for (game, counts) in [
        ("tictactoe", &[9, 72, 504, 3024, 15120, 54720, 148176, 200448, 127872][..]),
        ("mnk:4x3", &[12, 132, 1320, 11880, 95040, 622944]),
        ("mnk:3x3x3", &[27, 702, 17550, 421200]),
        ("mnk:32x32", &[1024, 1024 * 1023]),
    ] {
        for (depth, &count) in (1..).zip(counts) {
            let counted = open(game).start().perft(depth, &AtomicBool::new(false));
            assert_eq!(counted, Some(count), "{game} at depth {depth}");
        }
    }
}

#[test]
fn random_games_follow_the_rules() {
    fn check<G: Game>(game: &G, sides: &[usize], k: usize) {
        let mut random = Seeded::new(1);
        for position in (0..3).flat_map(|_| playout(game, &mut random)) {
            let text = game.position_text(&position);
            let won = lines::runs(sides, &text).iter().any(|&run| run >= k);
            let full = (!text.contains('.')).then_some(Ending::Draw);
            assert_eq!(game.ending(&position), won.then_some(Ending::Loss).or(full), "{text}");
            lines::assert_consistent(game, &position);
        }
    }
    for_each_game!(check);
}

#[test]
fn small_and_large_types_agree() {
    let (medium, large) = (MediumMnk::new(&[7, 7], 4, 0), LargeMnk::new(&[7, 7], 4, 0));
    let (medium, large, mut random) = (medium.unwrap(), large.unwrap(), Seeded::new(2));
    for position in (0..20).flat_map(|_| playout(&medium, &mut random).into_iter().rev().skip(1)) {
        let same = large.parse_position(&medium.position_text(&position)).unwrap();
        assert_eq!(medium.evaluate(&position), large.evaluate(&same));
        assert_eq!(medium.bounds(&position), large.bounds(&same));
    }
}

#[test]
fn hooks_agree_with_negamax_at_every_depth() {
    fn check<G: Game>(game: &G, _sides: &[usize], _k: usize) {
        let (erased, mut random) = (open(&game.name()), Seeded::new(3));
        for position in (0..4).flat_map(|_| playout(game, &mut random).into_iter().rev().skip(1)) {
            let left = u64::from(game.plies_left(&position).unwrap());
            let mut leaves = 1;
            for depth in 1..=left {
                leaves *= left + 1 - depth;
                if leaves > 12_000 {
                    break;
                }
                lines::assert_hooks(game, &erased, &position, depth as u32);
            }
        }
    }
    for_each_game!(check);
}

/// The true value by plain negamax with a memory, checking the hooks at every position on the way.
fn checked_value<G: Game>(
    game: &G,
    position: &G::Position,
    known: &mut HashMap<String, Score>,
) -> Score {
    let text = game.position_text(position);
    if let Some(value) = game.ending(position).map(Ending::score).or(known.get(&text).copied()) {
        return value;
    }
    let mut best = |moves: Vec<G::Move>| {
        let value = |mv| checked_value(game, &after(game, position, mv), known).for_parent();
        moves.into_iter().map(value).max()
    };
    let mut shortlist = Vec::new();
    game.shortlist(position, game.plies_left(position).unwrap(), &mut shortlist);
    let value = best(moves(game, position)).unwrap();
    assert_eq!(best(shortlist), Some(value), "{text}");
    assert_eq!(game.foresee(position).unwrap_or(value), value, "{text}");
    assert!(game.bounds(position).contains(value), "{text}");
    known.insert(text, value);
    value
}

fn check_endgames(games: usize, empty: u32) {
    let mut random = Seeded::new(4);
    for (sides, k) in [(&[4, 4][..], 3), (&[4, 4], 4), (&[5, 5], 4), (&[7, 4], 4), (&[6, 6], 5)] {
        let game = SmallMnk::new(sides, k, 0).unwrap();
        for position in (0..games).flat_map(|_| playout(&game, &mut random)) {
            if game.plies_left(&position) == Some(empty) {
                checked_value(&game, &position, &mut HashMap::new());
            }
        }
    }
}

#[test]
fn hooks_agree_with_brute_force_to_the_end() {
    let game = SmallMnk::new(&[3, 3], 3, 0).unwrap();
    assert_eq!(checked_value(&game, &game.start(), &mut HashMap::new()), Score::DRAW);
    check_endgames(2, 8);
}

/// A position that is not over, as its text and brute force show it.
struct Solved<'a> {
    game: &'a SmallMnk,
    position: <SmallMnk as Game>::Position,
    text: &'a str,
    value: Score,
    /// The empty cells of each line that is open to the mover, and to the other side.
    open: [Vec<Vec<String>>; 2],
    /// The true value of each move.
    moves: HashMap<String, Score>,
    shortlist: Vec<String>,
}

/// Calls `check` on every position of some endgames. It says whether its rule applied, which must
/// be often.
fn assert_often(check: impl Fn(&Solved) -> bool) {
    let (mut random, mut cases) = (Seeded::new(5), 0);
    for (width, height, k) in [(4, 4, 4), (5, 4, 4), (5, 5, 4), (5, 5, 5)] {
        let (game, mut known) = (SmallMnk::new(&[width, height], k, 0).unwrap(), HashMap::new());
        for position in (0..3).flat_map(|_| playout(&game, &mut random)) {
            if game.plies_left(&position) == Some(7) {
                checked_value(&game, &position, &mut known);
            }
        }
        for (text, value) in known.clone() {
            let position = game.parse_position(&text).unwrap();
            let name = |mv| game.move_text(&position, mv);
            let mut shortlist = Vec::new();
            game.shortlist(&position, game.plies_left(&position).unwrap(), &mut shortlist);
            let shortlist = shortlist.into_iter().map(name).collect();
            let valued = |mv| {
                (
                    name(mv),
                    checked_value(&game, &after(&game, &position, mv), &mut known).for_parent(),
                )
            };
            let moves = moves(&game, &position).into_iter().map(valued).collect();
            let stones = text.matches(['x', 'o']).count();
            let open = [stones, stones + 1].map(|ply| open_lines(&text, k, b"xo"[ply % 2]));
            let solved =
                Solved { game: &game, position, text: &text, value, open, moves, shortlist };
            cases += usize::from(check(&solved));
        }
    }
    assert!(cases >= 200, "only {cases} cases");
}

/// The empty cells of each line that holds only `side`'s stones, from a position's text.
fn open_lines(text: &str, k: usize, side: u8) -> Vec<Vec<String>> {
    let rows: Vec<_> = text.rsplit('/').map(str::as_bytes).collect();
    let line = |x: usize, y: usize, (right, up): (isize, isize)| {
        let mut empty = Vec::new();
        for steps in 0..k as isize {
            let (x, y) = (x.checked_add_signed(right * steps)?, y.checked_add_signed(up * steps)?);
            match *rows.get(y)?.get(x)? {
                b'.' => empty.push(format!("{}{}", char::from(b'a' + x as u8), y + 1)),
                mark if mark != side => return None,
                _ => {}
            }
        }
        Some(empty)
    };
    let cells = (0..rows.len()).flat_map(|y| (0..rows[0].len()).map(move |x| (x, y)));
    let steps = [(1, 0), (0, 1), (1, 1), (1, -1)];
    cells.flat_map(|(x, y)| steps.map(|step| line(x, y, step))).flatten().collect()
}

#[test]
fn a_forced_block_is_the_only_move_tried_and_the_best() {
    assert_often(|solved| {
        let [wins, threats] = solved.open.each_ref().map(|lines| {
            lines.iter().filter(|empty| empty.len() == 1).flatten().collect::<Vec<_>>()
        });
        let applies = wins.is_empty() && !threats.is_empty();
        if applies {
            let [block] = &solved.shortlist[..] else { panic!("{}", solved.text) };
            assert!(threats.contains(&block), "{}", solved.text);
            assert_eq!(solved.moves[block], solved.value, "{}", solved.text);
        }
        applies
    });
}

#[test]
fn a_dead_cell_is_skipped_and_no_other_is_worse() {
    assert_often(|solved| {
        let is_live = |cell: &String| solved.open.iter().flatten().any(|line| line.contains(cell));
        let (live, dead): (Vec<_>, Vec<_>) =
            solved.moves.iter().partition(|(cell, _)| is_live(cell));
        // Against a fork that cannot be stopped, any one move is tried.
        let applies = !live.is_empty() && !dead.is_empty() && solved.value != Score::loss_in(4);
        if applies {
            assert!(solved.shortlist.iter().all(is_live), "{}", solved.text);
            let worst = live.iter().map(|&(_, value)| value).min();
            assert!(dead.iter().all(|&(_, value)| Some(value) <= worst), "{}", solved.text);
        }
        applies
    });
}

#[test]
fn a_side_below_the_erdos_selfridge_bound_never_wins() {
    for (side, limit) in [(0, 0.5), (1, 1.0)] {
        assert_often(|solved| {
            let needs = || solved.open[side].iter().map(Vec::len);
            let potential: f64 = needs().map(|need| 0.5_f64.powi(need as i32)).sum();
            // Only where it has the turns to fill a line does the potential prove anything new.
            let turns = (solved.moves.len() + 1 - side) / 2;
            let applies = potential < limit && needs().any(|need| need <= turns);
            if applies {
                let bounds = solved.game.bounds(&solved.position);
                let wins = |score: Score| if side == 0 { score.is_win() } else { score.is_loss() };
                assert!(
                    ![solved.value, bounds.lower, bounds.upper].into_iter().any(wins),
                    "{}",
                    solved.text
                );
            }
            applies
        });
    }
}

#[test]
#[ignore = "slow"]
fn hooks_agree_with_brute_force_on_longer_endgames() {
    check_endgames(8, 11);
}

fn assert_solved(games: &[(&str, Score)]) {
    for &(game, value) in games {
        let report = lines::run(Request::solve(Record::new(&open(game))).nodes(50_000_000));
        assert_eq!(report.score, Some(value), "{game}");
    }
}

#[test]
fn small_boards_have_their_known_values() {
    assert_solved(&[
        ("mnk:4x3", Score::win_in(7)),
        ("mnk:5x3", Score::win_in(7)),
        ("mnk:4x4,k=3", Score::win_in(5)),
        ("mnk:5x5,k=3", Score::win_in(5)),
        ("mnk:3x3x3", Score::win_in(7)),
        ("mnk:4x4", Score::DRAW),
        ("mnk:5x4", Score::DRAW),
        ("mnk:5x5,k=4", Score::DRAW),
        ("mnk:5x5", Score::DRAW),
    ]);
}

#[test]
#[ignore = "slow"]
fn larger_boards_have_their_known_values() {
    assert_solved(&[
        ("mnk:6x4", Score::DRAW),
        ("mnk:7x4", Score::DRAW),
        ("mnk:6x5,k=4", Score::win_in(11)),
        ("mnk:6x6,k=4", Score::win_in(11)),
        ("mnk:7x7,k=4", Score::win_in(11)),
    ]);
}

#[test]
fn weak_solutions_take_few_nodes() {
    for (game, sign, nodes) in [("mnk:5x5,k=4", 0, 500_000), ("mnk:7x7,k=4", 1, 2_000_000)] {
        let report = lines::run(Request::solve_weakly(Record::new(&open(game))).nodes(nodes));
        assert_eq!(report.score, Some(Score::new(sign)), "{game}");
    }
}

#[test]
fn depth_four_beats_weaker_players() {
    lines::assert_depth_four_wins("mnk:9x9", 5);
}

#[test]
fn samples_are_what_they_claim() {
    ["mnk:7x7,k=3", "mnk:7x7,k=3,near=1"].into_iter().for_each(lines::assert_six_boards);
    for game in ["tictactoe", "mnk:5x5,k=4", "mnk", "mnk:4x4x4"] {
        lines::assert_undecided_midgame(game);
    }
}

#[test]
fn game_strings_are_canonical_or_refused() {
    for (typed, name) in [
        ("tictactoe", "mnk:3x3,k=3"),
        ("mnk", "mnk:7x7,k=5"),
        ("mnk:6x4,near=0", "mnk:6x4,k=4"),
        ("mnk:1024x1,near=2,k=1024", "mnk:1024x1,k=1024,near=2"),
        ("mnk:1x1", "mnk:1x1,k=1"),
    ] {
        assert_eq!((open(typed).name(), open(name).name()), (name, name));
    }
    assert_eq!(open("mnk:6x4,near=1").restriction().unwrap().lifted, "mnk:6x4,k=4");
    for (game, cause) in [
        ("mnk:7", "two to four sides"),
        ("mnk:33x32", "limit is 1024"),
        ("mnk:9999x9999x9999x9999", "limit is 1024"),
        ("mnk:4x3,k=5", "from 1 to 4"),
    ] {
        let error = manyply_boards::games().open(game).unwrap_err().to_string();
        assert!(error.contains(cause), "{game}: {error}");
    }
}

#[test]
fn moves_have_their_names_and_order() {
    let record = |game, text| Record::parse(&open(game), text).unwrap();
    assert_eq!(record("tictactoe", "").legal_moves().join(" "), "b2 a1 c1 a3 c3 b1 a2 c2 b3");
    assert_eq!(record("tictactoe", "1. A1b2 2. c2").text(), ".../.ox/x..");
    assert_eq!(record("mnk:2x2x2", "a1.1b2.2").text(), "../x.//.o/..");
    assert_eq!(record("mnk:28x1,k=3", "z1aa1").text(), format!("{}xo.", ".".repeat(25)));
    assert_eq!(record("mnk:5x5,near=1", "").legal_moves(), ["c3"]);
    assert_eq!(record("mnk:4x3,near=1", "..../..../x...").legal_moves(), ["b2", "b1", "a2"]);
}

#[test]
fn impossible_input_is_refused_with_its_cause() {
    for (game, text, cause) in [
        ("tictactoe", "b2 b2", "move 2: 'b2' is taken"),
        ("tictactoe", "d1", "off the board (cells run from a1 to c3)"),
        ("tictactoe", "a0", "off the board"),
        ("tictactoe", "zzzzzzzzzzzzzzzzzz99999999999999999999999", "off the board"),
        ("tictactoe", "é1", "not a cell"),
        ("mnk:3x3x3", "b2", "not a cell (cells run from a1.1 to c3.3)"),
        ("tictactoe", "xx./.../...", "2 x and 0 o"),
        ("tictactoe", "xxx/ooo/...", "x has a line from a3 to c3 and o has a line from a2 to c2"),
        ("tictactoe", "xxx/oo./o..", "yet o has moved since"),
        ("mnk:6x3", "xxxxxx/oo.oo./.....o", "before its last move"),
    ] {
        assert!(refusal(game, text).contains(cause), "{text}: {}", refusal(game, text));
    }
    assert!(Record::parse(&open("tictactoe"), "xxx/xoo/xoo").is_ok());
}
