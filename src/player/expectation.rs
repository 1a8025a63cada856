//! The principal variation, carried from one move to the next.

use manyply_search::Record;

/// The line that the last search expected, each move with the key of the position before it.
#[derive(Default)]
pub struct Expectation(Vec<(u128, String)>);

impl Expectation {
    /// As much of `line` as is legal from `record`.
    pub fn new(record: &Record, line: &[String]) -> Self {
        let mut position = record.position().clone();
        let step = |text: &String| {
            let key = position.key();
            position = position.play(position.parse_move(text).ok()?);
            Some((key, text.clone()))
        };
        Self(line.iter().map_while(step).collect())
    }

    /// The rest of the line, where the game has followed it to `record`.
    pub fn line_from(&self, record: &Record) -> Vec<String> {
        let here = record.position().key();
        self.0.iter().skip_while(|(key, _)| *key != here).map(|(_, text)| text.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_goes_on_only_where_the_game_followed_it() {
        let game = crate::games().open("connect4").unwrap();
        let after = |moves| Record::parse(&game, moves).unwrap();
        let expectation = Expectation::new(&after(""), &["4", "3", "5", "6"].map(String::from));
        assert_eq!(expectation.line_from(&after("43")), ["5", "6"]);
        assert_eq!(expectation.line_from(&after("44")), [""; 0]);
    }
}
