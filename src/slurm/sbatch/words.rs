//! Reads options from words, as `getopt_long` does.

use super::{
    error::{Error, Fault},
    options::{self, Takes},
    setting::{Place, Setting},
};

/// What a list of words holds.
#[derive(Default)]
pub struct Scanned {
    pub settings: Vec<Setting>,
    /// The words that are neither options nor their values.
    pub operands: Vec<String>,
}

/// Sorts `words`, which were written at `place`, into options and operands.
pub fn scan(words: &[String], place: &Place) -> Result<Scanned, Error> {
    let mut scanned = Scanned::default();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if word == "--" {
            scanned.operands.extend(words.by_ref().cloned());
        } else if is_option(word) {
            let settings = read_word(word, || words.next().cloned(), place);
            scanned
                .settings
                .extend(settings.map_err(|fault| fault.at(place))?);
        } else {
            scanned.operands.push(word.clone());
        }
    }
    Ok(scanned)
}

/// Whether `word` is an option of sbatch whose value is the next word.
pub fn takes_next_word(word: &str) -> bool {
    is_option(word)
        && matches!(
            read_word(word, || None, &Place::CommandLine),
            Err(Fault::MissingValue(_))
        )
}

fn is_option(word: &str) -> bool {
    word.starts_with('-') && word.len() > 1
}

/// The settings in one word that starts with a dash. `next_word` is called if the last of them
/// needs a value that the word lacks.
fn read_word(
    word: &str,
    next_word: impl FnOnce() -> Option<String>,
    place: &Place,
) -> Result<Vec<Setting>, Fault> {
    let setting = |name, value| Setting {
        name,
        value,
        place: place.clone(),
    };
    if let Some(long) = word.strip_prefix("--") {
        let (typed, joined_value) = match long.split_once('=') {
            Some((typed, value)) => (typed, Some(value.to_owned())),
            None => (long, None),
        };
        let option = options::by_name(typed)?;
        let value = match (option.takes, joined_value) {
            (Takes::Nothing, Some(_)) => return Err(Fault::UnexpectedValue(option.name)),
            (Takes::Value, None) => Some(next_word().ok_or(Fault::MissingValue(option.name))?),
            (_, value) => value,
        };
        return Ok(vec![setting(option.name, value)]);
    }

    // Short options may share a word, as in `-vQn4`. One that takes a value takes the rest of it.
    let mut settings = Vec::new();
    let mut letters = word[1..].chars();
    while let Some(letter) = letters.next() {
        let option = options::by_letter(letter)?;
        let value = match (option.takes, letters.as_str()) {
            (Takes::Nothing, _) | (Takes::OptionalValue, "") => {
                settings.push(setting(option.name, None));
                continue;
            }
            (Takes::Value, "") => next_word().ok_or(Fault::MissingValue(option.name))?,
            (_, rest) => rest.to_owned(),
        };
        settings.push(setting(option.name, Some(value)));
        break;
    }
    Ok(settings)
}
