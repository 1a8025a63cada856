//! A trace cut down to what a Gantt chart can show.

use std::ops::Range;
use std::time::Duration;

use manyply_common::stats::{Activity, RunStats, Span};

use crate::trace::outermost_first;

/// The activities, in the order of a legend.
pub(crate) const ACTIVITIES: [Activity; 4] =
    [Activity::Job, Activity::Help, Activity::Communicate, Activity::Idle];
/// About the most slices of all threads, which bounds the size of a chart.
const SLICES: usize = 8192;

/// What one thread mostly did, over runs of slices.
pub(crate) type Lane = Vec<(Activity, Range<usize>)>;

/// A run, in equal slices of time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Timeline {
    pub elapsed: Duration,
    pub slices: usize,
    /// The lanes of each worker.
    pub workers: Vec<Vec<Lane>>,
}

impl Timeline {
    /// Takes the spans out of `stats`, where they would count towards later runs' memory.
    pub fn take(stats: &mut RunStats, elapsed: Duration) -> Self {
        let slices = (SLICES / stats.threads().count().max(1)).clamp(32, 400);
        let workers = stats.workers.iter_mut().map(|worker| {
            let spans = worker.threads.iter_mut().map(|thread| std::mem::take(&mut thread.spans));
            spans.map(|spans| lane(&spans, elapsed, slices)).collect()
        });
        Self { elapsed, slices, workers: workers.collect() }
    }
}

fn lane(spans: &[Span], elapsed: Duration, slices: usize) -> Lane {
    let place =
        |time: Duration| time.as_secs_f64() / elapsed.as_secs_f64().max(1e-9) * slices as f64;
    let mut shares = vec![[0.0; ACTIVITIES.len()]; slices];
    shares.iter_mut().for_each(|share| share[Activity::Idle as usize] = 1.0);
    // Each span takes its time from the one round it, and the outermost from idleness.
    let mut open: Vec<Span> = Vec::new();
    for span in outermost_first(spans) {
        open.retain(|outer| outer.start + outer.length > span.start);
        let outer = open.last().map_or(Activity::Idle, |outer| outer.activity);
        let (start, end) = (place(span.start), place(span.start + span.length));
        for (slice, share) in
            shares.iter_mut().enumerate().take(end.ceil() as usize).skip(start as usize)
        {
            let overlap = end.min(slice as f64 + 1.0) - start.max(slice as f64);
            share[outer as usize] -= overlap;
            share[span.activity as usize] += overlap;
        }
        open.push(span);
    }

    let mut lane = Lane::new();
    for (slice, share) in shares.iter().enumerate() {
        let longer =
            |a: Activity, b: Activity| if share[b as usize] > share[a as usize] { b } else { a };
        let mostly = ACTIVITIES.into_iter().fold(Activity::Idle, longer);
        match lane.last_mut() {
            Some((activity, range)) if *activity == mostly => range.end += 1,
            _ => lane.push((mostly, slice..slice + 1)),
        }
    }
    lane
}

#[cfg(test)]
mod tests {
    use manyply_common::stats::Activity::{Help, Idle, Job};

    use super::*;

    #[test]
    fn a_slice_shows_the_innermost_activity_that_fills_most_of_it() {
        let span = |activity, start, length| Span {
            activity,
            start: Duration::from_millis(start),
            length: Duration::from_millis(length),
            depth: 0,
        };
        let spans = [span(Help, 40, 10), span(Idle, 12, 3), span(Idle, 28, 31), span(Job, 0, 80)];
        assert_eq!(
            lane(&spans, Duration::from_millis(100), 10),
            [(Job, 0..3), (Idle, 3..4), (Help, 4..5), (Idle, 5..6), (Job, 6..8), (Idle, 8..10)]
        );
    }
}
