//! SGF for Gomoku, Hex and Othello.

use std::io::{self, Read};

use manyply_common::limits::MAX_NESTING;
use manyply_records::Settings;

use crate::support::{assert_reads, assert_refused, file, outcome, saved_again, stream};

#[test]
fn the_main_line_takes_the_first_variation() {
    let text = "(;FF[4]GM[4]SZ[15]PB[Zoë]C[a \\] (;B[aa\\]) b\nc]\n;Black[hh]\n(;W[ih]BM[1];B [hi]\n(;W[ii])(;W[aa]))\n(;W[bb]))(;B[ao])\n(\n;GM[4])\n";
    for bytes in saved_again(text)
        .into_iter()
        .chain([text.to_lowercase().into(), text.replace("Black", "B").to_uppercase().into()])
    {
        let lowered = String::from_utf8_lossy(&bytes).replace("black", "b").into_bytes();
        assert_reads(
            "gomoku",
            if bytes.starts_with(b"(;ff") { lowered } else { bytes },
            &["h8 i8 h9 i9", "a15", ""],
        );
    }
}

#[test]
fn a_variation_that_names_a_property_of_the_root_starts_no_new_game() {
    for rest in ["C[as on SZ[19\\]]", "C[a\n(;GM[4\\]\n]", "N[STAFF[1\\]]", "SZ[15]"] {
        let text = format!("(;GM[4];B[hh]\n(;W[ih]{rest})\n(;C[SZ[9\\]];W[aa]))(;GM[4];B[bb])");
        assert_reads("gomoku", text, &["h8 i8", "b2"]);
    }
}

#[test]
fn each_game_has_its_own_moves_and_setup() {
    assert_reads(
        "hex,swap=on",
        "(;GM[11]SZ[11];B[a2];W[swap-pieces];B[F10];W[resign])",
        &["a2 swap f10"],
    );
    assert_reads("hex", "(;GM[11];B[a2];W[swap-sides];W[c3])(;SZ[11];W[ab];B[cc])", &["a2 c3"; 2]);
    assert_reads("hex:3x4", "(;GM[11]SZ[3:4]AB[a1:a2]AW[c4];W[b2])", &["a1 c4 a2 b2"]);
    assert_reads("gomoku", "(;GM[4];AB[aa][bb]AW[cc][dd]AE[dd]PL[W])", &["a1 c3 b2"]);
    assert_reads(
        "othello",
        "(;GM[2];B[f5];W[df])(;GM[2]AB[de][ed]AW[dd][ee];B[fe])",
        &["f5 d6", "f5"],
    );
    for pass in ["", ";B[]", ";B[pass]"] {
        let text = format!("(;GM[2]SZ[4]AB[bb:cc]AW[aa]PL[B]{pass};W[dd])");
        assert_eq!(file("othello:4x4", text)[0].1.as_deref(), Ok("O----OX--XO----O X"));
    }
}

#[test]
fn a_bad_game_spoils_only_itself() {
    for (game, cause) in [
        ("(;GM[1];B[hh])", "GM[1]"),
        ("(;GM[4]SZ[19];B[hh])", "gomoku:19x19"),
        ("(;GM[4];B[hh]\n;W[hh])", "line 3: White's move 1: 'h8' is taken"),
        ("(;GM[4];B[hh];B[ii])", "other side"),
        ("(;GM[4];B[hh]W[ii])", "two moves"),
        ("(;GM[4];B[hh];AW[ii])", "after the first move"),
        ("(;GM[4]AB[aa][bb])", "AB and AW"),
        ("(;GM[4]AB[zz])", "not a point"),
        ("(;GM[4];B[hh]", "never closed"),
        ("(;GM[4];B[hh]C[open", "value is never closed"),
        ("(;GM[4];B hh;W[ii])", "no value"),
        ("(;GM[4];B[hh]?)", "'?' has no place"),
        (&format!("(;GM[4]{}", "(;C[]".repeat(MAX_NESTING + 1)), "limit of 1000"),
    ] {
        assert_reads(
            "gomoku",
            format!("(;B[aa])\n{game}\n(;GM[4];B[bb])"),
            &["a1", &format!("!{cause}"), "b2"],
        );
    }
    assert_reads("chess", "(;GM[3])", &["!SGF is for"]);
    let endless = stream("gomoku", b"(;C[".chain(io::repeat(b'\n')), Settings::default()).next();
    assert_refused(outcome(endless.unwrap().unwrap().main_line.map(|game| game.end)), "64 KiB");
}
