//! The completions and the manual pages.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::{Finished, run};

/// The commands that `--help` lists.
fn commands() -> Vec<String> {
    let help = run("--help").exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).map(str::to_owned).collect()
}

#[test]
fn bash_completes_commands_options_and_games() {
    let script = run("completions bash").exits(0).stdout;
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, script).unwrap();
    for (typed, expected) in [
        ("gomo", "gomocup"),
        ("play conn", "connect4"),
        ("play chess --eng", "--engine-first"),
        ("search chess --mode hy", "hybrid"),
    ] {
        let complete = format!(
            r#"source "$0"; COMP_WORDS=(manyply {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _manyply manyply "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
            echo "${{COMPREPLY[@]}}""#
        );
        let mut bash = Command::new("bash");
        bash.args(["-c", &complete]).arg(file.path()).stdout(Stdio::piped());
        assert_eq!(Finished::of(&mut bash).stdout.trim(), expected);
    }
}

#[test]
fn every_shell_and_the_manual_know_every_command() {
    let (commands, folder) = (commands(), tempfile::tempdir().unwrap());
    assert!(commands.len() > 15, "{commands:?}");
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = run(&format!("completions {shell}")).exits(0).stdout;
        assert!(commands.iter().all(|command| script.contains(command)), "{shell}");
    }
    run(&format!("man --dir '{}/man1'", folder.path().display())).exits(0);
    let page =
        |name: &str| fs::read_to_string(folder.path().join(format!("man1/{name}.1"))).unwrap();
    assert_eq!(run("man").exits(0).stdout, page("manyply"));
    assert_eq!(run("man play").exits(0).stdout, page("manyply-play"));
    for command in commands {
        assert!(page("manyply").contains(&format!("manyply\\-{command}(1)")), "{command}");
        assert!(page(&format!("manyply-{command}")).contains(".SH EXAMPLES\n"), "{command}");
    }
    run("man go").exits(2).logs("'go' is not a command");
}
