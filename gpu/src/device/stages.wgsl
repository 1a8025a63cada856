// The stages of the level pipeline. They follow a game's kernel and the constants of program.rs.
//
// A thread has one lane of one position. A block is the threads of one workgroup.

struct level_Call {
    positions: u32,
    // Which moves the level goes on with: 0 all, 1 the tactical ones, 2 none.
    moves: u32,
    // The children that the next level holds.
    first: u32,
    end: u32,
    repetitions: u32,
    // Always 2, which the compiler must not know.
    two: u32,
}

struct level_Totals {
    low: atomic<u32>,
    high: atomic<u32>,
    // Of the level last counted. It sticks at the largest number.
    children: u32,
    was_cut_short: u32,
}

var<immediate> level_call: level_Call;

@group(0) @binding(0) var<storage, read_write> level_totals: level_Totals;
@group(0) @binding(1) var<storage, read_write> level_repetitions: array<vec4<u32>>;

@group(1) @binding(0) var<storage, read_write> level_positions: array<Position>;
@group(1) @binding(1) var<storage, read_write> level_values: array<i32>;
// For each thread, the children of its block up to and with its own.
@group(1) @binding(2) var<storage, read_write> level_ends: array<u32>;
// For each block, the children of those before it, and last the total.
@group(1) @binding(3) var<storage, read_write> level_starts: array<u32>;

@group(2) @binding(0) var<storage, read_write> level_children: array<Position>;
@group(2) @binding(1) var<storage, read_write> level_child_values: array<i32>;

// The place in the next level of this thread's next child. It wraps round below the first.
var<private> level_place: u32;
var<workgroup> level_sums: array<u32, LEVEL_BLOCK>;
var<workgroup> level_block_total: atomic<u32>;

fn emit(child: Position) {
    if level_place < level_call.end - level_call.first { level_children[level_place] = child; }
    level_place++;
}

// Mesa's software driver gives all of a thread's loops 65,535 turns, and then ends each after one
// without a word. This notices, so that a wrong count is never given.
fn level_check_loops() {
    if !LEVEL_SOFTWARE { return; }
    var turns = 0u;
    while turns < level_call.two { turns++; }
    if turns != 2u { level_totals.was_cut_short = 1u; }
}

// The score of a position that ends its line in a search, or GOES_ON.
fn level_final_score(p: Position) -> i32 {
    let score = ending(p);
    if score != GOES_ON { return score; }
    if clock(p) >= LEVEL_CLOCK_LIMIT { return DRAW; }
    // No earlier position returns by an irreversible move.
    if clock(p) > 0u {
        let own = key(p);
        for (var index = 0u; index < level_call.repetitions; index++) {
            if all(level_repetitions[index] == own) { return DRAW; }
        }
    }
    return GOES_ON;
}

fn level_is_tactical() -> bool {
    return LEVEL_SEARCH && level_call.moves == 1u;
}

fn level_moves_of(thread: u32) -> u32 {
    if thread >= level_call.positions * LEVEL_LANES { return 0u; }
    let p = level_positions[thread / LEVEL_LANES];
    let moves = count_moves(p, thread % LEVEL_LANES, level_is_tactical());
    if LEVEL_SEARCH && moves != 0u && level_final_score(p) != GOES_ON { return 0u; }
    return moves;
}

fn level_add(a: u32, b: u32) -> u32 {
    return a + min(b, ~a);
}

// The sum of `own` over the block's threads up to and with this one, by rows of 16.
fn level_scan(local: u32, own: u32) -> u32 {
    level_sums[local] = own;
    workgroupBarrier();
    if local < LEVEL_BLOCK / 16u {
        var sum = 0u;
        for (var index = 16u * local; index < 16u * local + 16u; index++) {
            sum = level_add(sum, level_sums[index]);
            level_sums[index] = sum;
        }
    }
    workgroupBarrier();
    var sum = level_sums[local];
    for (var row = 0u; row < local / 16u; row++) {
        sum = level_add(sum, level_sums[16u * row + 15u]);
    }
    return sum;
}

// The number of the first child of a thread, or of the threads after the last.
fn level_start_of(thread: u32) -> u32 {
    if thread == 0u { return 0u; }
    return level_starts[(thread - 1u) / LEVEL_BLOCK] + level_ends[thread - 1u];
}

@compute @workgroup_size(LEVEL_BLOCK)
fn level_count(
    @builtin(global_invocation_id) thread: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let end = level_scan(local, level_moves_of(thread.x));
    if thread.x < level_call.positions * LEVEL_LANES { level_ends[thread.x] = end; }
    if local == LEVEL_BLOCK - 1u { level_starts[thread.x / LEVEL_BLOCK] = end; }
    level_check_loops();
}

// One block turns the totals of all blocks into their starts.
@compute @workgroup_size(LEVEL_BLOCK)
fn level_sum(@builtin(local_invocation_index) local: u32) {
    let blocks = (level_call.positions * LEVEL_LANES + LEVEL_BLOCK - 1u) / LEVEL_BLOCK;
    let each = (blocks + LEVEL_BLOCK - 1u) / LEVEL_BLOCK;
    let end = min(blocks, local * each + each);
    var own = 0u;
    for (var block = local * each; block < end; block++) { own += level_starts[block]; }
    let sum = level_scan(local, own);
    var start = sum - own;
    for (var block = local * each; block < end; block++) {
        let children = level_starts[block];
        level_starts[block] = start;
        start += children;
    }
    if local == LEVEL_BLOCK - 1u {
        level_starts[blocks] = sum;
        level_totals.children = sum;
    }
}

// Whether the next level holds any of the children from `start` to `end`.
fn level_holds(start: u32, end: u32) -> bool {
    return max(start, level_call.first) < min(end, level_call.end);
}

@compute @workgroup_size(LEVEL_BLOCK)
fn level_write(@builtin(global_invocation_id) id: vec3<u32>) {
    let thread = id.x;
    let block = thread / LEVEL_BLOCK;
    if thread >= level_call.positions * LEVEL_LANES { return; }
    if !level_holds(level_starts[block], level_starts[block + 1u]) { return; }
    let start = level_start_of(thread);
    if !level_holds(start, level_start_of(thread + 1u)) { return; }
    level_place = start - level_call.first;
    play_moves(level_positions[thread / LEVEL_LANES], thread % LEVEL_LANES, level_is_tactical());
    level_check_loops();
}

@compute @workgroup_size(LEVEL_BLOCK)
fn level_tally(
    @builtin(workgroup_id) block: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    if local == 0u { atomicStore(&level_block_total, 0u); }
    workgroupBarrier();
    var own = 0u;
    for (var turn = 0u; turn < LEVEL_TALLY_TURNS; turn++) {
        own += level_moves_of((block.x * LEVEL_TALLY_TURNS + turn) * LEVEL_BLOCK + local);
    }
    level_check_loops();
    atomicAdd(&level_block_total, own);
    workgroupBarrier();
    if local == 0u {
        let total = atomicLoad(&level_block_total);
        if atomicAdd(&level_totals.low, total) > ~total { atomicAdd(&level_totals.high, 1u); }
    }
}

@compute @workgroup_size(LEVEL_BLOCK)
fn level_evaluate(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= level_call.positions { return; }
    let p = level_positions[id.x];
    var value = level_final_score(p);
    if value == GOES_ON {
        value = -LEVEL_INFINITY;
        if level_call.moves == 2u || (level_is_tactical() && !is_forced(p)) {
            value = clamp(evaluate(p), -LEVEL_MAX_EVALUATION, LEVEL_MAX_EVALUATION);
        }
    }
    level_values[id.x] = value;
    level_check_loops();
}

@compute @workgroup_size(LEVEL_BLOCK)
fn level_back_up(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= level_call.positions { return; }
    let start = max(level_start_of(id.x * LEVEL_LANES), level_call.first);
    let end = min(level_start_of((id.x + 1u) * LEVEL_LANES), level_call.end);
    if start >= end { return; }
    var least = LEVEL_INFINITY;
    for (var child = start; child < end; child++) {
        least = min(least, level_child_values[child - level_call.first]);
    }
    // A win or a loss is one ply further from the parent.
    let further = select(0, sign(least), abs(least) > LEVEL_MAX_EVALUATION);
    level_values[id.x] = max(level_values[id.x], further - least);
}
