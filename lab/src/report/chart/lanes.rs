//! Blocks in lanes, one below the other: bar charts and Gantt charts.

use std::ops::Range;

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::{
    Area, Drawn, FULL_WIDTH, GREY, GRID, HALF_WIDTH, Key, LINE_HEIGHT, MARGIN, Measure, Title,
    block, fitted, font, framed, text, text_width,
};

/// The height that many lanes share, where they may be thin.
const SHARED_HEIGHT: i32 = 480;
const AXIS_HEIGHT: i32 = 42;
const GAP: i32 = 8;

#[derive(Clone, Debug, Default)]
pub struct Lane {
    /// The text to its left.
    pub label: String,
    /// The text to its right.
    pub note: String,
    /// Later ones cover earlier ones.
    pub blocks: Vec<(Range<f64>, RGBColor)>,
    pub simulated: bool,
    /// It begins a group, such as a worker's threads.
    pub leads: bool,
}

pub struct Lanes {
    pub title: Title,
    pub x: Measure,
    /// It takes the width of the page.
    pub wide: bool,
    /// Many lanes may be too thin for each to have its text.
    pub thin: bool,
    /// The meaning of each colour.
    pub legend: Vec<(RGBColor, &'static str)>,
    pub lanes: Vec<Lane>,
}

impl Lanes {
    pub fn svg(self) -> String {
        let key =
            |colour, simulated, name: &str| (Key::Block { colour, simulated }, name.to_owned());
        let mut legend: Vec<_> =
            self.legend.iter().map(|&(colour, name)| key(colour, false, name)).collect();
        if self.lanes.iter().any(|lane| lane.simulated) {
            legend.push(key(GREY, true, "simulated"));
        }
        let width = if self.wide { FULL_WIDTH } else { HALF_WIDTH };
        let height = self.lanes.len().max(1) as i32 * self.pitch() + AXIS_HEIGHT + 2 * MARGIN;
        framed(&self.title, (width, height), &legend, |area| self.plot(area, width))
    }

    /// The height of a lane.
    fn pitch(&self) -> i32 {
        let full = LINE_HEIGHT + 2;
        if self.thin {
            (SHARED_HEIGHT / self.lanes.len().max(1) as i32).clamp(1, full)
        } else {
            full
        }
    }

    fn plot(&self, area: &Area, width: i32) -> Drawn {
        let widest = |of: fn(&Lane) -> &String| {
            self.lanes.iter().map(|lane| text_width(of(lane))).max().unwrap_or(0).min(width * 2 / 5)
        };
        let (labels, notes) = (widest(|lane| &lane.label), widest(|lane| &lane.note));
        let ends = self.lanes.iter().flat_map(|lane| &lane.blocks).map(|(range, _)| range.end);
        let mut x = Axis::new(self.x, ends);
        x.thin_out(width - labels - notes - 5 * MARGIN, |tick| text_width(&self.x.label(tick)));
        let mut chart = ChartBuilder::on(area)
            .margin(MARGIN)
            .margin_left(MARGIN + labels + GAP)
            .margin_right(MARGIN + (notes + GAP).max(2 * MARGIN))
            .x_label_area_size(AXIS_HEIGHT)
            .build_cartesian_2d(x, Axis::blank(0.0..1.0))?;
        chart
            .configure_mesh()
            .bold_line_style(GRID)
            .axis_style(GREY)
            .label_style(font())
            .x_desc(self.x.name)
            .x_label_formatter(&|&value| self.x.label(value))
            .draw()?;

        let pixel = |value: f64| chart.backend_coord(&(value, 0.0)).0;
        let (pitch, left) = (self.pitch(), pixel(0.0));
        let inset = pitch / 6;
        // Where lanes are too thin for all their texts, those that lead groups keep theirs.
        let grouped =
            pitch < LINE_HEIGHT && self.lanes.iter().filter(|lane| lane.leads).count() > 1;
        let mut free = 0;
        for (lane, top) in self.lanes.iter().zip((MARGIN..).step_by(pitch as usize)) {
            let rows = (top + inset, top + pitch - inset);
            for (range, colour) in &lane.blocks {
                let corners = [(pixel(range.start), rows.0), (pixel(range.end), rows.1)];
                // An outline would fill a thin lane.
                block(area, corners, *colour, lane.simulated && pitch > 4)?;
            }
            if grouped && lane.leads {
                area.draw(&PathElement::new([(left - 5, top), (left, top)], GREY))?;
            }
            if top >= free && (lane.leads || !grouped) {
                free = top + LINE_HEIGHT - 2;
                let middle = top + pitch / 2;
                area.draw_text(
                    &fitted(&lane.label, labels),
                    &text(HPos::Right),
                    (left - GAP, middle),
                )?;
                if !lane.note.is_empty() {
                    area.draw_text(&lane.note, &text(HPos::Right), (width - MARGIN, middle))?;
                }
            }
        }
        Ok(())
    }
}
