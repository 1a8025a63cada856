//! `--fallback`, for a manager that answers at first and is then lost.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use manyply_common::{Event, Mode};
use manyply_search::{Backend, Request, Run, SearchError};

use super::Remote;

type Open = Box<dyn Fn() -> Result<Box<dyn Backend>, SearchError>>;

/// A manager until it is lost, and from then on this machine.
pub struct Fallback {
    remote: Remote,
    here: Option<Box<dyn Backend>>,
    mode: Mode,
    open: Open,
}

impl Fallback {
    /// `open` starts a backend of this `mode`, if one is ever needed.
    pub fn new(remote: Remote, mode: Mode, open: Open) -> Self {
        Self { remote, here: None, mode, open }
    }
}

impl Backend for Fallback {
    fn measure(
        &mut self,
        request: &Request,
        interrupt: &AtomicBool,
        observer: &mut dyn FnMut(Event),
    ) -> Result<Run, SearchError> {
        let (start, mut request) = (Instant::now(), request.clone());
        let here = match &mut self.here {
            Some(here) => here,
            None => match self.remote.measure(&request, interrupt, observer) {
                Err(error) if self.remote.is_lost() && !interrupt.load(Ordering::Relaxed) => {
                    observer(Event::Notice(format!("{error}; searching on this machine")));
                    let limit = request.options.time_limit();
                    request.options.time = limit.map(|limit| limit.saturating_sub(start.elapsed()));
                    self.here.insert((self.open)()?)
                }
                result => return result,
            },
        };
        let mut run = here.measure(&request, interrupt, observer)?;
        (run.shape.mode, run.fallback) = (self.mode, true);
        Ok(run)
    }

    fn clear_tables(&mut self) -> Result<(), SearchError> {
        self.here.as_deref_mut().unwrap_or(&mut self.remote).clear_tables()
    }
}
