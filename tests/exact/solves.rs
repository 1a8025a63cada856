//! `solve` against published values and plain negamax.

use manyply_common::{Outcome, Score, Seeded};
use manyply_search::{Goal, Record, Request, Searcher, oracle};

use crate::cases::{CASES, Case};

fn solve(searcher: &mut Searcher, game: &str, moves: &str) -> (Option<Outcome>, Option<u32>) {
    let record = Record::parse(&manyply::games().open(game).unwrap(), moves).unwrap();
    let report = searcher.run(&Request::solve(record.clone())).unwrap();
    assert!(report.complete);
    if let Some(plies) = report.plies() {
        let mut end = record;
        end.play(&report.pv.join(" ")).unwrap();
        assert!(end.final_score().is_some() && report.pv.len() == plies as usize, "{report:?}");
    }
    (report.outcome, report.plies())
}

#[test]
fn small_boards_have_their_published_values() {
    let mut searcher = Searcher::new(2, 32 << 20).unwrap();
    let (draw, win, loss) = ((Some(Outcome::Draw), None), Some(Outcome::Win), Some(Outcome::Loss));
    for (game, value) in [
        ("tictactoe", draw),
        ("mnk:4x3,k=3", (win, Some(7))),
        ("mnk:5x3,k=3", (win, Some(7))),
        ("mnk:4x4,k=3", (win, Some(5))),
        ("mnk:5x5,k=3", (win, Some(5))),
        ("mnk:3x3x3", (win, Some(7))),
        ("mnk:4x4,k=4", draw),
        ("mnk:5x4,k=4", draw),
        ("mnk:6x5,k=4", (win, Some(11))),
        ("connect4:4x4", draw),
        ("connect4:5x4", draw),
        ("connect4:5x5", draw),
        ("connect4:6x4", (loss, Some(24))),
        ("treblecross:60", (win, Some(21))),
    ] {
        assert_eq!(solve(&mut searcher, game, ""), value, "{game}");
    }
}

#[test]
#[ignore = "slow"]
fn larger_boards_have_their_published_values() {
    let mut searcher = Searcher::new(2, 256 << 20).unwrap();
    let (draw, win, loss) = (Some(Outcome::Draw), Some(Outcome::Win), Some(Outcome::Loss));
    for (game, value) in [
        ("mnk:5x5,k=4", (draw, None)),
        ("mnk:7x7,k=4", (win, Some(11))),
        ("connect4:6x5", (draw, None)),
        ("connect4:7x4", (draw, None)),
        ("connect4:8x4", (loss, Some(32))),
        ("connect4:6x6", (loss, Some(36))),
    ] {
        assert_eq!(solve(&mut searcher, game, ""), value, "{game}");
    }
    for (moves, outcome) in [("45461667", win), ("35333571", loss), ("13333111", draw)] {
        assert_eq!(solve(&mut searcher, "connect4", moves).0, outcome, "{moves}");
    }
}

/// The cases whose depth reaches the end of the game.
pub fn endgames() -> impl Iterator<Item = &'static Case> {
    let ends =
        |case: &&Case| case.record.position().plies_left().is_some_and(|plies| plies <= case.depth);
    CASES.iter().filter(ends).filter(|case| case.record.game().restriction().is_none())
}

#[test]
fn strong_weak_and_score_only_solves_agree_with_the_oracle() {
    let mut random = Seeded::new(5);
    let mut searchers = [Searcher::new(1, 64).unwrap(), Searcher::new(5, 1 << 16).unwrap()];
    assert!(endgames().count() >= 30);
    for case in endgames() {
        let signs: Vec<_> = oracle::move_values(&case.record, case.depth)
            .iter()
            .map(|value| value.get().signum())
            .collect();
        let sign = *signs.iter().max().unwrap();
        let keeps = case
            .record
            .position()
            .move_text(signs.iter().position(|&other| other == sign).unwrap());
        for searcher in &mut searchers {
            let mut request = case.request(&mut random);
            (request.options.goal, request.options.depth) = (Goal::Solve, None);
            let strong = searcher.run(&request).unwrap();
            case.verify(&request, &strong, "solve");

            let quick = searcher.run(&request.clone().score_only()).unwrap();
            assert_eq!((quick.score, quick.best_move()), (strong.score, None));

            request.options.goal = Goal::Weak;
            let weak = searcher.run(&request).unwrap();
            let expected = (Some(Score::new(sign)), Some(&*keeps), strong.outcome, None);
            assert_eq!(
                (weak.score, weak.best_move(), weak.outcome, weak.plies()),
                expected,
                "{request:?}"
            );
        }
    }
}

#[test]
fn a_solve_cut_short_gives_only_bounds() {
    let record = Record::new(&manyply::games().open("connect4").unwrap());
    let report =
        Searcher::new(2, 1 << 20).unwrap().run(&Request::solve(record).nodes(200_000)).unwrap();
    assert_eq!((report.score, report.best_move(), report.complete), (None, None, false));
    assert_eq!(report.moves.len(), 7);
    assert!(
        report.moves[0].bounds.contains(Score::win_in(41))
            && report.moves[0].bounds.upper < Score::win_in(5)
    );
}

/// The Grundy value of each run of safe cells, by the octal game 0.007.
fn grundy_values() -> Vec<usize> {
    let mut values = vec![0; 3];
    for heap in 3..=64 {
        let options: Vec<_> =
            (0..=heap - 3).map(|left| values[left] ^ values[heap - 3 - left]).collect();
        values.push((0..).find(|value| !options.contains(value)).unwrap());
    }
    values
}

#[test]
fn treblecross_solves_agree_with_the_grundy_values() {
    let (grundy, mut random) = (grundy_values(), Seeded::new(6));
    let mut searcher = Searcher::new(2, 32 << 20).unwrap();
    for length in 3..=60 {
        let mut strip = vec![b'.'; length];
        let safe = |strip: &[u8], cell: usize| {
            !strip[cell.saturating_sub(2)..length.min(cell + 3)].contains(&b'x')
        };
        for _ in 0..3 {
            let flags: Vec<_> = (0..length).map(|cell| safe(&strip, cell)).collect();
            let sum = flags.split(|safe| !safe).fold(0, |sum, run| sum ^ grundy[run.len() + 2]);
            let text = String::from_utf8(strip.clone()).unwrap();
            let outcome = solve(&mut searcher, &format!("treblecross:{length}"), &text).0;
            assert_eq!(
                outcome,
                Some(if sum == 0 { Outcome::Loss } else { Outcome::Win }),
                "{text}"
            );
            for cell in [random.below(length), random.below(length)] {
                if safe(&strip, cell) {
                    strip[cell] = b'x';
                }
            }
        }
    }
}
