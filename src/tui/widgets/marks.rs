//! Amounts as glyphs: a mark for each GPU, and meters for what cannot be counted.

use crate::{
    capacity::Tally,
    config::{ResourceTheme, Theme},
    model::Name,
    report::{Line, Tone, bar},
};

/// Stands beside a node that the request in the fit panel would get.
pub const LANDING: &str = "★";

/// Fills the time for which a waiting job is planned.
pub const PLANNED: &str = "╱";

/// What a GPU is to the viewer. The first three divide the class "used".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Mine,
    Used,
    Preemptible,
    Stranded,
    Usable,
    Unavailable,
    Unknown,
}

impl Mark {
    /// In the order that they are drawn.
    pub const ALL: [Self; 7] = [
        Self::Mine,
        Self::Used,
        Self::Preemptible,
        Self::Stranded,
        Self::Usable,
        Self::Unavailable,
        Self::Unknown,
    ];

    pub fn tone(self) -> Tone {
        match self {
            Self::Mine => Tone::Mine,
            Self::Used => Tone::Used,
            Self::Preemptible => Tone::Preemptible,
            Self::Stranded => Tone::Stranded,
            Self::Usable => Tone::Usable,
            Self::Unavailable => Tone::Unavailable,
            Self::Unknown => Tone::Warn,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Mine => "yours",
            Self::Used => "used",
            Self::Preemptible => "preemptible",
            Self::Stranded => "stranded",
            Self::Usable => "usable",
            Self::Unavailable => "unavailable",
            Self::Unknown => "unknown",
        }
    }

    fn usual_glyph(self) -> &'static str {
        match self {
            Self::Mine => "●",
            Self::Used => "■",
            Self::Preemptible => "▣",
            Self::Stranded => "▨",
            Self::Usable => "□",
            Self::Unavailable => "×",
            Self::Unknown => "?",
        }
    }
}

/// A tally, with the parts of its use that matter to the viewer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub tally: Tally,
    pub mine: u64,
    pub preemptible: u64,
}

impl From<Tally> for Counts {
    fn from(tally: Tally) -> Self {
        Self {
            tally,
            ..Self::default()
        }
    }
}

impl Counts {
    pub fn of(self, mark: Mark) -> u64 {
        let mine = self.mine.min(self.tally.used);
        let preemptible = self.preemptible.min(self.tally.used - mine);
        match mark {
            Mark::Mine => mine,
            Mark::Used => self.tally.used - mine - preemptible,
            Mark::Preemptible => preemptible,
            Mark::Stranded => self.tally.stranded,
            Mark::Usable => self.tally.usable,
            Mark::Unavailable => self.tally.unavailable,
            Mark::Unknown => self.tally.unknown,
        }
    }
}

/// The glyphs for one resource. Those that the user has chosen replace the usual ones.
#[derive(Clone, Debug)]
pub struct Glyphs {
    used: Option<Name>,
    stranded: Option<Name>,
    usable: Option<Name>,
    unavailable: Option<Name>,
    has_color: bool,
}

/// The most devices that get a mark each. More are drawn to scale.
const MOST_MARKS: u64 = 64;

/// A bar's cell. It is lower than the row, so that rows of bars do not touch.
const FILLED: &str = "▆";
const TRACK: &str = "▁";

impl Glyphs {
    pub fn new(theme: &Theme, resource: ResourceTheme) -> Self {
        let symbols = theme.symbols.clone();
        Self {
            used: resource.used_symbol.or(symbols.used),
            stranded: symbols.stranded,
            usable: resource.free_symbol.or(symbols.free),
            unavailable: symbols.unavailable,
            has_color: theme.color,
        }
    }

    pub fn general(theme: &Theme) -> Self {
        Self::new(theme, ResourceTheme::default())
    }

    fn chosen(&self, mark: Mark) -> Option<&str> {
        match mark {
            Mark::Used => self.used.as_deref(),
            Mark::Stranded => self.stranded.as_deref(),
            Mark::Usable => self.usable.as_deref(),
            Mark::Unavailable => self.unavailable.as_deref(),
            Mark::Mine | Mark::Preemptible | Mark::Unknown => None,
        }
    }

    pub fn glyph(&self, mark: Mark) -> &str {
        self.chosen(mark).unwrap_or(mark.usual_glyph())
    }

    pub fn mark(&self, mark: Mark) -> Line {
        Line::of(self.glyph(mark), mark.tone())
    }

    fn row(&self, amounts: [usize; Mark::ALL.len()], gap: &str) -> Line {
        let mut line = Line::default();
        for (mark, amount) in Mark::ALL.into_iter().zip(amounts) {
            let one = format!("{}{gap}", self.glyph(mark));
            line = line.with(one.repeat(amount), mark.tone());
        }
        line.trimmed()
    }

    /// A mark for each device: with gaps, then without, and last to scale in fewer cells.
    pub fn device_forms(&self, counts: Counts) -> Vec<Line> {
        let amounts = Mark::ALL.map(|mark| counts.of(mark));
        let total = counts.tally.total();
        let mut forms = Vec::new();
        if total <= MOST_MARKS {
            let each = amounts.map(|amount| amount as usize);
            if total <= MOST_MARKS / 4 {
                forms.push(self.row(each, " "));
            }
            forms.push(self.row(each, ""));
        }
        for cells in [15, 8] {
            if total > cells as u64 {
                forms.push(self.bar(counts, cells));
            }
        }
        forms
    }

    /// All of `counts` to scale in `width` cells.
    pub fn bar(&self, mut counts: Counts, width: usize) -> Line {
        counts.tally = bar::worth_showing(counts.tally, width);
        let cells = bar::apportion(Mark::ALL.map(|mark| counts.of(mark)), width);
        let mut line = Line::default();
        for (mark, cells) in Mark::ALL.into_iter().zip(cells) {
            let is_solid = self.has_color && !matches!(mark, Mark::Unavailable | Mark::Unknown);
            let usual = if is_solid { FILLED } else { mark.usual_glyph() };
            let glyph = self.chosen(mark).unwrap_or(usual);
            line = line.with(glyph.repeat(cells), mark.tone());
        }
        line
    }

    /// A meter that shows `part` of `whole` in `tone`.
    pub fn meter(&self, part: u64, whole: u64, tone: Tone) -> Meter {
        self.divided_meter(&[(part, tone)], whole)
    }

    pub fn divided_meter(&self, parts: &[(u64, Tone)], whole: u64) -> Meter {
        Meter {
            parts: parts.to_vec(),
            whole,
            filled: self.used.clone().unwrap_or(FILLED.into()),
            track: self.usable.clone().unwrap_or(TRACK.into()),
        }
    }
}

/// Parts of a whole, to be drawn at any width.
#[derive(Clone, Debug)]
pub struct Meter {
    parts: Vec<(u64, Tone)>,
    whole: u64,
    filled: Name,
    track: Name,
}

impl Meter {
    /// It looks full only when it is, and empty only when it is.
    pub fn line(&self, width: usize) -> Line {
        let mut amounts = [0; 5];
        for (amount, (part, _)) in amounts.iter_mut().zip(self.parts.iter().take(4)) {
            *amount = *part;
        }
        let taken = amounts
            .iter()
            .fold(0u64, |sum, part| sum.saturating_add(*part));
        amounts[4] = self.whole.max(1).saturating_sub(taken);
        let cells = bar::apportion(amounts, width);
        let mut line = Line::default();
        for ((_, tone), cells) in self.parts.iter().zip(&cells[..4]) {
            line = line.with(self.filled.repeat(*cells), *tone);
        }
        line.with(self.track.repeat(cells[4]), Tone::Faint)
    }
}
