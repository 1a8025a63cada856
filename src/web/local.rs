//! The live page of a command, and the backends whose searches it shows.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use manyply_common::{Event, Report};
use manyply_manager::monitor::{Monitor, PERIOD};
use manyply_search::batch::Batch;
use manyply_search::proofs::{CheckCall, Checked, ProofCall, ProofSize};
use manyply_search::runtime::lock;
use manyply_search::{Backend, BatchEvent, Registry, Request, Run, SearchError, Shape};

use super::feed::Feed;
use super::server::{Admission, LivePage};
use super::subject::Subject;
use crate::cli::failure::Failure;
use crate::cli::web::WebOptions;
use crate::cli::{access, console};

/// The page that a command's options ask for, if any. It lasts as long as any backend that it watches.
#[derive(Clone, Default)]
pub struct CommandPage {
    /// There is none where a manager feeds the page.
    feed: Option<Arc<Mutex<Feed>>>,
    _server: Option<Arc<Lingering>>,
}

/// A server that lets an open page see the end of the command.
struct Lingering(LivePage);

impl Drop for Lingering {
    fn drop(&mut self) {
        self.0.linger();
    }
}

impl CommandPage {
    /// Starts the page of a `subject`. For a cluster it also gives the monitor that its manager is to feed.
    pub fn start(
        options: &WebOptions,
        token_file: Option<&Path>,
        registry: &Registry,
        subject: Subject,
    ) -> Result<(Self, Option<Monitor>), Failure> {
        let token = options.web.as_ref().map(|_| access::find_token(token_file)).transpose()?;
        let admission = Admission { token: token.flatten(), ..Admission::default() };
        let Some((page, monitor)) = LivePage::start(options, registry, subject, admission)? else {
            return Ok(Default::default());
        };
        console::note(format_args!("the live page is at {}", page.url));
        let (feed, monitor) = match subject {
            Subject::Process => (Some(Arc::new(Mutex::new(Feed::new(monitor)))), None),
            _ => (None, Some(monitor)),
        };
        if let Some(feed) = feed.clone() {
            page.repeat(PERIOD / 10, move || lock(&feed).tick());
        }
        Ok((Self { feed, _server: Some(Arc::new(Lingering(page))) }, monitor))
    }

    /// Shows `backend` as a worker with this `name` and so many `threads`, unless a manager feeds the page.
    pub fn watch<B: ?Sized>(&self, backend: Box<B>, name: &str, threads: usize) -> Watched<B> {
        let worker = self.feed.as_ref().map_or(0, |feed| lock(feed).join(name.to_owned(), threads));
        Watched { backend, worker, page: self.clone() }
    }
}

/// A backend that tells a page of its searches.
pub struct Watched<B: ?Sized> {
    pub backend: Box<B>,
    worker: u64,
    page: CommandPage,
}

/// Changes the `feed`, and passes on any order to cancel.
fn tell(feed: &Mutex<Feed>, interrupt: &AtomicBool, change: impl FnOnce(&mut Feed)) {
    let feed = &mut *lock(feed);
    interrupt.fetch_or(std::mem::take(&mut feed.is_cancelled), Ordering::Relaxed);
    change(feed);
}

impl<B: Backend + ?Sized> Backend for Watched<B> {
    fn measure(
        &mut self,
        request: &Request,
        interrupt: &AtomicBool,
        observer: &mut dyn FnMut(Event),
    ) -> Result<Run, SearchError> {
        let Some(feed) = &self.page.feed else {
            return self.backend.measure(request, interrupt, observer);
        };
        let (worker, id) = (self.worker, lock(feed).begin(self.worker, request, None));
        let run = self.backend.measure(request, interrupt, &mut |event| {
            tell(feed, interrupt, |feed| {
                if let Event::Progress(progress) = &event {
                    feed.count(worker, progress.nodes, &progress.detail.path);
                }
                feed.monitor.tell(id, &event);
            });
            observer(event);
        });
        let result = run.as_ref().map(|run| run.report.clone()).map_err(ToString::to_string);
        tell(feed, interrupt, |feed| feed.end(worker, result, interrupt.load(Ordering::Relaxed)));
        run
    }

    fn run_batch(
        &mut self,
        batch: &Batch,
        interrupt: &AtomicBool,
        observer: &mut dyn FnMut(BatchEvent),
    ) -> Result<(), SearchError> {
        let Some((feed, first)) = self.page.feed.as_ref().zip(batch.requests.first()) else {
            return self.backend.run_batch(batch, interrupt, observer);
        };
        let (worker, total) = (self.worker, batch.requests.len());
        let id = lock(feed).begin(worker, first, Some(format!("batch of {total}")));
        let (mut whole, start) = (Report::default(), Instant::now());
        let ran = self.backend.run_batch(batch, interrupt, &mut |event| {
            tell(feed, interrupt, |feed| {
                let BatchEvent::Answers { answers, .. } = &event else { return };
                whole.nodes += answers.iter().map(|answer| answer.report.nodes).sum::<u64>();
                feed.count(worker, whole.nodes, &[]);
                feed.monitor.update(id, |view| {
                    view.progress.settled +=
                        answers.iter().filter(|answer| answer.is_finished).count();
                    (view.progress.total, view.progress.nodes) = (total, whole.nodes);
                });
            });
            observer(event);
        });
        whole.elapsed = start.elapsed();
        let result = ran.as_ref().map(|()| whole).map_err(ToString::to_string);
        tell(feed, interrupt, |feed| feed.end(worker, result, interrupt.load(Ordering::Relaxed)));
        ran
    }

    fn write_proof_here(&mut self, call: &mut ProofCall) -> Option<Result<ProofSize, SearchError>> {
        self.backend.write_proof_here(call)
    }

    fn check_on_workers(
        &mut self,
        call: &mut CheckCall,
    ) -> Option<Result<(Checked, Shape), SearchError>> {
        self.backend.check_on_workers(call)
    }

    fn clear_tables(&mut self) -> Result<(), SearchError> {
        self.backend.clear_tables()
    }
}

impl<B: ?Sized> Drop for Watched<B> {
    fn drop(&mut self) {
        self.page.feed.iter().for_each(|feed| lock(feed).leave(self.worker));
    }
}
