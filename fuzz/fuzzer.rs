//! The fuzzer. `fuzz/run` builds and starts it.

#![no_main]

#[path = "../tests/fuzzed/targets.rs"]
mod targets;

use std::sync::LazyLock;
use std::{env, fs};

use targets::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").expect("FUZZ_TARGET");
    TARGETS.iter().find(|target| target.name == name).expect("a target in tests/fuzzed/targets.rs")
});

fn sow() {
    let corpus = env::var("FUZZ_CORPUS").expect("FUZZ_CORPUS");
    for (index, seed) in (TARGET.seeds)().into_iter().enumerate() {
        fs::write(format!("{corpus}/seed-{index}"), seed).expect("a writable corpus");
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |input: &[u8]| drop((TARGET.check)(input)));
