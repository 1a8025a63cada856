//! Finds the nodes of a record's main line, which takes the first variation at every branch.

use std::io;

use manyply_common::InputError;
use manyply_common::conventions::RecordFormat;
use manyply_common::limits::{MAX_NESTING, MAX_RECORD, MAX_RECORD_PLIES, MAX_TEXT};

use crate::entry::NodePlace;
use crate::rules::Rules;
use crate::text::{Line, Text};

/// The most nodes and values in a main line.
const MAX_PARTS: usize = 10 * MAX_RECORD_PLIES;
/// The most letters in the name of a property.
const MAX_NAME: usize = 64;
/// The properties that judge a move.
const MARKS: [&str; 4] = ["BM", "DO", "IT", "TE"];
/// Some properties that only the first node of a record has.
const ROOT_PROPERTIES: [&str; 3] = ["FF", "GM", "SZ"];

/// Whether `text` starts a record. A bracket alone does so only in a game that has SGF.
pub(crate) fn starts_record(text: &[u8], rules: &Rules) -> bool {
    match text.trim_ascii_start().strip_prefix(b"(").map(<[u8]>::trim_ascii_start) {
        Some([b';', ..]) => true,
        Some([]) => matches!(rules.format, RecordFormat::Sgf(_)),
        _ => false,
    }
}

/// Whether the line `text` may start a record, and not just a variation, however damaged it is.
pub(crate) fn may_start_root(text: &[u8]) -> bool {
    let names_root_property = |part: &[u8]| {
        ROOT_PROPERTIES.iter().any(|name| part.strip_suffix(b"[") == Some(name.as_bytes()))
    };
    text.trim_ascii_start().starts_with(b"(;") && text.windows(3).any(names_root_property)
}

/// Whether it surely does: its first node has a property of a root, and no move. Such a name in a
/// comment or in a later node does not count.
fn starts_root(text: &[u8]) -> bool {
    if !may_start_root(text) {
        return false;
    }
    let mut tree = Tree::default();
    for &byte in text {
        if tree.read_byte(byte, 0).is_err() || tree.nodes.len() > 1 || tree.open_main.is_some() {
            break;
        }
    }
    let values = tree.nodes.first().map_or(&[][..], |node| &node.values);
    let has = |names: &[&str]| values.iter().any(|(name, _)| names.contains(&&**name));
    has(&ROOT_PROPERTIES) && !has(&["B", "W"])
}

pub(super) struct Node {
    pub line: usize,
    /// Each value with the name of its property, but for comments.
    pub values: Vec<(String, String)>,
    pub place: NodePlace,
}

/// A record. Once it has been read to its end, it has a node or more.
#[derive(Default)]
pub(super) struct Tree {
    pub bytes: Vec<u8>,
    pub nodes: Vec<Node>,
    depth: usize,
    /// Once the main line has ended, the innermost of its variations that is still open.
    open_main: Option<usize>,
    after_bracket: bool,
    /// The name of the property that is being read, and whether it has had a value.
    name: String,
    has_value: bool,
    /// The open value, with the line that it starts on.
    value: Option<(usize, Vec<u8>)>,
    is_escaped: bool,
    parts: usize,
}

/// A line's number, and what is wrong there.
pub(super) type Fault = (usize, InputError);

/// Reads the next record, if there is one. After a fault, its rest is still to come.
pub(super) fn read(text: &mut Text) -> io::Result<Option<Result<Tree, Fault>>> {
    let (mut tree, mut first_line) = (Tree::default(), None);
    while let Some(mut line) = text.next()? {
        if line.is_blank() && first_line.is_none() {
            continue;
        } else if first_line.is_some() && starts_root(line.rest()) {
            text.put_back(line);
            break;
        }
        first_line.get_or_insert(line.number);
        match tree.read_line(&mut line) {
            Ok(false) => {}
            Ok(true) => {
                text.put_back(line);
                return Ok(Some(Ok(tree)));
            }
            Err((number, cause)) => return Ok(Some(Err((number, InputError::new(cause))))),
        }
    }
    Ok(first_line.map(|line| match tree.value {
        Some((line, _)) => Err((line, InputError::new("a value is never closed; end it with ]"))),
        None => Err((
            line,
            InputError::new("the game is never closed; end it and each variation with )"),
        )),
    }))
}

impl Tree {
    /// Reads `line` up to the end of the record, and returns whether that has come.
    fn read_line(&mut self, line: &mut Line) -> Result<bool, (usize, String)> {
        if line.is_too_long || self.bytes.len() > MAX_RECORD {
            let cause = format!(
                "the game or its line is longer than the limit of {} MiB",
                MAX_RECORD >> 20
            );
            return Err((line.number, cause));
        }
        loop {
            let byte = line.rest().first().copied();
            line.read += usize::from(byte.is_some());
            self.read_byte(byte.unwrap_or(b'\n'), line.number)?;
            if self.open_main == Some(0) {
                self.bytes.push(b'\n');
                return Ok(true);
            } else if byte.is_none() {
                return Ok(false);
            }
        }
    }

    fn read_byte(&mut self, byte: u8, line: usize) -> Result<(), (usize, String)> {
        match &self.value {
            Some((start, value)) if value.len() > MAX_TEXT => {
                let limit = MAX_TEXT >> 10;
                let cause =
                    format!("a value is not closed within the limit of {limit} KiB; end it with ]");
                return Err((*start, cause));
            }
            Some(_) => self.within_value(byte),
            None => self.between_values(byte, line).map_err(|cause| (line, cause))?,
        }
        self.bytes.push(byte);
        Ok(())
    }

    fn within_value(&mut self, byte: u8) {
        let is_escaped = std::mem::take(&mut self.is_escaped);
        match (byte, &mut self.value) {
            (b'\\', _) if !is_escaped => self.is_escaped = true,
            (b']', _) if !is_escaped => self.close_value(),
            (b'\n', _) if is_escaped => {}
            (_, value) => value.iter_mut().for_each(|(_, value)| value.push(byte)),
        }
    }

    fn close_value(&mut self) {
        let (value, offset) = (self.value.take().unwrap_or_default().1, self.bytes.len());
        self.has_value = true;
        let Some(node) = self.nodes.last_mut().filter(|_| self.open_main.is_none()) else { return };
        // Old files spell names out, as in AddBlack, and only the capitals count.
        let capitals: String = self.name.chars().filter(char::is_ascii_uppercase).collect();
        let name = if capitals.is_empty() { self.name.to_ascii_uppercase() } else { capitals };
        node.place.end = offset + 1;
        node.place.is_marked |= MARKS.contains(&&*name);
        if name == "C" {
            node.place.comment_end = Some(offset);
        } else {
            node.values.push((name, String::from_utf8_lossy(&value).trim().to_owned()));
        }
    }

    fn between_values(&mut self, byte: u8, line: usize) -> Result<(), String> {
        let (offset, is_main) = (self.bytes.len(), self.open_main.is_none());
        self.parts += usize::from(is_main && matches!(byte, b';' | b'['));
        match byte {
            _ if byte.is_ascii_whitespace() => return Ok(()),
            _ if self.parts > MAX_PARTS => {
                return Err(format!(
                    "the game is longer than the limit of {MAX_PARTS} nodes and values"
                ));
            }
            b'(' | b';' | b')' if !self.name.is_empty() && !self.has_value => {
                return Err("a property has no value; write it like B[hh]".to_owned());
            }
            b'(' if self.depth > MAX_NESTING => {
                return Err(format!(
                    "variations are nested deeper than the limit of {MAX_NESTING}"
                ));
            }
            b'(' => self.depth += 1,
            b';' if self.depth > 0 => {
                let (depth, starts_tree) = (self.depth, self.after_bracket);
                let place = NodePlace {
                    start: offset,
                    end: offset + 1,
                    depth,
                    starts_tree,
                    ..NodePlace::default()
                };
                self.nodes.extend(is_main.then(|| Node { line, values: Vec::new(), place }));
            }
            b')' if !self.nodes.is_empty() => self.close_variation(),
            b'[' if !self.name.is_empty() => self.value = Some((line, Vec::new())),
            _ if byte.is_ascii_alphabetic()
                && !self.nodes.is_empty()
                && !self.after_bracket
                && self.name.len() < MAX_NAME =>
            {
                if std::mem::take(&mut self.has_value) {
                    self.name.clear();
                }
                self.name.push(byte.into());
            }
            _ => {
                return Err(format!(
                    "'{}' has no place here; a record looks like (;GM[4]SZ[15];B[hh];W[ih])",
                    [byte].escape_ascii()
                ));
            }
        }
        if matches!(byte, b'(' | b';' | b')') {
            self.name.clear();
        }
        self.after_bracket = matches!(byte, b'(' | b')');
        Ok(())
    }

    fn close_variation(&mut self) {
        if self.open_main.is_none_or(|open| open == self.depth) {
            let closed =
                self.nodes.iter_mut().rev().skip_while(|node| node.place.depth > self.depth);
            closed
                .take_while(|node| node.place.depth == self.depth)
                .for_each(|node| node.place.tree_end = self.bytes.len());
            self.open_main = Some(self.depth - 1);
        }
        self.depth -= 1;
    }
}
