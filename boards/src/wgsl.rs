//! Writes a game's tables as WGSL, so that a kernel cannot drift from them.

/// A `vec4<u32>` with these words.
pub(crate) fn vector(words: [u32; 4]) -> String {
    format!("vec4({})", words.map(|word| format!("{word:#x}u")).join(", "))
}

/// A `u32` expression that adds up the `weights` of the bits that are set in `word`. It counts the
/// bits of each binary place of the weights at once, so it has no loop and reads no table.
pub(crate) fn weighted_sum(word: &str, weights: [u32; 32]) -> String {
    let least = weights.into_iter().min().unwrap_or_default();
    let mut sum = format!("{least}u * countOneBits({word})");
    for place in 0..u32::BITS {
        let mask = (0..32).fold(0, |mask, bit| mask | ((weights[bit] - least) >> place & 1) << bit);
        if mask != 0 {
            sum += &format!(" + (countOneBits({word} & {mask:#x}u) << {place}u)");
        }
    }
    sum
}
