//! The transposition table, shared by a process's threads without a lock.

mod entry;
mod key;
mod salts;
mod share;

use std::io;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};

use manyply_common::Interval;
use memmap2::{MmapMut, MmapRaw};

pub(crate) use entry::Entry;
pub(crate) use key::{TableKey, digest};
pub(crate) use salts::Salts;
pub(crate) use share::encode;
pub use share::{SHARED_ENTRY_BYTES, distil, keep_costly};

/// A short search uses only this much, in small pages, and never pays for touching the rest.
const STARTING_BYTES: usize = 4 << 20;
const HUGE_PAGE_BYTES: usize = 2 << 20;
/// The nodes after which a search is no longer short.
pub(crate) const SHORT_SEARCH_NODES: u64 = 1 << 19;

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
    /// How many buckets are in use.
    active: AtomicUsize,
    /// How many huge pages' worth have been touched.
    touched: AtomicUsize,
    prepared: Once,
    generation: AtomicU8,
}

impl Table {
    /// A table of about `bytes`, and at least four entries. Memory is touched only as it is used.
    pub fn new(bytes: usize) -> io::Result<Self> {
        let bytes = (bytes / size_of::<Bucket>()).max(1) * size_of::<Bucket>();
        Ok(Self {
            memory: MmapMut::map_anon(bytes)?.into(),
            active: AtomicUsize::new(bytes.min(STARTING_BYTES) / size_of::<Bucket>()),
            touched: AtomicUsize::new(STARTING_BYTES / HUGE_PAGE_BYTES),
            prepared: Once::new(),
            generation: AtomicU8::new(0),
        })
    }

    /// Its full size.
    pub fn bytes(&self) -> usize {
        self.memory.len()
    }

    /// Starts to use all of it, on huge pages. Entries stored until now are no longer found.
    pub fn grow(&self) {
        self.prepare_pages();
        self.active.store(self.buckets().len(), Relaxed);
    }

    /// Touches one more huge page, and grows once all are touched.
    ///
    /// A first touch can take milliseconds. Taken one at a time, they are shared among the threads,
    /// and no thread is kept long from a cancel or a time limit.
    pub(crate) fn grow_a_little(&self) {
        let buckets = self.buckets();
        if self.active.load(Relaxed) < buckets.len() {
            self.prepare_pages();
            let mut pages = buckets.chunks(HUGE_PAGE_BYTES / size_of::<Bucket>());
            match pages.nth(self.touched.fetch_add(1, Relaxed)) {
                // Each small page too, in case the system has no huge one to give.
                Some(page) => page
                    .iter()
                    .step_by(4096 / size_of::<Bucket>())
                    .for_each(|bucket| bucket.0[0].write(0, Entry(0))),
                None => self.grow(),
            }
        }
    }

    fn prepare_pages(&self) {
        self.prepared.call_once(|| {
            // Without huge pages the table is slower, but no less right.
            #[cfg(target_os = "linux")]
            let _ = self.memory.advise(memmap2::Advice::HugePage);
            crate::machine::interleave(self.memory.as_mut_ptr(), self.memory.len());
        });
    }

    /// Empties and touches one of `parts` equal parts, so that threads can share the work.
    pub fn clear_part(&self, part: usize, parts: usize) {
        let buckets = self.buckets();
        let mine = buckets.chunks(buckets.len().div_ceil(parts)).nth(part).unwrap_or_default();
        mine.iter().flat_map(|bucket| &bucket.0).for_each(|slot| slot.write(0, Entry(0)));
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
        let active = self.active.load(Relaxed) as u128;
        &self.buckets()[((u128::from(key.place) * active) >> 64) as usize]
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

    /// Stores over the position's own entry, unless that is deeper, or else over the least worth.
    #[inline(always)]
    pub(crate) fn store(&self, key: TableKey, entry: Entry) {
        let generation = self.generation.load(Relaxed);
        let slots = &self.bucket(key).0;
        let (mut victim, mut least) = (&slots[0], i32::MAX);
        for slot in slots {
            let (check, old) = slot.read();
            if check == key.check && old.depth() <= entry.depth() {
                return slot.write(check, entry.merged(old).in_generation(generation));
            }
            let worth = old.worth(generation);
            if worth < least {
                (victim, least) = (slot, worth);
            }
        }
        victim.write(key.check, entry.in_generation(generation));
    }
}

#[cfg(test)]
mod tests {
    use manyply_common::Score;

    use super::*;

    const KEY: u128 = 0x1234;

    #[test]
    fn bounds_come_only_from_an_equal_depth_and_salt() {
        let (table, key) = (Table::new(64).unwrap(), TableKey::new(KEY));
        let bounds = Interval::at_least(Score::loss_in(4));
        table.store(key, Entry::new(bounds, 5, Some(7), 100));
        assert_eq!(table.probe(key, 5), Probe { bounds, best: Some(7) });
        let move_only = Probe { bounds: Interval::ANY, best: Some(7) };
        assert_eq!(table.probe(key, 4), move_only);
        assert_eq!(table.probe(key.salted(0xabc_def), 5), move_only);
    }

    #[test]
    fn two_bounds_of_one_depth_meet() {
        let (table, key) = (Table::new(64).unwrap(), TableKey::new(KEY));
        table.store(key, Entry::new(Interval::at_least(Score::new(-3)), 5, Some(7), 100));
        table.store(key, Entry::new(Interval::at_most(Score::new(-3)), 5, None, 100));
        assert_eq!(
            table.probe(key, 5),
            Probe { bounds: Interval::exactly(Score::new(-3)), best: Some(7) }
        );
    }

    #[test]
    fn racing_writers_never_give_a_key_another_value() {
        let table = Table::new(64).unwrap();
        let value = |key: u128| Interval::exactly(Score::new(key as i32));
        std::thread::scope(|scope| {
            for first in 0..4 {
                let table = &table;
                scope.spawn(move || {
                    for key in (first..200_000).map(|round| round * 7 % 13) {
                        table.store(TableKey::new(key), Entry::new(value(key), 1, None, 1));
                        let other = (key + 6) % 13;
                        let found = table.probe(TableKey::new(other), 1).bounds;
                        assert!(found == Interval::ANY || found == value(other));
                    }
                });
            }
        });
    }
}
