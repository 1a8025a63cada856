//! The client of a manager.

use std::collections::HashSet;
use std::future::pending;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use manyply_common::{Event, InputError};
use manyply_proto::v1::manager_client::ManagerClient;
use manyply_proto::v1::search_update::Update;
use manyply_proto::{Authorized, KEEPALIVE, MAX_MESSAGE_BYTES, describe, dial, v1};
use manyply_search::{Backend, Request, Run, SearchError};
use tokio::time::timeout;
use tonic::{Code, Status};

use super::Token;
use super::background::Background;

/// How soon an interrupt is seen.
const WATCH_PERIOD: Duration = Duration::from_millis(10);

/// Why there is no client.
#[derive(Debug)]
pub enum ConnectError {
    /// No manager answers there, for this reason.
    Unreachable(String),
    /// It answers and refuses, or this machine is at fault.
    Other(SearchError),
}

impl From<ConnectError> for SearchError {
    fn from(error: ConnectError) -> Self {
        match error {
            ConnectError::Unreachable(reason) => Self::Failed(reason),
            ConnectError::Other(error) => error,
        }
    }
}

/// A connection to a manager.
pub struct Remote {
    client: ManagerClient<Authorized>,
    address: String,
    most_workers: u32,
    /// The notices passed on so far, which a file's every line would otherwise repeat.
    notices: HashSet<String>,
    /// It answers the manager's pings while the command waits for its input or its reader.
    runtime: Background,
}

impl Remote {
    /// Connects to the manager at `HOST:PORT`, and makes sure that it answers.
    pub fn connect(address: &str, token: Option<Token>) -> Result<Self, ConnectError> {
        let runtime = Background::start("client", pending::<()>())
            .map_err(|error| ConnectError::Other(error.into()))?;
        let unreachable = |reason: String| {
            ConnectError::Unreachable(format!("cannot reach a manager at {address}: {reason}"))
        };
        let greet = async {
            let channel =
                dial(address, token).await.map_err(|error| unreachable(describe(&error)))?;
            let mut client =
                ManagerClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
            match client.status(v1::StatusRequest {}).await {
                Ok(_) => Ok(client),
                Err(status) if status.code() == Code::Unauthenticated => {
                    Err(ConnectError::Other(failure(address, &status)))
                }
                Err(status) => Err(unreachable(describe(&status))),
            }
        };
        let greeted = runtime.block_on(async { timeout(2 * KEEPALIVE, greet).await });
        let client = greeted.map_err(|_| unreachable("it does not answer".to_owned()))??;
        let (address, notices) = (address.to_owned(), HashSet::new());
        Ok(Self { client, address, most_workers: 0, notices, runtime })
    }

    /// The manager's workers, but for its own standby.
    pub fn status(&mut self) -> Result<Vec<v1::WorkerStatus>, SearchError> {
        let answer = self.runtime.block_on(self.client.status(v1::StatusRequest {}));
        let workers =
            answer.map_err(|status| failure(&self.address, &status))?.into_inner().workers;
        Ok(workers.into_iter().filter(|worker| !worker.standby).collect())
    }

    /// Lets later searches use only the first `count` workers.
    pub fn limit_workers(&mut self, count: usize) {
        self.most_workers = count as u32;
    }
}

fn failure(address: &str, status: &Status) -> SearchError {
    let reason = describe(status);
    match status.code() {
        Code::InvalidArgument => {
            InputError::new(reason).at(format_args!("the manager at {address}")).into()
        }
        Code::Aborted => SearchError::Failed(reason),
        Code::Unauthenticated | Code::ResourceExhausted | Code::FailedPrecondition => {
            SearchError::Failed(format!("the manager at {address} refuses: {reason}"))
        }
        _ => SearchError::Failed(format!("lost the manager at {address}: {reason}")),
    }
}

impl Backend for Remote {
    fn measure(
        &mut self,
        request: &Request,
        interrupt: &AtomicBool,
        observer: &mut dyn FnMut(Event),
    ) -> Result<Run, SearchError> {
        request.validate()?;
        let wire = v1::SearchRequest { workers: self.most_workers, ..request.into() };
        let (client, notices) = (&mut self.client, &mut self.notices);
        let follow = async {
            let mut updates = client.search(wire).await?.into_inner();
            let mut id = None;
            loop {
                if let Some(id) = id.take_if(|_| interrupt.load(Ordering::Relaxed)) {
                    // The search may just have ended. Either way the stream tells how.
                    _ = client.cancel(v1::CancelRequest { id }).await;
                }
                let Ok(message) = timeout(WATCH_PERIOD, updates.message()).await else { continue };
                match message?
                    .ok_or_else(|| Status::unavailable("its stream ended with no result"))?
                    .update
                {
                    Some(Update::Accepted(accepted)) => id = Some(accepted),
                    Some(Update::Result(result)) => return Ok(result.into()),
                    Some(Update::Notice(notice)) if !notices.insert(notice.clone()) => {}
                    update => {
                        update.and_then(Update::into_event).into_iter().for_each(&mut *observer)
                    }
                }
            }
        };
        self.runtime.block_on(follow).map_err(|status| failure(&self.address, &status))
    }

    fn clear_tables(&mut self) -> Result<(), SearchError> {
        let answer = self.runtime.block_on(self.client.clear_tables(v1::ClearTablesRequest {}));
        answer.map(drop).map_err(|status| failure(&self.address, &status))
    }
}
