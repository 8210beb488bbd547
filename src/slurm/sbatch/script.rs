//! A batch script, and the settings in it.

use std::{fs::File, io::Read};

use super::{
    bsub, directives,
    error::{Error, Fault},
    options::Options,
    pbs,
    setting::{HETJOB, Place, Setting},
    words,
};
use crate::model::{Name, text};

const MAX_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug)]
pub struct Script {
    pub name: Name,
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
    pub fn settings(&self, options: &Options) -> Result<Vec<Setting>, Error> {
        let mut settings: Vec<Setting> = Vec::new();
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
            read_directive(directive, options, &place, &mut settings)
                .map_err(|fault| fault.at(&place))?;
            if settings.last().is_some_and(|last| last.name == HETJOB) {
                break;
            }
        }
        Ok(settings)
    }

    /// Adds to `settings` those of the `#BSUB` lines or, if there are none, of the `#PBS` lines.
    pub fn add_foreign_settings(&self, settings: &mut Vec<Setting>) -> Result<(), Error> {
        if let Some(words) = bsub::DIALECT.words_in(&self.name, &self.text)? {
            for option in bsub::DIALECT.options(words)? {
                bsub::translate(&option, settings);
            }
        } else if let Some(words) = pbs::DIALECT.words_in(&self.name, &self.text)? {
            for option in pbs::DIALECT.options(words)? {
                pbs::translate(&option, settings);
            }
        }
        Ok(())
    }
}

/// Adds the settings of one `#SBATCH` line to `settings`.
fn read_directive(
    directive: &str,
    options: &Options,
    place: &Place,
    settings: &mut Vec<Setting>,
) -> Result<(), Fault> {
    let words = directives::split(directive)?;
    let mut words = words.as_slice();
    while let Some(word) = words.first() {
        if starts_next_component(word) {
            settings.push(Setting::flag(HETJOB, place));
            break;
        }
        if word == "--" && words.len() == 1 {
            break;
        }
        if !words::is_option(word) {
            return Err(Fault::NotAnOption(text::excerpt(word)));
        }
        settings.extend(words::take_option(&mut words, options, place)?);
    }
    Ok(())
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
