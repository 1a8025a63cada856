//! The root of an analysis, as a pure state machine that every mode drives. It says what all shards
//! do in each step, and passes their parcels on.

use manyply_common::{Interval, Method, Progress, Score};

use super::cells::Cell;
use super::lookup::Lookup;
use super::step::{Action, Parcel, Reply, Step};
use crate::game::AnyPosition;
use crate::request::{Goal, Request};
use crate::solve::Findings;
use crate::table::Contradiction;

/// A score cannot hold a longer win.
const MOST_ROUNDS: u32 = 4000;
/// The number of positions is not forecast from fewer than this.
const LEAST_SAMPLE: u64 = 200_000;
/// A forecast is rough, so the analysis goes on until it is this many times the capacity.
const BENEFIT_OF_DOUBT: f64 = 2.0;
/// About how much of the time goes into listing the positions.
const LISTING_SHARE: f64 = 0.7;

#[derive(Clone, Debug)]
enum Phase {
    /// Earlier analyses may have the answer.
    Recalling,
    Listing,
    Sweeping,
    Applying,
    Keeping,
    /// The principal variation has come to this position, which has this score.
    Following(AnyPosition, Score),
    /// It has found that the analysis cannot go on, and lets the shards free their memory.
    GivingUp,
    Over,
}

/// The sums of the shards' last replies.
#[derive(Clone, Copy, Default)]
struct Totals {
    positions: u64,
    expanded: u64,
    /// The values that have changed in this round, and in all rounds.
    changes: u64,
    decided: u64,
    ids: u32,
}

/// One retrograde analysis, on any number of shards.
pub struct Analysis {
    findings: Findings,
    phase: Phase,
    is_exact: bool,
    round: u32,
    number: u64,
    lookup: Lookup,
    totals: Totals,
    /// What each shard gets with the present step, and its reply once that has come.
    inboxes: Vec<Vec<Parcel>>,
    replies: Vec<Option<Reply>>,
    notice: Option<String>,
}

impl Analysis {
    /// The analysis for a valid `request` whose game is not over. It has no shard yet.
    pub fn new(request: &Request) -> Self {
        let (is_exact, round, number, totals, inboxes, replies, notice) = Default::default();
        let lookup = Lookup::new(request.record.position(), &request.record, false);
        let findings = Findings::new(request, Method::Retrograde);
        Self {
            findings,
            phase: Phase::Recalling,
            is_exact,
            round,
            number,
            lookup,
            totals,
            inboxes,
            replies,
            notice,
        }
    }

    /// What is proven about the root moves.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// Whether it has the answer, or has given up.
    pub fn is_over(&self) -> bool {
        matches!(self.phase, Phase::Over)
    }

    /// Why it has given up, once.
    pub fn take_notice(&mut self) -> Option<String> {
        self.notice.take()
    }

    /// Whether no shard holds anything of it yet, so that other shards would do as well.
    pub fn is_fresh(&self) -> bool {
        matches!(self.phase, Phase::Recalling)
    }

    /// Starts on so many `shards`, or starts again once one is lost.
    pub fn restart(&mut self, shards: usize) {
        (self.inboxes, self.replies) = (vec![Vec::new(); shards], vec![None; shards]);
        self.number += 1;
        match self.phase {
            Phase::Following(..) | Phase::GivingUp | Phase::Over => self.phase = Phase::Over,
            _ if self.is_exact => self.start_listing(true),
            _ => (self.phase, self.lookup) = (Phase::Recalling, self.root_lookup(false)),
        }
    }

    /// The number of the present step.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The shards that have not replied to it.
    pub fn awaited(&self) -> impl Iterator<Item = usize> {
        (0..self.replies.len()).filter(|&shard| self.replies[shard].is_none() && !self.is_over())
    }

    /// The present step for one shard.
    pub fn step(&self, shard: usize) -> Step {
        let (action, looks_up) = match self.phase {
            Phase::Recalling | Phase::Following(..) => (Action::LookUp, true),
            Phase::GivingUp | Phase::Over => (Action::LookUp, false),
            Phase::Listing => (Action::Expand, false),
            Phase::Sweeping => (Action::Sweep, false),
            Phase::Applying => (Action::Apply, self.is_exact),
            Phase::Keeping => (Action::Keep, true),
        };
        Step {
            number: self.number,
            action,
            round: self.round,
            shard: shard as u32,
            shards: self.replies.len() as u32,
            is_exact: self.is_exact,
            ids: self.totals.ids,
            keys: if looks_up { self.lookup.keys.clone() } else { Vec::new() },
            parcels: self.inboxes[shard].clone(),
        }
    }

    /// Takes in a shard's reply to the present step, and goes on to the next once all have come.
    pub fn record(&mut self, shard: usize, reply: Reply) -> Result<(), Contradiction> {
        self.replies[shard] = Some(reply);
        if self.replies.contains(&None) {
            return Ok(());
        }
        let mut replies = Vec::from_iter(self.replies.iter_mut().filter_map(Option::take));
        self.number += 1;
        self.route(&mut replies);
        for &(place, cell) in replies.iter().flat_map(|reply| &reply.cells) {
            self.lookup
                .cells
                .get_mut(place as usize)
                .into_iter()
                .for_each(|known| *known = Some(Cell(cell)));
        }
        let has_parcels = self.inboxes.iter().any(|inbox| !inbox.is_empty());
        match self.phase.clone() {
            Phase::Recalling => self.conclude(false)?,
            Phase::Listing => self.after_listing(&replies, has_parcels),
            Phase::Sweeping => self.after_sweep(&replies),
            Phase::Applying if has_parcels => {}
            Phase::Applying => self.after_round()?,
            Phase::Keeping => self.conclude(true)?,
            Phase::Following(position, score) => self.follow(&position, score),
            Phase::GivingUp | Phase::Over => self.phase = Phase::Over,
        }
        Ok(())
    }

    /// Moves the parcels of `replies` to the inboxes of the next step.
    fn route(&mut self, replies: &mut [Reply]) {
        self.inboxes.iter_mut().for_each(Vec::clear);
        for (sender, reply) in replies.iter_mut().enumerate() {
            for mut parcel in reply.parcels.drain(..) {
                let receiver = std::mem::replace(&mut parcel.peer, sender as u32) as usize;
                if let Some(inbox) = self.inboxes.get_mut(receiver) {
                    inbox.push(parcel);
                }
            }
        }
    }

    fn root_lookup(&self, is_exact: bool) -> Lookup {
        Lookup::new(self.findings.root(), &self.findings.request().record, is_exact)
    }

    fn start_listing(&mut self, is_exact: bool) {
        (self.phase, self.is_exact, self.lookup) =
            (Phase::Listing, is_exact, self.root_lookup(is_exact));
        (self.round, self.totals) = Default::default();
    }

    fn give_up(&mut self, reason: String) {
        self.inboxes.iter_mut().for_each(Vec::clear);
        (self.phase, self.notice) =
            (Phase::GivingUp, Some(format!("retrograde analysis gives up: {reason}")));
    }

    /// About how many positions there are. In a breadth-first search that is far from its end, those
    /// that have been found are many times those that have been expanded.
    fn forecast(&self) -> f64 {
        let Totals { positions, expanded, .. } = self.totals;
        positions as f64 * (positions as f64 / expanded.max(1) as f64).powi(3)
    }

    fn after_listing(&mut self, replies: &[Reply], has_parcels: bool) {
        let sum = |part: fn(&Reply) -> u64| replies.iter().map(part).fold(0, u64::saturating_add);
        let (positions, expanded) = (sum(|reply| reply.positions), sum(|reply| reply.expanded));
        let ids = replies.iter().map(|reply| reply.ids).max().unwrap_or(0);
        (self.totals, self.round) = (Totals { positions, expanded, ids, ..Totals::default() }, 1);
        // Keys are spread evenly, so the smallest shard is the first to fill.
        let capacity = replies
            .iter()
            .map(|reply| reply.capacity)
            .min()
            .unwrap_or(0)
            .saturating_mul(replies.len() as u64);
        let is_hopeless = positions >= LEAST_SAMPLE * replies.len() as u64
            && self.forecast() > BENEFIT_OF_DOUBT * capacity as f64;
        if positions > capacity || is_hopeless {
            let growth = if positions > capacity { "" } else { ", their number is growing fast" };
            self.give_up(format!(
                "it has reached {positions} positions{growth}, and the memory holds about {capacity}; give \
                 it more memory or more machines"
            ));
        } else if !has_parcels && replies.iter().all(|reply| !reply.is_busy) {
            self.phase = Phase::Sweeping;
        }
    }

    fn after_sweep(&mut self, replies: &[Reply]) {
        self.totals.changes =
            replies.iter().map(|reply| reply.changes).fold(0, u64::saturating_add);
        self.totals.decided = self.totals.decided.saturating_add(self.totals.changes);
        let counts_clock = self.is_exact
            && self.findings.root().clock().is_some_and(|clock| clock.limit.is_some());
        if counts_clock && replies.iter().any(|reply| reply.has_margins) {
            self.give_up("the move clock may change a margin here".to_owned());
        } else if self.round > MOST_ROUNDS {
            self.give_up(format!(
                "some wins take more than {MOST_ROUNDS} plies, which a score cannot hold"
            ));
        } else {
            self.phase = Phase::Applying;
        }
    }

    /// Goes on once every shard has the values of a round.
    fn after_round(&mut self) -> Result<(), Contradiction> {
        let is_last = self.totals.changes == 0;
        (self.phase, self.round) =
            (if is_last { Phase::Keeping } else { Phase::Sweeping }, self.round + 1);
        if !self.is_exact {
            return Ok(());
        }
        // A later round may replace a win by a slower one that needs less of the clock.
        let mut is_open = false;
        for (index, score) in Vec::from_iter(self.lookup.exact_scores()).into_iter().enumerate() {
            if self.findings.moves()[index].exact().is_none()
                && (is_last || score.plies().is_some())
            {
                self.findings.tighten(index, Interval::exactly(score))?;
            }
            is_open |= self.findings.moves()[index].exact().is_none();
        }
        if !is_open {
            self.phase = Phase::Over;
        }
        Ok(())
    }

    /// Reads the answer from the cells of the root moves, or else starts the analysis that will give it.
    fn conclude(&mut self, is_whole: bool) -> Result<(), Contradiction> {
        let Some(bounds) = self.lookup.bounds(is_whole) else {
            self.start_listing(is_whole);
            return Ok(());
        };
        bounds
            .into_iter()
            .enumerate()
            .try_for_each(|(index, bounds)| self.findings.tighten(index, bounds))?;
        let options = &self.findings.request().options;
        match (self.findings.best_move(), self.findings.value().exact()) {
            (None, _) => self.start_listing(true),
            (Some(_), Some(score)) if options.goal == Goal::Solve && !options.score_only => {
                self.follow(&self.findings.root().clone(), score)
            }
            (Some(_), _) => self.phase = Phase::Over,
        }
        Ok(())
    }

    /// Lengthens the principal variation by the first move from `position` that keeps its `score`. A
    /// draw has no end, so its line is only the best move.
    fn follow(&mut self, position: &AnyPosition, score: Score) {
        let best =
            self.lookup.scores().and_then(|scores| scores.iter().position(|&other| other == score));
        self.phase = Phase::Over;
        let Some(best) = best
            .filter(|_| score != Score::DRAW && self.findings.line.len() < MOST_ROUNDS as usize)
        else {
            return;
        };
        self.findings.line.push(best as u16);
        let next = position.play(best);
        if next.final_score().is_none() {
            self.lookup = Lookup::new(&next, &self.findings.request().record, false);
            self.phase = Phase::Following(next, score.for_child());
        }
    }

    /// How far it has come. The caller adds the nodes.
    pub fn progress(&self) -> Progress {
        let (mut progress, Totals { positions, expanded, changes, decided, .. }) =
            (Progress::default(), self.totals);
        (progress.moves, progress.method) =
            (self.findings.move_reports(), Some(Method::Retrograde));
        let again = if self.is_exact { ", under the move clock and the repetitions" } else { "" };
        match self.phase {
            Phase::Listing => {
                progress.stage = format!("listing the positions{again}: {positions} so far");
                progress.set_fraction(LISTING_SHARE * expanded as f64 / self.forecast().max(1.0));
            }
            Phase::Sweeping | Phase::Applying => {
                progress.stage = format!(
                    "finding the wins in {} plies among {positions} positions{again}",
                    self.round
                );
                let settled = (decided as f64 / positions.max(1) as f64)
                    .max(1.0 - 8.0 * changes as f64 / decided.max(1) as f64);
                progress.set_fraction(LISTING_SHARE + (1.0 - LISTING_SHARE) * settled.min(0.95));
                progress.depth = self.round;
            }
            _ => {}
        }
        progress
    }
}
