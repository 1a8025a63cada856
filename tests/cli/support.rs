//! Runs the binary and reads what it prints.

use std::io::Write;
use std::process::{Child, Command, Output, Stdio};
use std::thread;

use serde_json::Value;

/// The binary with the arguments in `line`, which are parted by blanks outside single quotes.
/// Its output is piped, and the caller's token and colour settings do not reach it.
pub fn manyply(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_manyply"));
    for (index, part) in line.split('\'').enumerate() {
        match index % 2 {
            0 => command.args(part.split_whitespace()),
            _ => command.arg(part),
        };
    }
    for variable in ["MANYPLY_TOKEN", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
        command.env_remove(variable);
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs `line` to its end.
pub fn run(line: &str) -> Finished {
    Finished::of(&mut manyply(line))
}

/// Runs `line` with `input` on standard input.
pub fn feed(line: &str, input: impl AsRef<[u8]>) -> Finished {
    let (mut child, input) = (manyply(line).stdin(Stdio::piped()).spawn().unwrap(), input.as_ref());
    let mut stdin = child.stdin.take().unwrap();
    thread::scope(|scope| {
        // A command that is refused reads none of it.
        scope.spawn(move || stdin.write_all(input).is_ok());
        Finished::after(child)
    })
}

/// The one object that `line` prints with `--json`, on its way to exit code 0.
#[track_caller]
pub fn answer(line: &str) -> Value {
    run(&format!("{line} --json")).exits(0).object()
}

/// Asserts that `object` has every field of `expected`, with the same value.
#[track_caller]
pub fn assert_fields(object: &Value, expected: Value) {
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(object.get(field), Some(value), "{field} of {object}");
    }
}

/// One field of each object in a list.
pub fn column<'a>(objects: impl IntoIterator<Item = &'a Value>, field: &str) -> Value {
    objects.into_iter().map(|object| object[field].clone()).collect()
}

/// What a process left behind.
#[derive(Debug)]
pub struct Finished {
    /// `None` where a signal killed it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Runs `command` to its end.
    pub fn of(command: &mut Command) -> Self {
        Self::after(command.spawn().unwrap())
    }

    /// Waits for `child`.
    pub fn after(child: Child) -> Self {
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// Asserts that standard output holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    /// Asserts that standard error holds `text`.
    #[track_caller]
    pub fn logs(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    /// Standard output, which must be one JSON object a line.
    #[track_caller]
    pub fn objects(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).ok().filter(Value::is_object);
        let objects: Option<_> = self.stdout.lines().map(parse).collect();
        objects.unwrap_or_else(|| panic!("not one object a line: {self:#?}"))
    }

    /// Standard output, which must be one JSON object.
    #[track_caller]
    pub fn object(&self) -> Value {
        let mut objects = self.objects();
        assert_eq!(objects.len(), 1, "{self:#?}");
        objects.remove(0)
    }
}
