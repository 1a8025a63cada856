//! `search`: the best move at a depth.

use std::sync::Arc;

use clap::Args;
use manyply_search::{Goal, Options, Registry};

use crate::cli::failure::Failure;
use crate::cli::searching::SearchOptions;
use crate::cluster::launch::Ranks;

const EXAMPLES: &str = "\
Examples:
  manyply search connect4 --depth 20
  manyply search chess --moves \"e4 e5 Nf3\" --time 10s --json
  manyply search abalone --depth 6 --mode hybrid --workers 2 --threads 8
  manyply search chess --file puzzles.epd --depth 5";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Search {
    #[command(flatten)]
    search: SearchOptions,
}

impl Search {
    pub fn on(mut self, ranks: Arc<Ranks>) -> Self {
        self.search.placement.ranks = Some(ranks);
        self
    }

    pub fn run(self, registry: &Registry) -> Result<(), Failure> {
        self.search.run(registry, Options::new(Goal::Search))
    }
}
