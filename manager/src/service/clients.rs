//! The calls that clients make.

use manyply_common::InputError;
use manyply_proto::v1;
use manyply_proto::v1::manager_server::Manager;
use manyply_proto::v1::search_update::Update;
use manyply_search::check;
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};

use super::Front;
use super::hub::{Call, Client, Submission};

/// Room for a line at every depth, and some progress.
const QUEUED_UPDATES: usize = 320;

#[tonic::async_trait]
impl Manager for Front {
    type SearchStream = ReceiverStream<Result<v1::SearchUpdate, Status>>;

    async fn search(
        &self,
        request: Request<v1::SearchRequest>,
    ) -> Result<Response<Self::SearchStream>, Status> {
        let (wire, registry) = (request.into_inner(), self.registry.clone());
        let most_workers = if wire.workers == 0 { usize::MAX } else { wire.workers as usize };
        // Reading runs a game's own code on the client's text, so it stays off the scheduler's thread.
        let read = tokio::task::spawn_blocking(move || {
            let theirs = wire.fingerprint;
            let request = wire.read(&registry)?;
            let ours = check::fingerprint(&request.record.game());
            if theirs != 0 && theirs != ours {
                return Err(InputError::new(format!(
                    "the manager's {} has other rules or another evaluation; run the same build everywhere",
                    request.record.game().name()
                )));
            }
            Ok((request, ours))
        });
        let read = read
            .await
            .map_err(|_| Status::internal("the game panicked while reading the request"))?;
        let (request, fingerprint) =
            read.map_err(|error| Status::invalid_argument(error.to_string()))?;

        let (id, (updates, stream), (watched, done)) =
            (self.new_id(), mpsc::channel(QUEUED_UPDATES), oneshot::channel());
        _ = updates.try_send(Ok(v1::SearchUpdate { update: Some(Update::Accepted(id)) }));
        let last = updates.clone().try_reserve_owned().expect("a new channel has room");
        let client = Client { updates: updates.clone(), last, _watched: watched };
        let submission = Box::new(Submission { id, request, fingerprint, most_workers, client });
        let (hub, (reply, accepted)) = (self.hub.clone(), oneshot::channel());
        // One task both submits and watches, so that a client that leaves at any moment is noticed.
        tokio::spawn(async move {
            _ = hub.send(Call::Submit(submission, reply)).await;
            tokio::select! {
                () = updates.closed() => drop(hub.send(Call::Abandon(id)).await),
                _ = done => {}
            }
        });
        accepted.await.map_err(|_| Status::unavailable("the manager is shutting down"))??;
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn cancel(
        &self,
        request: Request<v1::CancelRequest>,
    ) -> Result<Response<v1::CancelResponse>, Status> {
        let id = request.into_inner().id;
        let found = self.ask(|reply| Call::Interrupt(id, reply)).await?;
        found
            .then(|| Response::new(v1::CancelResponse {}))
            .ok_or_else(|| Status::not_found(format!("there is no search {id}")))
    }

    async fn status(
        &self,
        _: Request<v1::StatusRequest>,
    ) -> Result<Response<v1::StatusResponse>, Status> {
        Ok(Response::new(v1::StatusResponse { workers: self.ask(Call::Status).await? }))
    }

    async fn clear_tables(
        &self,
        _: Request<v1::ClearTablesRequest>,
    ) -> Result<Response<v1::ClearTablesResponse>, Status> {
        if !self.ask(Call::ClearTables).await? {
            return Err(Status::failed_precondition(
                "another search is running, and its tables cannot be emptied",
            ));
        }
        Ok(Response::new(v1::ClearTablesResponse {}))
    }
}
