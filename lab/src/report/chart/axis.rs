//! Axes whose ticks are round numbers, far enough apart to be read.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};

/// About the most ticks on an axis.
const TICKS: usize = 7;

/// How an axis places its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Evenly, and from zero.
    Linear,
    /// By their logarithms.
    Logarithmic,
    /// By their logarithms, with ticks at the values themselves.
    Doubling,
    /// Evenly, with ticks at the values themselves.
    Steps,
}

/// What an axis shows.
#[derive(Clone, Copy)]
pub struct Measure {
    pub name: &'static str,
    pub scale: Scale,
    pub format: fn(f64) -> String,
}

impl Measure {
    /// Whether `value` has a place on the axis.
    pub fn holds(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || matches!(self.scale, Scale::Linear | Scale::Steps))
    }

    /// A tick's text, with no needless zeros.
    pub fn label(&self, value: f64) -> String {
        let text = (self.format)(value);
        let (digits, unit) = text.split_at(text.find([' ', '%']).unwrap_or(text.len()));
        match digits.contains('.') {
            true => format!("{}{unit}", digits.trim_end_matches('0').trim_end_matches('.')),
            false => text,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Axis {
    range: Range<f64>,
    logarithmic: bool,
    ticks: Vec<f64>,
}

impl Axis {
    /// An axis that covers `values`.
    pub fn new(measure: Measure, values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<_> = values.filter(|&value| measure.holds(value)).collect();
        values.sort_by(f64::total_cmp);
        if values.is_empty() {
            values.push(1.0);
        }
        let (low, high) = (values[0], values[values.len() - 1]);
        let (range, ticks) = match measure.scale {
            Scale::Doubling => (low / 1.12..high * 1.12, values),
            Scale::Steps => (low - 0.5..high + 0.5, values),
            Scale::Linear => spanned(round_steps(low.min(0.0), high.max(0.0))),
            Scale::Logarithmic => spanned(round_powers(low / 1.05, high * 1.05)),
        };
        let logarithmic = matches!(measure.scale, Scale::Logarithmic | Scale::Doubling);
        Self { range, logarithmic, ticks }
    }

    /// Drops the ticks that would crowd the one before, on an axis of `length` pixels.
    pub fn thin_out(&mut self, length: i32, room_for: impl Fn(f64) -> i32) {
        let mut free = f64::NEG_INFINITY;
        for tick in std::mem::take(&mut self.ticks) {
            let (middle, half) =
                (self.share(tick) * f64::from(length), f64::from(room_for(tick)) / 2.0);
            if middle - half >= free {
                free = middle + half + 6.0;
                self.ticks.push(tick);
            }
        }
    }

    /// An even axis with no ticks.
    pub fn blank(range: Range<f64>) -> Self {
        Self { range, logarithmic: false, ticks: Vec::new() }
    }

    /// Where `value` lies, from 0 at the start to 1 at the end.
    fn share(&self, value: f64) -> f64 {
        let place = |value: f64| if self.logarithmic { value.ln() } else { value };
        let start = place(self.range.start);
        ((place(value) - start) / (place(self.range.end) - start)).clamp(0.0, 1.0)
    }
}

fn spanned(ticks: Vec<f64>) -> (Range<f64>, Vec<f64>) {
    (ticks[0]..ticks[ticks.len() - 1], ticks)
}

/// Multiples of 1, 2 or 5 times a power of ten, from below `low` to above `high`.
fn round_steps(low: f64, high: f64) -> Vec<f64> {
    let high = if high > low { high } else { low + 1.0 };
    let least = (high - low) / (TICKS - 1) as f64;
    let power = 10_f64.powf(least.log10().floor());
    let step =
        power * [1.0, 2.0, 5.0].into_iter().find(|times| times * power >= least).unwrap_or(10.0);
    ((low / step).floor() as i64..=(high / step).ceil() as i64)
        .map(|count| count as f64 * step)
        .collect()
}

/// Powers of ten from below `low` to above `high` and, where they are few, 2 and 5 times each.
fn round_powers(low: f64, high: f64) -> Vec<f64> {
    let multiples = if high / low > 1e3 { &[1.0][..] } else { &[1.0, 2.0, 5.0] };
    let decades = low.log10().floor() as i32..=high.log10().ceil() as i32;
    let all: Vec<_> = decades
        .flat_map(|decade| multiples.iter().map(move |times| times * 10_f64.powi(decade)))
        .collect();
    let first = all.iter().rposition(|&tick| tick <= low).unwrap_or(0);
    let last = all.iter().position(|&tick| tick >= high).unwrap_or(all.len() - 1);
    all[first..=last].to_vec()
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, &value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.share(value) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::figures::time;

    fn labels(scale: Scale, values: &[f64]) -> String {
        let measure = Measure { name: "", scale, format: time };
        let mut axis = Axis::new(measure, values.iter().copied());
        axis.thin_out(400, |_| 30);
        assert!(axis.range.start < axis.range.end);
        axis.ticks.iter().map(|&tick| measure.label(tick)).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(labels(Scale::Linear, &[31.0, 70.0]), "0 s, 20 s, 40 s, 60 s, 80 s");
        assert_eq!(labels(Scale::Logarithmic, &[0.3, 1.5]), "200 ms, 500 ms, 1 s, 2 s");
        assert_eq!(labels(Scale::Doubling, &[64.0, 1.0, 60.0, 1.0]), "1 s, 60 s");
    }

    #[test]
    fn values_with_no_range_still_give_an_axis() {
        for scale in [Scale::Linear, Scale::Logarithmic, Scale::Doubling, Scale::Steps] {
            for values in [&[][..], &[0.0], &[2.0, 2.0], &[f64::NAN, f64::INFINITY]] {
                assert_ne!(labels(scale, values), "");
            }
        }
    }
}
