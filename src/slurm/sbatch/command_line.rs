//! A command line, and the request that sbatch would make of it.

use super::{
    draft::Draft,
    error::{Error, Fault},
    script::Script,
    setting::{Place, Setting},
    variables, words,
};
use crate::model::Request;

/// Options and the name of a script, as they would follow `sbatch`.
#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    settings: Vec<Setting>,
    pub script: Option<String>,
}

impl CommandLine {
    /// Options may also follow the script's name. Further words are the script's own arguments.
    pub fn parse(words: &[String]) -> Result<Self, Error> {
        let scanned = words::scan(words, &Place::CommandLine)?;
        Ok(Self {
            settings: scanned.settings,
            script: scanned.operands.into_iter().next(),
        })
    }

    /// Splits `line` as a shell would. A leading `sbatch`, `salloc` or `srun` is dropped.
    pub fn parse_line(line: &str) -> Result<Self, Error> {
        let Some(words) = shlex::split(line) else {
            return Err(Fault::UnclosedQuote.at(&Place::CommandLine));
        };
        match words.first().map(String::as_str) {
            Some("sbatch" | "salloc" | "srun") => Self::parse(&words[1..]),
            _ => Self::parse(&words),
        }
    }

    /// The request that sbatch would make of this command line here. Its options win over the
    /// `SBATCH_*` variables, which win over the lines of the script.
    pub fn load(&self) -> Result<Request, Error> {
        let mut draft = Draft::default();
        let mut script_flaw = None;
        if let Some(name) = &self.script {
            let script = Script::read(name)?;
            draft.apply(&script.settings()?)?;
            script_flaw = script.flaw;
        }
        draft.apply(&variables::settings(|name| std::env::var(name).ok()))?;
        draft.apply(&self.settings)?;
        Ok(Request {
            script_flaw,
            ..draft.finish()?
        })
    }
}
