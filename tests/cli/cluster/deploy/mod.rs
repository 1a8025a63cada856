//! The files in `deploy/`, with the programs that they are written for.

mod needs_docker;
mod needs_kubernetes;
mod needs_mpi;
mod needs_slurm;
mod needs_systemd;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::rig::Process;
use crate::support::Finished;

const MANYPLY: &str = env!("CARGO_BIN_EXE_manyply");
const SEARCH: &str = "search connect4 --position 4453 --depth 12";

fn deployed(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("deploy").join(file)
}

/// The words of `line` as a command in `folder`. Of the caller's environment it gets only the
/// `PATH`, so no setting can lead it to a real cluster.
fn command(folder: &Path, line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    let path = format!("{}:/usr/sbin", env::var("PATH").unwrap());
    command.args(words).current_dir(folder).stdin(Stdio::null()).env_clear();
    command.env("PATH", path).env("HOME", folder).env("MANYPLY", MANYPLY);
    command
}

/// Runs `command` to its end, or fails where it hangs.
#[track_caller]
fn finish(command: &mut Command) -> Finished {
    Process::of(command).finish()
}
