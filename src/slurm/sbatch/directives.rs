//! The comment lines in which a batch script gives options.

use super::{
    error::{Error, Fault},
    setting::Place,
};
use crate::model::{Name, text::excerpt};

/// sbatch looks for `#PBS` and `#BSUB` lines until it has passed this many that are not comments.
const FOREIGN_SEARCH_LINES: usize = 100;

/// One word of a line that is meant for another scheduler.
pub struct ForeignWord {
    pub text: String,
    pub place: Place,
}

/// The options of another scheduler, which sbatch translates to its own.
pub struct Dialect {
    /// What its lines start with.
    pub marker: &'static str,
    pub letters_with_value: &'static str,
    pub letters_without_value: &'static str,
    /// Each word that stands for a letter, with that letter.
    pub long_forms: &'static [(&'static str, char)],
}

/// An option of a [`Dialect`]. One that takes no value has an empty one.
pub struct ForeignOption {
    pub letter: char,
    pub value: String,
    pub place: Place,
}

impl Dialect {
    /// The words of this dialect's lines in the script `text`, or `None` if it has no such line.
    /// Unlike `#SBATCH` lines, these also count after a command (`xlate_batch_script`).
    pub fn words_in(&self, script: &Name, text: &str) -> Result<Option<Vec<ForeignWord>>, Error> {
        let mut found = None;
        let mut other_lines = 0;
        for (index, line) in text.lines().enumerate() {
            if let Some(directive) = line.strip_prefix(self.marker) {
                let place = Place::ScriptLine {
                    script: script.clone(),
                    line: index + 1,
                };
                let words: &mut Vec<ForeignWord> = found.get_or_insert_default();
                for text in split(directive).map_err(|fault| fault.at(&place))? {
                    words.push(ForeignWord {
                        text,
                        place: place.clone(),
                    });
                }
            } else if !line.starts_with('#') {
                other_lines += 1;
                if other_lines > FOREIGN_SEARCH_LINES {
                    break;
                }
            }
        }
        Ok(found)
    }

    /// Reads `words` as this dialect's options. sbatch refuses a script with any other.
    pub fn options(&self, words: Vec<ForeignWord>) -> Result<Vec<ForeignOption>, Error> {
        let mut options = Vec::new();
        let mut words = words.into_iter();
        while let Some(ForeignWord { text, place }) = words.next() {
            let refusal = || {
                Fault::ForeignOption {
                    marker: self.marker,
                    word: excerpt(&text),
                }
                .at(&place)
            };
            let short_form = self.short_form(&text).ok_or_else(refusal)?;
            let mut letters = short_form.chars();
            while let Some(letter) = letters.next() {
                let mut value = String::new();
                if self.letters_with_value.contains(letter) {
                    value = letters.by_ref().collect();
                    if value.is_empty() {
                        value = words.next().ok_or_else(refusal)?.text;
                    }
                } else if !self.letters_without_value.contains(letter) {
                    return Err(refusal());
                }
                options.push(ForeignOption {
                    letter,
                    value,
                    place: place.clone(),
                });
            }
        }
        Ok(options)
    }

    /// The letters of the option `word`, with any value that is joined on.
    fn short_form(&self, word: &str) -> Option<String> {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        if let Some((_, letter)) = self.long_forms.iter().find(|(long, _)| *long == name) {
            return Some(format!("{letter}{value}"));
        }
        word.strip_prefix('-').map(String::from)
    }
}

/// Splits what follows `#SBATCH` or another marker into words, as sbatch's `get_argument` does. Unlike a shell, it
/// ends the line at a `#` in the middle of a word too.
pub fn split(directive: &str) -> Result<Vec<String>, Fault> {
    let mut words = Vec::new();
    // `None` between words. Empty quotes make a word that is `Some` and empty.
    let mut word: Option<String> = None;
    let mut open_quote = None;
    let mut chars = directive.chars();
    while let Some(c) = chars.next() {
        match (c, open_quote) {
            ('\\', _) => word.get_or_insert_default().extend(chars.next()),
            (c, Some(quote)) if c == quote => open_quote = None,
            ('"' | '\'', None) => {
                word.get_or_insert_default();
                open_quote = Some(c);
            }
            ('#', None) => break,
            (c, None) if c.is_whitespace() => words.extend(word.take()),
            (c, _) => word.get_or_insert_default().push(c),
        }
    }
    if open_quote.is_some() {
        return Err(Fault::UnclosedQuote);
    }
    words.extend(word);
    Ok(words)
}
