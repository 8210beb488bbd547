//! A line of text in several tones. Whatever goes into one is made harmless on the way in, and
//! everything that people read is made of them.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::{config::Theme, model::text::printable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Strong,
    Dim,
    Used,
    Usable,
    Stranded,
    Unavailable,
    Good,
    Warn,
    Bad,
    Mine,
    Preemptible,
    /// A waiting job.
    Planned,
    /// Lines, and the empty part of a meter.
    Faint,
    /// Keys to press, and what has the focus.
    Accent,
    IdleNode,
    MixedNode,
    AllocatedNode,
    ClosedNode,
}

impl Tone {
    pub fn style(self, theme: &Theme) -> Style {
        let palette = theme.palette();
        let style = match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Dim => palette.dim,
            Self::Faint => palette.faint,
            Self::Used => palette.used,
            Self::Usable => palette.usable,
            Self::Stranded => palette.stranded,
            Self::Unavailable => palette.unavailable,
            Self::Mine => palette.mine.bold(),
            Self::Preemptible => palette.preemptible,
            Self::Planned => palette.warning,
            Self::Good => palette.usable.bold(),
            Self::Warn => palette.warning.bold(),
            Self::Bad => palette.error.bold(),
            Self::Accent => palette.accent.bold(),
            Self::IdleNode => theme.colors.idle.unwrap_or(palette.usable),
            Self::MixedNode => theme.colors.mixed.unwrap_or_default(),
            Self::AllocatedNode => theme.colors.allocated.unwrap_or_default(),
            Self::ClosedNode => theme.colors.drain.unwrap_or(palette.unavailable),
        };
        if theme.color {
            style
        } else {
            Style::new().effects(style.get_effects())
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    spans: Vec<(String, Tone)>,
    /// The width of the label at its start. Wrapping keeps the text clear of it.
    label_width: usize,
}

pub type Page = Vec<Line>;

impl<T: AsRef<str>> From<T> for Line {
    fn from(text: T) -> Self {
        Self::of(text, Tone::Plain)
    }
}

impl Line {
    pub fn of(text: impl AsRef<str>, tone: Tone) -> Self {
        Self::default().with(text, tone)
    }

    /// `text` behind a label that is padded to `width` cells.
    pub fn labelled(label: &str, width: usize, text: impl Into<Self>) -> Self {
        let mut line = Self::of(format!("{label:<width$}"), Tone::Dim);
        line.label_width = width;
        line.then(text.into())
    }

    /// Adds `text` in `tone`, with its control characters made harmless.
    pub fn with(mut self, text: impl AsRef<str>, tone: Tone) -> Self {
        let text = printable(text.as_ref());
        match self.spans.last_mut() {
            _ if text.is_empty() => {}
            Some((last, last_tone)) if *last_tone == tone => last.push_str(&text),
            _ => self.spans.push((text.into_owned(), tone)),
        }
        self
    }

    pub fn plain(self, text: impl AsRef<str>) -> Self {
        self.with(text, Tone::Plain)
    }

    pub fn dim(self, text: impl AsRef<str>) -> Self {
        self.with(text, Tone::Dim)
    }

    /// Adds `other` at the end.
    pub fn then(mut self, other: Self) -> Self {
        self.spans.extend(other.spans);
        self
    }

    pub fn join(lines: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        lines
            .into_iter()
            .reduce(|joined, line| joined.dim(separator).then(line))
            .unwrap_or_default()
    }

    pub fn spans(&self) -> impl Iterator<Item = (&str, Tone)> {
        self.spans.iter().map(|(text, tone)| (text.as_str(), *tone))
    }

    pub fn text(&self) -> String {
        self.spans().map(|(text, _)| text).collect()
    }

    pub fn width(&self) -> usize {
        self.spans().map(|(text, _)| text.width()).sum()
    }

    /// Without the spaces at its end.
    pub fn trimmed(mut self) -> Self {
        while self
            .spans
            .pop_if(|(text, _)| text.trim_end().is_empty())
            .is_some()
        {}
        if let Some((text, _)) = self.spans.last_mut() {
            text.truncate(text.trim_end().len());
        }
        self
    }

    /// At most `width` cells, with an ellipsis where something was cut.
    pub fn cut(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        let ellipsis = if width > 0 { "…" } else { "" };
        let mut room = width.saturating_sub(1);
        let mut kept = Self::default();
        for (text, tone) in self.spans() {
            for (at, letter) in text.char_indices() {
                let letter_width = letter.width().unwrap_or(0);
                if letter_width > room {
                    return kept.with(&text[..at], tone).with(ellipsis, tone);
                }
                room -= letter_width;
            }
            kept = kept.with(text, tone);
        }
        kept
    }

    /// At most `width` cells, cut in the middle, because names in a series differ at their end.
    pub fn abridged(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        let Some((text, tone)) = self.spans.last() else {
            return self;
        };
        let mut end_starts_at = text.len();
        for (at, letter) in text.char_indices().rev().take(width / 2) {
            if letter.width() != Some(1) {
                break;
            }
            end_starts_at = at;
        }
        let end = Self::of(&text[end_starts_at..], *tone);
        self.cut(width - end.width()).then(end)
    }

    /// Exactly `width` cells, the text at the left.
    pub fn left(self, width: usize) -> Self {
        let cut = self.cut(width);
        let padding = width.saturating_sub(cut.width());
        cut.plain(" ".repeat(padding))
    }

    /// Exactly `width` cells, the text at the right.
    pub fn right(self, width: usize) -> Self {
        let cut = self.cut(width);
        Self::from(" ".repeat(width.saturating_sub(cut.width()))).then(cut)
    }

    /// Broken at spaces into lines of at most `width` cells, the later ones indented.
    pub fn wrapped(&self, width: usize) -> Page {
        if self.width() <= width {
            return vec![self.clone()];
        }
        let own_indent = self.text().chars().take_while(|&c| c == ' ').count();
        let indent = match self.label_width {
            0 => own_indent + 2,
            label_width => label_width,
        };
        let indent = " ".repeat(indent.min(width / 2));
        let words = self
            .spans()
            .flat_map(|(text, tone)| text.split_inclusive(' ').map(move |word| (word, tone)));
        let mut lines = Page::new();
        let mut line = Self::default();
        for (word, tone) in words {
            if line.width() + word.trim_end().width() > width && line.width() > indent.len() {
                lines.push(line.trimmed());
                line = Self::from(&indent);
            }
            // Only a word longer than a line, such as a path, is broken.
            for letter in word.chars() {
                if letter != ' '
                    && line.width() + letter.width().unwrap_or(0) > width
                    && line.width() > indent.len()
                {
                    lines.push(line);
                    line = Self::from(&indent);
                }
                line = line.with(letter.encode_utf8(&mut [0; 4]), tone);
            }
        }
        lines.push(line.trimmed());
        lines
    }
}

/// The one-cell stand-in for `c` on a terminal without Unicode.
pub fn ascii(c: char) -> char {
    match c {
        c if c.is_ascii() => c,
        '█' | '▇' | '■' => '#',
        '▒' | '▓' | '▨' => '!',
        '░' | '▁' => '.',
        '▂' | '▃' => ':',
        '▄' | '▅' | '▆' => '=',
        '×' => 'x',
        '·' | '─' | '–' => '-',
        '━' => '=',
        '│' | '┃' => '|',
        '┌' | '┐' | '└' | '┘' | '├' | '┤' | '┬' | '┴' | '╭' | '╮' | '╰' | '╯' | '┏' | '┓' | '┗'
        | '┛' => '+',
        '▸' | '→' | '▶' => '>',
        '◂' | '←' => '<',
        '↑' => '^',
        '↓' => 'v',
        '…' | '≈' => '~',
        '★' | '•' => '*',
        '●' => '@',
        '▣' => '%',
        '□' => 'o',
        '◧' => 'c',
        '╱' => '/',
        _ => '?',
    }
}

/// Writes `page` as text, with escapes only where `theme` has colour.
pub fn print(page: &[Line], theme: &Theme, out: &mut impl Write) -> io::Result<()> {
    for line in page {
        let mut written = String::new();
        for (text, tone) in line.spans() {
            let style = if theme.color {
                tone.style(theme)
            } else {
                Style::new()
            };
            let text = if theme.ascii {
                text.chars().map(ascii).collect()
            } else {
                text.to_owned()
            };
            written.push_str(&format!("{style}{text}{style:#}"));
        }
        writeln!(out, "{}", written.trim_end_matches(' '))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Line;

    #[test]
    fn wrapping_loses_no_letter_and_passes_no_edge() {
        let text = "job 11 (big-run) is planned on /a/rather/long/path/to/a/script.sh 界界界 in 6h";
        let letters = |text: &str| text.replace(' ', "");
        for width in 6..90 {
            let lines = Line::from(text).wrapped(width);
            assert!(
                lines.iter().all(|line| line.width() <= width),
                "{width}: {lines:?}"
            );
            assert_eq!(
                letters(&lines.iter().map(Line::text).collect::<String>()),
                letters(text)
            );
        }
    }

    #[test]
    fn an_abridged_name_keeps_both_ends() {
        assert_eq!(
            Line::from("cpubase_bycore_b4").abridged(11).text(),
            "cpuba…re_b4"
        );
        assert_eq!(Line::from("gpu").abridged(11).text(), "gpu");
        assert_eq!(Line::from("gpu").abridged(0).text(), "");
    }
}
