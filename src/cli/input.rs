//! Standard input as lines that a person or another program types.

use std::io::{self, BufRead, Read};

use manyply_common::InputError;
use manyply_common::limits::MAX_TEXT;

/// The next line without its end and surrounding blanks, or `None` at the end of the input.
///
/// A line over the limit is read to its end, and is an error.
pub fn read_line() -> Option<Result<String, InputError>> {
    line_of(&mut io::stdin().lock())
}

fn line_of(input: &mut impl BufRead) -> Option<Result<String, InputError>> {
    let mut bytes = Vec::new();
    // A terminal that has hung up gives an error, and never an end.
    input.take(MAX_TEXT as u64 + 1).read_until(b'\n', &mut bytes).ok().filter(|&read| read > 0)?;
    if bytes.len() > MAX_TEXT && !bytes.ends_with(b"\n") {
        _ = input.skip_until(b'\n');
        let limit = MAX_TEXT / 1024;
        return Some(Err(InputError::new(format!("the line is over the limit of {limit} KiB"))));
    }
    Some(Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_or_a_bad_byte_spoils_no_other_line() {
        let text = [b"\xef\xbb\xbfuci\r\n", &[b'x'; 3 * MAX_TEXT][..], b"\n\xff\n\nquit"].concat();
        let mut input = &text[..];
        let lines: Vec<_> = std::iter::from_fn(|| line_of(&mut input)).map(Result::ok).collect();
        let expected = [Some("uci"), None, Some("\u{fffd}"), Some(""), Some("quit")];
        assert_eq!(Vec::from_iter(lines.iter().map(Option::as_deref)), expected);
    }
}
