//! The games' courses as one HTML file. It has no script and loads nothing.
//!
//! Each move is a radio button, so a click or an arrow key steps through a game, and the style sheet
//! shows the board of the one that is chosen.

use std::fmt::Write;

use manyply_common::text::html_escaped;
use manyply_records::Mark;
use manyply_search::Registry;

use super::game::{Game, Move};
use super::table;
use super::verdict::Value;

pub const FOOT: &str = "</body>\n</html>\n";
/// The size of a chart in its own units.
const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 120.0;

pub fn head(game: &str) -> String {
    let title = format!("Analysis of {}", html_escaped(game));
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <link rel=\"icon\" href=\"data:,\">\n<style>\n{}{}</style>\n<title>{title}</title>\n</head>\n<body>\n<h1>{title}</h1>\n\
         <p>Choose a move to see the board after it, and step on with the arrow keys. A value is for the side that moves.</p>\n",
        manyply_page::STYLE,
        include_str!("report.css")
    )
}

/// One game.
pub fn section(registry: &Registry, game: &Game) -> String {
    let mut html = format!("<section>\n<h2>{}</h2>\n<ul>", html_escaped(&game.title()));
    game.summary().iter().for_each(|line| _ = write!(html, "<li>{}</li>", html_escaped(line)));
    _ = write!(html, "</ul>\n<div class=\"game\">\n{}\n", chart(game));
    _ = writeln!(
        html,
        "<div class=\"moves\"><div class=\"row head\">{}</div>",
        spans(&table::HEADINGS)
    );

    // The page opens at the first of the worst moves.
    let worst = game.moves.iter().map(|mv| mv.mark).max().flatten();
    let chosen = game
        .moves
        .iter()
        .position(|mv| worst.is_some() && mv.mark == worst)
        .map_or(0, |index| index + 1);
    let mut add = |step: usize, mark: Option<Mark>, cells: &[String], board: String| {
        _ = writeln!(
            html,
            "<label class=\"row {}\"><input type=\"radio\" name=\"game{}-{}\"{}>{}{board}<i style=\"left:{:.2}%\"></i></label>",
            mark.map_or("", Mark::name),
            game.number,
            game.line.unwrap_or(0),
            if step == chosen { " checked" } else { "" },
            spans(cells),
            100.0 * step as f64 / game.moves.len().max(1) as f64
        );
    };
    add(
        0,
        None,
        &["start".to_owned()],
        manyply_page::board(registry, game.main_line.start.position(), None),
    );
    for (step, mv) in (1..).zip(&game.moves) {
        let before = mv.before.position();
        let board = manyply_page::board(registry, &before.play(mv.index), Some(before));
        add(step, mv.mark, &table::cells(mv), board);
    }
    html + "</div></div>\n</section>\n"
}

fn spans(cells: &[impl AsRef<str>]) -> String {
    cells.iter().map(|cell| format!("<span>{}</span>", html_escaped(cell.as_ref()))).collect()
}

/// The value after each move for the first player, with a sign at each bad move.
fn chart(game: &Game) -> String {
    // The root of the value shows small leads and decisive ones on one scale.
    let point = |step: usize, value: Value, ply: usize| {
        let share = f64::from(value.capped(game.mistake)) / f64::from(Value::most(game.mistake));
        let lead = share.abs().sqrt().copysign(if ply.is_multiple_of(2) { share } else { -share });
        (WIDTH * step as f64 / game.moves.len() as f64, HEIGHT / 2.0 * (1.0 - 0.85 * lead))
    };
    let start = game.moves.first().and_then(|mv| Some((point(0, mv.best()?, mv.ply), None)));
    let after = |(step, mv): (usize, &Move)| {
        Some((point(step, mv.played?, mv.ply), mv.mark.map(|mark| (mark, mv.label()))))
    };
    let points = Vec::from_iter(start.into_iter().chain((1..).zip(&game.moves).filter_map(after)));
    let line: String = points.iter().map(|((x, y), _)| format!("{x:.1},{y:.1} ")).collect();
    let [first_x, last_x] =
        [points.first(), points.last()].map(|end| end.map_or(0.0, |((x, _), _)| *x));
    let ([first, second], middle) = (game.conventions().sides, HEIGHT / 2.0);
    let mut svg = format!(
        "<div class=\"chart\"><svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"The value after each move\">\
         <polygon points=\"{first_x:.1},{middle} {line}{last_x:.1},{middle}\"/><line x2=\"{WIDTH}\" y1=\"{middle}\" y2=\"{middle}\"/>\
         <polyline points=\"{line}\"/></svg><small>{first} is ahead</small><small>{second} is ahead</small>"
    );
    for ((x, y), (mark, label)) in
        points.iter().filter_map(|(point, marked)| Some((point, marked.as_ref()?)))
    {
        let (left, top, label) = (100.0 * x / WIDTH, 100.0 * y / HEIGHT, html_escaped(label));
        _ = write!(
            svg,
            "<em class=\"{}\" style=\"left:{left:.2}%;top:{top:.1}%\" title=\"{label}\">{}</em>",
            mark.name(),
            mark.signs()
        );
    }
    svg + "</div>"
}
