//! Game strings: `name[:size][,key=value]…`.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::InputError;
use crate::text::{quoted, tidy};

/// A game string, split into its parts and in lower case.
///
/// ```
/// # use manyply_common::GameSpec;
/// let spec: GameSpec = "MNK:7x7, k=3".parse()?;
/// assert_eq!((spec.name(), spec.size()), ("mnk", &[7, 7][..]));
/// assert_eq!(spec.number("k", 1..=7)?, Some(3));
/// # Ok::<(), manyply_common::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameSpec {
    name: String,
    size: Vec<usize>,
    parameters: Vec<(String, String)>,
}

impl GameSpec {
    /// The family's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The sides of the board, each at least 1. It is empty where no size was given.
    pub fn size(&self) -> &[usize] {
        &self.size
    }

    /// The keys of the parameters that were given.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().map(|(key, _)| key.as_str())
    }

    /// The text of a parameter.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.parameters.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    /// A parameter that must be a number within `range`.
    pub fn number<T>(&self, key: &str, range: RangeInclusive<T>) -> Result<Option<T>, InputError>
    where
        T: FromStr + PartialOrd + Display,
    {
        let Some(text) = self.text(key) else { return Ok(None) };
        match text.parse() {
            Ok(number) if range.contains(&number) => Ok(Some(number)),
            _ => Err(InputError::new(format!(
                "{key} must be a number from {} to {}, not {}",
                range.start(),
                range.end(),
                quoted(text)
            ))),
        }
    }

    /// A parameter that must be one of the named `choices`.
    pub fn choice<T: Copy>(
        &self,
        key: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, InputError> {
        let Some(text) = self.text(key) else { return Ok(None) };
        match choices.iter().find(|(name, _)| *name == text) {
            Some(&(_, choice)) => Ok(Some(choice)),
            None => {
                let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
                let names = names.join(", ");
                Err(InputError::new(format!("{key} must be one of {names}, not {}", quoted(text))))
            }
        }
    }

    fn add_parameter(&mut self, part: &str) -> Result<(), InputError> {
        let Some((key, value)) = part.split_once('=') else {
            return Err(InputError::new(format!(
                "{} is not a parameter; write name[:size][,key=value], as in mnk:7x7,k=3",
                quoted(part)
            )));
        };
        if self.text(key.trim()).is_some() {
            return Err(InputError::new(format!("{} is given twice", quoted(key.trim()))));
        }
        self.parameters.push((key.trim().to_owned(), value.trim().to_owned()));
        Ok(())
    }
}

impl FromStr for GameSpec {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let text = tidy(text).to_lowercase();
        let mut parts = text.split(',').map(str::trim);
        let head = parts.next().unwrap_or_default();
        let (name, after_colon) = head.split_once(':').map_or((head, None), |(a, b)| (a, Some(b)));
        let mut spec = Self { name: name.trim().to_owned(), size: vec![], parameters: vec![] };
        match after_colon {
            Some(parameter) if parameter.contains('=') => spec.add_parameter(parameter)?,
            Some(size) => spec.size = parse_size(size)?,
            None => {}
        }
        for part in parts {
            spec.add_parameter(part)?;
        }
        Ok(spec)
    }
}

fn parse_size(text: &str) -> Result<Vec<usize>, InputError> {
    // Sides this small cannot overflow when a game multiplies them.
    let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=9999).contains(side));
    let sides: Option<Vec<usize>> = text.split(['x', '×']).map(side).collect();
    sides.filter(|sides| sides.len() <= 4).ok_or_else(|| {
        InputError::new(format!(
            "{} is not a size; write one to four sides, as in 7x6, of at most {} cells in all",
            quoted(text),
            crate::limits::MAX_CELLS
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_may_follow_the_colon() {
        assert_eq!("gomoku:rule=exact".parse::<GameSpec>(), "gomoku,rule=exact".parse());
    }

    #[test]
    fn malformed_strings_name_the_cause() {
        for (text, cause) in [
            ("mnk:0x3", "not a size"),
            ("mnk:3x", "not a size"),
            ("mnk:3x3,k", "not a parameter"),
            ("mnk:3x3,k=3,k=2", "given twice"),
        ] {
            let error = text.parse::<GameSpec>().unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
