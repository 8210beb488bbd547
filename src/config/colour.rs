//! Colours as a config file writes them: by name, as `#rrggbb`, by number or as a terminal's escape.

use anstyle::{Ansi256Color, AnsiColor, Color, RgbColor, Style};

use super::{ValueError, values::FromText};

/// The first eight colours of a terminal's palette. The next eight are their bright forms.
const NAMES: [&str; 8] = [
    "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
];

const ESCAPE: &str = "\x1b[";

/// Other ways in which [`ESCAPE`] reaches us. In YAML's double quotes `\033` is a NUL and then
/// `33`. In single quotes it stays as typed.
const ESCAPE_SPELLINGS: [&str; 5] = ["\x0033[", "\\033[", "\\e[", "\\x1b[", "\\u001b["];

impl FromText for Style {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        let mut text = text.trim().to_lowercase();
        for spelling in ESCAPE_SPELLINGS {
            text = text.replace(spelling, ESCAPE);
        }
        let style = if text.starts_with(ESCAPE) {
            escape_codes(&text).and_then(style_from_codes)
        } else {
            style_from_name(&text.replace([' ', '_', '-'], ""))
        };
        style.ok_or(ValueError::NotAColour(text))
    }
}

fn style_from_name(name: &str) -> Option<Style> {
    if matches!(name, "" | "none" | "default" | "reset") {
        return Some(Style::new());
    }
    Some(Style::new().fg_color(Some(named_colour(name)?)))
}

fn named_colour(name: &str) -> Option<Color> {
    match name {
        "gray" | "grey" | "darkgray" | "darkgrey" => return Some(AnsiColor::BrightBlack.into()),
        "orange" => return Some(palette_colour(166)),
        _ => {}
    }
    if let Some(hex) = name.strip_prefix('#')
        && hex.len() == 6
    {
        let [_, red, green, blue] = u32::from_str_radix(hex, 16).ok()?.to_be_bytes();
        return Some(RgbColor(red, green, blue).into());
    }
    if let Ok(index) = name.parse() {
        return Some(palette_colour(index));
    }
    let index = match name.strip_prefix("bright").or(name.strip_prefix("light")) {
        Some(plain_name) => palette_index(plain_name)? + 8,
        None => palette_index(name)?,
    };
    Some(palette_colour(index))
}

fn palette_index(name: &str) -> Option<u8> {
    let index = NAMES.iter().position(|known| *known == name)?;
    Some(index as u8)
}

/// Colour number `index` of 256. The first 16 get the short escapes that every terminal knows.
fn palette_colour(index: u8) -> Color {
    let colour = Ansi256Color(index);
    match colour.into_ansi() {
        Some(basic) => basic.into(),
        None => colour.into(),
    }
}

/// The numbers in one or more SGR escapes: 1 and 32 in `\e[1;32m`.
fn escape_codes(text: &str) -> Option<Vec<u8>> {
    let mut codes = Vec::new();
    for escape in text.split(ESCAPE).skip(1) {
        for code in escape.strip_suffix('m')?.split(';') {
            codes.push(if code.is_empty() {
                0
            } else {
                code.parse().ok()?
            });
        }
    }
    Some(codes)
}

fn style_from_codes(codes: Vec<u8>) -> Option<Style> {
    let mut codes = codes.into_iter();
    let mut style = Style::new();
    while let Some(code) = codes.next() {
        style = match code {
            0 => Style::new(),
            1 => style.bold(),
            2 => style.dimmed(),
            3 => style.italic(),
            4 => style.underline(),
            7 => style.invert(),
            30..=37 => style.fg_color(Some(palette_colour(code - 30))),
            90..=97 => style.fg_color(Some(palette_colour(code - 90 + 8))),
            40..=47 => style.bg_color(Some(palette_colour(code - 40))),
            100..=107 => style.bg_color(Some(palette_colour(code - 100 + 8))),
            38 => style.fg_color(Some(extended_colour(&mut codes)?)),
            48 => style.bg_color(Some(extended_colour(&mut codes)?)),
            _ => style,
        };
    }
    Some(style)
}

/// The colour that follows code 38 or 48: `5;INDEX` or `2;RED;GREEN;BLUE`.
fn extended_colour(codes: &mut impl Iterator<Item = u8>) -> Option<Color> {
    match codes.next()? {
        5 => Some(palette_colour(codes.next()?)),
        2 => Some(RgbColor(codes.next()?, codes.next()?, codes.next()?).into()),
        _ => None,
    }
}
