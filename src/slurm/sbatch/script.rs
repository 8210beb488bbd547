//! A batch script, and its `#SBATCH` lines.

use std::{fs::File, io::Read};

use super::{
    error::{Error, Fault},
    setting::{Place, Setting},
    words,
};
use crate::model::{Name, text};

const MAX_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug)]
pub struct Script {
    name: Name,
    text: String,
    /// What sbatch would refuse the file for, before it reads any of its options.
    pub flaw: Option<&'static str>,
}

impl Script {
    /// Reads the file called `name`, however an editor saved it.
    pub fn read(name: &str) -> Result<Self, Error> {
        let bytes = read_bytes(name).map_err(|fault| fault.at(&Place::Script(name.into())))?;
        Ok(Self {
            name: name.into(),
            flaw: flaw(&bytes),
            text: text::decode_saved(bytes),
        })
    }

    /// The settings of the `#SBATCH` lines. As in sbatch, those end at the first command.
    pub fn settings(&self) -> Result<Vec<Setting>, Error> {
        let mut settings = Vec::new();
        for (index, line) in self.text.lines().enumerate() {
            let place = Place::ScriptLine {
                script: self.name.clone(),
                line: index + 1,
            };
            let Some(directive) = line.strip_prefix("#SBATCH").or(line.strip_prefix("#SLURM"))
            else {
                if !is_command(line) {
                    continue;
                }
                if index == 0 {
                    return Err(Fault::NotAScript.at(&place));
                }
                break;
            };
            let words = split_directive(directive).map_err(|fault| fault.at(&place))?;
            let scanned = words::scan(&words, &place)?;
            settings.extend(scanned.settings);
            if let Some(word) = scanned.operands.first() {
                if !starts_next_component(word) {
                    return Err(Fault::NotAnOption(text::excerpt(word)).at(&place));
                }
                settings.push(Setting {
                    name: "hetjob",
                    value: None,
                    place,
                });
                break;
            }
        }
        Ok(settings)
    }
}

fn read_bytes(name: &str) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    File::open(name)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Fault::UnreadableScript(error.to_string()))?;
    if bytes.is_empty() {
        return Err(Fault::EmptyScript);
    }
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Fault::ScriptTooLarge {
            limit_mib: MAX_BYTES >> 20,
        });
    }
    Ok(bytes)
}

fn flaw(bytes: &[u8]) -> Option<&'static str> {
    if !bytes.starts_with(b"#!") {
        return Some("it does not start with #! (look for a byte order mark)");
    }
    if memchr::memmem::find(bytes, b"\r\n").is_some() {
        return Some("it has DOS line breaks");
    }
    None
}

fn is_command(line: &str) -> bool {
    let line = line.trim_start();
    !line.is_empty() && !line.starts_with('#')
}

/// Whether `word` separates the components of a heterogeneous job.
fn starts_next_component(word: &str) -> bool {
    word.eq_ignore_ascii_case("hetjob") || word.eq_ignore_ascii_case("packjob")
}

/// Splits what follows `#SBATCH` into words, as sbatch's `get_argument` does. Unlike a shell, it
/// ends the line at a `#` in the middle of a word too.
fn split_directive(directive: &str) -> Result<Vec<String>, Fault> {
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
