//! The theme's styles as ratatui's.

use anstyle::Effects;
use ratatui::style::{Color, Modifier, Style};

/// In the order of [`anstyle::AnsiColor`].
const NAMED_COLORS: [Color; 16] = [
    Color::Black,
    Color::Red,
    Color::Green,
    Color::Yellow,
    Color::Blue,
    Color::Magenta,
    Color::Cyan,
    Color::Gray,
    Color::DarkGray,
    Color::LightRed,
    Color::LightGreen,
    Color::LightYellow,
    Color::LightBlue,
    Color::LightMagenta,
    Color::LightCyan,
    Color::White,
];

const MODIFIERS: [(Effects, Modifier); 5] = [
    (Effects::BOLD, Modifier::BOLD),
    (Effects::DIMMED, Modifier::DIM),
    (Effects::ITALIC, Modifier::ITALIC),
    (Effects::UNDERLINE, Modifier::UNDERLINED),
    (Effects::INVERT, Modifier::REVERSED),
];

fn color(color: anstyle::Color) -> Color {
    match color {
        anstyle::Color::Ansi(named) => NAMED_COLORS[named as usize],
        anstyle::Color::Ansi256(indexed) => Color::Indexed(indexed.0),
        anstyle::Color::Rgb(rgb) => Color::Rgb(rgb.0, rgb.1, rgb.2),
    }
}

pub fn convert(style: anstyle::Style) -> Style {
    let mut converted = Style {
        fg: style.get_fg_color().map(color),
        bg: style.get_bg_color().map(color),
        ..Style::new()
    };
    for (effect, modifier) in MODIFIERS {
        if style.get_effects().contains(effect) {
            converted = converted.add_modifier(modifier);
        }
    }
    converted
}
