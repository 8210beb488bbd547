//! Bars that tell the classes apart by glyph as well as by colour.

use super::{Line, Tone, words};
use crate::{
    analysis::Analysis,
    capacity::{Scope, Tally},
    config::Theme,
    model::{Mebibytes, Name, Resource},
};

/// The classes in the order that bars show them.
const CLASSES: [(&str, Tone); 5] = [
    ("used", Tone::Used),
    ("stranded", Tone::Stranded),
    ("usable", Tone::Usable),
    ("unavailable", Tone::Unavailable),
    ("unknown", Tone::Warn),
];
/// Positions in [`CLASSES`].
const UNAVAILABLE: usize = 3;
const UNKNOWN: usize = 4;

/// The amounts of `tally` in the order of [`CLASSES`].
fn amounts(tally: Tally) -> [u64; 5] {
    [
        tally.used,
        tally.stranded,
        tally.usable,
        tally.unavailable,
        tally.unknown,
    ]
}

/// Divides `cells` among the classes. Each class that is present gets one, if there are enough.
fn apportion(tally: Tally, cells: usize) -> [usize; 5] {
    let mut shares = [0; 5];
    if tally.total() == 0 {
        return shares;
    }
    let exact = amounts(tally).map(|amount| amount as f64 * cells as f64 / tally.total() as f64);
    for (class, share) in shares.iter_mut().enumerate() {
        // A little unavailable memory, such as MemSpecLimit, is not worth a cell. A little room is.
        let worth_a_cell = if class == UNAVAILABLE { 0.5 } else { 0.0 };
        if exact[class] > worth_a_cell {
            *share = (exact[class] as usize).max(1);
        }
    }
    while shares.iter().sum::<usize>() != cells {
        let surplus = |class: &usize| shares[*class] as f64 - exact[*class];
        let by_surplus = |a: &usize, b: &usize| surplus(a).total_cmp(&surplus(b));
        let classes = 0..CLASSES.len();
        if shares.iter().sum::<usize>() > cells {
            // A class loses its only cell only when no class has two.
            let kept = if shares.iter().any(|&share| share > 1) {
                1
            } else {
                0
            };
            match classes
                .filter(|&class| shares[class] > kept)
                .max_by(by_surplus)
            {
                Some(class) => shares[class] -= 1,
                None => break,
            }
        } else {
            match classes
                .filter(|&class| exact[class] > 0.0)
                .min_by(by_surplus)
            {
                Some(class) => shares[class] += 1,
                None => break,
            }
        }
    }
    shares
}

/// The glyph of each class for one resource.
pub struct Glyphs([Name; 5]);

impl Glyphs {
    /// The glyphs of the theme, for no resource in particular.
    pub fn plain(theme: &Theme) -> Self {
        Self(
            [
                &theme.used_symbol,
                &theme.stranded_symbol,
                &theme.free_symbol,
                &theme.unavailable_symbol,
                &"?".into(),
            ]
            .map(Name::clone),
        )
    }

    /// The glyphs that the config gives `resource` in `scope`.
    pub fn new(analysis: &Analysis, scope: &Scope, resource: Resource, theme: &Theme) -> Self {
        let own = theme.of(resource, scope.name.as_deref(), &analysis.snapshot().rules);
        let Self([used, stranded, usable, unavailable, unknown]) = Self::plain(theme);
        Self([
            own.used_symbol.unwrap_or(used),
            stranded,
            own.free_symbol.unwrap_or(usable),
            unavailable,
            unknown,
        ])
    }

    /// Each of `cells` cells of a bar, in order.
    pub fn cells(&self, tally: Tally, cells: usize) -> impl Iterator<Item = (&str, Tone)> {
        let shares = apportion(tally, cells);
        (0..5).flat_map(move |class| {
            std::iter::repeat_n((self.0[class].as_str(), CLASSES[class].1), shares[class])
        })
    }

    /// A bar that is exactly `width` cells wide.
    pub fn bar(&self, tally: Tally, width: usize) -> Line {
        self.cells(tally, width)
            .fold(Line::default(), |line, (glyph, tone)| {
                line.with(glyph, tone)
            })
            .left(width)
    }

    /// A bar in which each device has the same whole number of cells, as many as let a node with
    /// `most` devices fit in `width`.
    pub fn device_bar(&self, tally: Tally, most: u64, width: usize) -> Line {
        let each = width as u64 / most.max(1);
        let cells = if each > 0 {
            tally.total() * each
        } else {
            tally.total()
        };
        self.bar(tally, cells.min(width as u64) as usize)
            .left(width)
    }

    /// `█ 22 used  ▒ 11 stranded  ░ 7 usable  × 8 unavailable`, or without `figures` the names alone.
    /// The unknown class is listed only where there is some of it.
    pub fn legend(&self, figures: Option<(Resource, Tally)>, brief: bool) -> Line {
        let has_unknown = figures.is_some_and(|(_, tally)| tally.unknown > 0);
        let mut entries = Vec::new();
        for (class, (name, tone)) in CLASSES.into_iter().enumerate() {
            if class == UNKNOWN && !has_unknown {
                continue;
            }
            let mut entry = Line::of(&self.0[class], tone).plain(" ");
            if let Some((resource, tally)) = figures {
                entry = entry
                    .plain(words::amount(resource, amounts(tally)[class]))
                    .plain(" ");
            }
            let name = if brief && class == UNAVAILABLE {
                "out"
            } else {
                name
            };
            entries.push(entry.plain(name));
        }
        Line::join(entries, "  ")
    }
}

/// `22/48`, with `?` for a use that is unknown.
pub fn used_of_total(resource: Resource, tally: Tally) -> String {
    let amount = |value| match resource {
        Resource::Memory => format!("{:#}", Mebibytes(value)),
        _ => value.to_string(),
    };
    let total = amount(tally.total());
    if tally.is_all_unknown() {
        format!("?/{total}")
    } else {
        format!("{}/{total}", amount(tally.used))
    }
}

/// `46%`.
pub fn percent(tally: Tally) -> String {
    if tally.is_all_unknown() {
        "?".into()
    } else {
        format!("{:.0}%", tally.percent_used())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_fills_its_width_and_hides_no_class() {
        let tally = Tally {
            used: 990,
            usable: 1,
            stranded: 9,
            ..Tally::default()
        };
        assert_eq!(
            Glyphs::plain(&Theme::default()).bar(tally, 6).text(),
            "████▒░"
        );
        assert_eq!(apportion(tally, 2).iter().sum::<usize>(), 2);
        assert_eq!(apportion(Tally::default(), 8), [0; 5]);
    }
}
