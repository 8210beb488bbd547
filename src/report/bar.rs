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

/// `tally` as a bar of `cells` cells shows it. A little unavailable memory, such as MemSpecLimit,
/// is not worth a cell, though a little room is.
pub fn worth_showing(mut tally: Tally, cells: usize) -> Tally {
    if tally.unavailable.saturating_mul(2 * cells as u64) <= tally.total() {
        tally.unavailable = 0;
    }
    tally
}

/// Divides `cells` among classes by their `amounts`. Each that is present gets one, if there are enough.
pub fn apportion<const N: usize>(amounts: [u64; N], cells: usize) -> [usize; N] {
    let total: f64 = amounts.iter().map(|&amount| amount as f64).sum();
    let exact = amounts.map(|amount| amount as f64 * cells as f64 / total.max(1.0));
    let mut shares = exact.map(|exact| {
        if exact > 0.0 {
            (exact as usize).max(1)
        } else {
            0
        }
    });
    while shares.iter().sum::<usize>() != cells {
        let surplus = |class: &usize| shares[*class] as f64 - exact[*class];
        let by_surplus = |a: &usize, b: &usize| surplus(a).total_cmp(&surplus(b));
        let classes = 0..N;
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
        let chosen = theme.symbols.clone();
        Self([
            chosen.used.unwrap_or("█".into()),
            chosen.stranded.unwrap_or("▒".into()),
            chosen.free.unwrap_or("░".into()),
            chosen.unavailable.unwrap_or("×".into()),
            "?".into(),
        ])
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
        let shares = apportion(amounts(worth_showing(tally, cells)), cells);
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
        assert_eq!(apportion(amounts(tally), 2).iter().sum::<usize>(), 2);
        assert_eq!(apportion([0; 5], 8), [0; 5]);
    }
}
