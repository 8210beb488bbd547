//! The renderer's cells as a picture.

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

/// Wraps `content` in an SVG with the theme's background, as large as so many cells.
pub fn framed(content: &str, columns: u16, rows: u16, theme: &Theme) -> String {
    let width = usize::from(columns) * WIDTH + 16;
    let height = usize::from(rows) * HEIGHT + 16;
    let paper = theme.paper;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"-8 -8 {width} {height}\" width=\"{width}\" font-size=\"15\" \
         font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\">\n\
         <rect x=\"-8\" y=\"-8\" width=\"{width}\" height=\"{height}\" rx=\"8\" fill=\"{paper}\"/>\n\
         {content}</svg>\n"
    )
}

fn is_text(cell: &Cell) -> bool {
    cell.symbol() != " " && shape(cell.symbol(), 0, 0, 1, "").is_none()
}

/// Each letter is placed by itself, so that the columns hold in any font.
fn text(run: &[Cell], x: usize, y: usize, ink: &str) -> String {
    let places: Vec<String> = (0..run.len())
        .map(|cell| (x + cell * WIDTH).to_string())
        .collect();
    let places = places.join(" ");
    let letters: String = run.iter().map(Cell::symbol).collect();
    let letters = letters
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    let bold = if run[0].modifier.contains(Modifier::BOLD) {
        r#" font-weight="bold""#
    } else {
        ""
    };
    let baseline = y + 14;
    format!(r#"<text x="{places}" y="{baseline}" fill="{ink}"{bold}>{letters}</text>"#)
}

fn row(cells: &[Cell], y: usize, theme: &Theme) -> String {
    let joins =
        |a: &Cell, b: &Cell| a.style() == b.style() && (a == b || (is_text(a) && is_text(b)));
    let mut svg = String::new();
    let mut x = 0;
    for run in cells.chunk_by(joins) {
        let first = &run[0];
        let width = run.len() * WIDTH;
        let mut ink = theme.of(first.fg);
        let mut paper = (first.bg != Color::Reset).then(|| theme.of(first.bg));
        if first.modifier.contains(Modifier::REVERSED) {
            paper = Some(std::mem::replace(&mut ink, theme.paper.into()));
        }
        if let Some(paper) = paper {
            svg += &format!(
                r#"<rect x="{x}" y="{y}" width="{width}" height="{HEIGHT}" fill="{paper}"/>"#
            );
        }
        if is_text(first) {
            svg += &text(run, x, y, &ink);
        }
        svg.extend(shape(first.symbol(), x, y, run.len(), &ink));
        x += width;
    }
    svg
}

/// The SVG elements of each row of `buffer`.
pub fn rows(buffer: &Buffer, theme: &Theme) -> Vec<String> {
    let rows = buffer.content.chunks(buffer.area.width.into());
    rows.enumerate()
        .map(|(index, cells)| row(cells, index * HEIGHT, theme))
        .collect()
}

pub fn picture(buffer: &Buffer, theme: &Theme) -> String {
    let content = rows(buffer, theme).join("\n") + "\n";
    framed(&content, buffer.area.width, buffer.area.height, theme)
}
