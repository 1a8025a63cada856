//! The gRPC service: a thin driver that turns calls into the scheduler's events.

mod clients;
mod hub;
mod workers;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use manyply_proto::v1::manager_server::ManagerServer;
use manyply_proto::v1::work_server::WorkServer;
use manyply_proto::{KEEPALIVE, MAX_MESSAGE_BYTES, Token};
use manyply_search::Registry;
use tokio::sync::mpsc;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Status};

use hub::{Call, Hub};

/// Calls wait here for the scheduler. A full queue slows their senders down.
const QUEUED_CALLS: usize = 1024;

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
    // The builder's own `tcp_nodelay` does not reach a listener that it is given.
    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
    let work = WorkServer::new(front.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let server = Server::builder()
        .http2_keepalive_interval(Some(KEEPALIVE))
        .http2_keepalive_timeout(Some(KEEPALIVE))
        .add_service(InterceptedService::new(ManagerServer::new(front), admit.clone()))
        .add_service(InterceptedService::new(work, admit))
        .serve_with_incoming(incoming);
    tokio::select! {
        result = server => result.map_or_else(io::Error::other, |()| io::Error::other("its listener closed")),
        () = Hub::new(settings.start_standby).run(calls) => io::Error::other("its scheduler ended"),
    }
}
