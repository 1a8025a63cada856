//! Turns "this scheme on these cores" into the setups to run, each of them once.

use std::iter::successors;

use manyply_common::limits::MAX_THREADS;
use manyply_common::{Device, InputError, Mapping, Mode, Partition, Split, Switches};
use manyply_search::Shape;

use super::{Machine, Place, Setup};

/// The most threads of a hybrid worker by default, unless this machine's NUMA nodes are larger.
const WORKER_THREADS: usize = 8;
/// The most rows in one table.
const MAX_SETUPS: usize = 1000;

/// Which setups are simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simulation {
    /// None. Too many threads share the cores that there are.
    Never,
    /// Those that this machine cannot hold.
    Beyond,
    /// All. Those that this machine can hold are measured too.
    All,
}

/// One scheme at several sizes.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// What to call its rows, in place of their settings.
    pub name: Option<String>,
    /// The mode.
    pub mode: Mode,
    /// The numbers of machines.
    pub machines: Vec<usize>,
    /// The numbers of cores in each machine.
    pub cores: Vec<usize>,
    /// The threads of a hybrid worker.
    pub threads: Option<usize>,
    /// How pools divide their work.
    pub split: Split,
    /// How a manager divides the tree.
    pub partition: Partition,
    /// The techniques that are off.
    pub switches: Switches,
}

/// The rows that one line of a chart joins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Curve {
    /// Its name in the legend.
    pub name: String,
    /// Indices into the lineup, by rising cores.
    pub setups: Vec<usize>,
}

/// The setups of an experiment. The first is the sequential baseline.
#[derive(Clone, Debug, PartialEq)]
pub struct Lineup {
    setups: Vec<Setup>,
    names: Vec<String>,
    curves: Vec<Curve>,
}

impl Lineup {
    /// A lineup with only a baseline, which runs under `switches`.
    pub fn new(switches: Switches) -> Self {
        let (setups, names) =
            (vec![Setup::sequential(switches)], vec![Mode::Sequential.to_string()]);
        Self { setups, names, curves: Vec::new() }
    }

    /// Every setup.
    pub fn setups(&self) -> &[Setup] {
        &self.setups
    }

    pub(super) fn name(&self, index: usize) -> &str {
        &self.names[index]
    }

    pub(super) fn curves(&self) -> &[Curve] {
        &self.curves
    }

    /// Adds a series, with the runs on one core that its figures are relative to.
    pub fn add(
        &mut self,
        series: &Series,
        machine: &Machine,
        simulation: Simulation,
    ) -> Result<(), InputError> {
        series.validate(machine, simulation)?;
        if series.mode == Mode::Sequential {
            let index = self.enter_sequential(series.switches)?;
            series.name.iter().for_each(|name| self.names[index].clone_from(name));
            return Ok(());
        }
        let name = self.series_name(series);
        if series.name.is_some() {
            // This is shorter than the list of its switches.
            self.enter(Setup::sequential(series.switches), format!("{name} (sequential)"))?;
        }
        // Two machines of four cores and one of eight would fall on the same point of one curve.
        let curve_per_machines = series.machines.len() > 1 && series.cores.len() > 1;
        for machines in series.machines.chunks(if curve_per_machines { 1 } else { usize::MAX }) {
            let mut setups = Vec::new();
            for (&machines, &cores) in machines
                .iter()
                .flat_map(|count| series.cores.iter().map(move |cores| (count, cores)))
            {
                let here =
                    series.setup(Place::Here, series.shape(machines, cores, machine)?, machines);
                let fits = machines <= machine.count && cores <= machine.cores;
                if setups.is_empty() {
                    setups.push(here.on_one_core());
                }
                if fits || simulation == Simulation::Never {
                    setups.push(here);
                }
                if simulation == Simulation::All || (!fits && simulation == Simulation::Beyond) {
                    setups.push(Setup { place: Place::Simulated, ..here });
                }
            }
            let legend = match machines {
                [count] if curve_per_machines => {
                    format!("{name}, {}", crate::figures::counted(*count, "machine"))
                }
                _ => name.clone(),
            };
            self.enter_curve(legend, &name, &setups)?;
        }
        Ok(())
    }

    /// Adds a running cluster at several `sizes`: each a shape, and the machines that hold it.
    pub fn add_remote(
        &mut self,
        series: &Series,
        sizes: &[(Shape, usize)],
    ) -> Result<(), InputError> {
        let name = self.series_name(series);
        let setup = |&(shape, machines)| series.setup(Place::Remote, shape, machines);
        self.enter_curve(name.clone(), &name, &sizes.iter().map(setup).collect::<Vec<_>>())
    }

    /// Adds the level pipeline: on a GPU, or on every core of `machine`.
    pub fn add_levels(
        &mut self,
        name: Option<String>,
        (device, mapping): (Device, Mapping),
        switches: Switches,
        machine: &Machine,
    ) -> Result<(), InputError> {
        let (words, threads) = match device {
            Device::Cpu => (vec!["levels, cpu".to_owned()], machine.cores),
            Device::Gpu => (vec![format!("levels, gpu, {mapping}")], 1),
        };
        let name = name.unwrap_or_else(|| self.settings_name(words, switches));
        let (shape, levels) = (Shape::local(threads), Some((device, mapping)));
        self.enter_curve(
            name.clone(),
            &name,
            &[Setup { shape, levels, ..Setup::sequential(switches) }],
        )
    }

    /// The sequential run with the switches of the setup at `index`.
    pub(super) fn sequential_of(&self, index: usize) -> usize {
        let sequential = Setup::sequential(self.setups[index].switches);
        self.find(sequential).expect("every setup is entered with its sequential run")
    }

    /// The setup at `index` on one core or, for a cluster that has no such worker, sequential.
    pub(super) fn one_core_of(&self, index: usize) -> usize {
        self.find(self.setups[index].on_one_core()).unwrap_or_else(|| self.sequential_of(index))
    }

    /// Whether the setup at `index` is the largest measured or the largest simulated one of a curve.
    pub(super) fn is_largest(&self, index: usize) -> bool {
        let setup = self.setups[index];
        let alike = |other: &&usize| self.setups[**other].place == setup.place;
        let ends_at_index = |curve: &Curve| curve.setups.iter().rfind(alike) == Some(&index);
        setup.shape.cores() > 1 && self.curves.iter().any(ends_at_index)
    }

    fn find(&self, setup: Setup) -> Option<usize> {
        self.setups.iter().position(|&known| known == setup)
    }

    fn enter(&mut self, setup: Setup, name: String) -> Result<usize, InputError> {
        if let Some(index) = self.find(setup) {
            return Ok(index);
        }
        if self.setups.len() == MAX_SETUPS {
            return Err(InputError::new(format!(
                "a comparison has at most {MAX_SETUPS} configurations; list fewer"
            )));
        }
        self.setups.push(setup);
        self.names.push(name);
        Ok(self.setups.len() - 1)
    }

    fn enter_sequential(&mut self, switches: Switches) -> Result<usize, InputError> {
        let name = self.settings_name(vec![Mode::Sequential.to_string()], switches);
        self.enter(Setup::sequential(switches), name)
    }

    fn enter_curve(
        &mut self,
        legend: String,
        name: &str,
        setups: &[Setup],
    ) -> Result<(), InputError> {
        let mut setups = setups.to_vec();
        setups.sort_by_key(|setup| (setup.shape.cores(), setup.is_simulated()));
        setups.dedup();
        let mut curve = Curve { name: legend, setups: Vec::new() };
        for setup in setups {
            self.enter_sequential(setup.switches)?;
            curve.setups.push(self.enter(setup, name.to_owned())?);
        }
        if self.curves.iter().all(|known| known.setups != curve.setups) {
            self.curves.push(curve);
        }
        Ok(())
    }

    fn series_name(&self, series: &Series) -> String {
        series.name.clone().unwrap_or_else(|| {
            let mut words = vec![series.mode.to_string()];
            if matches!(series.mode, Mode::Flat | Mode::Hybrid) {
                words.push(series.partition.to_string());
            }
            if series.mode != Mode::Flat {
                words.push(series.split.to_string());
            }
            self.settings_name(words, series.switches)
        })
    }

    /// `words`, then the switches that the baseline does not have.
    fn settings_name(&self, mut words: Vec<String>, switches: Switches) -> String {
        let own = switches.iter().filter(|&switch| !self.setups[0].switches.has(switch));
        words.extend(own.map(|switch| switch.to_string()));
        words.join(", ")
    }
}

impl Series {
    fn validate(&self, machine: &Machine, simulation: Simulation) -> Result<(), InputError> {
        let lists = [("machines", &self.machines[..]), ("cores", &self.cores)];
        let valid = |count: &usize| (1..=MAX_THREADS).contains(count);
        for (what, counts) in lists {
            if !(1..=MAX_SETUPS).contains(&counts.len()) || !counts.iter().all(valid) {
                return Err(InputError::new(format!(
                    "{what} must list up to {MAX_SETUPS} whole numbers from 1 to {MAX_THREADS}"
                )));
            }
        }
        let most = self.machines.iter().copied().fold(1, usize::max);
        let refusal = if !self.threads.iter().all(valid) {
            format!("threads must be a whole number from 1 to {MAX_THREADS}")
        } else if most > 1 && matches!(self.mode, Mode::Sequential | Mode::Threads) {
            format!("the mode {} runs on one machine; use flat or hybrid", self.mode)
        } else if most > machine.count && simulation == Simulation::Never {
            match machine.count {
                1 => "there is only one machine here; add --simulate, or use --manager or launch"
                    .to_owned(),
                ranks => format!("there are only {ranks} ranks; add --simulate, or launch {most}"),
            }
        } else {
            return Ok(());
        };
        Err(InputError::new(refusal))
    }

    fn setup(&self, place: Place, shape: Shape, machines: usize) -> Setup {
        Setup {
            place,
            shape,
            machines,
            split: (shape.threads > 1).then_some(self.split),
            partition: matches!(shape.mode, Mode::Flat | Mode::Hybrid).then_some(self.partition),
            switches: self.switches,
            levels: None,
        }
    }

    fn shape(&self, machines: usize, cores: usize, machine: &Machine) -> Result<Shape, InputError> {
        if machines * cores > MAX_THREADS {
            return Err(InputError::new(format!(
                "{machines} machines of {cores} cores pass the limit of {MAX_THREADS} cores in all"
            )));
        }
        let threads = match (self.mode, self.threads) {
            (Mode::Sequential | Mode::Threads, _) => return Ok(Shape::local(cores)),
            (Mode::Flat, _) => 1,
            (Mode::Hybrid, Some(threads)) => threads.min(cores),
            (Mode::Hybrid, None) => hybrid_threads(machines, cores, machine),
        };
        if !cores.is_multiple_of(threads) {
            return Err(InputError::new(format!(
                "{cores} cores do not divide into workers of {threads} threads; use a multiple of \
                 {threads}"
            )));
        }
        let shape = Shape::cluster(machines * cores / threads, threads);
        Ok(if cores > 1 { Shape { mode: self.mode, ..shape } } else { shape })
    }
}

/// A worker for each NUMA node, and more where the cores allow: a lone worker is only the mode
/// `threads` behind a manager.
fn hybrid_threads(machines: usize, cores: usize, machine: &Machine) -> usize {
    let workers = machine.numa_nodes.max(if machines == 1 { 2 } else { 1 });
    let most = (cores / workers).min(WORKER_THREADS.max(machine.cores / machine.numa_nodes));
    (2..=most).rfind(|&threads| cores.is_multiple_of(threads)).unwrap_or(cores)
}

/// 1, 2, 4… below `last`, and `last`.
pub fn doublings(last: usize) -> Vec<usize> {
    let powers = successors(Some(1_usize), |power| power.checked_mul(2));
    powers.take_while(|&power| power < last).chain([last]).collect()
}
