//! The positions that are searched, and how deep.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use manyply::{Event, Record, Request, Searcher};

use super::{Effort, Outcome};

/// Ordinary openings and middle games. None is its own mirror image, which would halve our work.
const POSITIONS: [(&str, [&str; 3]); 6] = [
    ("connect4", ["43", "4453", "352"]),
    ("mnk", ["d4 c2", "d4 e4 c5", "d4 c4 e5 c3 d2"]),
    ("gomoku", ["h8 i9 g9 i7 i8 g8 h10 j8 h6 h7", "h8 h9 j10 i8", "h8 i7 k9 g9 j7"]),
    ("checkers", ["11-15 23-19 8-11 22-17", "9-14 22-18 5-9", "11-16 24-20 16-19 23x16 12x19"]),
    (
        "chess",
        [
            "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7 Re1 b5 Bb3 d6 c3 O-O",
            "d4 d5 c4 e6 Nc3 Nf6 Bg5 Be7 e3 O-O Nf3 Nbd7 Rc1 c6 Bd3 dxc4",
            "e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 g6 Be3 Bg7 f3 O-O Qd2 Nc6",
        ],
    ),
    (
        "abalone",
        [
            "5/2ss2/1ssss2/1sssSS2/2ssSSs2/1SSSSs2/1SSSS2/2S3/5 1 1 b 4 19",
            "sssss/ssssss/2sss2/8/9/8/2SSS2/SSSSSS/SSSSS 0 0 b 0 1 moves a1b2 i5h5",
            "ss1SS/sssSSS/1ss1SS1/8/9/8/1SS1ss1/SSSsss/SS1ss 0 0 b 0 1 moves a1b2 a5b5",
        ],
    ),
];

/// The positions of a family's default game, without the moves that led to them.
pub fn positions(family: &str, effort: &Effort) -> Outcome<Vec<Record>> {
    let (_, texts) = POSITIONS.iter().find(|(name, _)| *name == family).ok_or("no positions")?;
    let game = manyply::games().open(family)?;
    let record = |text: &&str| Ok(Record::parse(&game, &Record::parse(&game, text)?.text())?);
    texts.iter().take(effort.positions.into()).map(record).collect()
}

/// The first depth that takes one thread `length` to reach, or the last where the game is solved
/// sooner.
pub fn depth_lasting(record: &Record, length: Duration, effort: &Effort) -> Outcome<u32> {
    let mut searcher = Searcher::new(1, effort.table_bytes())?;
    searcher.clear();
    let (reached, mut depth) = (AtomicBool::new(false), 1);
    searcher.watch(&Request::search(record.clone()).depth(255), &reached, |event| {
        if let Event::Depth(report) = event
            && !reached.fetch_or(report.elapsed >= length, Ordering::Relaxed)
        {
            depth = report.depth;
        }
    })?;
    Ok(depth)
}
