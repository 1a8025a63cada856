//! The commands, one file each.

mod attach;
mod bench;
mod cancel;
mod check;
mod compare;
mod games;
mod launch;
mod manager;
mod perft;
mod search;
mod show;
mod simulate;
mod solve;
mod status;
mod worker;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use manyply_search::Registry;

use crate::cli::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  manyply search connect4 --depth 20
  manyply search chess --time 10s --mode hybrid --workers 2
  manyply solve mnk:4x4,k=4

Exit codes: 0 a result, 1 the run failed, 2 bad usage or input, 130 Ctrl-C.";

/// Parallel and distributed game-tree search that always gives the sequential answer
#[derive(Debug, Parser)]
#[command(version, after_help = EXAMPLES, args_override_self = true, max_term_width = 120)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Find the best move and its value, to a depth or for a time (5 seconds with no limit)
    Search(search::Search),
    /// Find the game's true value, and the plies to the end
    Solve(solve::Solve),
    /// Count the move sequences of a given length
    Perft(perft::Perft),
    /// Run the same search in several ways, or a stored study, and compare them
    Compare(Box<compare::Compare>),
    /// Run one search on a cluster that you do not have, in virtual time
    Simulate(simulate::Simulate),
    /// Run a manager, which divides searches among the workers that dial it
    Manager(manager::Manager),
    /// Run a worker for a manager
    Worker(worker::Worker),
    /// Under srun or mpirun: every rank works, and rank 0 also manages and prints the result
    Launch(launch::Launch),
    /// List a manager's workers and searches, with what each search has proven
    Status(status::Status),
    /// Follow a search at a manager, or fetch the result of one that was started with --detach
    Attach(attach::Attach),
    /// End a search at a manager, and print what it has found
    Cancel(cancel::Cancel),
    /// Draw a position with its legal moves
    Show(show::Show),
    /// List the games, with their sizes, parameters and sample positions
    Games(games::Games),
    /// Run the conformance suite on a game
    Check(check::Check),
    /// Search fixed positions on one thread, and give the nodes and the time
    Bench(bench::Bench),
}

impl Command {
    fn run(self, registry: &Registry) -> Result<(), Failure> {
        match self {
            Self::Search(command) => command.run(registry),
            Self::Solve(command) => command.run(registry),
            Self::Perft(command) => command.run(registry),
            Self::Compare(command) => command.run(registry),
            Self::Simulate(command) => command.run(registry),
            Self::Manager(command) => command.run(registry),
            Self::Worker(command) => command.run(registry),
            Self::Launch(command) => command.run(registry),
            Self::Status(command) => command.run(),
            Self::Attach(command) => command.run(registry),
            Self::Cancel(command) => command.run(registry),
            Self::Show(command) => command.run(registry),
            Self::Games(command) => command.run(registry),
            Self::Check(command) => command.run(registry),
            Self::Bench(command) => command.run(registry),
        }
    }
}

/// Runs the command that this process's arguments name, on the games of `registry`.
///
/// Make it the whole of `main`: the cluster modes start the same program again as their workers.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     manyply::run(manyply::games())
/// }
/// ```
pub fn run(registry: Registry) -> ExitCode {
    match CommandLine::try_parse() {
        Ok(line) => {
            line.command.run(&registry).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
        }
        Err(usage) => match usage.print() {
            _ if usage.use_stderr() => ExitCode::from(2),
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => Failure::from_output(&error).report(),
        },
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    /// The words of a shell command whose only special character is the double quote.
    fn words(line: &str) -> Vec<&str> {
        let parts = line.split('"').enumerate();
        let split = |(index, part)| match index % 2 {
            0 => str::split_whitespace(part).collect(),
            _ => vec![part],
        };
        parts.flat_map(split).collect()
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        let root = CommandLine::command();
        root.clone().debug_assert();
        for command in
            root.get_subcommands().filter(|command| !command.is_hide_set()).chain([&root])
        {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<_> =
                help.lines().map(str::trim).filter(|line| line.starts_with("manyply ")).collect();
            assert!(!examples.is_empty(), "{} has no example", command.get_name());
            for example in examples {
                let parsed = CommandLine::try_parse_from(words(example));
                assert!(parsed.is_ok(), "{example}: {parsed:?}");
            }
        }
    }
}
