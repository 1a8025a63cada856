//! What the handlers of all calls share.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use manyply_search::Registry;
use tokio::sync::{Semaphore, mpsc, oneshot};
use tonic::Status;

use super::call::Call;
use super::relaying::Relaying;

#[derive(Clone)]
pub(super) struct Handlers {
    pub registry: Arc<Registry>,
    pub event_loop: mpsc::Sender<Call>,
    pub relaying: Arc<Relaying>,
    pub last_worker: Arc<AtomicU64>,
    pub readers: Arc<Semaphore>,
}

impl Handlers {
    /// Makes a call on the event loop, and waits for its answer.
    pub async fn ask<T>(&self, call: impl FnOnce(oneshot::Sender<T>) -> Call) -> Result<T, Status> {
        let (reply, answer) = oneshot::channel();
        let _ = self.event_loop.send(call(reply)).await;
        answer.await.map_err(|_| Status::unavailable("the manager is shutting down"))
    }
}
