//! The words of a command line, sorted into options, a script and its arguments.

use super::{
    draft,
    error::{Error, Fault},
    options::Options,
    plugins::PluginOptions,
    program::Program,
    setting::{HETJOB, Place, Setting},
    words::{self, is_option},
};

/// Either sbatch's options with a script, or a whole line that starts with sbatch, srun or salloc.
#[derive(Clone, Debug)]
pub struct CommandLine {
    /// `None` if the line names no program. Its options are then sbatch's.
    pub(super) named_program: Option<Program>,
    /// The `NAME=VALUE` words before the program.
    pub(super) assignments: Vec<(String, String)>,
    pub(super) settings: Vec<Setting>,
    pub(super) plugins: PluginOptions,
    pub(super) script: Option<String>,
    /// Words after the script that sbatch has an option for, but that go to the script.
    pub(super) passed_to_script: Vec<String>,
}

impl CommandLine {
    /// In a line that names its program, the options end at the script or the command, as they do
    /// for that program. Otherwise sbatch's options count after the script too.
    pub fn parse(words: &[String], plugins: PluginOptions) -> Result<Self, Error> {
        let mut line = Self {
            named_program: None,
            assignments: Vec::new(),
            settings: Vec::new(),
            plugins,
            script: None,
            passed_to_script: Vec::new(),
        };
        line.read(words)
            .map_err(|fault| fault.at(&Place::CommandLine))?;
        Ok(line)
    }

    /// Splits `line` into words as a shell would, and parses them.
    pub fn parse_line(line: &str) -> Result<Self, Error> {
        let words = split(line).ok_or_else(|| Fault::UnclosedQuote.at(&Place::CommandLine))?;
        Self::parse(&words, PluginOptions::well_known())
    }

    pub(super) fn program(&self) -> Program {
        self.named_program.unwrap_or_default()
    }

    pub(super) fn options(&self) -> Options {
        Options::new(self.program(), self.plugins.0.clone())
    }

    fn read(&mut self, mut words: &[String]) -> Result<(), Fault> {
        let mut options = self.options();
        while let Some((word, rest)) = words.split_first() {
            if is_option(word) {
                let settings = words::take_option(&mut words, &options, &Place::CommandLine)?;
                self.add(settings);
                continue;
            }
            if word == "--" {
                self.read_command(rest);
                return Ok(());
            }
            if word == ":" {
                self.end_first_component();
            } else if self.named_program.is_some() {
                self.read_command(words);
                return Ok(());
            } else if let Some(program) = Program::run_by(word) {
                self.named_program = Some(program);
                options = self.options();
            } else if let Some(inner_words) = quoted_line(word) {
                return self.read(&[&inner_words, rest].concat());
            } else if let Some((name, value)) = assignment(word) {
                self.assignments.push((name.into(), value.into()));
            } else if word != "$" {
                self.script = Some(word.clone());
                return self.read_options_among_arguments(rest, &options);
            }
            words = rest;
        }
        Ok(())
    }

    /// Only the first component of a heterogeneous job is kept.
    fn add(&mut self, settings: Vec<Setting>) {
        if self.settings.last().is_none_or(|last| last.name != HETJOB) {
            self.settings.extend(settings);
        }
    }

    fn end_first_component(&mut self) {
        self.add(vec![Setting::flag(HETJOB, &Place::CommandLine)]);
    }

    /// Reads the script or the command with its arguments, none of which is an option of the job.
    fn read_command(&mut self, words: &[String]) {
        let end = words.iter().position(|word| is_shell_operator(word));
        let Some((command, arguments)) = words[..end.unwrap_or(words.len())].split_first() else {
            return;
        };
        match self.program() {
            Program::Sbatch => {
                self.script = Some(command.clone());
                let options = self.options();
                for word in arguments.iter().filter(|word| is_option(word)) {
                    if words::read(word, Some(""), &options, &Place::CommandLine).is_ok() {
                        self.passed_to_script.push(word.clone());
                    }
                }
            }
            // srun gives each component a command of its own.
            Program::Srun if arguments.iter().any(|word| word == ":") => self.end_first_component(),
            Program::Srun | Program::Salloc => {}
        }
    }

    /// Reads the words after a script, where sbatch's options and the script's own are mixed.
    ///
    /// A word that sbatch does not know is the script's. One that looks like a slip, by its name or
    /// its value, is refused, unless it follows an argument that is clearly the script's.
    fn read_options_among_arguments(
        &mut self,
        mut words: &[String],
        options: &Options,
    ) -> Result<(), Fault> {
        let mut script_has_arguments = false;
        while let Some((word, rest)) = words.split_first() {
            if word == "--" {
                break;
            }
            if !is_option(word) {
                script_has_arguments = true;
                words = rest;
                continue;
            }
            let fault = match take_valid_option(&mut words, options) {
                Ok(settings) => {
                    self.add(settings);
                    continue;
                }
                Err(fault) => fault,
            };
            let looks_like_a_slip = match fault {
                Fault::UnknownOption { .. } => options.is_misspelling(word),
                Fault::AmbiguousOption { .. } => false,
                _ => true,
            };
            if looks_like_a_slip {
                if !script_has_arguments {
                    return Err(Fault::AfterScript(Box::new(fault)));
                }
                self.passed_to_script.push(word.clone());
            }
            script_has_arguments = true;
            words = rest;
        }
        Ok(())
    }
}

fn take_valid_option(words: &mut &[String], options: &Options) -> Result<Vec<Setting>, Fault> {
    let settings = words::take_option(words, options, &Place::CommandLine)?;
    for setting in &settings {
        draft::check(setting)?;
    }
    Ok(settings)
}

/// Splits text that was pasted from a terminal or a web page. Returns `None` for an open quote.
fn split(line: &str) -> Option<Vec<String>> {
    let one_line = line.replace("\r\n", "\n").replace("\\\n", "");
    shlex::split(&one_line.replace('\u{a0}', " "))
}

/// The words of a whole command line that was given as one quoted word.
fn quoted_line(word: &str) -> Option<Vec<String>> {
    let words = split(word)?;
    let command = words
        .iter()
        .find(|word| *word != "$" && assignment(word).is_none())?;
    Program::run_by(command)?;
    Some(words)
}

/// The name and value of `NAME=VALUE`.
fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let is_name = name.starts_with(|c: char| c.is_ascii_uppercase())
        && name
            .chars()
            .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    if is_name { Some((name, value)) } else { None }
}

/// Whether a shell would end the command, or start a redirection, at `word`.
fn is_shell_operator(word: &str) -> bool {
    word.starts_with(['|', '&', ';', '>', '<']) || word.starts_with("2>")
}
