//! The messages that wait for one worker, of which entries go last.

use std::pin::Pin;
use std::task::{Context, Poll};

use manyply_common::limits::MAX_THREADS;
use manyply_proto::v1::{self, to_worker};
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::mpsc::{Receiver, Sender};
use tokio::sync::oneshot;
use tokio_stream::Stream;
use tonic::Status;

/// A worker that is this many messages behind is not reading. That is about four times the
/// most jobs that any worker holds.
pub(super) const BACKLOG: usize = 8 * MAX_THREADS;

/// One queue of messages for a worker.
pub(super) type Lane = Sender<Result<to_worker::Body, Status>>;

/// The way to one worker.
pub(super) struct WorkerSender {
    pub urgent: Lane,
    pub entries: Lane,
    /// Dropped with the rest, to end the task that reads the worker's messages.
    pub _listening: oneshot::Sender<()>,
}

impl WorkerSender {
    /// Returns whether there was room. A stream that has ended is noticed by its reader.
    pub fn send(&self, body: to_worker::Body) -> bool {
        let lane =
            if matches!(body, to_worker::Body::Entries(_)) { &self.entries } else { &self.urgent };
        !matches!(lane.try_send(Ok(body)), Err(TrySendError::Full(_)))
    }

    /// Ends the stream with `status`.
    pub fn close(self, status: Status) {
        _ = self.urgent.try_send(Err(status));
    }
}

/// The other end of a [`WorkerSender`]. Entries leave only while nothing else waits.
pub(super) struct Outgoing {
    pub urgent: Receiver<Result<to_worker::Body, Status>>,
    pub entries: Receiver<Result<to_worker::Body, Status>>,
}

impl Stream for Outgoing {
    type Item = Result<v1::ToWorker, Status>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let next = match self.urgent.poll_recv(context) {
            Poll::Pending => self.entries.poll_recv(context),
            ready => ready,
        };
        next.map(|body| body.map(|body| Ok(v1::ToWorker { body: Some(body?) })))
    }
}
