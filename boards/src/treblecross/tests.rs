//! The keys and the speed hooks, against plain negamax and the theory of the game.

use std::collections::HashMap;

use manyply_common::{Game, Score, Seeded};
use manyply_search::{AnyGame, Record, oracle};

use super::rules::Treblecross;

fn legal<G: Game>(game: &G, strip: &G::Position) -> Vec<G::Move> {
    let mut moves = Vec::new();
    game.moves(strip, &mut moves);
    moves
}

fn after<G: Game>(game: &G, strip: &G::Position, mv: G::Move) -> G::Position {
    let mut next = strip.clone();
    game.play(&mut next, mv);
    next
}

/// Negamax over the shortlist, memoised by key.
fn solve<G: Game>(game: &G, strip: &G::Position, known: &mut HashMap<u128, Score>) -> Score {
    if let Some(&score) = known.get(&game.key(strip)) {
        return score;
    }
    if let Some(ending) = game.ending(strip) {
        return ending.score();
    }
    let mut moves = Vec::new();
    game.shortlist(strip, u32::MAX, &mut moves);
    let value = |mv| solve(game, &after(game, strip, mv), known).for_parent();
    let score = moves.into_iter().map(value).max().unwrap();
    assert!(game.foresee(strip).is_none_or(|foreseen| foreseen == score));
    assert!(game.bounds(strip).contains(score));
    known.insert(game.key(strip), score);
    score
}

/// The Grundy value of each heap of the octal game 0.007. A safe run of n is a heap of n + 2.
fn grundy(heaps: usize) -> Vec<usize> {
    let mut values = vec![0; 3];
    for heap in 3..=heaps {
        let options: Vec<_> = (0..=heap - 3).map(|a| values[a] ^ values[heap - 3 - a]).collect();
        values.extend((0..).find(|value| !options.contains(value)));
    }
    values
}

#[test]
fn search_agrees_with_the_grundy_values_on_empty_strips() {
    let values = grundy(62);
    // A run's key is the same on every strip, so one table serves them all.
    let mut known = HashMap::new();
    for length in (3..=60).rev() {
        let game = Treblecross::<1>::new(length);
        let score = solve(&game, &game.start(), &mut known);
        assert_eq!(score.is_win(), values[usize::from(length) + 2] != 0, "{length}");
        assert_eq!(score.is_loss(), [6, 12, 22, 30, 32, 44, 54].contains(&length), "{length}");
        if length == 60 {
            assert_eq!(score, Score::win_in(21));
            assert!(known.len() < 30_000, "{} states", known.len());
        }
    }
}

#[test]
fn search_agrees_with_the_grundy_values_in_mid_game() {
    const LENGTH: usize = 140;
    let (game, values) = (Treblecross::<16>::new(LENGTH as u16), grundy(LENGTH + 2));
    let (mut random, mut known) = (Seeded::new(3), HashMap::new());
    for _ in 0..60 {
        let mut marks: Vec<usize> = Vec::new();
        let safe = |marks: &[usize]| -> Vec<usize> {
            (0..LENGTH).filter(|cell| marks.iter().all(|mark| mark.abs_diff(*cell) > 2)).collect()
        };
        while safe(&marks).len() > 36 {
            let cells = safe(&marks);
            marks.push(cells[random.below(cells.len())]);
        }
        let cells = safe(&marks);
        let sum =
            cells.chunk_by(|a, b| a + 1 == *b).fold(0, |sum, run| sum ^ values[run.len() + 2]);
        let text: String =
            (0..LENGTH).map(|at| if marks.contains(&at) { 'x' } else { '.' }).collect();
        let score = solve(&game, &game.parse_position(&text).unwrap(), &mut known);
        assert_eq!(score.is_win(), sum != 0, "{text}");
    }
}

/// Every strip of `length` that the parser takes and that has not ended.
fn every_strip(game: &Treblecross<1>, length: u16) -> impl Iterator<Item = String> {
    let text = move |bits: u32| (0..length).map(|at| ['.', 'x'][bits as usize >> at & 1]).collect();
    (0..1 << length).map(text).filter(|text: &String| {
        game.parse_position(text).is_ok_and(|strip| game.ending(&strip).is_none())
    })
}

#[test]
fn equal_keys_have_equal_values_and_the_hooks_are_exact_at_every_depth() {
    for (length, deepest) in [(3, 4), (4, 5), (7, 7), (9, 8), (13, 3)] {
        let game = Treblecross::<1>::new(length);
        let erased = AnyGame::new(Treblecross::<1>::new(length));
        let mut by_key = HashMap::new();
        for text in every_strip(&game, length) {
            let (strip, record) =
                (game.parse_position(&text).unwrap(), Record::parse(&erased, &text).unwrap());
            let moves = legal(&game, &strip);
            let mut values = vec![Score::evaluation(game.evaluate(&strip))];
            for depth in 1..=deepest {
                let by_move = oracle::move_values(&record, depth);
                let best = by_move.iter().copied().max();
                let mut listed = Vec::new();
                game.shortlist(&strip, depth, &mut listed);
                let value = |mv| by_move[moves.iter().position(|legal| legal == mv).unwrap()];
                assert_eq!(listed.iter().map(value).max(), best, "{text} at {depth}");
                let foreseen = game.foresee(&strip).filter(|score| score.plies() <= Some(depth));
                assert!(foreseen.is_none() || foreseen == best, "{text} at {depth}");
                values.extend(best);
            }
            let facts = (values, game.plies_left(&strip));
            assert_eq!(*by_key.entry(game.key(&strip)).or_insert(facts.clone()), facts, "{text}");
        }
    }
}

#[test]
fn every_move_lowers_the_plies_left_and_keeps_the_state_true() {
    for length in 3..=13 {
        let game = Treblecross::<1>::new(length);
        for text in every_strip(&game, length) {
            let strip = game.parse_position(&text).unwrap();
            let moves = legal(&game, &strip);
            assert_eq!(game.count_moves(&strip, &mut Vec::new()), moves.len());
            for mv in moves {
                let next = after(&game, &strip, mv);
                let next_text = game.position_text(&next);
                assert_eq!(game.parse_position(&next_text).unwrap(), next);
                assert_eq!(game.ending(&next).is_some(), next_text.contains("xxx"));
                assert!(game.plies_left(&next) < game.plies_left(&strip), "{text} {mv:?}");
                assert!(game.key_after(&strip, mv).is_none_or(|key| key == game.key(&next)));
            }
            let mirror: String = text.chars().rev().collect();
            assert_eq!(game.images(&strip), [game.parse_position(&mirror).unwrap()]);
        }
    }
}

#[test]
fn the_samples_are_what_their_names_say() {
    let game = Treblecross::<1>::new(60);
    let erased = AnyGame::new(Treblecross::<1>::new(60));
    let samples: HashMap<_, _> = game.samples().into_iter().map(|it| (it.name, it.text)).collect();
    let record = |name: &str| Record::parse(&erased, &samples[name]).unwrap();
    let value = |name| oracle::best(&record(name), 3).0;
    assert_eq!(samples.len(), 7);
    assert_eq!(record("empty").text(), erased.start().text());
    assert_eq!(["win-in-one-a", "win-in-one-b"].map(value), [Score::win_in(1); 2]);
    assert_eq!(["win-in-two-a", "win-in-two-b"].map(value), [Score::win_in(3); 2]);
    assert_eq!(["midgame", "crowded"].map(|name| value(name).plies()), [None; 2]);
    let crowded = oracle::move_values(&record("crowded"), 2);
    assert_eq!(crowded.iter().filter(|value| !value.is_loss()).count(), 23);
}
