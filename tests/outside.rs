//! The product outside this repository, as a user comes by it: a dependency by a git URL, an
//! installed binary, and the packages.
#![cfg(unix)]

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

const SOURCE: &str = env!("CARGO_MANIFEST_DIR");
/// A folder inside the target directory.
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

const LIBRARY_USER: &str = r#"
use manyply::{Record, Request, SearchError, Searcher};

fn main() -> Result<(), SearchError> {
    let record = Record::parse(&manyply::games().open("connect4")?, "4455")?;
    let report = Searcher::new(2, 1 << 20)?.run(&Request::search(record).depth(6))?;
    print!("{} wins in {}", report.best_move().unwrap(), report.plies().unwrap());
    Ok(())
}
"#;

const STUDY: &str = r#"
version = 1
name = "Away from home"
runs = 1
hash = "1MiB"

[[experiment]]
work = [{ game = "connect4", depths = [5] }]
series = [{ mode = "sequential" }, { mode = "flat", cores = [2] }]
"#;

/// Leaves our crates unoptimised, as they are in a user's crate. That is far quicker to build.
const UNOPTIMISED: &str = "--config profile.dev.package.manyply-boards.opt-level=0 \
    --config profile.dev.package.manyply-check.opt-level=0 \
    --config profile.dev.package.manyply-notation.opt-level=0 \
    --config profile.dev.package.manyply-common.opt-level=0 \
    --config profile.dev.package.manyply-search.opt-level=0";

/// The standard output of a command that must succeed.
#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The working tree as the one commit of a repository, so that a shallow or dirty checkout serves.
struct Snapshot {
    url: String,
    commit: String,
}

impl Snapshot {
    /// The same files give the same URL and commit, so Cargo fetches and builds them only once.
    fn take() -> Self {
        let folder = Path::new(SCRATCH).join("outside");
        _ = fs::remove_dir_all(&folder);
        let list = "ls-files -z --cached --others --exclude-standard".split(' ');
        let names = output(Command::new("git").args(list).current_dir(SOURCE));
        for name in names.split_terminator('\0') {
            let (from, to) = (Path::new(SOURCE).join(name), folder.join(name));
            if from.is_file() {
                fs::create_dir_all(to.parent().unwrap()).unwrap();
                fs::copy(from, to).unwrap();
            }
        }
        let git = |line: &str| {
            let mut git = Command::new("git");
            // Neither the user's settings nor a hook's variables may reach this repository.
            git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
            for role in ["AUTHOR", "COMMITTER"] {
                git.env(format!("GIT_{role}_NAME"), "test");
                git.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
                git.env(format!("GIT_{role}_DATE"), "2000-01-01T00:00:00Z");
            }
            output(git.args(line.split(' ')).current_dir(&folder))
        };
        for line in ["init", "add --all", "commit --message=Snapshot"] {
            git(line);
        }
        let path = folder.display().to_string().replace('%', "%25").replace(' ', "%20");
        Self { url: format!("file://{path}"), commit: git("rev-parse HEAD").trim().to_owned() }
    }

    /// Our own lock file, with our packages moved to this repository. No version then changes, and
    /// no registry is asked.
    fn lock_file(&self) -> String {
        let ours = fs::read_to_string(Path::new(SOURCE).join("Cargo.lock")).unwrap();
        let source = format!("[[package]]\nsource = \"git+{}#{}\"", self.url, self.commit);
        let moved = |package: &str| {
            if package.contains("\nsource = ") {
                package.to_owned()
            } else {
                package.replace("[[package]]", &source)
            }
        };
        ours.split("\n\n").map(moved).collect::<Vec<_>>().join("\n\n")
    }
}

/// A user's crate in a temporary folder.
struct Crate {
    folder: TempDir,
    name: &'static str,
}

impl Crate {
    fn new(name: &'static str, main: &str, snapshot: &Snapshot, default_features: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let manifest = format!(
            r#"
            [package]
            name = "{name}"
            edition = "2024"

            [dependencies]
            manyply = {{ git = "{}", default-features = {default_features} }}

            [workspace]

            # As in our own manifest, so that third-party crates need no second build.
            [profile.dev]
            debug = false
            package.cozy-chess.opt-level = 2
            package.cozy-chess-types.opt-level = 2
            "#,
            snapshot.url
        );
        fs::create_dir(folder.path().join("src")).unwrap();
        for (file, text) in [
            ("Cargo.toml", &*manifest),
            ("Cargo.lock", &snapshot.lock_file()),
            ("src/main.rs", main),
        ] {
            fs::write(folder.path().join(file), text).unwrap();
        }
        Self { folder, name }
    }

    fn cargo(&self, line: &str) -> String {
        output(&mut cargo(self.folder.path(), line))
    }

    fn run(&self, line: &str) -> String {
        self.cargo(format!("run --quiet --bin {} -- {line}", self.name).trim_end())
    }

    /// Those of the packages that only the cluster modes need which it builds with.
    fn network_packages(&self) -> Vec<&'static str> {
        let tree = self.cargo("tree --prefix none");
        let has = |name: &&str| tree.lines().any(|line| line.starts_with(name));
        ["tokio", "tonic"].into_iter().filter(has).collect()
    }
}

/// Cargo in `folder`, with the results in its own `target`. What it builds on the way goes to ours,
/// so that third-party crates are not compiled again.
fn cargo(folder: &Path, line: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(line.split(' ')).current_dir(folder).env_remove("MANYPLY_TOKEN");
    cargo.env("CARGO_TARGET_DIR", folder.join("target"));
    cargo.env("CARGO_BUILD_BUILD_DIR", Path::new(SCRATCH).parent().unwrap());
    cargo
}

/// Runs a hybrid search, a sample board and a study, with nothing but the binary to hand.
fn assert_stands_alone(binary: &Path) {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("manyply");
    fs::copy(binary, &program).unwrap();
    fs::write(folder.path().join("study.toml"), STUDY).unwrap();
    let run = |line: &str| -> Value {
        let mut command = Command::new(&program);
        command.args(line.split(' ')).arg("--json").current_dir(&folder).env_clear();
        serde_json::from_str(&output(&mut command)).unwrap()
    };
    let hybrid =
        run("search connect4 --moves 4455 --depth 6 --mode hybrid --workers 2 --threads 2");
    assert!(hybrid["workers"] == 2 && hybrid["fallback"] == false, "{hybrid}");
    assert!(hybrid["best_move"] == "3" && hybrid["plies"] == 3, "{hybrid}");
    assert_eq!(run("solve chess --board mate-in-two")["best_move"], "d5g8");
    let rows = run("compare --study study.toml --report study.html")["rows"].take();
    assert!(rows[1]["mode"] == "flat" && rows[1]["score"] == rows[0]["score"], "{rows}");
    assert!(fs::read_to_string(folder.path().join("study.html")).unwrap().contains("<svg"));
    let page = live_page(&program).unwrap();
    assert!(page.starts_with("HTTP/1.1 200") && page.contains("<h1>manyply</h1>"), "{page}");
}

/// The answer of a manager that `program` runs to a request for its page.
fn live_page(program: &Path) -> std::io::Result<String> {
    let file = program.with_file_name("url");
    let mut manager = Command::new(program)
        .args("manager --listen 127.0.0.1:0 --web 127.0.0.1:0 --web-address-file".split(' '))
        .arg(&file)
        .env_clear()
        .stderr(Stdio::null())
        .spawn()?;
    (0..1200)
        .take_while(|_| !file.exists())
        .for_each(|_| std::thread::sleep(Duration::from_millis(50)));
    let page = fs::read_to_string(&file).and_then(|url| {
        let address = url.split('/').nth(2).unwrap_or_default();
        let (mut stream, mut page) = (TcpStream::connect(address)?, String::new());
        write!(stream, "GET / HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n")?;
        stream.read_to_string(&mut page).map(|_| page)
    });
    manager.kill().and(manager.wait()).and(page)
}

fn the_binary_installs_from_git(snapshot: &Snapshot) {
    let home = tempfile::tempdir().unwrap();
    let line = format!("install --locked --git {} --root . --debug {UNOPTIMISED}", snapshot.url);
    output(&mut cargo(home.path(), &line));
    assert_stands_alone(&home.path().join("bin/manyply"));
}

#[test]
#[ignore = "builds the packages"]
fn the_binary_builds_from_the_packages() {
    let folder = tempfile::tempdir().unwrap();
    // Verifying would build each package by itself. They are all built together below.
    let mut package =
        cargo(folder.path(), "package --workspace --locked --no-verify --allow-dirty");
    output(package.arg("--manifest-path").arg(Path::new(SOURCE).join("Cargo.toml")));

    let (version, mut patches) = (env!("CARGO_PKG_VERSION"), String::from("[patch.crates-io]\n"));
    for entry in fs::read_dir(folder.path().join("target/package")).unwrap() {
        let archive = entry.unwrap().path();
        let file_name = archive.file_name().unwrap().to_str().unwrap();
        let Some(name) = file_name.strip_suffix(&format!("-{version}.crate")) else { continue };
        output(Command::new("tar").arg("-xzf").arg(&archive).current_dir(&folder));
        for file in ["LICENSE-MIT", "LICENSE-APACHE"] {
            let path = folder.path().join(format!("{name}-{version}/{file}"));
            assert_eq!(fs::read(path).ok(), fs::read(Path::new(SOURCE).join(file)).ok(), "{name}");
        }
        if name != "manyply" {
            // The unpacked packages stand in for the registry.
            patches += &format!("{name}.path = \"{name}-{version}\"\n");
        }
    }
    fs::create_dir(folder.path().join(".cargo")).unwrap();
    fs::write(folder.path().join(".cargo/config.toml"), patches).unwrap();
    let root = folder.path().join(format!("manyply-{version}"));
    output(&mut cargo(&root, &format!("build {UNOPTIMISED}")));
    assert_stands_alone(&root.join("target/debug/manyply"));
}

fn a_game_of_its_own_runs_in_hybrid_mode(snapshot: &Snapshot) {
    let example = include_str!("../examples/domineering.rs");
    let outside = Crate::new("outside-domineering", example, snapshot, true);
    for search in ["search domineering --board midgame --depth 5", "solve domineering:4x4"] {
        let [hybrid, sequential] = ["hybrid --workers 2 --threads 2", "sequential"].map(|mode| {
            let found = outside.run(&format!("{search} --hash 4MiB --json --mode {mode}"));
            serde_json::from_str::<Value>(&found).unwrap()
        });
        assert!(hybrid["mode"] == "hybrid" && hybrid["workers"] == 2, "{hybrid}");
        assert!(hybrid["fallback"] == false && hybrid["best_move"].is_string(), "{hybrid}");
        for field in ["score", "best_move", "outcome"] {
            assert_eq!(hybrid[field], sequential[field], "{field} of {search}");
        }
    }
    assert_eq!(outside.network_packages(), ["tokio", "tonic"]);
}

fn the_library_alone_needs_no_network_packages(snapshot: &Snapshot) {
    let library_user = Crate::new("outside-library", LIBRARY_USER, snapshot, false);
    assert_eq!(library_user.run(""), "3 wins in 3");
    assert_eq!(library_user.network_packages(), [""; 0]);
}

/// One test, since all three share the snapshot and what is built from it.
#[test]
#[ignore = "builds a crate"]
fn a_git_url_gives_the_library_with_and_without_the_cluster_modes_and_the_binary() {
    let snapshot = Snapshot::take();
    a_game_of_its_own_runs_in_hybrid_mode(&snapshot);
    the_library_alone_needs_no_network_packages(&snapshot);
    the_binary_installs_from_git(&snapshot);
}
