//! New records, and notes in old ones.

use manyply_common::Seeded;
use manyply_records::{
    Header, MainLine, Mark, Note, Settings, Syntax, annotated, read_text, record_of,
};
use manyply_search::Record;

use crate::support::{rules, stream};

/// `text` with a note on every move, whose variation is the game's first move there.
fn with_notes(game: &str, text: &[u8]) -> Vec<u8> {
    let entry = stream(game, text, Settings::default()).next().unwrap().unwrap();
    let note = Note { mark: Some(Mark::Mistake), comment: "n]}".to_owned(), variation: vec![0] };
    let played = entry.main_line.unwrap();
    annotated(&entry.record.unwrap(), &played, &vec![note; played.moves.len()])
}

#[test]
fn notes_go_between_what_a_record_has() {
    let pgn = with_notes("chess", b"[White \"M\xfcller\"]\n\n1. e4! {a} (1. d4) e5 ; b\n2. Nf3");
    let expected = b"[White \"M\xfcller\"]\n\n1. e4! {a} {n]} (1. d4) ( 1. a3 )\n1... e5 $2 ; b\n{n]}\n( 1... a5 )\n2. Nf3 $2 {n]} ( 2. a3 )\n*\n";
    assert_eq!(pgn.escape_ascii().to_string(), expected.escape_ascii().to_string());

    let sgf = with_notes("othello", b"(;GM[2];B[f5]C[a];W[f6]TE[1](;B[e6])(;B[d3]))");
    let expected = "(;GM[2]\n(;B[f5]C[a n\\]}]BM[1]\n(;W[f6]TE[1]C[n\\]}](;B[e6]C[n\\]}]BM[1])\n(;B[dc])(;B[d3]))\n(;W[fd]))\n(;B[dc]))\n";
    assert_eq!(String::from_utf8(sgf).unwrap(), expected);
}

#[test]
fn notes_do_not_cut_a_wrongly_numbered_game_in_two() {
    let noted = with_notes("checkers", b"[Event \"x\"]\n1. 9-14 22-18 1. 5-9 *");
    let plies = stream("checkers", &noted[..], Settings::default())
        .map(|entry| entry.unwrap().main_line.unwrap().moves.len());
    assert_eq!(Vec::from_iter(plies), [3]);
}

#[test]
fn every_game_reads_the_records_that_it_writes() {
    let (games, mut random) = (manyply_boards::games(), Seeded::new(18));
    for name in games.families().iter().flat_map(|family| family.game_strings()) {
        let rules = rules(name);
        for (syntax, plies_before) in
            [(Syntax::Tagged, 0), (Syntax::Tagged, 3), (Syntax::Sgf, 0), (Syntax::Sgf, 3)]
        {
            let mut play = |start: Record, plies| {
                let mut game = MainLine::new(start);
                while game.moves.len() < plies && game.end.final_score().is_none() {
                    game.play(random.below(game.end.position().move_count()));
                }
                game
            };
            let start = play(Record::new(&rules.game()), plies_before).end;
            let game = play(start, 70);
            let header = Header { players: Some(["<a> \"]", "\\"]), ..Header::default() };
            let record = record_of(&game, header, syntax, &rules).unwrap();
            let is_sgf = syntax == Syntax::Sgf
                && ["gomoku", "othello", "hex"].iter().any(|family| name.starts_with(family));
            assert!(
                record.bytes.starts_with(b"(;") == is_sgf || game.start.text().ends_with("swapped"),
                "{name}"
            );
            assert_eq!(record.tag(rules.game().conventions().sides[0]), Some("<a> \"]"));

            let noted = String::from_utf8(with_notes(name, &record.bytes)).unwrap();
            let read = read_text(&rules, &noted).main_line.unwrap();
            assert_eq!((read.moves, read.end.text()), (game.moves, game.end.text()), "{noted}");
        }
    }
}
