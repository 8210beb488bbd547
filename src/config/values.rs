//! Single values as people write them in YAML: quoted or not, in any common spelling.

use std::{fmt, marker::PhantomData, path::PathBuf, time::Duration};

use anstyle::{Ansi256Color, AnsiColor, Color, RgbColor, Style};
use regex::Regex;
use serde::{Deserialize, Deserializer, de};
use unicode_width::UnicodeWidthStr;

use crate::model::{Mebibytes, Name};

/// The longest interval or timeout: a year.
pub const MAX_SECONDS: f64 = 365.0 * 86_400.0;

/// A value that is read from a scalar's text, so that `5` and `"5"` are the same.
pub trait FromText: Sized {
    fn from_text(text: &str) -> Result<Self, String>;
}

#[derive(Debug)]
pub struct Scalar<T>(pub T);

impl<'de, T: FromText> Deserialize<'de> for Scalar<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Failing inside the visitor is what makes the error carry the value's own line.
        struct Visitor<T>(PhantomData<T>);
        impl<T: FromText> de::Visitor<'_> for Visitor<T> {
            type Value = Scalar<T>;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a single value")
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Scalar<T>, E> {
                T::from_text(text).map(Scalar).map_err(E::custom)
            }
        }
        deserializer.deserialize_str(Visitor(PhantomData))
    }
}

impl FromText for String {
    fn from_text(text: &str) -> Result<Self, String> {
        Ok(text.into())
    }
}

impl FromText for PathBuf {
    fn from_text(text: &str) -> Result<Self, String> {
        match (
            text.strip_prefix("~/").or((text == "~").then_some("")),
            etcetera::home_dir(),
        ) {
            _ if text.is_empty() => Err("the path is empty".into()),
            (Some(rest), Ok(home)) => Ok(home.join(rest)),
            _ => Ok(text.into()),
        }
    }
}

impl FromText for bool {
    fn from_text(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err(format!("`{text}` is neither true nor false")),
        }
    }
}

/// A number that is not negative.
impl FromText for f64 {
    fn from_text(text: &str) -> Result<Self, String> {
        let number = text
            .trim()
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite() && *number >= 0.0);
        number.ok_or_else(|| format!("`{text}` is not a number such as 5 or 0.5"))
    }
}

impl FromText for u32 {
    fn from_text(text: &str) -> Result<Self, String> {
        let whole = f64::from_text(text)
            .ok()
            .filter(|number| number.fract() == 0.0 && *number <= 65_535.0);
        whole
            .map(|number| number as u32)
            .ok_or_else(|| format!("`{text}` is not a whole number from 0 to 65535"))
    }
}

impl FromText for Mebibytes {
    fn from_text(text: &str) -> Result<Self, String> {
        text.parse()
    }
}

/// Reads a positive count of `unit` seconds.
pub fn seconds(text: &str, unit: f64) -> Result<Duration, String> {
    match f64::from_text(text)? * unit {
        seconds if seconds < 0.001 => Err(format!("`{text}` is too short: it must be above 0")),
        seconds if seconds > MAX_SECONDS => Err(format!("`{text}` is longer than a year")),
        seconds => Ok(Duration::from_secs_f64(seconds)),
    }
}

/// A length of time, written in units of `UNIT` seconds.
#[derive(Debug)]
pub struct Every<const UNIT: u32>(pub Duration);

impl<const UNIT: u32> FromText for Every<UNIT> {
    fn from_text(text: &str) -> Result<Self, String> {
        seconds(text, UNIT.into()).map(Self)
    }
}

/// How long the log is kept.
#[derive(Debug)]
pub struct Days(pub f64);

impl FromText for Days {
    fn from_text(text: &str) -> Result<Self, String> {
        // Elsewhere 0 often means "for ever"; here it would delete the whole log.
        let days = Some(f64::from_text(text)?).filter(|days| *days > 0.0);
        days.map(Self)
            .ok_or_else(|| "it must be above 0; leave the key out to keep everything".into())
    }
}

/// One cell of a bar.
#[derive(Debug)]
pub struct Symbol(pub Name);

impl FromText for Symbol {
    fn from_text(text: &str) -> Result<Self, String> {
        if text.width() == 1 && !text.contains(char::is_control) {
            return Ok(Self(text.into()));
        }
        Err(format!(
            "{text:?} is not one character of normal width, such as \"#\""
        ))
    }
}

/// A regex that must match a whole GRES entry; `None` for the built-in grammar.
#[derive(Debug)]
pub struct Pattern(pub Option<Regex>);

impl FromText for Pattern {
    fn from_text(text: &str) -> Result<Self, String> {
        // The Python tool's stock pattern, taken literally, reads `gpu:2080ti:4` as 2080 GPUs.
        if text.is_empty() || text == r"gpu[^:]*:(\d+)" {
            return Ok(Self(None));
        }
        let whole = Regex::new(text).and_then(|_| Regex::new(&format!("^(?:{text})$")));
        whole.map(|regex| Self(Some(regex))).map_err(|error| {
            let error = error.to_string();
            let cause = error
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            format!(r"`{text}` is not a valid regex ({cause}); try one like 'dcu:(\d+)'")
        })
    }
}

const COLOUR_NAMES: [&str; 8] = [
    "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
];

fn ansi(index: u8) -> Color {
    Ansi256Color(index)
        .into_ansi()
        .map_or(Ansi256Color(index).into(), Color::Ansi)
}

fn named_colour(name: &str) -> Option<Color> {
    if let Some(hex) = name.strip_prefix('#').filter(|hex| hex.len() == 6) {
        let [_, r, g, b] = u32::from_str_radix(hex, 16).ok()?.to_be_bytes();
        return Some(RgbColor(r, g, b).into());
    }
    let bright = name
        .strip_prefix("bright")
        .or_else(|| name.strip_prefix("light"));
    let index = COLOUR_NAMES
        .iter()
        .position(|known| *known == bright.unwrap_or(name));
    match name {
        "gray" | "grey" | "darkgray" | "darkgrey" => Some(AnsiColor::BrightBlack.into()),
        "orange" => Some(ansi(166)),
        _ => index
            .map(|index| ansi(index as u8 + if bright.is_some() { 8 } else { 0 }))
            .or(name.parse().ok().map(ansi)),
    }
}

/// The style that the numbers of one or more SGR escapes select.
fn escaped_style(mut codes: impl Iterator<Item = u8>) -> Option<Style> {
    let mut style = Style::new();
    while let Some(code) = codes.next() {
        let mut extended = || match codes.next()? {
            5 => Some(ansi(codes.next()?)),
            2 => Some(RgbColor(codes.next()?, codes.next()?, codes.next()?).into()),
            _ => None,
        };
        style = match code {
            0 => Style::new(),
            1 => style.bold(),
            2 => style.dimmed(),
            3 => style.italic(),
            4 => style.underline(),
            7 => style.invert(),
            30..=37 => style.fg_color(Some(ansi(code - 30))),
            90..=97 => style.fg_color(Some(ansi(code - 82))),
            40..=47 => style.bg_color(Some(ansi(code - 40))),
            100..=107 => style.bg_color(Some(ansi(code - 92))),
            38 => style.fg_color(Some(extended()?)),
            48 => style.bg_color(Some(extended()?)),
            _ => style,
        };
    }
    Some(style)
}

impl FromText for Style {
    fn from_text(text: &str) -> Result<Self, String> {
        // In YAML's double quotes `\033` is a NUL and then `33`; in single quotes it stays as typed.
        let spellings = ["\x0033[", "\\033[", "\\e[", "\\x1b[", "\\u001b["];
        let text = spellings
            .iter()
            .fold(text.trim().to_lowercase(), |text, start| {
                text.replace(start, "\x1b[")
            });
        let style = if text.starts_with("\x1b[") {
            let escapes = text
                .split("\x1b[")
                .skip(1)
                .map(|escape| escape.strip_suffix('m').unwrap_or("?"));
            let code = |code: &str| {
                if code.is_empty() {
                    Some(0)
                } else {
                    code.parse().ok()
                }
            };
            let codes: Option<Vec<u8>> = escapes
                .flat_map(|escape| escape.split(';'))
                .map(code)
                .collect();
            codes.and_then(|codes| escaped_style(codes.into_iter()))
        } else {
            match text.replace([' ', '_', '-'], "").as_str() {
                "" | "none" | "default" | "reset" => Some(Style::new()),
                name => named_colour(name).map(|colour| Style::new().fg_color(Some(colour))),
            }
        };
        style.ok_or_else(|| {
            format!(
                "{text:?} is not a colour; use a name such as green, \"#rrggbb\" or \"\\033[32m\""
            )
        })
    }
}
