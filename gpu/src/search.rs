//! A whole search on levels. It meets the plan's demands with exact values, as it cannot prune.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use manyply_common::stats::{RunStats, ThreadStats, WorkerStats};
use manyply_common::{Device, Event, Interval, Report, Score};
use manyply_search::plan::{Plan, Proof};
use manyply_search::{
    AnyPosition, Backend, PROGRESS_PERIOD, Request, Run, SearchError, Shape, machine,
};

use crate::stages::Result;
use crate::{Headway, LevelError, Levels, Task, Watch};

/// What a search of some of a position's moves found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The value of each move, for the side that plays it.
    pub values: Vec<Score>,
    /// The principal variation: the first of the best moves, and then as much as there was time for.
    pub line: Vec<u16>,
}

impl Levels {
    /// Searches one or more `moves` of `position` to `depth`, which counts the move itself.
    ///
    /// The device keeps no line, so each later move of it comes from a search one ply shallower.
    pub fn choose(
        &mut self,
        position: &AnyPosition,
        moves: &[u16],
        depth: u32,
        repetitions: &[u128],
        watch: Watch,
    ) -> Result<Choice> {
        let children: Vec<_> = moves.iter().map(|&index| position.play(index.into())).collect();
        let mut stored = 0;
        let values = self.values(&children, depth - 1, repetitions, &mut |headway| {
            stored = headway.positions;
            watch(headway)
        })?;
        let values: Vec<_> = values.into_iter().map(Score::for_parent).collect();
        let best = (0..moves.len()).max_by_key(|&place| (values[place], Reverse(moves[place])));
        let best = best.expect("one move or more");

        let (mut line, next) = (vec![moves[best]], &children[best]);
        if depth > 1 && next.final_score().is_none() && !repetitions.contains(&next.key()) {
            let replies: Vec<_> = (0..next.move_count() as u16).collect();
            let watch = &mut |later: Headway| {
                watch(Headway { share: 1.0, positions: stored + later.positions })
            };
            match self.choose(next, &replies, depth - 1, repetitions, watch) {
                Ok(rest) => line.extend(rest.line),
                Err(LevelError::Stopped) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Choice { values, line })
    }

    /// The threads that this process gives to the work.
    pub fn shape(&self) -> Shape {
        Shape::local(if self.settings.device == Device::Cpu { self.settings.threads } else { 1 })
    }
}

/// One search under way.
struct Deepening<'a> {
    request: &'a Request,
    interrupt: &'a AtomicBool,
    observer: &'a mut dyn FnMut(Event),
    plan: Plan,
    start: Instant,
    next_progress: Instant,
    nodes: u64,
}

impl Deepening<'_> {
    /// Meets the demands of the depth under way, or stops the plan at a limit.
    fn deepen(&mut self, levels: &mut Levels) -> std::result::Result<(), SearchError> {
        let (record, depth, earlier) = (&self.request.record, self.plan.depth(), self.nodes);
        let moves: Vec<_> = self.plan.demands().iter().map(|demand| demand.index).collect();
        if moves.is_empty() {
            self.plan.advance();
            if self.plan.is_answered() {
                let report = self.report();
                (self.observer)(Event::Depth(report));
            }
            return Ok(());
        }
        let watch = &mut |headway: Headway| {
            self.nodes = earlier + headway.positions;
            self.tell(headway);
            depth == 1 || !self.is_at_a_limit()
        };
        let (root, repetitions) = (record.position(), record.repetitions());
        let choice = match levels.choose(root, &moves, depth.into(), &repetitions, watch) {
            Err(LevelError::Stopped) => {
                self.plan.stop(self.interrupt.load(Ordering::Relaxed));
                return Ok(());
            }
            other => other?,
        };
        for (index, value) in moves.into_iter().zip(choice.values) {
            let line = choice.line.strip_prefix(&[index]).map(<[u16]>::to_vec);
            let bounds = Interval::exactly(value);
            self.plan.record(Proof { index, depth, bounds, line, nodes: 0 })?;
        }
        Ok(())
    }

    fn is_at_a_limit(&self) -> bool {
        let options = &self.request.options;
        self.interrupt.load(Ordering::Relaxed)
            || options.time_limit().is_some_and(|limit| self.start.elapsed() >= limit)
            || options.nodes.is_some_and(|limit| self.nodes >= limit)
    }

    fn tell(&mut self, headway: Headway) {
        if Instant::now() >= self.next_progress {
            self.next_progress = Instant::now() + PROGRESS_PERIOD;
            let mut progress = self.plan.progress();
            progress.settled = (headway.share * progress.total as f64) as usize;
            progress.nodes = self.nodes;
            (self.observer)(Event::Progress(progress));
        }
    }

    fn report(&self) -> Report {
        let mut report = self.plan.report();
        (report.nodes, report.elapsed) = (self.nodes, self.start.elapsed());
        report
    }
}

impl Backend for Levels {
    fn measure(
        &mut self,
        request: &Request,
        interrupt: &AtomicBool,
        observer: &mut dyn FnMut(Event),
    ) -> std::result::Result<Run, SearchError> {
        request.validate()?;
        self.prepare(&request.record.game(), Task::Search)?;
        let (plan, start) = (Plan::new(request, |_| 0), Instant::now());
        let next_progress = start + PROGRESS_PERIOD;
        let mut search =
            Deepening { request, interrupt, observer, plan, start, next_progress, nodes: 0 };
        while !search.plan.is_over() {
            search.deepen(self)?;
        }
        let report = search.report();
        // The threads work in step, so the pipeline counts as one.
        let pipeline =
            ThreadStats { nodes: report.nodes, searching: report.elapsed, ..Default::default() };
        let worker = WorkerStats {
            name: self.adapter().map_or("local", |adapter| &adapter.name).to_owned(),
            threads: vec![pipeline],
            peak_memory: machine::peak_memory(),
            ..WorkerStats::default()
        };
        let stats = RunStats { workers: vec![worker], ..RunStats::default() };
        Ok(Run { report, stats, shape: self.shape(), fallback: false })
    }

    /// There is no table.
    fn clear_tables(&mut self) -> std::result::Result<(), SearchError> {
        Ok(())
    }
}
