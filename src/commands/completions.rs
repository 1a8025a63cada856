//! `completions`: a script with which a shell completes commands, options and games.

use clap::builder::PossibleValuesParser;
use clap::{Arg, Args, Command};
use clap_complete::Shell;
use manyply_common::{Mode, Partition};
use manyply_search::Registry;

use crate::cli::console;
use crate::cli::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  manyply completions bash > ~/.local/share/bash-completion/completions/manyply
  manyply completions fish > ~/.config/fish/completions/manyply.fish";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell that reads the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    /// Describes the command line `root`.
    pub fn run(self, registry: &Registry, root: Command) -> Result<(), Failure> {
        let suggest = |arg: Arg| {
            let values: Vec<_> = match arg.get_id().as_str() {
                "game" | "games" => {
                    registry.families().iter().map(|family| family.name.to_owned()).collect()
                }
                "mode" => Mode::ALL.iter().map(Mode::to_string).collect(),
                "partition" => Partition::ALL.iter().map(Partition::to_string).collect(),
                _ => return arg,
            };
            arg.value_parser(PossibleValuesParser::new(values))
        };
        let mut root = root.mut_subcommands(|command| command.mut_args(suggest));
        let (name, mut script) = (root.get_name().to_owned(), Vec::new());
        // Given a stream that can fail, the generator would panic on a closed pipe.
        clap_complete::generate(self.shell, &mut root, name, &mut script);
        console::write(String::from_utf8_lossy(&script))
    }
}
