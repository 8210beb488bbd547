//! The colours of each theme.

use std::{fmt, str::FromStr};

use anstyle::{Ansi256Color, Style};

use super::ValueError;

/// A set of colours to choose with `theme` or `--theme`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ThemeName {
    #[default]
    Dark,
    Light,
    /// Blue against orange in place of green against red, on a dark background.
    Colorblind,
    ColorblindLight,
}

/// The style of each kind of thing. They come from the 256 colours that terminals agree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Palette {
    pub used: Style,
    pub usable: Style,
    pub stranded: Style,
    pub unavailable: Style,
    pub mine: Style,
    pub preemptible: Style,
    pub warning: Style,
    pub error: Style,
    /// Keys to press, and the pane that has the focus.
    pub accent: Style,
    /// Text that matters less.
    pub dim: Style,
    /// Lines and the empty part of a meter.
    pub faint: Style,
    /// The row that has the cursor.
    pub cursor: Style,
}

fn ink(index: u8) -> Style {
    Ansi256Color(index).on_default()
}

impl ThemeName {
    pub const ALL: [Self; 4] = [
        Self::Dark,
        Self::Light,
        Self::Colorblind,
        Self::ColorblindLight,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Dark => "dark",
            Self::Light => "light",
            Self::Colorblind => "colorblind",
            Self::ColorblindLight => "colorblind-light",
        }
    }

    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }

    pub fn palette(self) -> Palette {
        match self {
            Self::Dark => Palette {
                used: ink(60),
                usable: ink(78),
                stranded: ink(209),
                unavailable: ink(244),
                mine: ink(75),
                preemptible: ink(140),
                warning: ink(179),
                error: ink(203),
                accent: ink(110),
                dim: ink(245),
                faint: ink(240),
                cursor: Ansi256Color(255).on(Ansi256Color(236)),
            },
            Self::Light => Palette {
                used: ink(103),
                usable: ink(28),
                stranded: ink(166),
                unavailable: ink(243),
                mine: ink(26),
                preemptible: ink(127),
                warning: ink(94),
                error: ink(160),
                accent: ink(24),
                dim: ink(242),
                faint: ink(249),
                cursor: Ansi256Color(16).on(Ansi256Color(254)),
            },
            Self::Colorblind => Palette {
                used: ink(242),
                usable: ink(39),
                stranded: ink(214),
                mine: ink(231),
                preemptible: ink(175),
                warning: ink(229),
                error: ink(202),
                accent: ink(153),
                ..Self::Dark.palette()
            },
            Self::ColorblindLight => Palette {
                used: ink(247),
                usable: ink(26),
                mine: ink(16),
                preemptible: ink(132),
                error: ink(88),
                ..Self::Light.palette()
            },
        }
    }
}

impl fmt::Display for ThemeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Takes any case, and `colour-blind` as well as `colorblind`.
impl FromStr for ThemeName {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let letters = |name: &str| {
            name.to_lowercase()
                .replace("colour", "color")
                .replace([' ', '-', '_'], "")
        };
        let mut names = Self::ALL.into_iter();
        names
            .find(|name| letters(name.as_str()) == letters(text))
            .ok_or_else(|| ValueError::NotATheme(text.into()))
    }
}
