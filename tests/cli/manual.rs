//! The commands in `README.md` and `docs/`.
//!
//! The fence of each block of commands says how it is tested:
//!
//! | Fence | The block |
//! |---|---|
//! | `sh quick` | Is run as written |
//! | `sh slow` | Is run as written where `MANYPLY_SLOW_DOCS` is set |
//! | `sh manual` | Needs the checkout, another machine or program, or a person, and is never run |
//!
//! With `console` for `sh`, the commands are the lines after a `$ `. A page's blocks share one
//! shell, in an empty folder. Every `manyply` command, run or not, must have valid options.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::support::{Finished, run};

/// Stops at the first failure, says which, and ends what the page has left running.
const PRELUDE: &str = r#"
set -euo pipefail
trap 'echo "failed: $BASH_COMMAND" >&2' ERR
trap 'for job in $(jobs -p); do kill "$job" || true; done; wait' EXIT
"#;

struct Block {
    /// The page and the line.
    place: String,
    /// The words after the fence.
    tags: Vec<String>,
    commands: Vec<String>,
}

impl Block {
    fn mark(&self) -> &str {
        self.tags.get(1).map_or("", String::as_str)
    }
}

fn pages(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| pages(&entry.unwrap().path())).collect(),
        Err(_) if path.is_file() && path.extension() == Some("md".as_ref()) => vec![path.into()],
        Err(_) => Vec::new(),
    }
}

/// The fenced blocks of each page.
fn manual() -> Vec<Vec<Block>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let blocks = |page: PathBuf| {
        let text = fs::read_to_string(&page).unwrap();
        let (mut lines, mut blocks) = (text.lines().map(str::trim_start).zip(1..), Vec::new());
        while let Some((fence, number)) = lines.find(|(line, _)| line.starts_with("```")) {
            let tags: Vec<_> = fence[3..].split_whitespace().map(str::to_owned).collect();
            let prompt = if fence.starts_with("```console") { "$ " } else { "" };
            let body = lines.by_ref().map(|(line, _)| line).take_while(|&line| line != "```");
            let commands = body.filter_map(|line| line.strip_prefix(prompt)).map(str::to_owned);
            let place = format!("{}:{number}", page.strip_prefix(root).unwrap().display());
            blocks.push(Block { place, tags, commands: commands.collect() });
        }
        blocks
    };
    ["README.md", "docs"].iter().flat_map(|name| pages(&root.join(name))).map(blocks).collect()
}

#[test]
fn every_block_of_commands_says_how_it_is_tested() {
    let is_command = |line: &String| ["manyply ", "cargo "].iter().any(|name| line.contains(name));
    let is_unmarked = |block: &Block| match block.tags.first().map(String::as_str) {
        Some("sh" | "bash" | "console") => !["quick", "slow", "manual"].contains(&block.mark()),
        None => block.commands.iter().any(is_command),
        Some(_) => false,
    };
    let unmarked = manual().into_iter().flatten().filter(is_unmarked).map(|block| block.place);
    assert_eq!(
        Vec::from_iter(unmarked),
        [""; 0],
        "write ```sh quick, ```sh slow, ```sh manual or ```text"
    );
}

#[test]
fn every_command_has_valid_options() {
    let blocks = manual().into_iter().flatten().filter(|block| !block.mark().is_empty());
    for line in blocks.flat_map(|block| block.commands) {
        let mut words = line.split(' ').skip_while(|&word| word != "manyply").skip(1).peekable();
        if words.peek().is_none_or(|word| !word.starts_with(char::is_alphabetic)) {
            continue;
        }
        let is_plain = |word: &&str| !word.contains(['$', '|', '<', '>', '&', '#', ';', '\\']);
        let words: Vec<_> = words.take_while(|word| is_plain(word) && *word != "--").collect();
        // An option's value may have been cut off. With `--help` the command does nothing.
        let has_value = words.last().is_none_or(|word| !word.starts_with("--"));
        let words = &words[..words.len() - usize::from(!has_value && line.contains('$'))];
        let checked = run(&format!("{} --help", words.join(" ").replace('"', "'")));
        assert_eq!(checked.code, Some(0), "{line}\n{}", checked.stderr);
    }
}

#[test]
#[ignore = "runs the manual's searches"]
fn the_quick_commands_run_as_written() {
    let programs = Path::new(env!("CARGO_BIN_EXE_manyply")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
    let slow = env::var_os("MANYPLY_SLOW_DOCS").is_some();
    let mut count = 0;
    for mut blocks in manual() {
        blocks.retain(|block| block.mark() == "quick" || (slow && block.mark() == "slow"));
        let Some(place) = blocks.first().map(|block| block.place.clone()) else { continue };
        let commands: Vec<_> = blocks.into_iter().flat_map(|block| block.commands).collect();
        let folder = tempfile::tempdir().unwrap();
        let mut shell = Command::new("bash");
        shell.arg("-c").arg(format!("{PRELUDE}{}", commands.join("\n"))).current_dir(&folder);
        shell.env_clear().env("PATH", &path).env("HOME", folder.path());
        shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let ran = Finished::of(&mut shell);
        assert_eq!(ran.code, Some(0), "{place} and on:\n{}", ran.stderr);
        count += commands.len();
    }
    assert!(count >= 20, "only {count} commands are marked quick");
}
