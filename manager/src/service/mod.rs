//! The gRPC service: a thin driver that turns calls into the scheduler's events.

mod clients;
mod hub;
mod workers;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use manyply_proto::v1::manager_server::ManagerServer;
use manyply_proto::v1::work_server::WorkServer;
use manyply_proto::{KEEPALIVE, MAX_MESSAGE_BYTES, Token};
use manyply_search::Registry;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_stream::{Stream, StreamExt};
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Status};

use hub::{Call, Hub};

/// Calls wait here for the scheduler. A full queue slows their senders down.
const QUEUED_CALLS: usize = 1024;
/// How long to wait after a connection could not be accepted.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// How a manager runs.
pub struct Settings {
    /// The games that it knows.
    pub registry: Registry,
    /// The token that every call must carry, if any.
    pub token: Option<Token>,
    /// Starts a worker on this machine that joins as a standby, or says why it cannot.
    pub start_standby: Box<dyn FnMut() -> Result<(), String> + Send>,
}

/// What the handlers of all calls share.
#[derive(Clone)]
struct Front {
    registry: Arc<Registry>,
    hub: mpsc::Sender<Call>,
    last_id: Arc<AtomicU64>,
}

impl Front {
    fn new_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Makes a call on the hub, and waits for its answer.
    async fn ask<T>(
        &self,
        call: impl FnOnce(tokio::sync::oneshot::Sender<T>) -> Call,
    ) -> Result<T, Status> {
        let (reply, answer) = tokio::sync::oneshot::channel();
        let _ = self.hub.send(call(reply)).await;
        answer.await.map_err(|_| Status::unavailable("the manager is shutting down"))
    }
}

/// Serves clients and workers on `listener`, until the future is dropped or it fails with an error.
pub async fn serve(listener: std::net::TcpListener, settings: Settings) -> io::Error {
    let listener = match listener
        .set_nonblocking(true)
        .and_then(|()| tokio::net::TcpListener::from_std(listener))
    {
        Ok(listener) => listener,
        Err(error) => return error,
    };
    let (hub, calls) = mpsc::channel(QUEUED_CALLS);
    let front = Front { registry: Arc::new(settings.registry), hub, last_id: Arc::default() };
    let admit = move |request: Request<()>| match &settings.token {
        Some(token) => token.admit(&request).map(|()| request),
        None => Ok(request),
    };
    let work = WorkServer::new(front.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let server = Server::builder()
        .http2_keepalive_interval(Some(KEEPALIVE))
        .http2_keepalive_timeout(Some(KEEPALIVE))
        .add_service(InterceptedService::new(ManagerServer::new(front), admit.clone()))
        .add_service(InterceptedService::new(work, admit))
        .serve_with_incoming(connections(listener));
    tokio::select! {
        result = server => result.map_or_else(io::Error::other, |()| io::Error::other("its listener closed")),
        () = Hub::new(settings.start_standby).run(calls) => io::Error::other("its scheduler ended"),
    }
}

/// The listener's connections. With no file left for one, the server would try again without pause.
fn connections(listener: tokio::net::TcpListener) -> impl Stream<Item = io::Result<TcpStream>> {
    let mut was_failing = false;
    // The builder's own `tcp_nodelay` does not reach a listener that it is given.
    TcpIncoming::from(listener).with_nodelay(Some(true)).then(move |accepted| {
        // A peer that gave up while it waited is no fault of the manager's.
        let fault = accepted
            .as_ref()
            .err()
            .filter(|error| error.kind() != io::ErrorKind::ConnectionAborted);
        if let Some(error) = fault.filter(|_| !was_failing) {
            tracing::warn!("cannot accept connections for now: {error}");
        }
        was_failing = fault.is_some();
        async move {
            if was_failing {
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
            accepted
        }
    })
}
