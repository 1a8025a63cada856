// Captures on a GPU. Men's are worked out for whole sets, and a king's by a depth-first search.

// The pieces among which the mover must choose one to capture with.
struct Captors {
    men: u32,
    kings: u32,
    // The squares from which a man could jump, in each of its directions.
    jumps: vec2<u32>,
}

// The squares from which a king could capture one of `prey`.
fn facing(prey: u32, empty: u32) -> Rays {
    var exposed = stepped_back(Rays(empty)) & Rays(prey);
    if FLYING { exposed |= slid_back(exposed, empty); }
    return stepped_back(exposed);
}

fn captors_of(p: Position) -> Captors {
    let jumps = stepped_back(stepped_back(Rays(empty_of(p))) & Rays(p.y)).xy;
    var kings = p.x & p.z;
    if kings != 0u { kings &= merged(facing(p.y, empty_of(p))); }
    let men = select(p.x & ~p.z & (jumps.x | jumps.y), 0u, FLYING && kings != 0u);
    return Captors(men, kings, jumps);
}

fn jumped(men: u32, jumps: vec2<u32>) -> vec2<u32> {
    return turned(Rays(vec2(men) & jumps, 0u, 0u), 2u).xy;
}

// A man goes only forward, so it never meets its own victims, and jumps at most three times. Each
// first jump is one capture, and each fork that a route lands on makes one more.
fn count_mens_captures(men: u32, jumps: vec2<u32>) -> u32 {
    let first = jumped(men, jumps);
    let second = Rays(jumped(first.x, jumps), jumped(first.y, jumps));
    let forks = jumps.x & jumps.y;
    return count(Rays(first, first & vec2(forks))) + count(second & Rays(forks));
}

fn play_mens_captures(p: Position, men: u32, jumps: vec2<u32>) {
    var left = men;
    // A bit for each jump, the first the highest, is set where the route takes a fork's second way.
    var route = 0u;
    while left != 0u {
        var at = lowest(left);
        var victims = 0u;
        var last_fork = 0u;
        for (var jump = 4u; (at & (jumps.x | jumps.y)) != 0u; jump >>= 1u) {
            let first_way = (at & jumps.x) != 0u && (route & jump) == 0u;
            if first_way && (at & jumps.y) != 0u { last_fork = jump; }
            let turn = select(TURN.y, TURN.x, first_way);
            victims |= rotated(at, turn);
            at = rotated(at, 2u * turn);
        }
        emit(after(p, lowest(left), at, victims));
        route = (route | last_fork) & (0u - last_fork);
        if last_fork == 0u { left &= left - 1u; }
    }
}

// The search for one king's routes. Victims stay on the board until it ends.
struct Hunt {
    enemy: u32,
    empty: u32,
    // The pieces that these routes may take.
    allowed: u32,
    jumps: u32,
    // The route so far has not been given or gone on from.
    is_new: bool,
    // After each number of jumps, the squares left to try. The route stands on the lowest.
    stops: array<u32, 13>,
    victims: array<u32, 13>,
}

fn start_hunt(hunt: ptr<function, Hunt>, p: Position, king: u32, allowed: u32) {
    (*hunt).enemy = p.y;
    (*hunt).empty = empty_of(p) | king;
    (*hunt).allowed = allowed;
    (*hunt).jumps = 0u;
    (*hunt).is_new = true;
    (*hunt).stops[0] = king;
}

fn stop_of(hunt: ptr<function, Hunt>) -> u32 {
    return lowest((*hunt).stops[(*hunt).jumps]);
}

fn victims_of(hunt: ptr<function, Hunt>) -> u32 {
    return (*hunt).victims[(*hunt).jumps];
}

// Where the route can land next.
fn landings(hunt: ptr<function, Hunt>) -> u32 {
    let prey = (*hunt).enemy & ~victims_of(hunt);
    var approach = Rays(stop_of(hunt));
    if FLYING { approach |= slid(approach, (*hunt).empty); }
    let ends = reach(stepped(approach) & Rays(prey & (*hunt).allowed), (*hunt).empty);
    if !FLYING { return merged(ends); }
    // It must land where it can go on, if it can. The way back is blocked by the victim.
    let ways = facing(prey, (*hunt).empty);
    let onward = ends & (ways | ways.yzwx | ways.wxyz);
    return merged(select(ends, onward, onward != Rays()));
}

// Moves on to the next whole route, if there is one.
fn next_route(hunt: ptr<function, Hunt>) -> bool {
    while (*hunt).jumps != 0u || (*hunt).is_new {
        var stops = (*hunt).stops[(*hunt).jumps];
        stops &= stops - 1u;
        if (*hunt).is_new {
            stops = landings(hunt);
            if stops == 0u { break; }
        } else {
            (*hunt).jumps -= 1u;
        }
        (*hunt).is_new = stops != 0u;
        if stops != 0u {
            let between = slid(Rays(stop_of(hunt)), ~0u) & slid_back(Rays(lowest(stops)), ~0u);
            let victims = victims_of(hunt) | (merged(between) & (*hunt).enemy);
            (*hunt).jumps += 1u;
            (*hunt).stops[(*hunt).jumps] = stops;
            (*hunt).victims[(*hunt).jumps] = victims;
        }
    }
    (*hunt).is_new = false;
    return (*hunt).jumps != 0u;
}

// Routes with the same end and victims are one move. A list of the moves found would need a bound,
// so a second hunt, among those victims alone, finds the route that stands for them all.
fn is_first_route(hunt: ptr<function, Hunt>, p: Position) -> bool {
    if (*hunt).jumps < select(4u, 2u, FLYING) { return true; }
    var first: Hunt;
    start_hunt(&first, p, (*hunt).stops[0], victims_of(hunt));
    while next_route(&first) {
        if victims_of(&first) == victims_of(hunt) && stop_of(&first) == stop_of(hunt) { break; }
    }
    var differences = 0u;
    for (var jump = 1u; jump < (*hunt).jumps; jump++) {
        differences |= lowest(first.stops[jump]) ^ lowest((*hunt).stops[jump]);
    }
    return differences == 0u;
}

fn count_kings_captures(p: Position, kings: u32) -> u32 {
    var moves = 0u;
    for (var left = kings; left != 0u; left &= left - 1u) {
        var hunt: Hunt;
        start_hunt(&hunt, p, lowest(left), p.y);
        while next_route(&hunt) { moves += u32(is_first_route(&hunt, p)); }
    }
    return moves;
}

fn play_kings_captures(p: Position, kings: u32) {
    for (var left = kings; left != 0u; left &= left - 1u) {
        var hunt: Hunt;
        start_hunt(&hunt, p, lowest(left), p.y);
        while next_route(&hunt) {
            if is_first_route(&hunt, p) {
                emit(after(p, lowest(left), stop_of(&hunt), victims_of(&hunt)));
            }
        }
    }
}
