//! What the commands that speak of a running manager's searches have in common.

use clap::Args;
use manyply_common::text::tidy;
use manyply_proto::v1;
use manyply_search::{Registry, Run, SearchError};

use super::failure::Failure;
use super::{console, human, json};
use crate::cluster::{self, AccessOptions, Remote};

/// A running manager.
#[derive(Args, Clone, Debug)]
pub struct ManagerOptions {
    /// The manager to ask
    #[arg(long, value_name = "HOST:PORT", value_parser = cluster::address)]
    manager: String,
    #[command(flatten)]
    access: AccessOptions,
}

impl ManagerOptions {
    /// Connects to it.
    pub fn connect(&self) -> Result<Remote, SearchError> {
        Ok(Remote::connect(&self.manager, self.access.read()?)?)
    }
}

/// One search at a running manager.
#[derive(Args, Clone, Debug)]
pub struct SearchAtManager {
    /// The search's id, as --detach or status printed it
    #[arg(value_parser = id)]
    pub id: u64,
    #[command(flatten)]
    pub manager: ManagerOptions,
    /// Print the result as one JSON object, and nothing else
    #[arg(long)]
    pub json: bool,
}

impl SearchAtManager {
    /// Prints the result of `request`, as the command that asked it would have.
    pub fn print(
        &self,
        registry: &Registry,
        request: v1::SearchRequest,
        run: &Run,
    ) -> Result<(), Failure> {
        if self.json {
            return console::print_json(&json::Answer::new(run, request.all_moves, None));
        }
        let request = request.read(registry)?;
        console::print(human::summary(&request.record, run, request.options.goal, None))
    }
}

fn id(text: &str) -> Result<u64, String> {
    tidy(text).parse().map_err(|_| "an id is a whole number; `status` lists them".to_owned())
}
