//! The transposition table, shared by a process's threads without a lock.

mod conflict;
mod entry;
mod estimates;
mod growth;
mod key;
mod outbox;
mod salts;
mod share;
mod size;
#[cfg(test)]
mod tests;
mod threshold;

use std::any::Any;
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};

use manyply_common::Interval;
use memmap2::{MmapMut, MmapRaw};

use crate::runtime::{Pool, lock};

pub use conflict::{Conflict, Contradiction};
pub(crate) use entry::Entry;
pub(crate) use key::{TableKey, digest};
pub use outbox::{Outbox, Storage};
pub(crate) use salts::Salts;
pub(crate) use share::encode;
pub use share::{SHARED_ENTRY_BYTES, keep_costly, select_entries};
use size::Growth;
pub use size::TableSize;
pub use threshold::Threshold;

/// The largest segment. The first stays in small pages, which a short search touches few of.
const SEGMENT_BYTES: usize = 4 << 20;

/// However small the table is, a solve may take this many bytes besides.
const LEAST_ROOM: u64 = 64 << 20;

/// The check is stored XOR the entry, so a slot that is half written matches no key.
#[repr(C)]
struct Slot {
    sealed: AtomicU64,
    entry: AtomicU64,
}

impl Slot {
    #[inline(always)]
    fn read(&self) -> (u64, Entry) {
        let entry = self.entry.load(Relaxed);
        (self.sealed.load(Relaxed) ^ entry, Entry(entry))
    }

    #[inline(always)]
    fn write(&self, check: u64, entry: Entry) {
        self.sealed.store(check ^ entry.0, Relaxed);
        self.entry.store(entry.0, Relaxed);
    }
}

/// One cache line.
#[repr(C, align(64))]
struct Bucket([Slot; 4]);

/// What a probe found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Probe {
    /// Bounds from an entry of exactly the depth asked for.
    pub bounds: Interval,
    /// A move id from any entry. It may belong to another position.
    pub best: Option<u16>,
}

impl Probe {
    pub const NOTHING: Self = Self { bounds: Interval::ANY, best: None };
}

/// Proven bounds and best moves of positions already searched.
pub struct Table {
    memory: MmapRaw,
    /// The buckets of one segment. The table has a power of two of them.
    segment_buckets: usize,
    /// One less than the number of segments in use, which is a power of two.
    segment_mask: AtomicUsize,
    generation: AtomicU8,
    growth: Growth,
    clears: AtomicU64,
    /// What a method that uses no entries keeps for its next search. It is cleared with them.
    pub(crate) kept: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
}

impl Table {
    /// A table of about this size, and at least four entries. Memory is touched only as it is used.
    pub fn new(size: impl Into<TableSize>) -> io::Result<Self> {
        let TableSize { bytes, may_outgrow } = size.into();
        let segments = bytes.div_ceil(SEGMENT_BYTES).next_power_of_two();
        let segment_buckets = (bytes / segments / size_of::<Bucket>()).max(1);
        let segment_bytes = segment_buckets * size_of::<Bucket>();
        let growth = Growth::new(segments, segment_bytes, may_outgrow);
        let memory = MmapMut::map_anon(growth.most_segments * segment_bytes);
        let explain = |error: io::Error| {
            let advice = format!("no room for a table of {} MiB: {error}", bytes >> 20);
            io::Error::new(error.kind(), advice + "; give a smaller --hash")
        };
        Ok(Self {
            memory: memory.map_err(explain)?.into(),
            segment_buckets,
            segment_mask: AtomicUsize::new(0),
            generation: AtomicU8::new(0),
            growth,
            clears: AtomicU64::new(0),
            kept: Mutex::default(),
        })
    }

    /// Its size: the one that it was given, or what it has grown to beyond that.
    pub fn bytes(&self) -> usize {
        self.segments() * self.segment_buckets * size_of::<Bucket>()
    }

    /// About how many thousandths of that hold an entry.
    pub fn permille_full(&self) -> u32 {
        let sample = &self.buckets()[..self.segment_buckets.min(250)];
        let slots = sample.iter().flat_map(|bucket| &bucket.0);
        let used = slots.filter(|slot| slot.read().1.depth() > 0).count();
        (250 * used * self.segments_in_use() / (sample.len() * self.segments())) as u32
    }

    /// Empties and touches as much of it as is in use, on the threads of `pool`.
    pub fn clear(&self, pool: &Pool) {
        let buckets = &self.buckets()[..self.segments_in_use() * self.segment_buckets];
        // A doubling that is under way would bring the old entries back.
        *lock(&self.growth.copied) = 0;
        self.clears.fetch_add(1, Relaxed);
        *lock(&self.kept) = None;
        let share = buckets.len().div_ceil(pool.threads());
        let clear = |thread| {
            let mine = buckets.chunks(share).nth(thread).unwrap_or_default();
            mine.iter().flat_map(|bucket| &bucket.0).for_each(|slot| slot.write(0, Entry(0)));
        };
        pool.broadcast(&clear, || ());
    }

    /// How often it has been emptied. Whatever else a process has learnt must be forgotten as often.
    pub(crate) fn clears(&self) -> u64 {
        self.clears.load(Relaxed)
    }

    /// How many more bytes a solve may take outside the table, where it has taken `used` already.
    /// That is as much again as a table of a given size, and otherwise what half of the memory allows.
    pub(crate) fn room_outside(&self, used: u64) -> u64 {
        let available = (self.growth.reserve > 0).then(manyply_machine::available_memory).flatten();
        let fixed = (self.bytes() as u64).max(LEAST_ROOM).saturating_sub(used);
        available.map_or(fixed, |left| left.saturating_sub(self.growth.reserve))
    }

    /// Makes what is stored so far a little easier to replace.
    pub fn age(&self) {
        self.generation.fetch_add(1, Relaxed);
    }

    #[inline(always)]
    fn buckets(&self) -> &[Bucket] {
        let count = self.memory.len() / size_of::<Bucket>();
        // SAFETY: the mapping is page-aligned, holds `count` buckets and lives as long as `self`.
        // Any bytes are valid atomics, and nothing reaches the mapping but through them.
        unsafe { std::slice::from_raw_parts(self.memory.as_ptr().cast(), count) }
    }

    #[inline(always)]
    fn bucket(&self, key: TableKey) -> &Bucket {
        &self.buckets()[self.index(key)]
    }

    /// The low bits of the hash choose the segment, and the high bits the bucket in it.
    #[inline(always)]
    fn index(&self, key: TableKey) -> usize {
        let hash = key.bucket_hash();
        let segment = hash as usize & self.segment_mask.load(Relaxed);
        let offset = (u128::from(hash) * self.segment_buckets as u128) >> 64;
        segment * self.segment_buckets + offset as usize
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, key: TableKey) {
        let bucket: *const Bucket = self.bucket(key);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch reads nothing, and every x86-64 processor has the instruction.
        unsafe {
            std::arch::x86_64::_mm_prefetch(bucket.cast(), std::arch::x86_64::_MM_HINT_T0);
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = bucket;
    }

    #[inline(always)]
    pub(crate) fn probe(&self, key: TableKey, depth: u8) -> Probe {
        let mut probe = Probe::NOTHING;
        for slot in &self.bucket(key).0 {
            let (check, entry) = slot.read();
            if key.resembles(check) && entry.depth() != 0 {
                if check == key.check && entry.depth() == depth {
                    return Probe { bounds: entry.bounds(), best: entry.best().or(probe.best) };
                }
                probe.best = probe.best.or(entry.best());
            }
        }
        probe
    }

    /// The bounds of [`Self::probe`], for less work.
    #[inline(always)]
    pub(crate) fn bounds(&self, key: TableKey, depth: u8) -> Interval {
        let mut slots = self.bucket(key).0.iter().map(Slot::read);
        let found = slots.find(|&(check, entry)| check == key.check && entry.depth() == depth);
        found.map_or(Interval::ANY, |(_, entry)| entry.bounds())
    }

    /// Stores over the position's own entry, unless that is deeper, or else over the slot with the lowest [`Entry::worth`].
    #[inline(always)]
    pub(crate) fn store(&self, key: TableKey, entry: Entry) -> Result<(), Conflict> {
        let generation = self.generation.load(Relaxed);
        let slots = &self.bucket(key).0;
        let (mut victim, mut least) = (&slots[0], i32::MAX);
        for slot in slots {
            let (check, old) = slot.read();
            if check == key.check && old.depth() <= entry.depth() {
                slot.write(check, entry.merged(old)?.in_generation(generation));
                return Ok(());
            }
            let worth = old.worth(generation);
            if worth < least {
                (victim, least) = (slot, worth);
            }
        }
        victim.write(key.check, entry.in_generation(generation));
        Ok(())
    }
}
