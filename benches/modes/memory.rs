//! Watches the memory of a search's processes in `/proc`.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{fs, thread};

use crate::command::Search;
use crate::support::Outcome;

const PERIOD: Duration = Duration::from_millis(10);

/// The most bytes that a process held beyond its table.
pub struct Peaks {
    pub command: u64,
    /// Of the worker that held most.
    pub worker: Option<u64>,
}

/// What has been seen of one process.
#[derive(Default)]
struct Seen {
    has_table: bool,
    /// The kernel's own peak, with the table.
    high_water: u64,
    /// The most that any look found outside the table.
    outside_table: u64,
}

impl Seen {
    fn look(&mut self, process: u32, table_bytes: u64) {
        let status = read(process, "status");
        self.high_water = self.high_water.max(sizes(&status, "VmHWM:").next().unwrap_or(0));
        // The table is the fullest mapping that is large enough, and may have merged with others.
        let maps = read(process, "smaps");
        let large =
            sizes(&maps, "Size:").zip(sizes(&maps, "Rss:")).filter(|map| map.0 >= table_bytes);
        let table = large.map(|(_, resident)| resident.min(table_bytes)).max().unwrap_or(0);
        self.has_table |= table > 0;
        self.outside_table = self.outside_table.max(sizes(&maps, "Rss:").sum::<u64>() - table);
    }

    /// The kernel's peak catches what came and went between two looks, but only the looks know how
    /// much of the table was really touched.
    fn beyond_table(&self, table_bytes: u64) -> u64 {
        let table = if self.has_table { table_bytes } else { 0 };
        self.outside_table.max(self.high_water.saturating_sub(table))
    }
}

/// Follows `search`, whose processes have tables of `table_bytes`, to its end.
pub fn watch(search: Search, table_bytes: u64) -> Outcome<Peaks> {
    let (command, mut seen) = (search.process_id(), BTreeMap::<u32, Seen>::new());
    let waiting = thread::spawn(|| search.finish());
    while !waiting.is_finished() {
        // A child that has not yet started its own program shows its parent's memory.
        let started = |&child: &u32| read(child, "cmdline") != read(command, "cmdline");
        for process in children(command).into_iter().filter(started).chain([command]) {
            seen.entry(process).or_default().look(process, table_bytes);
        }
        thread::sleep(PERIOD);
    }
    waiting.join().expect("waiting does not panic")?;
    let own = seen.remove(&command).filter(|own| own.high_water + own.outside_table > 0);
    Ok(Peaks {
        command: own.ok_or("peak memory needs the /proc of Linux")?.beyond_table(table_bytes),
        worker: seen.values().map(|worker| worker.beyond_table(table_bytes)).max(),
    })
}

/// A process's file, which is empty once it has gone.
fn read(process: u32, name: &str) -> String {
    fs::read_to_string(format!("/proc/{process}/{name}")).unwrap_or_default()
}

/// The bytes in each line such as `Rss: 1024 kB`.
fn sizes(text: &str, label: &str) -> impl Iterator<Item = u64> {
    let values = text.lines().filter_map(move |line| line.strip_prefix(label)?.strip_suffix("kB"));
    values.filter_map(|value| value.trim().parse::<u64>().ok()).map(|kibibytes| kibibytes << 10)
}

fn children(parent: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    // The name in brackets is followed by the state and then the parent.
    let parent_of =
        |process| read(process, "stat").rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok();
    processes.filter(|&process| parent_of(process) == Some(parent)).collect()
}
