//! Numbers as tables and charts show them: to about three digits.

use bytesize::ByteSize;

/// `count` and its noun, which takes an `s` in the plural.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number to three significant digits, or all of its whole part.
pub(crate) fn number(value: f64) -> String {
    let magnitude = if value == 0.0 { 0.0 } else { value.abs().log10().floor() };
    format!("{value:.*}", (2.0 - magnitude).clamp(0.0, 6.0) as usize)
}

/// A time in the unit that suits it.
pub(crate) fn time(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")];
    let (size, unit) = units.into_iter().find(|&(size, _)| seconds >= size).unwrap_or(units[0]);
    format!("{} {unit}", number(seconds / size))
}

/// A count in thousands, millions and so on.
pub(crate) fn count(value: f64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    match units.into_iter().find(|&(size, _)| value >= size) {
        Some((size, unit)) => format!("{} {unit}", number(value / size)),
        None => format!("{value:.0}"),
    }
}

/// A share of one.
pub(crate) fn percent(share: f64) -> String {
    let small = share != 0.0 && share.abs() < 0.0995;
    format!("{:.*}%", usize::from(small), share * 100.0)
}

/// A size in binary units.
pub(crate) fn bytes(bytes: u64) -> String {
    ByteSize(bytes).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits_in_a_fitting_unit() {
        assert_eq!([0.0, 1.956, 0.012345, 1234.4].map(number), ["0.00", "1.96", "0.0123", "1234"]);
        assert_eq!([61.23, 0.25, 4.2e-5].map(time), ["61.2 s", "250 ms", "42.0 µs"]);
        assert_eq!([999.0, 1500.0, 2.5e7].map(count), ["999", "1.50 k", "25.0 M"]);
        assert_eq!([0.0, 0.034, -0.5, 12.0].map(percent), ["0%", "3.4%", "-50%", "1200%"]);
    }
}
