//! A real manager and its workers on loopback, and a client that sees their measurements.

use std::fs::DirEntry;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use manyply::Request;
use manyply_machine as machine;
use manyply_proto::v1::manager_client::ManagerClient;
use manyply_proto::v1::search_update::Update;
use manyply_proto::{Authorized, MAX_MESSAGE_BYTES, dial, v1};
use manyply_search::Run;

use crate::support::Outcome;

/// How long a process has to start.
const PATIENCE: Duration = Duration::from_secs(60);

/// A process of the binary, which is ended when this is dropped.
struct Process(Child);

impl Process {
    /// Starts the binary that `MANYPLY` names, or else the one that was built with this benchmark.
    /// Like the workers of `--mode flat`, it gives way if it is one of a `crowd`.
    fn start(arguments: &[&str], crowd: usize) -> Outcome<Self> {
        let binary = env::var_os("MANYPLY").unwrap_or_else(|| env!("CARGO_BIN_EXE_manyply").into());
        let mut command = Command::new(&binary);
        command.args(arguments).env_remove("MANYPLY_TOKEN");
        machine::renice(&mut command, crowd);
        let child =
            command.stdin(Stdio::null()).stderr(Stdio::null()).spawn().map_err(|error| {
                format!(
                    "cannot run {}: {error}; set MANYPLY to the binary's path",
                    binary.display()
                )
            })?;
        Ok(Self(child))
    }

    /// Waits a moment, and fails if the process has ended or has had its time since `start`.
    fn wait_a_little(&mut self, start: Instant, what: &str) -> Outcome {
        thread::sleep(Duration::from_millis(2));
        match self.0.try_wait()? {
            Some(status) => Err(format!("{what} ended with {status}").into()),
            None if start.elapsed() > PATIENCE => Err(format!("{what} does not start").into()),
            None => Ok(()),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Cluster {
    client: ManagerClient<Authorized>,
    // The workers go first, so that none is left to dial a port that is free again.
    workers: Vec<Process>,
    manager: Process,
}

impl Cluster {
    /// Starts `count` workers of one thread, which have `table_bytes` between them.
    pub async fn start(count: usize, table_bytes: usize) -> Outcome<Self> {
        let (folder, start) = (tempfile::tempdir()?, Instant::now());
        let file = folder.path().join("address").display().to_string();
        let mut manager =
            Process::start(&["manager", "--listen", "127.0.0.1:0", "--address-file", &file], 1)?;
        let address = loop {
            match fs::read_to_string(&file) {
                Ok(text) => break text.trim().to_owned(),
                Err(_) => manager.wait_a_little(start, "the manager")?,
            }
        };
        let client = ManagerClient::new(dial(&address, None).await?)
            .max_decoding_message_size(MAX_MESSAGE_BYTES);
        let mut cluster = Self { client, workers: Vec::new(), manager };

        let hash = (table_bytes / count).to_string();
        for _ in 0..count {
            let arguments = ["worker", "--manager", &address, "--threads", "1", "--hash", &hash];
            let (mut worker, start) = (Process::start(&arguments, count)?, Instant::now());
            while cluster.joined().await? == cluster.workers.len() {
                worker.wait_a_little(start, "a worker")?;
            }
            cluster.workers.push(worker);
        }
        Ok(cluster)
    }

    async fn joined(&mut self) -> Outcome<usize> {
        Ok(self.client.status(v1::StatusRequest::default()).await?.into_inner().workers.len())
    }

    /// Runs a search from empty tables. At each update, `watch` gets what the manager has used for it.
    pub async fn measure(
        &mut self,
        request: &Request,
        mut watch: impl FnMut(Usage),
    ) -> Outcome<Run> {
        self.client.clear_tables(v1::ClearTablesRequest {}).await?;
        let before = self.usage()?.processor;
        let mut updates = self.client.search(v1::SearchRequest::from(request)).await?.into_inner();
        while let Some(message) = updates.message().await? {
            let usage = self.usage()?;
            watch(Usage { processor: usage.processor.saturating_sub(before), ..usage });
            if let Some(Update::Result(result)) = message.update {
                let stayed = self.joined().await? == self.workers.len();
                return if stayed { Ok(result.into()) } else { Err("a worker was lost".into()) };
            }
        }
        Err("the manager's stream ended with no result".into())
    }

    /// What the manager has used so far.
    pub fn usage(&self) -> Outcome<Usage> {
        let folder = PathBuf::from(format!("/proc/{}", self.manager.0.id()));
        let number = |text: &str| text.split_whitespace().next()?.parse::<u64>().ok();
        let usage = || {
            let status = fs::read_to_string(folder.join("status")).ok()?;
            let bytes = |label| Some(number(status.split_once(label)?.1)? << 10);
            let threads = fs::read_dir(folder.join("task")).ok()?.flatten();
            let nanos = |thread: DirEntry| {
                number(&fs::read_to_string(thread.path().join("schedstat")).ok()?)
            };
            let processor = Duration::from_nanos(threads.filter_map(nanos).sum());
            Some(Usage { resident: bytes("VmRSS:")?, peak: bytes("VmHWM:")?, processor })
        };
        Ok(usage().ok_or("watching the manager needs the /proc of Linux")?)
    }
}

/// What the manager's process has used.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Its bytes of memory now, and the most so far.
    pub resident: u64,
    pub peak: u64,
    pub processor: Duration,
}
