//! Named positions.

use manyply_common::Sample;

const MIDGAME: &str = "Equal material after the first exchanges";

pub(super) fn english(size: u32) -> Vec<Sample> {
    let midgame = match size {
        6 => "B:W13-17:B1,2,4,8,9",
        8 => "B:W19,21,25,28-32:B1-4,6,8,12,14",
        10 => "B:W24,30,32,34,37,41-44,46-50:B1-5,7,9-12,14,16-18",
        _ => "B:W42,43,45,49,50,56,58,59,61-72:B1-12,14-17,21,29,30,32",
    };
    vec![Sample::new("midgame", MIDGAME, midgame)]
}

pub(super) fn czech() -> Vec<Sample> {
    let eight_men = "W:Wa1,c1,e1,g1,b2,d2,f2,h2:Ba7,c7,e7,g7,b8,d8,f8,h8";
    vec![
        Sample::new("midgame", MIDGAME, "W:Wa1,c1,e1,g1,f2,a3,c3,f4:Bc5,f6,h6,a7,b8,d8,f8,h8"),
        Sample::new("eight-men", "The start with two ranks a side", eight_men),
    ]
}
