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

fn amounts(tally: Tally) -> [u64; 5] {
    [
        tally.used,
        tally.stranded,
        tally.usable,
        tally.unavailable,
        tally.unknown,
    ]
}

/// How many of `cells` each class gets. Any that is there gets one, if there are enough.
fn apportion(tally: Tally, cells: usize) -> [usize; 5] {
    let exact =
        amounts(tally).map(|amount| amount as f64 * cells as f64 / tally.total().max(1) as f64);
    // A sliver such as MemSpecLimit is not worth a cell; a sliver of room is.
    let mut shares: [usize; 5] = std::array::from_fn(|class| {
        (exact[class] as usize).max(usize::from(
            exact[class] > if class == 3 { 0.5 } else { 0.0 },
        ))
    });
    let surplus = |shares: &[usize; 5], class: usize| shares[class] as f64 - exact[class];
    while tally.total() > 0 && shares.iter().sum::<usize>() != cells {
        let too_many = shares.iter().sum::<usize>() > cells;
        let least = usize::from(shares.iter().any(|share| *share > 1));
        let candidates = (0..5).filter(|&class| {
            if too_many {
                shares[class] > least
            } else {
                exact[class] > 0.0
            }
        });
        let order = |a: &usize, b: &usize| surplus(&shares, *a).total_cmp(&surplus(&shares, *b));
        let Some(class) = (if too_many {
            candidates.max_by(order)
        } else {
            candidates.min_by(order)
        }) else {
            break;
        };
        shares[class] = if too_many {
            shares[class] - 1
        } else {
            shares[class] + 1
        };
    }
    shares
}

/// The glyph of each class for one resource.
pub struct Glyphs([Name; 5]);

impl Glyphs {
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

    pub fn bar(&self, tally: Tally, width: usize) -> Line {
        self.cells(tally, width)
            .fold(Line::default(), |line, (glyph, tone)| {
                line.with(glyph, tone)
            })
            .left(width)
    }

    /// A bar in which one device is a whole number of cells, where the node with `most` fits so.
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

    /// `█ 22 used  ▒ 11 stranded  ░ 7 usable  × 8 unavailable`; without a tally, the names alone.
    pub fn legend(&self, figures: Option<(Resource, Tally)>, brief: bool) -> Line {
        let entry = |class: usize| {
            let (name, tone) = CLASSES[class];
            let amount = figures.map(|(resource, tally)| (resource, amounts(tally)[class]));
            let shown = class < 4 || amount.is_some_and(|(_, amount)| amount > 0);
            let amount = amount
                .map(|(resource, amount)| format!("{} ", words::amount(resource, amount)))
                .unwrap_or_default();
            shown.then(|| {
                Line::of(&self.0[class], tone).plain(format!(
                    " {amount}{}",
                    if brief && class == 3 { "out" } else { name }
                ))
            })
        };
        Line::join((0..5).filter_map(entry), "  ")
    }
}

/// `22/48`, with `?` for a use that is unknown.
pub fn used_of_total(resource: Resource, tally: Tally) -> String {
    let amount = |value| {
        if resource == Resource::Memory {
            format!("{:#}", Mebibytes(value))
        } else {
            value.to_string()
        }
    };
    format!(
        "{}/{}",
        if tally.is_all_unknown() {
            "?".into()
        } else {
            amount(tally.used)
        },
        amount(tally.total())
    )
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
