//! Reads options from words, as `getopt_long` does.

use super::{
    error::Fault,
    options::{KnownOption, Options, Takes, main_name},
    plugins::PluginOptions,
    program::Program,
    setting::{Place, Setting},
};

/// What one word that starts with a dash stands for.
pub struct OptionWord {
    /// Short options may share a word, as in `-vQn4`.
    pub settings: Vec<Setting>,
    /// The word that follows is the value of the last setting.
    pub took_next_word: bool,
}

pub fn is_option(word: &str) -> bool {
    word.starts_with('-') && word != "-" && word != "--"
}

/// Whether `word` is an option of `program` whose value is the next word.
pub fn takes_next_word(program: Program, word: &str) -> bool {
    let options = Options::new(program, PluginOptions::well_known().0);
    is_option(word)
        && read(word, Some(""), &options, &Place::CommandLine).is_ok_and(|read| read.took_next_word)
}

/// Reads the option `word`, which was written at `place` and is followed by `next_word`.
pub fn read(
    word: &str,
    next_word: Option<&str>,
    options: &Options,
    place: &Place,
) -> Result<OptionWord, Fault> {
    let mut settings = Vec::new();
    let (last, joined_value) = match word.strip_prefix("--") {
        Some(long) => match long.split_once('=') {
            Some((name, value)) => (options.by_name(name)?, Some(value)),
            None => (options.by_name(long)?, None),
        },
        None => read_letters(&word[1..], options, place, &mut settings)?,
    };
    let value = match (last.takes, joined_value) {
        (Takes::Nothing, Some(_)) => return Err(Fault::UnexpectedValue(last.name.clone())),
        (Takes::Value, None) => {
            Some(next_word.ok_or_else(|| Fault::MissingValue(last.name.clone()))?)
        }
        (Takes::ValueIfGiven, None) => next_word.filter(|next| !next.starts_with('-')),
        _ => joined_value,
    };
    settings.push(Setting {
        name: main_name(&last.name).into(),
        value: value.map(String::from),
        place: place.clone(),
    });
    Ok(OptionWord {
        settings,
        took_next_word: joined_value.is_none() && value.is_some(),
    })
}

/// Reads short options up to the last one, or to one that takes the rest of the word as its value.
/// Returns that option and value. The options before it are added to `flags`.
fn read_letters<'a>(
    word: &'a str,
    options: &'a Options,
    place: &Place,
    flags: &mut Vec<Setting>,
) -> Result<(&'a KnownOption, Option<&'a str>), Fault> {
    let mut letters = word.chars();
    loop {
        let option = options.by_letter(letters.next().unwrap_or('-'))?;
        let rest = letters.as_str();
        if rest.is_empty() {
            return Ok((option, None));
        }
        if option.takes != Takes::Nothing {
            return Ok((option, Some(rest)));
        }
        flags.push(Setting::flag(&option.name, place));
    }
}

/// Reads the option that `words` start with, and moves `words` past it and its value.
pub fn take_option(
    words: &mut &[String],
    options: &Options,
    place: &Place,
) -> Result<Vec<Setting>, Fault> {
    let Some((word, rest)) = words.split_first() else {
        return Ok(Vec::new());
    };
    *words = rest;
    let read = read(word, rest.first().map(String::as_str), options, place)?;
    if read.took_next_word {
        *words = &rest[1..];
    }
    Ok(read.settings)
}
