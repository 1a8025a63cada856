//! Starts and ends the server.

use std::net::SocketAddr;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use manyply_manager::http::serve_pages;
use manyply_manager::monitor::{Monitor, PERIOD, Watcher};
use manyply_proto::{Identity, Token};
use manyply_search::Registry;

use super::guard::Guard;
use super::routes::{self, Site};
use super::subject::Subject;
use crate::cli::console;
use crate::cli::endpoint::Endpoint;
use crate::cli::failure::Failure;
use crate::cli::output_file::OutputFile;
use crate::cli::web::WebOptions;
use crate::engine::background::Background;
use crate::engine::sockets;

/// At the end of a command, a page that is open gets so long to fetch its result.
const LAST_LOOK: Duration = PERIOD.saturating_mul(3);

/// Who may see the page.
#[derive(Default)]
pub struct Admission {
    pub token: Option<Token>,
    pub identity: Option<Identity>,
    /// It may be served beyond loopback with no token.
    pub is_insecure: bool,
}

/// The server, which ends when this is dropped.
pub struct LivePage {
    /// Where browsers find it.
    pub url: String,
    site: Arc<Site>,
    thread: Background,
}

impl LivePage {
    /// Starts the page that `options` ask for, if any, and gives the monitor that is to feed it.
    pub fn start(
        options: &WebOptions,
        registry: &Registry,
        subject: Subject,
        admission: Admission,
    ) -> Result<Option<(Self, Monitor)>, Failure> {
        let (Some(place), Admission { token, identity, is_insecure }) = (&options.web, admission)
        else {
            return Ok(None);
        };
        let endpoint =
            Endpoint::resolve(place, token.is_some() || is_insecure, subject == Subject::Service)?;
        let address_file =
            options.web_address_file.as_deref().map(OutputFile::check).transpose()?;
        let (listener, address): (_, SocketAddr) = endpoint.listen()?;
        let url = format!(
            "{}://{}/",
            if identity.is_some() { "https" } else { "http" },
            sockets::for_others(address)
        );
        let guard = Guard::new(address, place, &options.web_host, identity.is_some());
        let (monitor, Watcher { mut snapshots, orders }) = Monitor::new();
        let site = Arc::new(Site::new(registry.clone(), subject, token.is_some(), orders));
        let (pages, fed) = (routes::router(Arc::clone(&site), guard), Arc::clone(&site));
        let serve = async move {
            tokio::spawn(async move {
                while let Some(snapshot) = snapshots.recv().await {
                    fed.history().add(snapshot);
                }
            });
            console::error(format_args!(
                "the live page has stopped: {}",
                serve_pages(listener, token, identity.as_ref(), pages).await
            ));
        };
        let thread = Background::start("page", serve)
            .map_err(|error| Failure::Run(format!("cannot start the page: {error}")))?;
        address_file.map(|file| file.write(|out| writeln!(out, "{url}"))).transpose()?;
        Ok(Some((Self { url, site, thread }, monitor)))
    }

    /// Calls `tick` on the server's thread, once in each `period`.
    pub(super) fn repeat(&self, period: Duration, mut tick: impl FnMut() + Send + 'static) {
        self.thread.spawn(async move {
            loop {
                tick();
                tokio::time::sleep(period).await;
            }
        });
    }

    /// Lets a page that is open see the end of the command.
    pub fn linger(&self) {
        let start = Instant::now();
        while start.elapsed() < LAST_LOOK && self.site.history().is_owed_the_end() {
            thread::sleep(PERIOD / 20);
        }
    }
}
