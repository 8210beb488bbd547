//! A sequence of the renderer's frames as one SVG. CSS plays it, since an `<img>` runs no script.
//! A viewer that plays nothing shows the first frame.

use std::{collections::BTreeSet, fmt::Write, ops::Range};

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Modifier, Style},
};

use crate::svg::{self, Theme};

struct Frame {
    /// The SVG elements of each row.
    rows: Vec<String>,
    /// When it is on show, in milliseconds from the start.
    shown: Range<u32>,
}

pub struct Animation {
    theme: Theme,
    area: Rect,
    frames: Vec<Frame>,
}

impl Animation {
    pub fn new(theme: Theme) -> Self {
        Self {
            theme,
            area: Rect::ZERO,
            frames: Vec::new(),
        }
    }

    fn length(&self) -> u32 {
        self.frames.last().map_or(0, |frame| frame.shown.end)
    }

    /// Adds `screen`, with `caption` in a bar under it.
    pub fn show(&mut self, mut screen: Buffer, caption: &str, milliseconds: u32) {
        let Rect { width, height, .. } = screen.area;
        self.area = Rect::new(0, 0, width, height + 2);
        screen.resize(self.area);
        let bar = format!("{caption:^0$}", usize::from(width));
        let style = Style::new().add_modifier(Modifier::REVERSED | Modifier::BOLD);
        screen.set_string(0, height + 1, bar, style);
        let start = self.length();
        self.frames.push(Frame {
            rows: svg::rows(&screen, &self.theme),
            shown: start..start + milliseconds,
        });
    }

    /// The CSS for the elements that are on show from `start` to `end`.
    fn css(&self, start: u32, end: u32) -> String {
        let length = self.length();
        let percent = |time: u32| f64::from(time) * 100.0 / f64::from(length);
        let name = class_name(start, end);
        let at_first = if start == 0 { "visible" } else { "hidden" };
        format!(
            ".{name}{{visibility:{at_first};animation:{name} {length}ms step-end infinite}}\
             @keyframes {name}{{{:.3}%{{visibility:visible}}{:.3}%,to{{visibility:hidden}}}}\n",
            percent(start),
            percent(end),
        )
    }

    /// A row that stays the same over several frames is written once.
    pub fn to_svg(&self) -> String {
        let mut groups = String::new();
        let mut periods = BTreeSet::new();
        for row in 0..usize::from(self.area.height) {
            for alike in self.frames.chunk_by(|a, b| a.rows[row] == b.rows[row]) {
                let start = alike[0].shown.start;
                let end = alike[alike.len() - 1].shown.end;
                periods.insert((start, end));
                let class = class_name(start, end);
                writeln!(groups, r#"<g class="{class}">{}</g>"#, alike[0].rows[row]).unwrap();
            }
        }
        let mut css = String::new();
        for (start, end) in periods {
            css += &self.css(start, end);
        }
        css += "@media (prefers-reduced-motion:reduce){g{animation:none!important}}\n";
        let content = format!("<style>\n{css}</style>\n{groups}");
        svg::framed(&content, self.area.width, self.area.height, &self.theme)
    }
}

fn class_name(start: u32, end: u32) -> String {
    format!("t{start}-{end}")
}
