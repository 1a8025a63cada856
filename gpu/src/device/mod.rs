//! The stages on a GPU. Levels stay on the device: the host reads only how many children a chunk
//! has, and the values or the total at the end.

mod link;
mod program;

use std::ops::Range;

use manyply_common::{Mapping, Score};
use manyply_search::{AnyGame, AnyPosition};

pub(crate) use self::link::Link;
use self::program::{BLOCK, Entry, Groups, Program, TALLY_TURNS};
use crate::LevelError;
use crate::stages::{Layout, Moves, Result, Stages};

/// The most blocks of a stage. Their totals are summed by one block, each thread in 32 bits.
const MOST_BLOCKS: u32 = 65_535;
/// The same on a software adapter, where a stage must be short for an interrupt to be seen.
const MOST_SOFTWARE_BLOCKS: u32 = 1024;
/// A level starts with room for this many positions, and then grows fourfold.
const FIRST_ROOM: u32 = 4096;
/// The kernels that are kept. A worker may be sent any number of games.
const MOST_PROGRAMS: usize = 16;

/// One level's buffers, in the order of their bindings.
struct Level {
    buffers: [wgpu::Buffer; 4],
    as_level: wgpu::BindGroup,
    as_next_level: wgpu::BindGroup,
    room: u32,
    positions: u32,
}

/// What `level_Totals` holds.
struct Totals {
    tally: u64,
    children: u32,
}

pub(crate) struct Gpu {
    link: Link,
    groups: Groups,
    mapping: Mapping,
    memory: u64,
    /// The one in use is the last.
    programs: Vec<Program>,
    /// The totals and the repetitions, and their bind group.
    shared: ([wgpu::Buffer; 2], wgpu::BindGroup),
    repetitions: u32,
    levels: Vec<Option<Level>>,
    capacity: u32,
}

impl Gpu {
    pub fn new(link: Link, mapping: Mapping, memory: u64) -> Self {
        let groups = Groups::new(&link.device);
        let (shared, programs, levels) = (share(&link, &groups, 1), Vec::new(), Vec::new());
        Self {
            link,
            groups,
            mapping,
            memory,
            programs,
            shared,
            repetitions: 0,
            levels,
            capacity: 0,
        }
    }

    fn program(&self) -> &Program {
        self.programs.last().expect("a walk that has begun")
    }

    fn select_program(&mut self, layout: Layout) -> Result<()> {
        let fits =
            |program: &Program| program.game == layout.game.name() && program.task == layout.task;
        if self.programs.last().is_some_and(fits) {
            return Ok(());
        }
        let program = match self.programs.iter().position(fits) {
            Some(place) => self.programs.remove(place),
            None => {
                Program::compile(&self.link, &self.groups, layout.game, self.mapping, layout.task)?
            }
        };
        self.programs.drain(..self.programs.len().saturating_sub(MOST_PROGRAMS - 1));
        self.programs.push(program);
        self.levels.clear();
        Ok(())
    }

    /// Makes a level ready to be given this many positions.
    fn make_room(&mut self, level: usize, positions: u32) -> Result<()> {
        if self.levels[level].as_ref().is_none_or(|held| held.room < positions) {
            // The old buffers must be gone before the new ones count against the cap.
            if self.levels[level].take().is_some() {
                self.wait()?;
            }
            let mut rooms = std::iter::successors(Some(FIRST_ROOM), |room| room.checked_mul(4));
            let room =
                rooms.find(|&room| room >= positions).unwrap_or(positions).min(self.capacity);
            let Program { lanes, words, .. } = *self.program();
            let sizes = [room * words, room, room * lanes, (room * lanes).div_ceil(BLOCK) + 1];
            let buffers = sizes.map(|words| self.link.storage(4 * u64::from(words)));
            self.link.check(self.memory)?;
            let [as_level, as_next_level] =
                [1, 2].map(|group| self.groups.bind(&self.link, group, &buffers));
            self.levels[level] = Some(Level { buffers, as_level, as_next_level, room, positions });
        }
        self.levels[level].as_mut().expect("a level with room").positions = positions;
        Ok(())
    }

    fn level(&self, level: usize) -> &Level {
        self.levels[level].as_ref().expect("a level that was written")
    }

    fn dispatch(&mut self, entry: Entry, level: usize, moves: Moves, children: Range<u32>) {
        let (positions, lanes) = (self.level(level).positions, self.program().lanes);
        let blocks = match entry {
            Entry::Count | Entry::Write => (positions * lanes).div_ceil(BLOCK),
            Entry::Tally => (positions * lanes).div_ceil(BLOCK * TALLY_TURNS),
            Entry::Evaluate | Entry::BackUp => positions.div_ceil(BLOCK),
            Entry::Sum => 1,
        };
        let call = [positions, moves as u32, children.start, children.end, self.repetitions, 2];
        let mut pass =
            self.link.encoder().begin_compute_pass(&Default::default()).forget_lifetime();
        pass.set_pipeline(self.program().pipeline(entry));
        pass.set_bind_group(0, &self.shared.1, &[]);
        pass.set_bind_group(1, &self.level(level).as_level, &[]);
        if entry.uses_next_level() {
            pass.set_bind_group(2, &self.level(level + 1).as_next_level, &[]);
        }
        pass.set_immediates(0, bytemuck::cast_slice(&call));
        pass.dispatch_workgroups(blocks, 1, 1);
    }

    fn totals(&mut self) -> Result<Totals> {
        match self.link.read(&self.shared.0[0], 4, self.memory)?[..] {
            [low, high, children, 0] => {
                Ok(Totals { tally: u64::from(high) << 32 | u64::from(low), children })
            }
            _ => Err(LevelError::BadKernel {
                game: self.program().game.clone(),
                fault: "loops for longer than this software adapter allows".to_owned(),
            }),
        }
    }
}

fn share(link: &Link, groups: &Groups, repetitions: usize) -> ([wgpu::Buffer; 2], wgpu::BindGroup) {
    let buffers = [link.storage(16), link.storage(16 * repetitions as u64)];
    let group = groups.bind(link, 0, &buffers);
    (buffers, group)
}

impl Stages for Gpu {
    fn tactical_levels(&self, game: &AnyGame) -> u32 {
        game.quiescence_plies()
    }

    fn begin(&mut self, layout: Layout) -> Result<u32> {
        // A walk that was stopped may have left commands, which must not follow the writes below.
        self.link.submit();
        self.link.check(self.memory)?;
        self.select_program(layout)?;

        let (Program { lanes, words, .. }, limits) = (self.program(), self.link.device.limits());
        let blocks = if self.link.adapter.is_software { MOST_SOFTWARE_BLOCKS } else { MOST_BLOCKS };
        let threads = blocks.min(limits.max_compute_workgroups_per_dimension) * BLOCK;
        let largest = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let most = (threads / lanes).min(largest.min(1 << 31) as u32 / (4 * words.max(lanes)));
        // A position, its value, an end for each lane, and its part of the blocks' starts.
        let bytes = 4 * (words + 1 + lanes) + (4 * lanes).div_ceil(BLOCK);
        self.capacity = layout.capacity(self.memory, bytes.into(), most)?;
        self.levels.resize_with(layout.levels, || None);
        for level in &mut self.levels {
            level.take_if(|held| held.room > self.capacity);
        }

        self.repetitions = layout.repetitions.len() as u32;
        if self.shared.0[1].size() < 16 * u64::from(self.repetitions) {
            self.shared = share(&self.link, &self.groups, layout.repetitions.len());
        }
        let keys: Vec<_> = layout.repetitions.iter().flat_map(|key| key.to_le_bytes()).collect();
        self.link.queue.write_buffer(&self.shared.0[0], 0, &[0; 16]);
        self.link.queue.write_buffer(&self.shared.0[1], 0, &keys);
        Ok(self.capacity)
    }

    fn load(&mut self, roots: &[AnyPosition]) -> Result<()> {
        // A write goes ahead of every command that is not yet submitted.
        self.link.submit();
        self.make_room(0, roots.len() as u32)?;
        let mut words = Vec::new();
        roots.iter().for_each(|root| root.pack(&mut words));
        self.link.queue.write_buffer(&self.level(0).buffers[0], 0, bytemuck::cast_slice(&words));
        Ok(())
    }

    fn count(&mut self, level: usize, moves: Moves) -> Result<u32> {
        self.dispatch(Entry::Count, level, moves, 0..0);
        self.dispatch(Entry::Sum, level, moves, 0..0);
        Some(self.totals()?.children)
            .filter(|&children| children < u32::MAX)
            .ok_or(LevelError::TooWide)
    }

    fn write(&mut self, level: usize, moves: Moves, children: Range<u32>) -> Result<()> {
        self.make_room(level + 1, children.len() as u32)?;
        self.dispatch(Entry::Write, level, moves, children);
        Ok(())
    }

    fn tally(&mut self, level: usize) {
        self.dispatch(Entry::Tally, level, Moves::All, 0..0);
        // The device works on this chunk while the host writes the commands for the next.
        self.link.submit();
    }

    fn evaluate(&mut self, level: usize, moves: Moves) {
        self.dispatch(Entry::Evaluate, level, moves, 0..0);
    }

    fn back_up(&mut self, level: usize, children: Range<u32>) {
        self.dispatch(Entry::BackUp, level, Moves::All, children);
    }

    fn wait(&mut self) -> Result<()> {
        self.link.wait(self.memory)
    }

    fn total(&mut self) -> Result<u64> {
        Ok(self.totals()?.tally)
    }

    fn values(&mut self) -> Result<Vec<Score>> {
        self.totals()?;
        let (values, positions) = (self.level(0).buffers[1].clone(), self.level(0).positions);
        let words = self.link.read(&values, positions, self.memory)?;
        Ok(words.into_iter().map(|word| Score::new(word.cast_signed())).collect())
    }
}
