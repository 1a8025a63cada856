//! A worker's stream.

use std::pin::Pin;
use std::task::{Context, Poll};

use manyply_proto::KEEPALIVE;
use manyply_proto::v1::work_server::Work;
use manyply_proto::v1::{self, from_worker, to_worker};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_stream::Stream;
use tonic::{Request, Response, Status, Streaming};

use super::Front;
use super::hub::Call;

/// The way to one worker. The scheduler bounds what it puts in: a few jobs, and a window of entries.
pub(super) struct Outlet {
    urgent: UnboundedSender<to_worker::Body>,
    entries: UnboundedSender<to_worker::Body>,
}

impl Outlet {
    pub fn send(&self, body: to_worker::Body) {
        let lane =
            if matches!(body, to_worker::Body::Entries(_)) { &self.entries } else { &self.urgent };
        // A stream that has ended is noticed by its reader.
        _ = lane.send(body);
    }
}

/// The other end of an [`Outlet`]. Entries leave only while nothing else waits.
pub(super) struct Outgoing {
    urgent: UnboundedReceiver<to_worker::Body>,
    entries: UnboundedReceiver<to_worker::Body>,
}

impl Stream for Outgoing {
    type Item = Result<v1::ToWorker, Status>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let next = match self.urgent.poll_recv(context) {
            Poll::Pending => self.entries.poll_recv(context),
            ready => ready,
        };
        next.map(|body| body.map(|body| Ok(v1::ToWorker { body: Some(body) })))
    }
}

#[tonic::async_trait]
impl Work for Front {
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
        let (id, urgent, entries) = (self.new_id(), unbounded_channel(), unbounded_channel());
        let outlet = Outlet { urgent: urgent.0, entries: entries.0 };
        self.ask(|reply| Call::Join(id, hello, outlet, reply))
            .await?
            .map_err(Status::failed_precondition)?;

        let hub = self.hub.clone();
        tokio::spawn(async move {
            while let Ok(Some(message)) = incoming.message().await {
                if let Some(body) = message.body {
                    _ = hub.send(Call::Message(id, body)).await;
                }
            }
            _ = hub.send(Call::Leave(id)).await;
        });
        Ok(Response::new(Outgoing { urgent: urgent.1, entries: entries.1 }))
    }
}
