//! A comparison for a terminal, in parts, so that each table is shown as soon as it is known.

use comfy_table::{CellAlignment, Table, presets};
use manyply_common::text::printable;

use super::columns::{self, Grid};
use crate::compare::{Machine, Plan, Section};

/// What comes before the first table.
pub fn heading(plan: &Plan, machine: &Machine) -> String {
    let study = plan.study.iter().map(|name| format!("Study: {}", printable(name)));
    let lines: Vec<_> = study.chain(columns::conditions(plan, machine)).collect();
    lines.join("\n")
}

/// The tables of the last trial of `section`, after the section's name if it is also the first.
pub fn trial(section: &Section) -> String {
    let mut parts = Vec::new();
    if section.trials.len() == 1 && !section.name.is_empty() {
        parts.push(format!("== {} ==", printable(&section.name)));
    }
    if let Some(trial) = section.trials.last() {
        parts.push(format!("{}\n{}", trial.work.title(), columns::verdict(trial)));
        parts.push(table(columns::rows(trial)));
        parts.extend(columns::moves(trial).into_iter().map(table));
    }
    parts.join("\n\n")
}

/// What comes after the last table.
pub fn footnotes(plan: &Plan) -> String {
    let notes = [
        "speed-up: against row 1. relative: against the same run on one core. extra: nodes beyond \
         a sequential run's.",
        "CCR: time communicating over time searching. serial: the Karp–Flatt serial fraction.",
    ];
    notes.map(str::to_owned).into_iter().chain(columns::caveat(plan)).collect::<Vec<_>>().join("\n")
}

fn table(grid: Grid) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(grid);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if index == 1 {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}
