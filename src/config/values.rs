//! Single values as people write them in YAML: quoted or not, in any common spelling.

use std::{fmt, marker::PhantomData, path::PathBuf, time::Duration};

use regex::Regex;
use serde::{Deserialize, Deserializer, de};
use unicode_width::UnicodeWidthStr;

use super::{ThemeName, ValueError};
use crate::model::{Mebibytes, Name};

/// The longest interval or timeout: a year.
pub const MAX_SECONDS: f64 = 365.0 * 86_400.0;

/// The Python tool's stock pattern. Taken literally, it reads `gpu:2080ti:4` as 2080 GPUs.
const PYTHON_GPU_PATTERN: &str = r"gpu[^:]*:(\d+)";

/// A value that is read from a scalar's text, so that `5` and `"5"` are the same.
pub trait FromText: Sized {
    fn from_text(text: &str) -> Result<Self, ValueError>;
}

/// Deserializes a `T` through [`FromText`].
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
    fn from_text(text: &str) -> Result<Self, ValueError> {
        Ok(text.into())
    }
}

/// A path, in which a leading `~` is the home folder.
impl FromText for PathBuf {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        let below_home = match text {
            "" => return Err(ValueError::EmptyPath),
            "~" => Some(""),
            _ => text.strip_prefix("~/"),
        };
        if let Some(below_home) = below_home
            && let Ok(home) = etcetera::home_dir()
        {
            return Ok(home.join(below_home));
        }
        Ok(text.into())
    }
}

impl FromText for ThemeName {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        text.parse()
    }
}

/// A program and its arguments, split as a shell would split them. Only a leading `~` is expanded.
#[derive(Debug)]
pub struct CommandWords(pub Vec<String>);

impl FromText for CommandWords {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        let mut words = shlex::split(text).ok_or_else(|| ValueError::OpenQuote(text.into()))?;
        if let Some(program) = words.first_mut() {
            *program = PathBuf::from_text(program)?.to_string_lossy().into();
        }
        Ok(Self(words))
    }
}

impl FromText for bool {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        match text.trim().to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err(ValueError::NotABoolean(text.into())),
        }
    }
}

/// A number that is not negative.
impl FromText for f64 {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        match text.trim().parse::<f64>() {
            Ok(number) if number.is_finite() && number >= 0.0 => Ok(number),
            _ => Err(ValueError::NotANumber(text.into())),
        }
    }
}

/// A count of cores. `2.0` is as good as `2`.
impl FromText for u32 {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        match f64::from_text(text) {
            Ok(number) if number.fract() == 0.0 && number <= 65_535.0 => Ok(number as u32),
            _ => Err(ValueError::NotACount(text.into())),
        }
    }
}

impl FromText for Mebibytes {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        Ok(text.parse()?)
    }
}

/// Reads a length of time that is written as a number of units, each `unit_seconds` long.
pub fn seconds(text: &str, unit_seconds: f64) -> Result<Duration, ValueError> {
    let seconds = f64::from_text(text)? * unit_seconds;
    if seconds < 0.001 {
        return Err(ValueError::TooShort(text.into()));
    }
    if seconds > MAX_SECONDS {
        return Err(ValueError::TooLong(text.into()));
    }
    Ok(Duration::from_secs_f64(seconds))
}

/// A length of time, written in seconds.
#[derive(Debug)]
pub struct Seconds(pub Duration);

impl FromText for Seconds {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        seconds(text, 1.0).map(Self)
    }
}

/// A length of time, written in minutes.
#[derive(Debug)]
pub struct Minutes(pub Duration);

impl FromText for Minutes {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        seconds(text, 60.0).map(Self)
    }
}

/// How long the log is kept.
#[derive(Debug)]
pub struct Days(pub f64);

impl FromText for Days {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        let days = f64::from_text(text)?;
        // In other programs 0 often means "for ever". Here it would delete the whole log.
        if days == 0.0 {
            return Err(ValueError::ZeroDays);
        }
        Ok(Self(days))
    }
}

/// The character that fills one cell of a bar.
#[derive(Debug)]
pub struct Symbol(pub Name);

impl FromText for Symbol {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        if text.width() != 1 || text.contains(char::is_control) {
            return Err(ValueError::NotASymbol(text.into()));
        }
        Ok(Self(text.into()))
    }
}

/// A regex that must match a whole GRES entry. `None` stands for the built-in grammar.
#[derive(Debug)]
pub struct Pattern(pub Option<Regex>);

impl FromText for Pattern {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        if text.is_empty() || text == PYTHON_GPU_PATTERN {
            return Ok(Self(None));
        }
        match anchored_regex(text) {
            Ok(regex) => Ok(Self(Some(regex))),
            Err(error) => Err(ValueError::NotARegex {
                text: text.into(),
                cause: one_line(&error),
            }),
        }
    }
}

fn anchored_regex(text: &str) -> Result<Regex, regex::Error> {
    // The text is checked alone first, because `a)(b` would be valid inside the group.
    Regex::new(text)?;
    Regex::new(&format!("^(?:{text})$"))
}

/// A regex error's message without the drawing of the pattern that comes before it.
fn one_line(error: &regex::Error) -> String {
    let message = error.to_string();
    let last_line = message.lines().last().unwrap_or_default();
    last_line.trim_start_matches("error: ").into()
}
