//! The gRPC service: a thin driver that turns calls into the scheduler's events.

mod acceptor;
mod call;
mod clients;
mod detached;
mod event_loop;
mod handlers;
pub mod http;
mod metrics;
mod queue;
mod relaying;
mod search_registry;
mod update_stream;
mod worker_sender;
mod workers;

use std::convert::Infallible;
use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use acceptor::{Acceptor, Peer};
use call::QUEUED_CALLS;
use event_loop::EventLoop;
use handlers::Handlers;
use hyper::body::Incoming;
use hyper::header::HeaderValue;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use manyply_proto::v1::manager_server::{self, ManagerServer};
use manyply_proto::v1::work_server::{self, WorkServer};
use manyply_proto::{DESCRIPTORS, Identity, KEEPALIVE, MAX_MESSAGE_BYTES, Token};
use manyply_search::Registry;
use metrics::Metrics;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use tonic::body::Body;
use tonic::codegen::Service;
use tonic::service::Routes;
use tonic::{Code, Status};
use tonic_health::ServingStatus;

use crate::Journal;
use crate::monitor::Monitor;

pub use queue::Limits;

/// The largest request of a client.
const MAX_REQUEST_BYTES: usize = 1 << 20;
/// The largest request for health or reflection, which is a name.
const MAX_QUERY_BYTES: usize = 4 << 10;
/// The calls that one connection may have open.
const MAX_STREAMS: u32 = 1024;
/// The requests that are read at once, each on a thread.
const READERS: usize = 4;
/// The calls that are open to everybody.
const HEALTH: &str = "/grpc.health.v1.Health/";

/// How a manager runs.
pub struct Settings {
    /// The games that it knows.
    pub registry: Registry,
    /// The token that every call must carry, if any.
    pub token: Option<Token>,
    /// With this, every call must come over TLS.
    pub identity: Option<Identity>,
    /// The token of the standby worker, which needs no TLS: its calls do not leave the machine.
    pub standby_token: Option<Token>,
    /// Starts a worker on this machine that joins as a standby, or says why it cannot.
    pub start_standby: Box<dyn FnMut() -> Result<(), String> + Send>,
    /// How many searches run, and how many wait.
    pub limits: Limits,
    /// Where to serve Prometheus metrics.
    pub metrics: Option<TcpListener>,
    /// Where finished work and detached searches are kept.
    pub journal: Option<Arc<Journal>>,
    /// What feeds a live page.
    pub monitor: Option<Monitor>,
}

impl Settings {
    /// A manager with the default limits, and with no TLS, metrics, journal or page.
    pub fn new(
        registry: Registry,
        token: Option<Token>,
        start_standby: Box<dyn FnMut() -> Result<(), String> + Send>,
    ) -> Self {
        let (identity, standby_token, limits, metrics, journal, monitor) = Default::default();
        Self {
            registry,
            token,
            identity,
            standby_token,
            start_standby,
            limits,
            metrics,
            journal,
            monitor,
        }
    }
}

/// Serves clients and workers on `listener`, until the future is dropped or it fails with an error.
///
/// The scheduler is one task. On a runtime with several threads, the others read, write and relay
/// while it runs.
pub async fn serve(listener: TcpListener, settings: Settings) -> io::Error {
    let Err(error) = try_to_serve(listener, settings).await;
    error
}

async fn try_to_serve(listener: TcpListener, settings: Settings) -> io::Result<Infallible> {
    let (sender, calls) = mpsc::channel(QUEUED_CALLS);
    let metrics = Metrics::new();
    let acceptor = |protocol| Acceptor {
        token: settings.token.clone(),
        standby_token: settings.standby_token.clone(),
        tls: settings.identity.as_ref().map(|identity| identity.acceptor(protocol)),
        refusals: metrics.refused_calls.clone(),
        watchers: Arc::new(Semaphore::new(acceptor::WATCHERS)),
    };
    let (grpc_acceptor, metrics_acceptor) = (acceptor("h2"), acceptor("http/1.1"));
    let mut event_loop =
        EventLoop::new(settings.start_standby, settings.limits, metrics, settings.monitor);
    let handlers = Handlers {
        registry: Arc::new(settings.registry),
        event_loop: sender,
        relaying: Arc::new(event_loop.relaying()),
        last_worker: Arc::default(),
        readers: Arc::new(Semaphore::new(READERS)),
    };
    let routes = routes(&handlers).await?;
    let grpc = grpc_acceptor.open(listener, move |connection, peer| {
        let routes = routes.clone();
        let service = service_fn(move |request| answer(routes.clone(), peer.clone(), request));
        http2::Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .keep_alive_interval(KEEPALIVE)
            .keep_alive_timeout(KEEPALIVE)
            .max_concurrent_streams(MAX_STREAMS)
            .serve_connection(connection, service)
    });
    if let Some(journal) = settings.journal {
        event_loop.recover(journal, &handlers.registry);
    }
    let scrapes = metrics::serve(settings.metrics, metrics_acceptor, handlers);
    // As a task, it runs on the thread that has read a message, unless that one is busy.
    let mut scheduler = JoinSet::from_iter([event_loop.run(calls)]);
    tokio::select! {
        result = grpc => result,
        result = scrapes => result,
        _ = scheduler.join_next() => Err(io::Error::other("its scheduler ended")),
    }
}

async fn routes(handlers: &Handlers) -> io::Result<Routes> {
    let (reporter, health) = tonic_health::server::health_reporter();
    for name in [manager_server::SERVICE_NAME, work_server::SERVICE_NAME] {
        reporter.set_service_status(name, ServingStatus::Serving).await;
    }
    // A watch of health ends once its reporter is dropped.
    let event_loop = handlers.event_loop.clone();
    tokio::spawn(async move {
        event_loop.closed().await;
        drop(reporter);
    });
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let v1 = reflection().build_v1().map_err(io::Error::other)?;
    let v1alpha = reflection().build_v1alpha().map_err(io::Error::other)?;
    let manager = ManagerServer::new(handlers.clone()).max_decoding_message_size(MAX_REQUEST_BYTES);
    Ok(Routes::new(manager)
        .add_service(WorkServer::new(handlers.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(health.max_decoding_message_size(MAX_QUERY_BYTES))
        .add_service(v1.max_decoding_message_size(MAX_QUERY_BYTES))
        .add_service(v1alpha.max_decoding_message_size(MAX_QUERY_BYTES))
        .prepare())
}

/// Every gRPC call passes here, so a service that is added later needs the token too.
async fn answer(
    mut routes: Routes,
    peer: Arc<Peer>,
    mut request: hyper::Request<Incoming>,
) -> Result<hyper::Response<Body>, Infallible> {
    match request.uri().path().strip_prefix(HEALTH) {
        Some("Watch") => peer.start_watching(),
        Some(_) => {}
        None => {
            if let Err(refusal) = peer.admit(request.headers()) {
                return Ok(refusal.into_http());
            }
        }
    }
    request.extensions_mut().insert(peer.address);
    let mut response = routes.call(request).await?;
    // For a message that is too large, tonic has another code than the gRPC specification.
    if let Some(code) = response.headers_mut().get_mut(Status::GRPC_STATUS)
        && Code::from_bytes(code.as_bytes()) == Code::OutOfRange
    {
        *code = HeaderValue::from(i32::from(Code::ResourceExhausted));
    }
    Ok(response)
}
