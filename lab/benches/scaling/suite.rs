//! The positions of the scaling benchmark: fixed openings and middle games, on which the constants
//! are tuned, and a seeded suite on which they never are.

use std::cmp::Reverse;
use std::collections::HashSet;

use manyply_common::Seeded;
use manyply_search::{Record, Request, SearchError, Searcher};

/// A game, the share of the node budget that its positions must reach, and the positions.
pub const SUITE: [(&str, f64, [&str; 4]); 5] = [
    (
        "chess",
        1.0,
        [
            "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7 Re1 b5 Bb3 d6 c3 O-O",
            "d4 d5 c4 e6 Nc3 Nf6 Bg5 Be7 e3 O-O Nf3 Nbd7 Rc1 c6 Bd3 dxc4 Bxc4",
            "e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 g6 Be3 Bg7 f3 O-O Qd2 Nc6",
            "d4 Nf6 c4 g6 Nc3 Bg7 e4 d6 Nf3 O-O Be2 e5 O-O Nc6 d5 Ne7",
        ],
    ),
    (
        "abalone",
        1.0,
        [
            "5/2ss2/1ssss2/1sssSS2/2ssSSs2/1SSSSs2/1SSSS2/2S3/5 1 1 b 4 19",
            "sssss/ssssss/2sss2/8/9/8/2SSS2/SSSSSS/SSSSS 0 0 b 0 1 moves a1b2 i5h5",
            "ss1SS/sssSSS/1ss1SS1/8/9/8/1SS1ss1/SSSsss/SS1ss 0 0 b 0 1 moves a1b2 a5b5",
            "5/ss2SS/sss1SSS/1ss2SS1/9/1SS2ss1/SSS1sss/SS2ss/5 0 0 b 0 1 moves b1c2 b6c6",
        ],
    ),
    (
        "gomoku",
        0.3,
        ["h8 i9 g9 i7 i8 g8 h10 j8 h6 h7", "h8 h9 j10 i8", "h8 i7 k9 g9 j7", "h8 g7 e9 i9 f6 g9"],
    ),
    ("connect4", 1.0, ["43", "4453", "352", "45"]),
    (
        "checkers",
        1.0,
        [
            "11-15 23-19 8-11 22-17",
            "9-14 22-18 5-9",
            "11-16 24-20 16-19 23x16 12x19",
            "10-15 21-17 11-16 17-13",
        ],
    ),
];

/// How many plies the seeded positions of each game of [`SUITE`] are from its start. Connect Four
/// would otherwise be solved within the budget.
const SEEDED_PLIES: [usize; 5] = [16, 12, 5, 3, 6];
/// Each of their moves is one of this many best, in a search of this depth.
const CHOICE: usize = 3;
const CHOOSING_DEPTH: u32 = 4;

/// The position with this `number` for the `game` of [`SUITE`], in the suite that `seed` chooses.
/// It differs from the fixed positions and from those with lower numbers, and from their mirror images.
pub fn seeded(seed: u64, game: usize, number: usize) -> Result<String, SearchError> {
    let (name, _, fixed) = SUITE[game];
    let rules = manyply_boards::games().open(name)?;
    let key = |text: &str| {
        Record::parse(&rules, text).map(|record| record.position().erased().symmetric_key())
    };
    let mut taken = fixed.into_iter().map(key).collect::<Result<HashSet<_>, _>>()?;
    let mut line = String::new();
    for number in 0..=number as u64 {
        let mut random = Seeded::new(seed ^ (game as u64) << 32 ^ number << 48);
        loop {
            line = self_play(Record::new(&rules), SEEDED_PLIES[game], &mut random)?;
            if taken.insert(key(&line)?) {
                break;
            }
        }
    }
    Ok(line)
}

/// A line of so many `plies` of good moves from the `record`.
fn self_play(mut record: Record, plies: usize, random: &mut Seeded) -> Result<String, SearchError> {
    let (mut searcher, mut line) = (Searcher::new(1, 1 << 20)?, Vec::new());
    for _ in 0..plies {
        let request = Request::search(record.clone()).depth(CHOOSING_DEPTH).all_moves();
        let mut moves = searcher.run(&request)?.moves;
        moves.sort_by_key(|mv| Reverse(mv.bounds.lower));
        line.push(moves.swap_remove(random.below(CHOICE.min(moves.len()))).text);
        record.play(&line[line.len() - 1])?;
    }
    Ok(line.join(" "))
}
