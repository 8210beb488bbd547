//! The renderer's cells as a picture.

use std::fmt::Write;

use ratatui::{
    buffer::{Buffer, Cell},
    style::{Color, Modifier},
};

const WIDTH: usize = 9;
const HEIGHT: usize = 19;

pub struct Theme {
    ink: &'static str,
    paper: &'static str,
}

pub const DARK: Theme = Theme {
    ink: "#d8dee9",
    paper: "#15181e",
};
pub const LIGHT: Theme = Theme {
    ink: "#24292f",
    paper: "#ffffff",
};

impl Theme {
    fn of(&self, color: Color) -> String {
        let level = |step: u8| if step == 0 { 0 } else { 55 + step * 40 };
        match color {
            Color::Reset => self.ink.into(),
            Color::Indexed(grey @ 232..) => {
                format!("#{0:02x}{0:02x}{0:02x}", 8 + (grey - 232) * 10)
            }
            Color::Indexed(cube @ 16..) => {
                let [r, g, b] = [36, 6, 1].map(|each| level((cube - 16) / each % 6));
                format!("#{r:02x}{g:02x}{b:02x}")
            }
            other => panic!("the default theme has no {other}"),
        }
    }
}

/// Blocks and lines are drawn as shapes, as terminals do, so that they join whatever the font.
fn shape(symbol: &str, x: usize, y: usize, cells: usize, ink: &str) -> Option<String> {
    let (width, middle, bottom) = (cells * WIDTH, y + HEIGHT / 2, y + HEIGHT);
    let block = |height: usize| {
        let top = bottom - height;
        format!(r#"<rect x="{x}" y="{top}" width="{width}" height="{height}" fill="{ink}"/>"#)
    };
    let (center, right) = (x + WIDTH / 2, x + width);
    let path = match symbol {
        "█" => return Some(block(HEIGHT)),
        "─" | "━" => format!("M{x} {middle}H{right}"),
        "│" | "┃" => (0..cells)
            .map(|cell| format!("M{} {y}V{bottom}", center + cell * WIDTH))
            .collect(),
        "╭" | "┏" => format!("M{center} {bottom}V{middle}H{right}"),
        "╮" | "┓" => format!("M{center} {bottom}V{middle}H{x}"),
        "╰" | "┗" => format!("M{center} {y}V{middle}H{right}"),
        "╯" | "┛" => format!("M{center} {y}V{middle}H{x}"),
        _ => {
            return "▁▂▃▄▅▆▇"
                .chars()
                .position(|low| symbol.starts_with(low))
                .map(|at| block((at + 1) * HEIGHT / 8));
        }
    };
    let weight = if "━┃┏┓┗┛".contains(symbol) {
        2
    } else {
        1
    };
    Some(format!(
        r#"<path d="{path}" fill="none" stroke="{ink}" stroke-width="{weight}"/>"#
    ))
}

pub fn picture(buffer: &Buffer, theme: &Theme) -> String {
    let (width, height) = (
        usize::from(buffer.area.width) * WIDTH,
        usize::from(buffer.area.height) * HEIGHT,
    );
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"-8 -8 {0} {1}\" width=\"{0}\" font-size=\"15\" \
         font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\">\n\
         <rect x=\"-8\" y=\"-8\" width=\"{0}\" height=\"{1}\" rx=\"8\" fill=\"{2}\"/>\n",
        width + 16,
        height + 16,
        theme.paper
    );
    let is_word = |cell: &Cell| cell.symbol() != " " && shape(cell.symbol(), 0, 0, 1, "").is_none();
    let joins =
        |a: &Cell, b: &Cell| a.style() == b.style() && (a == b || (is_word(a) && is_word(b)));
    for (row, cells) in buffer.content.chunks(buffer.area.width.into()).enumerate() {
        let (mut x, y) = (0, row * HEIGHT);
        for run in cells.chunk_by(joins) {
            let (mut ink, first) = (theme.of(run[0].fg), &run[0]);
            let mut paper = (first.bg != Color::Reset).then(|| theme.of(first.bg));
            if first.modifier.contains(Modifier::REVERSED) {
                paper = Some(std::mem::replace(&mut ink, theme.paper.into()));
            }
            if let Some(paper) = paper {
                let width = run.len() * WIDTH;
                write!(
                    svg,
                    r#"<rect x="{x}" y="{y}" width="{width}" height="{HEIGHT}" fill="{paper}"/>"#
                )
                .unwrap();
            }
            if is_word(first) {
                let places: Vec<String> = (0..run.len())
                    .map(|cell| (x + cell * WIDTH).to_string())
                    .collect();
                let text: String = run.iter().map(Cell::symbol).collect();
                let text = text
                    .replace('&', "&amp;")
                    .replace('<', "&lt;")
                    .replace('>', "&gt;");
                let bold = if first.modifier.contains(Modifier::BOLD) {
                    r#" font-weight="bold""#
                } else {
                    ""
                };
                write!(
                    svg,
                    r#"<text x="{}" y="{}" fill="{ink}"{bold}>{text}</text>"#,
                    places.join(" "),
                    y + 14
                )
                .unwrap();
            }
            svg.extend(shape(first.symbol(), x, y, run.len(), &ink));
            x += run.len() * WIDTH;
        }
        svg.push('\n');
    }
    svg + "</svg>\n"
}
