//! A machine of four cores, and a backend that really searches but reports what it is told to.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;

use manyply_common::{Event, InputError};
use manyply_lab::compare::{Bench, Comparison, Machine, Plan, Setup, Simulation};
use manyply_lab::study;
use manyply_search::{Backend, Request, Run, SearchError, Searcher};

pub fn machine() -> Machine {
    Machine { cores: 4, numa_nodes: 1, release_build: true, ..Machine::this() }
}

pub fn read(text: &str) -> Result<Plan, InputError> {
    study::read(text, &manyply_boards::games(), &machine(), Simulation::Beyond)
}

/// A study of one experiment, with one work and these series, each an inline table's keys.
pub fn study_text(work: &str, series: &[&str]) -> String {
    let series: Vec<_> = series.iter().map(|keys| format!("{{{keys}}}")).collect();
    format!(
        "version = 1\nname = 'test'\nhash = '1MiB'\n[[experiment]]\nwork = [{{{work}}}]\nseries = [{}]",
        series.join(", ")
    )
}

/// One search that a backend was asked for.
#[derive(Clone, Debug)]
pub struct Call {
    pub setup: Setup,
    pub table_bytes: usize,
    pub cold: bool,
    pub request: Request,
}

/// Changes the run of the last of the calls so far. It may set the interrupt.
type Script = dyn Fn(&[Call], &mut Run, &AtomicBool);

struct Scripted {
    searcher: Searcher,
    setup: Setup,
    table_bytes: usize,
    cold: bool,
    calls: Rc<RefCell<Vec<Call>>>,
    script: Rc<Script>,
}

impl Backend for Scripted {
    fn measure(
        &mut self,
        request: &Request,
        interrupt: &AtomicBool,
        observer: &mut dyn FnMut(Event),
    ) -> Result<Run, SearchError> {
        let Self { setup, table_bytes, .. } = *self;
        let cold = std::mem::take(&mut self.cold);
        self.calls.borrow_mut().push(Call { setup, table_bytes, cold, request: request.clone() });
        let mut run = self.searcher.measure(request, interrupt, observer)?;
        (self.script)(&self.calls.borrow(), &mut run, interrupt);
        Ok(run)
    }

    fn clear_tables(&mut self) -> Result<(), SearchError> {
        self.cold = true;
        self.searcher.clear_tables()
    }
}

/// Runs a study as for a report, and gives every measured search in order.
pub fn run(
    text: &str,
    script: impl Fn(&[Call], &mut Run, &AtomicBool) + 'static,
) -> (Comparison, Vec<Call>) {
    let (calls, script) = (Rc::new(RefCell::default()), Rc::new(script));
    let bench = Bench {
        registry: &manyply_boards::games(),
        machine: machine(),
        open: &mut |setup, table_bytes| {
            let (searcher, calls) = (Searcher::new(1, table_bytes)?, Rc::clone(&calls));
            let script = script.clone();
            Ok(Box::new(Scripted { searcher, setup, table_bytes, cold: false, calls, script }))
        },
        interrupt: &AtomicBool::new(false),
        observer: &mut |_| {},
        timelines: true,
    };
    let comparison = bench.run(&read(text).unwrap());
    (comparison, calls.take())
}
