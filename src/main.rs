//! The `manyply` command.

fn main() {}
