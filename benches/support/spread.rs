//! Figures with their spread.

use std::fmt;

/// The median of some measurements, with the least and the greatest.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub median: f64,
    least: f64,
    greatest: f64,
}

impl Spread {
    /// There must be at least one value.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let last = values.len() - 1;
        let median = values[last / 2].midpoint(values[last.div_ceil(2)]);
        Self { median, least: values[0], greatest: values[last] }
    }
}

/// The precision is that of each number, and the width that of the whole.
impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { median, least, greatest } = self;
        let (digits, width) = (f.precision().unwrap_or(2), f.width().unwrap_or(0));
        let text = format!("{median:.digits$} ({least:.digits$} to {greatest:.digits$})");
        write!(f, "{text:width$}")
    }
}

/// Each run's geometric mean over the positions, from each position's value in each run.
pub fn geometric_means(positions: &[Vec<f64>]) -> Vec<f64> {
    let logarithms = |run: usize| positions.iter().map(|runs| runs[run].ln()).sum::<f64>();
    (0..positions[0].len()).map(|run| (logarithms(run) / positions.len() as f64).exp()).collect()
}
