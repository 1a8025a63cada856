// Connect Four on a GPU. kernel.rs declares the position and the board's constants.

// A set of cells, numbered as on the CPU, with the low word first.
alias Cells = vec4<u32>;

// Every shift is by a constant, so its branches are gone once it is compiled.
fn up(cells: Cells, by: u32) -> Cells {
    var words = cells;
    if (by & 32u) != 0u { words = vec4(0u, words.xyz); }
    if (by & 64u) != 0u { words = vec4(0u, 0u, words.xy); }
    let bits = by & 31u;
    if bits == 0u { return words; }
    return (words << vec4(bits)) | (vec4(0u, words.xyz) >> vec4(32u - bits));
}

fn down(cells: Cells, by: u32) -> Cells {
    var words = cells;
    if (by & 32u) != 0u { words = vec4(words.yzw, 0u); }
    if (by & 64u) != 0u { words = vec4(words.zw, 0u, 0u); }
    let bits = by & 31u;
    if bits == 0u { return words; }
    return (words >> vec4(bits)) | (vec4(words.yzw, 0u) << vec4(32u - bits));
}

fn count(cells: Cells) -> i32 {
    let counts = countOneBits(cells);
    return i32(counts.x + counts.y + counts.z + counts.w);
}

fn playable(stones: Cells) -> Cells {
    return (up(stones, 1u) | BOTTOM) & ~stones & CELLS;
}

fn fours_along(own: Cells, stride: u32) -> Cells {
    let pairs = own & down(own, stride);
    return pairs & down(pairs, 2u * stride);
}

fn completions_along(own: Cells, stride: u32) -> Cells {
    let before = up(own, stride);
    let after = down(own, stride);
    return (before & up(own, 2u * stride) & (up(own, 3u * stride) | after))
        | (after & down(own, 2u * stride) & (down(own, 3u * stride) | before));
}

// The empty cells that would give `own` four in a row.
fn threats(own: Cells, stones: Cells) -> Cells {
    var cells = up(own, 1u) & up(own, 2u) & up(own, 3u);
    if HAS_SLANTS {
        cells |= completions_along(own, STRIDE - 1u) | completions_along(own, STRIDE)
            | completions_along(own, STRIDE + 1u);
    }
    return cells & CELLS & ~stones;
}

fn ending(p: Position) -> i32 {
    let other = mover_of(p) ^ stones_of(p);
    var fours = fours_along(other, 1u);
    if HAS_SLANTS {
        fours |= fours_along(other, STRIDE - 1u) | fours_along(other, STRIDE)
            | fours_along(other, STRIDE + 1u);
    }
    if any(fours != Cells()) { return LOSS; }
    return select(GOES_ON, DRAW, all(stones_of(p) == CELLS));
}

fn evaluate(p: Position) -> i32 {
    let stones = stones_of(p);
    let own = threats(mover_of(p), stones);
    let other = threats(mover_of(p) ^ stones, stones);
    let rows = select(~ODD_ROWS, ODD_ROWS, (count(stones) & 1) == 0);
    return lines(mover_of(p)) - lines(mover_of(p) ^ stones)
        + THREAT * (count(own) - count(other))
        + WELL_PLACED_THREAT * (count(own & rows) - count(other & ~rows));
}

fn count_moves(p: Position, lane: u32, tactical: bool) -> u32 {
    if tactical || ending(p) != GOES_ON { return 0u; }
    return u32(count(playable(stones_of(p))));
}

// Drops a stone on each of `cells` in turn. They lie in the one word where `word` has a 1.
fn drop_on(p: Position, cells: u32, word: Cells) {
    for (var left = cells; left != 0u; left &= left - 1u) {
        let cell = word * (left & (0u - left));
        emit(position(mover_of(p) ^ stones_of(p), stones_of(p) | cell));
    }
}

fn play_moves(p: Position, lane: u32, tactical: bool) {
    let cells = playable(stones_of(p));
    drop_on(p, cells.x, vec4(1u, 0u, 0u, 0u));
    drop_on(p, cells.y, vec4(0u, 1u, 0u, 0u));
    drop_on(p, cells.z, vec4(0u, 0u, 1u, 0u));
    drop_on(p, cells.w, vec4(0u, 0u, 0u, 1u));
}
