//! The `manyply` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    manyply::run(manyply::games())
}
