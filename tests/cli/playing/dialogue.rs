//! Talks with a process, through pipes or a pseudo-terminal.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use rustix::pty::{OpenptFlags, grantpt, ioctl_tiocgptpeer, openpt, unlockpt};
use tempfile::TempDir;

use crate::support::manyply;

/// It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

/// A process that is killed when this is dropped.
pub struct Dialogue {
    pub child: Child,
    input: Option<Box<dyn Write>>,
    output: Receiver<Vec<u8>>,
    unread: Vec<u8>,
    /// Holds the program, where it runs under another name.
    _folder: Option<TempDir>,
}

impl Dialogue {
    /// Runs `line` between pipes.
    pub fn start(line: &str) -> Self {
        Self::piped(manyply(line), None)
    }

    /// The same, from a program file of this `name`.
    pub fn renamed(name: &str, line: &str) -> Self {
        let folder = tempfile::tempdir_in(Path::new(env!("CARGO_TARGET_TMPDIR"))).unwrap();
        let (ours, program) = (manyply(line), folder.path().join(name));
        fs::hard_link(ours.get_program(), &program).unwrap();
        let mut command = Command::new(program);
        command.args(ours.get_args()).env_remove("MANYPLY_TOKEN");
        Self::piped(command, Some(folder))
    }

    fn piped(mut command: Command, folder: Option<TempDir>) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        Self::new(child, input, output, folder)
    }

    /// Runs `command` on a terminal of its own.
    pub fn at_terminal(mut command: Command) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let ours = File::from(openpt(flags).unwrap());
        grantpt(&ours).and_then(|()| unlockpt(&ours)).unwrap();
        let theirs = || ioctl_tiocgptpeer(&ours, flags).unwrap();
        command.env("TERM", "xterm").stdin(theirs()).stdout(theirs()).stderr(theirs());
        Self::new(command.spawn().unwrap(), ours.try_clone().unwrap(), ours, None)
    }

    fn new(
        child: Child,
        input: impl Write + 'static,
        mut stream: impl Read + Send + 'static,
        folder: Option<TempDir>,
    ) -> Self {
        let (chunks, output) = mpsc::channel();
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = stream.read(&mut buffer) {
                _ = chunks.send(buffer[..count].to_vec());
            }
        });
        Self { child, input: Some(Box::new(input)), output, unread: Vec::new(), _folder: folder }
    }

    /// Writes `lines` and a line end.
    pub fn send(&mut self, lines: &str) -> &mut Self {
        self.input.as_mut().unwrap().write_all(format!("{lines}\n").as_bytes()).unwrap();
        self
    }

    /// Reads up to the end of the next `mark`, or else gives all that was left.
    #[track_caller]
    pub fn read_to(&mut self, mark: &str) -> Result<String, String> {
        let take = |bytes: &mut Vec<u8>, end| String::from_utf8(bytes.drain(..end).collect());
        loop {
            if let Some(at) = self.unread.windows(mark.len()).position(|at| at == mark.as_bytes()) {
                return Ok(take(&mut self.unread, at + mark.len()).unwrap());
            }
            match self.output.recv_timeout(PATIENCE) {
                Ok(chunk) => self.unread.extend(chunk.into_iter().filter(|&byte| byte != b'\r')),
                Err(error) => {
                    let rest = String::from_utf8(std::mem::take(&mut self.unread)).unwrap();
                    assert_eq!(error, RecvTimeoutError::Disconnected, "no {mark:?} in {rest:?}");
                    return Err(rest);
                }
            }
        }
    }

    /// The next line.
    #[track_caller]
    pub fn line(&mut self) -> String {
        self.read_to("\n").expect("another line").trim_end().to_owned()
    }

    /// The lines up to the first that starts with `start`, and that one.
    #[track_caller]
    pub fn lines_to(&mut self, start: &str) -> Vec<String> {
        let mut lines = vec![self.line()];
        while !lines[lines.len() - 1].starts_with(start) {
            lines.push(self.line());
        }
        lines
    }

    /// Ends its input.
    pub fn close(&mut self) -> &mut Self {
        self.input = None;
        self
    }

    /// The rest of its output, once it has ended with `code`.
    #[track_caller]
    pub fn exits(&mut self, code: i32) -> String {
        let rest = self.read_to("\0").unwrap_err();
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{rest}");
        rest
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
