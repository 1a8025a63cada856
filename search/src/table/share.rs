//! Entries as bytes, for other workers' tables.

use super::{Entry, Table, TableKey};

/// The size of one shared entry: its place, its check and the entry, each a little-endian word.
pub const SHARED_ENTRY_BYTES: usize = 24;

pub(crate) fn encode(key: TableKey, entry: Entry, out: &mut Vec<u8>) {
    out.extend([key.place, key.check, entry.0].iter().flat_map(|word| word.to_le_bytes()));
}

fn decode(bytes: &[u8; SHARED_ENTRY_BYTES]) -> (TableKey, Entry) {
    let words = bytes.as_chunks().0;
    let [place, check, entry] = [0, 1, 2].map(|index| u64::from_le_bytes(words[index]));
    (TableKey { place, check }, Entry(entry))
}

impl Table {
    /// Stores entries that another table has shared.
    pub fn absorb(&self, bytes: &[u8]) {
        for batch in bytes.as_chunks().0.chunks(16) {
            batch.iter().for_each(|bytes| self.prefetch(decode(bytes).0));
            for (key, entry) in batch.iter().map(decode) {
                if entry.depth() > 0 && entry.bounds().lower <= entry.bounds().upper {
                    self.store(key, entry);
                }
            }
        }
    }

    /// The position's entry of this depth, or else its deepest.
    pub(crate) fn entry(&self, key: TableKey, depth: u8) -> Option<Entry> {
        let slots = self.bucket(key).0.iter().map(super::Slot::read);
        let own = slots.filter(|&(check, entry)| check == key.check && entry.depth() > 0);
        own.map(|(_, entry)| entry).max_by_key(|entry| (entry.depth() == depth, entry.depth()))
    }
}
