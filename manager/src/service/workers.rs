//! A worker's stream.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use manyply_common::limits::{MAX_DEPTH, MAX_THREADS};
use manyply_proto::KEEPALIVE;
use manyply_proto::v1::work_server::Work;
use manyply_proto::v1::{self, from_worker};
use manyply_search::SHARED_ENTRY_BYTES;
use tokio::sync::mpsc::{Sender, channel};
use tokio::sync::oneshot;
use tonic::{Code, Request, Response, Status, Streaming};

use super::call::Call;
use super::handlers::Handlers;
use super::relaying::Relaying;
use super::worker_sender::{BACKLOG, Outgoing, WorkerSender};

/// The most bytes of a `Hello`, which the manager keeps.
const HELLO_BYTES: usize = 16 << 10;
/// The most bytes of table entries in one message.
const ENTRY_BYTES: usize = 4 << 20;
/// No worker counts this many nodes, and sums of smaller counts have room to spare.
const MOST_NODES: u64 = 1 << 56;

#[tonic::async_trait]
impl Work for Handlers {
    type JoinStream = Outgoing;

    async fn join(
        &self,
        request: Request<Streaming<v1::FromWorker>>,
    ) -> Result<Response<Outgoing>, Status> {
        let mut incoming = request.into_inner();
        // A worker that is only slow, on a crowded machine, must take this as a reason to dial again.
        let first = tokio::time::timeout(KEEPALIVE, incoming.message())
            .await
            .map_err(|_| Status::deadline_exceeded("the worker's Hello came too late"))??;
        let Some(from_worker::Body::Hello(hello)) = first.and_then(|message| message.body) else {
            return Err(Status::invalid_argument("a worker's stream starts with Hello"));
        };
        if prost::Message::encoded_len(&hello) > HELLO_BYTES {
            return Err(Status::invalid_argument("its Hello is longer than the limit of 16 KiB"));
        }
        if hello.peer.as_ref().is_some_and(|peer| peer.address.parse::<SocketAddr>().is_err()) {
            return Err(Status::invalid_argument(
                "its address for other workers is no IP address and port",
            ));
        }
        let id = self.last_worker.fetch_add(1, Ordering::Relaxed) + 1;
        let ((urgent, outgoing_urgent), (entries, outgoing_entries)) =
            (channel(BACKLOG), channel(BACKLOG));
        let (listening, dismissed) = oneshot::channel();
        let sender = WorkerSender { urgent, entries: entries.clone(), _listening: listening };
        self.ask(|reply| Call::Join(id, hello, sender, reply))
            .await?
            .map_err(Status::failed_precondition)?;

        let (event_loop, relaying) = (self.event_loop.clone(), Arc::clone(&self.relaying));
        relaying.open(id, entries);
        tokio::spawn(async move {
            tokio::select! {
                fault = listen(id, incoming, &event_loop, &relaying) => drop(event_loop.send(Call::Leave(id, fault)).await),
                _ = dismissed => {}
            }
            relaying.close(id);
        });
        Ok(Response::new(Outgoing { urgent: outgoing_urgent, entries: outgoing_entries }))
    }
}

/// Passes a worker's messages on until its stream ends, or until one has the fault that is returned.
async fn listen(
    id: u64,
    mut incoming: Streaming<v1::FromWorker>,
    event_loop: &Sender<Call>,
    relaying: &Relaying,
) -> Option<Status> {
    loop {
        let body = match incoming.message().await {
            Ok(message) => message?.body,
            // These come from the decoder. An error of the connection has a source.
            Err(status) if status.code() == Code::OutOfRange => {
                return Some(Status::resource_exhausted(status.message()));
            }
            Err(status) => {
                let malformed =
                    status.code() == Code::Internal && std::error::Error::source(&status).is_none();
                return malformed.then_some(status);
            }
        };
        let Some(mut body) = body else { continue };
        if let Some(fault) = fault(&body) {
            return Some(Status::invalid_argument(format!("it sent {fault}")));
        }
        relaying.pass_on(id, &mut body);
        _ = event_loop.send(Call::Message(id, body)).await;
    }
}

/// What no sound worker would send. Jobs, scores and moves are for the scheduler to check.
fn fault(body: &from_worker::Body) -> Option<&'static str> {
    let measures = |nodes: u64, entries: &[u8]| {
        if entries.len() > ENTRY_BYTES || !entries.len().is_multiple_of(SHARED_ENTRY_BYTES) {
            return Some("table entries of an impossible size");
        }
        (nodes > MOST_NODES).then_some("an impossible count of nodes")
    };
    match body {
        from_worker::Body::Hello(_) => Some("a second Hello"),
        from_worker::Body::Update(update) => measures(update.nodes, &update.entries),
        from_worker::Body::Result(result) => {
            // Quiescence may continue a line past the greatest depth.
            if result.line.len().max(result.line_nodes.len()) > 4 * MAX_DEPTH as usize {
                return Some("a line that is longer than any search");
            }
            let nodes = result.line_nodes.iter().copied().fold(result.nodes, u64::max);
            let update = result.update.as_ref();
            measures(nodes, &result.entries)
                .or_else(|| update.and_then(|update| measures(update.nodes, &update.entries)))
        }
        from_worker::Body::Tally(tally) => {
            let threads = tally.stats.as_ref().map_or(&[][..], |stats| &stats.threads);
            if threads.len() > MAX_THREADS {
                return Some("measurements of too many threads");
            }
            measures(threads.iter().map(|thread| thread.nodes).fold(0, u64::saturating_add), &[])
        }
        _ => None,
    }
}
