//! sbatch's options, from the command line, the environment and a batch script.

mod apply;
mod options;
mod script;

use std::{fs::File, io::Read};

pub use options::takes_next_word;

use crate::model::{Request, text};

const MAX_SCRIPT_BYTES: u64 = 16 << 20;

/// One option by its long name, with its value.
type Setting = (&'static str, Option<String>);

/// What is wrong with a request as it was written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Options and the name of a script, as they would follow `sbatch`.
#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    settings: Vec<Setting>,
    pub script: Option<String>,
}

impl CommandLine {
    /// Options may also follow the script's name. Further words are the script's own arguments.
    pub fn parse(words: &[String]) -> Result<Self, Error> {
        let (settings, others) = options::scan(words).map_err(Error)?;
        Ok(Self {
            settings,
            script: others.into_iter().next(),
        })
    }

    /// Splits `line` as a shell would. A leading `sbatch`, `salloc` or `srun` is dropped.
    pub fn parse_line(line: &str) -> Result<Self, Error> {
        let words = shlex::split(line).ok_or_else(|| Error("a quote is not closed".into()))?;
        let is_command = words
            .first()
            .is_some_and(|word| matches!(word.as_str(), "sbatch" | "salloc" | "srun"));
        Self::parse(&words[usize::from(is_command)..])
    }

    /// The request that sbatch would make of this here: with its script and the environment.
    pub fn load(&self) -> Result<Request, Error> {
        let script = self
            .script
            .as_deref()
            .map(|name| read_script(name).map_err(|cause| Error(format!("{name}: {cause}"))));
        let bytes = script.transpose()?;
        let script_flaw = bytes.as_deref().and_then(script::flaw);
        let request = self.request(bytes.map(text::decode_saved).as_deref(), |name| {
            std::env::var(name).ok()
        })?;
        Ok(Request {
            script_flaw,
            ..request
        })
    }

    /// These options win over `SBATCH_*` variables, which win over the lines of `script`.
    pub fn request(
        &self,
        script: Option<&str>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Request, Error> {
        let mut draft = apply::Draft::default();
        if let Some(script) = script {
            let name = self.script.as_deref().unwrap_or("the script");
            let lines =
                script::directives(script).map_err(|cause| Error(format!("{name}, {cause}")))?;
            draft.layer(
                lines
                    .into_iter()
                    .map(|(line, setting)| (format!("{name}, line {line}: "), setting)),
            )?;
        }
        let variables = options::VARIABLES.iter().filter_map(|&(name, option)| {
            let value =
                variable(name).filter(|value| !value.is_empty() || option == "exclusive")?;
            Some((format!("{name}: "), (option, Some(value))))
        });
        draft.layer(variables)?;
        draft.layer(
            self.settings
                .iter()
                .map(|setting| (String::new(), setting.clone())),
        )?;
        draft.finish().map_err(Error)
    }
}

fn read_script(name: &str) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let file =
        File::open(name).map_err(|error| format!("cannot read the batch script: {error}"))?;
    match file.take(MAX_SCRIPT_BYTES + 1).read_to_end(&mut bytes) {
        Err(error) => Err(format!("cannot read the batch script: {error}")),
        Ok(0) => Err("the batch script is empty".into()),
        Ok(length) if length as u64 > MAX_SCRIPT_BYTES => {
            Err("larger than 16 MiB, the limit for a batch script".into())
        }
        Ok(_) => Ok(bytes),
    }
}
