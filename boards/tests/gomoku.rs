//! Gomoku against a naive referee and evaluation, and plain negamax.

mod lines;

use std::sync::atomic::AtomicBool;

use lines::{after, moves, open, playout, refusal};
use manyply_boards::gomoku::{Gomoku, Rule};
use manyply_common::{Ending, Game, Score, Seeded};
use manyply_search::{Record, Request, oracle};

const RULES: [Rule; 2] = [Rule::Free, Rule::Exact];

fn gomoku(width: usize, height: usize, rule: Rule, near: usize) -> Gomoku {
    Gomoku::new(width, height, rule, near).unwrap()
}

fn record(game: &str, text: &str) -> Record {
    Record::parse(&open(game), text).unwrap()
}

#[test]
fn perft_counts_every_cell_without_near() {
    let perft = |game, depth| open(game).start().perft(depth, &AtomicBool::new(false)).unwrap();
    assert_eq!(perft("gomoku,near=0", 3), 225 * 224 * 223);
    assert_eq!(perft("gomoku:32x32,near=0", 2), 1024 * 1023);
    assert_eq!([1, 2].map(|depth| perft("gomoku", depth)), [1, 24]);
    // Beside the centre a second stone adds three cells, and diagonally five.
    assert_eq!(perft("gomoku,near=1", 3), 4 * 10 + 4 * 12);
}

#[test]
fn random_games_follow_the_rules() {
    fn check<G: Game>(game: &G, sides: &[usize], rule: Rule, games: usize) {
        let mut random = Seeded::new(1);
        for positions in (0..games).map(|_| playout(game, &mut random)) {
            for position in positions.iter().rev().step_by(1 + positions.len() / 20) {
                let text = game.position_text(position);
                let wins = |&run: &usize| run == 5 || (run > 5 && rule == Rule::Free);
                let won = lines::runs(sides, &text).iter().any(wins);
                let full = (!text.contains('.')).then_some(Ending::Draw);
                assert_eq!(game.ending(position), won.then_some(Ending::Loss).or(full), "{text}");
                lines::assert_consistent(game, position);
            }
        }
    }
    for rule in RULES {
        check(&gomoku(5, 5, rule, 0), &[5, 5], rule, 3);
        check(&gomoku(5, 32, rule, 1), &[5, 32], rule, 2);
        check(&gomoku(32, 6, rule, 1), &[32, 6], rule, 2);
        check(&gomoku(15, 15, rule, 2), &[15, 15], rule, 2);
        check(&Gomoku::<16>::new(32, 32, rule, 0).unwrap(), &[32, 32], rule, 1);
    }
}

/// The worth of the windows of five that hold only `side`'s stones, from a position's text.
fn naive_worth(text: &str, side: u8) -> i32 {
    let rows: Vec<_> = text.split('/').map(str::as_bytes).collect();
    let mut worth = 0;
    for (y, x) in (0..rows.len()).flat_map(|y| (0..rows[0].len()).map(move |x| (y, x))) {
        for (down, right) in [(0, 1), (1, 0), (1, 1), (1, -1)] {
            let mark = |steps: isize| {
                let row = rows.get(y.checked_add_signed(down * steps)?)?;
                let mark = *row.get(x.checked_add_signed(right * steps)?)?;
                (mark == side || mark == b'.').then_some(usize::from(mark == side))
            };
            worth += (0..5).map(mark).sum::<Option<usize>>().map_or(0, |n| [0, 2, 12, 60, 0, 0][n]);
        }
    }
    worth
}

#[test]
fn the_evaluation_and_the_forced_moves_match_naive_ones() {
    for rule in RULES {
        let (game, mut random) = (gomoku(9, 7, rule, 0), Seeded::new(2));
        for positions in (0..10).map(|_| playout(&game, &mut random)) {
            for (ply, position) in positions.iter().enumerate().rev().skip(1) {
                let wins = |position: &_| -> Vec<_> {
                    let wins =
                        |&mv: &_| game.ending(&after(&game, position, mv)) == Some(Ending::Loss);
                    moves(&game, position).into_iter().filter(wins).collect()
                };
                let (text, all) = (game.position_text(position), moves(&game, position));
                let (mut expected, mut forced) = (wins(position), Vec::new());
                if expected.is_empty() && all.len() > 1 {
                    let replies = all[..2].iter().flat_map(|&mv| wins(&after(&game, position, mv)));
                    let replies: Vec<_> = replies.collect();
                    expected = all.iter().copied().filter(|mv| replies.contains(mv)).collect();
                }
                game.tactical_moves(position, &mut forced);
                assert!(all.len() == 1 || forced == expected, "{text}");
                if forced.is_empty() {
                    let [own, other] = [ply, ply + 1].map(|ply| naive_worth(&text, b"xo"[ply % 2]));
                    assert_eq!(game.evaluate(position), 6 * own - 5 * other, "{text}");
                }
            }
        }
    }
}

fn check_hooks(games: usize, leaves: usize) {
    let mut random = Seeded::new(3);
    for (rule, (width, height, near)) in RULES
        .into_iter()
        .flat_map(|rule| [(7, 5, 0), (8, 7, 1), (12, 5, 2)].map(|size| (rule, size)))
    {
        let game = gomoku(width, height, rule, near);
        let erased = open(&game.name());
        for position in
            (0..games).flat_map(|_| playout(&game, &mut random).into_iter().rev().skip(1))
        {
            // Under `near`, later plies have more moves than the first.
            let empty = game.plies_left(&position).unwrap() as usize;
            let deepest = leaves.ilog(empty.clamp(2, moves(&game, &position).len() + 12));
            (1..=deepest).for_each(|depth| lines::assert_hooks(&game, &erased, &position, depth));
        }
    }
}

#[test]
fn hooks_agree_with_negamax() {
    check_hooks(2, 2_500);
}

#[test]
#[ignore = "slow"]
fn hooks_agree_with_deeper_negamax() {
    check_hooks(4, 40_000);
}

#[test]
fn an_overline_wins_only_under_the_free_rule() {
    let six = "a1 a3 b1 b3 c1 c3 e1 e3 f1 g5 d1";
    assert_eq!(record("gomoku:7x5,near=0", six).final_score(), Some(Score::loss_in(0)));
    let exact = record("gomoku:7x5,near=0,rule=exact", six);
    assert_eq!(exact.final_score(), None);
    assert_eq!(oracle::best(&exact, 1).0, Score::win_in(1));
}

#[test]
fn fours_are_played_out_past_the_horizon() {
    let open_three = record("gomoku", "h8 h9 i8 j10 g8 f10");
    assert_eq!(oracle::best(&open_three, 1).0, Score::win_in(3));
}

#[test]
fn a_small_board_is_a_draw() {
    let report = lines::run(Request::solve(record("gomoku:5x5,near=0", "c3b2d2b4b3d3c4c2a5e1a3")));
    assert_eq!(report.score, Some(Score::DRAW));
}

#[test]
fn depth_four_beats_weaker_players() {
    lines::assert_depth_four_wins("gomoku", 10);
}

#[test]
fn samples_are_what_they_claim() {
    for game in ["gomoku:11x11", "gomoku:11x11,near=1", "gomoku:11x11,near=0,rule=exact"] {
        lines::assert_six_boards(game);
    }
    ["gomoku", "gomoku:11x11"].into_iter().for_each(lines::assert_undecided_midgame);
}

#[test]
fn game_strings_are_canonical_or_refused() {
    for (typed, name) in [
        ("gomoku:15x15,near=2,rule=free", "gomoku"),
        ("gomoku:19", "gomoku:19x19"),
        ("gomoku:32x5,near=0,rule=exact", "gomoku:32x5,rule=exact,near=0"),
    ] {
        assert_eq!((open(typed).name(), open(name).name()), (name, name));
    }
    assert_eq!(open("gomoku,rule=exact").restriction().unwrap().lifted, "gomoku,rule=exact,near=0");
    assert_eq!(open("gomoku,near=0").restriction(), None);
    for game in ["gomoku:4x9", "gomoku:33x5", "gomoku:5x5x5", "gomoku,rule=renju"] {
        assert!(manyply_boards::games().open(game).is_err(), "{game}");
    }
}

#[test]
fn impossible_positions_are_refused() {
    let two_fives = "xxxxx../oo.oo../xxxxx../oo.oo../o......";
    assert!(refusal("gomoku:7x5", two_fives).contains("before its last move"));
    let six = "xxxxxx./oo.oo../......./......./o.....o";
    assert!(refusal("gomoku:7x5", six).contains("yet o has moved since"));
    assert_eq!(record("gomoku:7x5,rule=exact", six).final_score(), None);
}

#[test]
fn psq_records_are_read() {
    let game = gomoku(12, 10, Rule::Free, 2);
    let read = |text| game.read_record(text).map(|moves| moves.map_err(|error| error.to_string()));
    let file =
        "\u{feff}Piskvorky 12x10, 11:11, 0\r\n6,5,0\r\n\r\n12, 10,250\r\npbrain.exe\r\n1,1,0";
    assert_eq!(read(file), Some(Ok("f5 l10".to_owned())));
    assert_eq!((read("f5 l10"), read("piskvorké 12x10")), (None, None));
    for (file, cause) in [
        ("Piskvorky 20x20, 11:11, 0\n1,1,0", "use the game gomoku:20x20"),
        ("Piskvorky large", "line 1: 'large' is not a size"),
        ("Piskvorky 12x10,\n1,1,0\n1,11,0", "line 3: '1,11,0' is off the board"),
    ] {
        assert!(read(file).unwrap().unwrap_err().contains(cause), "{file}");
    }
}
