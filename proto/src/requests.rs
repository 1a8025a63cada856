//! Search requests on the wire.

use std::str::FromStr;
use std::time::Duration;

use manyply_common::InputError;
use manyply_common::limits::MAX_TEXT;
use manyply_search::{Goal, Options, Record, Registry, Request, check};

use crate::jobs::read_goal;
use crate::{nanos, v1};

impl From<&Request> for v1::SearchRequest {
    fn from(Request { record, options }: &Request) -> Self {
        Self {
            game: record.game().name().to_owned(),
            position: record.text(),
            earlier: record.earlier().iter().map(|position| position.text()).collect(),
            goal: v1::Goal::from(options.goal).into(),
            depth: options.depth,
            time_nanos: options.time.map(nanos),
            nodes: options.nodes,
            all_moves: options.all_moves,
            score_only: options.score_only,
            split: options.split.to_string(),
            partition: options.partition.to_string(),
            switches: options.switches.iter().map(|switch| switch.to_string()).collect(),
            expected_line: options.expected_line.clone(),
            trace: options.trace,
            workers: 0,
            fingerprint: check::fingerprint(&record.game()),
        }
    }
}

impl v1::SearchRequest {
    /// The valid request that this stands for, among the games of `registry`.
    pub fn read(self, registry: &Registry) -> Result<Request, InputError> {
        if self.earlier.iter().chain([&self.game]).any(|text| text.len() > MAX_TEXT) {
            return Err(InputError::new("a text is longer than the limit of 64 KiB"));
        }
        let named = registry.open(&self.game)?;
        let (goal, unrestricted) = (read_goal(self.goal)?, registry.unrestricted(&named)?);
        let game = if goal == Goal::Search { &named } else { &unrestricted };
        let record = if self.earlier.is_empty() {
            Record::parse(&unrestricted, &self.position)?.under(game)?
        } else {
            Record::from_texts(game, &self.position, &self.earlier)?
        };
        let options = Options {
            depth: self.depth,
            time: self.time_nanos.map(Duration::from_nanos),
            nodes: self.nodes,
            all_moves: self.all_moves,
            score_only: self.score_only,
            split: or_default(&self.split)?,
            partition: or_default(&self.partition)?,
            switches: self
                .switches
                .iter()
                .map(|switch| switch.parse())
                .collect::<Result<_, _>>()?,
            expected_line: self.expected_line,
            trace: self.trace,
            ..Options::new(goal)
        };
        let request = Request { record, options };
        request.validate().map(|()| request)
    }
}

fn or_default<T: FromStr + Default>(text: &str) -> Result<T, T::Err> {
    if text.is_empty() { Ok(T::default()) } else { text.parse() }
}
