//! The error for anything that a user typed.

use std::fmt::Display;

/// Input that cannot be used. The message names the cause, the place, and a form that would work.
///
/// ```
/// # use manyply_common::InputError;
/// let error = InputError::new("'z' is not a cell; write x, o or .").at("row 2");
/// assert_eq!(error.to_string(), "row 2: 'z' is not a cell; write x, o or .");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InputError(String);

impl InputError {
    /// An error with this message. Control characters are escaped, so the message may quote the
    /// user's text and still be safe on a terminal or in a log.
    pub fn new(message: impl Display) -> Self {
        Self(crate::text::printable(&message.to_string()))
    }

    /// The same error, prefixed with where it happened.
    #[must_use]
    pub fn at(self, place: impl Display) -> Self {
        Self::new(format_args!("{place}: {}", self.0))
    }
}
