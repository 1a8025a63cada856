// Draughts on a GPU. kernel.rs describes the board, and declares its constants and tables.

// x: the mover's pieces. y: the enemy's. z: all kings. w: the clock, above a bit for White.
alias Position = vec4<u32>;
// A set of squares for each direction. Men go along x and y, and z and w are their opposites.
alias Rays = vec4<u32>;

const TURN = vec4(1u, 7u, 31u, 25u);

fn rotated(squares: u32, by: u32) -> u32 {
    return (squares << by) | (squares >> ((32u - by) & 31u));
}

fn turned(rays: Rays, times: u32) -> Rays {
    let by = (TURN * times) & vec4(31u);
    return (rays << by) | (rays >> (vec4(32u) - by));
}

fn stepped(rays: Rays) -> Rays {
    return turned(rays, 1u) & ENTERED;
}

fn stepped_back(rays: Rays) -> Rays {
    return stepped(rays.zwxy).zwxy;
}

// The empty squares that are passed over until each piece is blocked, in doubling strides.
fn slid(rays: Rays, empty: u32) -> Rays {
    var open = ENTERED & Rays(empty);
    var passed = turned(rays, 1u) & open;
    passed |= turned(passed, 1u) & open;
    open &= turned(open, 1u);
    passed |= turned(passed, 2u) & open;
    open &= turned(open, 2u);
    return passed | (turned(passed, 4u) & open);
}

fn slid_back(rays: Rays, empty: u32) -> Rays {
    return slid(rays.zwxy, empty).zwxy;
}

// The empty squares that kings can move to.
fn reach(kings: Rays, empty: u32) -> Rays {
    if FLYING { return slid(kings, empty); }
    return stepped(kings) & Rays(empty);
}

fn merged(rays: Rays) -> u32 {
    return rays.x | rays.y | rays.z | rays.w;
}

fn count(rays: Rays) -> u32 {
    let counts = countOneBits(rays);
    return counts.x + counts.y + counts.z + counts.w;
}

fn lowest(squares: u32) -> u32 {
    return squares & (0u - squares);
}

// The square with `n` lower ones, or none.
fn nth(squares: u32, n: u32) -> u32 {
    var left = squares;
    for (var skipped = 0u; skipped < n; skipped++) { left &= left - 1u; }
    return lowest(left);
}

fn empty_of(p: Position) -> u32 {
    return ~(p.x | p.y);
}

// The mover's pieces that may go each way.
fn headings(p: Position) -> Rays {
    return Rays(p.x, p.x, p.x & p.z, p.x & p.z);
}

fn after(p: Position, start: u32, end: u32, victims: u32) -> Position {
    let was_king = (p.z & start) != 0u;
    let kings = (p.z & ~(start | victims)) | select(end & LAST_ROW, end, was_king);
    let plies = select(0u, min(clock(p) + 1u, 0xffffu), was_king && victims == 0u);
    let sets = reverseBits(vec3(p.y ^ victims, p.x ^ start ^ end, kings));
    return vec4(sets, (plies << 1u) | (~p.w & 1u));
}

fn count_moves(p: Position, lane: u32, tactical: bool) -> u32 {
    let own = share(p.x, lane);
    if own == 0u { return 0u; }
    let captors = captors_of(p);
    if tactical || (captors.men | captors.kings) != 0u {
        var captures = count_mens_captures(captors.men & own, captors.jumps);
        // The call alone costs the clearing of a hunt's memory.
        if (captors.kings & own) != 0u { captures += count_kings_captures(p, captors.kings & own); }
        return captures;
    }
    let men = own & ~p.z;
    var moves = count(stepped(Rays(men, men, 0u, 0u)) & Rays(empty_of(p)));
    // Pieces block each other, so no two reach one square from the same direction.
    if (own & p.z) != 0u { moves += count(reach(Rays(own & p.z), empty_of(p))); }
    return moves;
}

fn play_mens_steps(p: Position, ends: u32, back: u32) {
    for (var left = ends; left != 0u; left &= left - 1u) {
        emit(after(p, rotated(lowest(left), back), lowest(left), 0u));
    }
}

fn play_moves(p: Position, lane: u32, tactical: bool) {
    let own = share(p.x, lane);
    let captors = captors_of(p);
    if (captors.men | captors.kings) != 0u {
        play_mens_captures(p, captors.men & own, captors.jumps);
        if (captors.kings & own) != 0u { play_kings_captures(p, captors.kings & own); }
        return;
    }
    let ends = stepped(Rays(own & ~p.z)) & Rays(empty_of(p));
    play_mens_steps(p, ends.x, TURN.z);
    play_mens_steps(p, ends.y, TURN.w);
    for (var kings = own & p.z; kings != 0u; kings &= kings - 1u) {
        let king = lowest(kings);
        for (var left = merged(reach(Rays(king), empty_of(p))); left != 0u; left &= left - 1u) {
            emit(after(p, king, lowest(left), 0u));
        }
    }
}

// A flying king with no step to make can capture only a neighbour.
fn ending(p: Position) -> i32 {
    let near = stepped(headings(p));
    let ends = merged(near | stepped(near & Rays(p.y))) & empty_of(p);
    return select(LOSS, GOES_ON, ends != 0u);
}

fn is_forced(p: Position) -> bool {
    let captors = captors_of(p);
    return (captors.men | captors.kings) != 0u;
}

fn clock(p: Position) -> u32 {
    return p.w >> 1u;
}

fn key(p: Position) -> vec4<u32> {
    return spell(vec4(select(p.xyz, reverseBits(p.xyz), (p.w & 1u) != 0u), p.w));
}

// The steps from each of `kings` to the nearest of `prey`, added up.
fn distances(kings: u32, prey: u32) -> i32 {
    var total = 0u;
    var near = prey;
    for (var left = kings; left != 0u && prey != 0u; left &= ~near) {
        total += countOneBits(left);
        near |= merged(stepped(Rays(near)));
    }
    return i32(total);
}

fn room(p: Position) -> i32 {
    return i32(countOneBits(merged(stepped(headings(p))) & empty_of(p)));
}

fn evaluate(p: Position) -> i32 {
    let waiting = vec4(reverseBits(p.yxz), 0u);
    let balance = worth(p.x & ~p.z, p.x & p.z)
        - worth(waiting.x & ~waiting.z, waiting.x & waiting.z);
    let pieces = i32(countOneBits(p.x | p.y));
    let value = balance * (256 + 128 * (24 - pieces) / 24) / 256 + ROOM * (room(p) - room(waiting));
    if FLYING || pieces > ENDGAME_PIECES || abs(balance) < LEAD { return value; }
    if balance > 0 { return value - DISTANCE * distances(p.x & p.z, p.y); }
    return value + DISTANCE * distances(p.y & p.z, p.x);
}
