//! Curves through measured and simulated points.

use plotters::prelude::*;

use super::axis::Axis;
use super::{
    Area, Drawn, GREY, GRID, HALF_WIDTH, Key, LINE_HEIGHT, MARGIN, Measure, Title, colour, dashes,
    font, framed, marker, text_width,
};

const HEIGHT: i32 = 310;
/// The room for each axis's ticks and name.
const X_LABELS: i32 = 42;
const Y_LABELS: i32 = 84;

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The lowest and the highest `y` of several runs.
    pub range: Option<(f64, f64)>,
    pub simulated: bool,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub name: String,
    /// By rising `x`.
    pub points: Vec<Point>,
}

pub struct Lines {
    pub title: Title,
    pub x: Measure,
    pub y: Measure,
    /// The `y` of a perfect machine. It must be straight on these axes.
    pub ideal: Option<fn(f64) -> f64>,
    pub lines: Vec<Line>,
}

impl Lines {
    pub fn svg(mut self) -> String {
        for line in &mut self.lines {
            line.points.retain(|point| self.x.holds(point.x) && self.y.holds(point.y));
        }
        let names = self.lines.iter().enumerate();
        let mut legend: Vec<_> =
            names.map(|(index, line)| (Key::Line(colour(index)), line.name.clone())).collect();
        legend.extend(self.ideal.map(|_| (Key::Guide, "ideal".to_owned())));
        for (simulated, name) in [(false, "measured"), (true, "simulated")] {
            if self.points().any(|point| point.simulated == simulated) {
                legend.push((Key::Marker { simulated }, name.to_owned()));
            }
        }
        framed(&self.title, (HALF_WIDTH, HEIGHT), &legend, |area| self.plot(area))
    }

    fn points(&self) -> impl Iterator<Item = &Point> {
        self.lines.iter().flat_map(|line| &line.points)
    }

    fn plot(&self, area: &Area) -> Drawn {
        let xs = || self.points().map(|point| point.x);
        let ends = [xs().reduce(f64::min), xs().reduce(f64::max)].into_iter().flatten();
        let ideal: Vec<_> = ends.filter_map(|x| Some((x, self.ideal?(x)))).collect();
        let ranges = self.points().map(|point| point.range.unwrap_or((point.y, point.y)));
        let ys = ranges.flat_map(<[f64; 2]>::from).chain(ideal.iter().map(|&(_, y)| y));
        let (mut x, mut y) = (Axis::new(self.x, xs()), Axis::new(self.y, ys));
        x.thin_out(HALF_WIDTH - Y_LABELS - 3 * MARGIN, |tick| text_width(&self.x.label(tick)));
        y.thin_out(HEIGHT - X_LABELS - 2 * MARGIN, |_| LINE_HEIGHT - 6);

        let mut chart = ChartBuilder::on(area)
            .margin(MARGIN)
            .margin_right(2 * MARGIN)
            .x_label_area_size(X_LABELS)
            .y_label_area_size(Y_LABELS)
            .build_cartesian_2d(x, y)?;
        chart
            .configure_mesh()
            .bold_line_style(GRID)
            .axis_style(GREY)
            .label_style(font())
            .x_desc(self.x.name)
            .y_desc(self.y.name)
            .x_label_formatter(&|&value| self.x.label(value))
            .y_label_formatter(&|&value| self.y.label(value))
            .draw()?;

        // The rest is drawn in pixels, as the legend is, so that both use the same signs.
        let base = area.get_base_pixel();
        let pixel = |point: (f64, f64)| {
            let (x, y) = chart.backend_coord(&point);
            (x - base.0, y - base.1)
        };
        area.draw(&PathElement::new(ideal.into_iter().map(pixel).collect::<Vec<_>>(), GREY))?;
        for (index, line) in self.lines.iter().enumerate() {
            let (simulated, measured): (Vec<&Point>, Vec<_>) =
                line.points.iter().partition(|point| point.simulated);
            let path = |points: &[&Point]| -> Vec<_> {
                points.iter().map(|point| pixel((point.x, point.y))).collect()
            };
            area.draw(&PathElement::new(path(&measured), colour(index).stroke_width(2)))?;
            if let Some(first) = simulated.first() {
                let lead_in = measured.iter().rfind(|point| point.x < first.x);
                let points: Vec<_> = lead_in.into_iter().chain(&simulated).copied().collect();
                dashes(area, &path(&points), colour(index))?;
            }
            for point in simulated.iter().chain(&measured) {
                if let Some((low, high)) = point.range {
                    let ((x, bottom), (_, top)) = (pixel((point.x, low)), pixel((point.x, high)));
                    let whisker =
                        [(-3, top), (3, top), (0, top), (0, bottom), (-3, bottom), (3, bottom)];
                    area.draw(&PathElement::new(
                        whisker.map(|(aside, y)| (x + aside, y)),
                        colour(index),
                    ))?;
                }
                marker(area, pixel((point.x, point.y)), colour(index), point.simulated)?;
            }
        }
        Ok(())
    }
}
