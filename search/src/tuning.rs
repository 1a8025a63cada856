//! The constants that were tuned on the scaling benchmark. None changes a score or a best move.

use manyply_common::InputError;
use manyply_common::text::quoted;

macro_rules! tuning {
    ($($(#[doc = $doc:literal])+ $name:ident: $kind:ty = $default:expr,)+) => {
        /// The tuned constants of the pool and the manager, which the lab can sweep with no rebuild.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct Tuning {
            $($(#[doc = $doc])+ pub $name: $kind,)+
        }

        impl Default for Tuning {
            fn default() -> Self {
                Self { $($name: $default,)+ }
            }
        }

        impl Tuning {
            /// Changes one constant, as in `overrun=4`.
            pub fn set(&mut self, setting: &str) -> Result<(), InputError> {
                let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
                let unreadable = || InputError::new(format!("{} has no valid number", quoted(setting)));
                match name {
                    $(stringify!($name) => self.$name = value.parse().map_err(|_| unreadable())?,)+
                    _ => {
                        let (name, known) = (quoted(name), [$(stringify!($name)),+].join(", "));
                        return Err(InputError::new(format!("unknown constant {name}; they are {known}")));
                    }
                }
                Ok(())
            }
        }
    };
}

tuning! {
    /// A pool shares a move out if it takes this many nanoseconds, while every thread has work.
    split_nanos: f64 = 48_000.0,
    /// The same while some thread has none.
    idle_split_nanos: f64 = 3_000.0,
    /// At a split point that is a cut node, a move counts as this many plies shallower for each
    /// doubling of its place behind the first unfinished move.
    cut_node_plies: u32 = 20,
    /// The same at a PV node.
    pv_node_plies: u32 = 16,
    /// The same at an all node.
    all_node_plies: u32 = 6,
    /// A move counts as this many plies shallower while the first of its node is unfinished.
    unproven_plies: u32 = 15,

    /// In the manager's tree, the speculation of an all node's later moves while its first runs.
    all_node: u8 = 2,
    /// The same where the node needed every move in the previous iteration too.
    all_node_again: u8 = 1,
    /// The same where there was no previous iteration, as in a solve.
    all_node_untried: u8 = 3,
    /// The speculation of a cut node's later moves while its first runs.
    cut_node_first: u8 = 6,
    /// The same once one move has failed to cut off.
    cut_node_second: u8 = 3,
    /// The same once two have.
    cut_node_third: u8 = 1,
    /// Work this speculative is only for a worker with nothing else, which still counts as starved.
    speculative: u8 = 3,

    /// In a worker's pool, each step of a job's speculation counts as this many plies shallower.
    job_plies: u32 = 8,

    /// A depth gets a worker for each stretch of this many seconds that it would take one of them.
    depth_seconds_per_worker: f64 = 6.4e-3,
    /// It gets at least this many.
    least_workers: usize = 4,
    /// A depth is cut into this many times W^1.5 jobs, for W workers.
    jobs_per_worker: f64 = 0.75,
    /// A job lasts at least this many round trips.
    least_round_trips: f64 = 2.0,
    /// A job lasts at least this many seconds.
    least_job_seconds: f64 = 400e-6,
    /// A leaf is expanded only if it takes this many seconds for each worker, since every job
    /// costs the manager some time.
    job_seconds_per_worker: f64 = 100e-6,
    /// The same for the average child of that leaf.
    child_seconds_per_worker: f64 = 50e-6,
    /// A job is divided once it has run this many times as long as a job should.
    overrun: u32 = 3,

    /// A worker gets further jobs until it holds this many round trips of work.
    trips_ahead: u32 = 8,
    /// It also holds this many nodes of work for each thread after its first.
    nodes_per_thread: u64 = 8000,
    /// Workers choose among this many more tasks than they can take, to find those that they know.
    choice: usize = 16,

    /// A df-pn search stays in a move until it looks this much worse than the second best.
    proof_epsilon: f64 = 0.25,
    /// Of the moves that must all be refuted, all but the hardest count with this weight, in a game
    /// with a known end. Transpositions make a plain sum count work twice.
    proof_sum_weight: f64 = 0.5,
    /// A job of the prover takes at least this many seconds.
    proof_job_seconds: f64 = 200e-6,
    /// It takes this many more for each busy core of a pool.
    proof_job_seconds_per_core: f64 = 10e-6,
    /// The same for each core of a cluster, whose manager pays for every job.
    proof_job_seconds_per_remote_core: f64 = 120e-6,
    /// It takes this many more for each busy core and each step that the top tree takes for a job, so
    /// that a tree with many transpositions is in use for at most about a quarter of the time.
    proof_job_seconds_per_step: f64 = 150e-9,
    /// It takes at most one of this many parts of what each core has done so far.
    proof_job_parts: f64 = 32.0,

    /// The bytes of table entries a second that a worker takes in for each of its threads.
    intake_bytes: f64 = 20e6,
    /// The most of them that it takes in from its peers, however many threads it has.
    peer_bytes: f64 = 80e6,
    /// A worker's neighbours are at the multiples of this number's powers: for 4, at 1, 2, 3, 4, 8, 12, 16…
    ring_radix: usize = 4,
    /// It sends once in this many seconds for each neighbour, divided by its threads.
    peer_seconds: f64 = 800e-6,
    /// A step's parcels for one worker go through the manager if they have no more bytes than this.
    least_parcel_bytes: usize = 2048,
    /// The bytes of entries a second that the manager takes in while workers are linked.
    manager_bytes: f64 = 4e6,
    /// The bytes of entries a second that it relays to all workers together while they are not.
    relay_bytes: f64 = 400e6,
    /// Batches of entries are this many seconds further apart for each worker.
    relay_seconds_per_worker: f64 = 150e-6,
}
