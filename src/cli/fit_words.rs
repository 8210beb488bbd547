//! Separates slurmfrag's own flags from sbatch's options on the command line of `fit`.

use std::ffi::OsString;

use clap::{Arg, Command, CommandFactory};

use super::args::Args;
use crate::slurm::sbatch::{self, Program};

/// The flags that are still slurmfrag's after the command of a pasted line. The others, such as
/// `--config` and `--timeout`, are far more likely to be that command's own.
const OWN_AFTER_COMMAND: [&str; 6] = [
    "--ask-slurm",
    "--demo",
    "--from",
    "--json",
    "--ssh",
    "--until-fits",
];

/// How far the words after `fit` have got.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    /// No program has been named, so the options are sbatch's.
    Start,
    InOptionsOf(Program),
    /// In the script or command that the named program runs, or in its arguments.
    InCommand,
}

impl Position {
    /// Whether `word` is slurmfrag's here, given that slurmfrag has such a flag.
    fn allows_own_flag(self, word: &str) -> bool {
        let name = word.split('=').next().unwrap_or_default();
        match self {
            Self::Start => true,
            // The program's own `-M` may name several clusters.
            Self::InOptionsOf(_) => name.starts_with("--") && !name.starts_with("--cluster"),
            Self::InCommand => OWN_AFTER_COMMAND.contains(&name),
        }
    }

    fn takes_next_word(self, word: &str) -> bool {
        match self {
            Self::Start => sbatch::takes_next_word(Program::Sbatch, word),
            Self::InOptionsOf(program) => sbatch::takes_next_word(program, word),
            Self::InCommand => false,
        }
    }

    fn after(self, word: &str) -> Self {
        match self {
            Self::Start => Program::run_by(word).map_or(self, Self::InOptionsOf),
            Self::InOptionsOf(_) if word.starts_with('-') || word == ":" => self,
            Self::InOptionsOf(_) | Self::InCommand => Self::InCommand,
        }
    }
}

/// Where an option's value is.
#[derive(Clone, Copy, PartialEq)]
enum Value {
    InNextWord,
    /// The option has no value, or it is in the option's own word.
    NotInNextWord,
}

/// `None` if `word` is not one of `options`.
fn look_up<'a>(word: &str, mut options: impl Iterator<Item = &'a Arg>) -> Option<Value> {
    let option;
    let has_own_value;
    if let Some(long) = word.strip_prefix("--") {
        let name = long.split('=').next().unwrap_or(long);
        option = options.find(|option| {
            let aliases = option.get_all_aliases().unwrap_or_default();
            option.get_long() == Some(name) || aliases.contains(&name)
        })?;
        has_own_value = long.contains('=');
    } else {
        let letter = word.strip_prefix('-')?.chars().next()?;
        option = options.find(|option| option.get_short() == Some(letter))?;
        has_own_value = word.len() > 2;
    }
    if option.get_action().takes_values() && !has_own_value {
        Some(Value::InNextWord)
    } else {
        Some(Value::NotInNextWord)
    }
}

/// Moves the words after `fit` that are sbatch's behind a `--`, wherever they stood. The words of
/// any other command stay as they are.
pub fn set_apart(words: Vec<OsString>) -> Vec<OsString> {
    let top = Args::command();
    let mut words = words.into_iter();
    let mut sorted: Vec<OsString> = words.next().into_iter().collect();
    while let Some(word) = words.next() {
        let value = look_up(&word.to_string_lossy(), top.get_arguments());
        let is_fit = word == "fit";
        sorted.push(word);
        match value {
            Some(Value::InNextWord) => sorted.extend(words.next()),
            Some(Value::NotInNextWord) => {}
            None if is_fit => sorted.extend(own_flags_first(&top, &mut words)),
            None => sorted.extend(&mut words),
        }
    }
    sorted
}

/// The `words` after `fit`: slurmfrag's own, then `--`, then sbatch's.
fn own_flags_first(top: &Command, words: &mut impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut own_options: Vec<&Arg> = top
        .get_arguments()
        .filter(|option| option.is_global_set())
        .collect();
    own_options.extend(
        top.find_subcommand("fit")
            .into_iter()
            .flat_map(Command::get_arguments),
    );
    let mut own = Vec::new();
    let mut sbatchs = vec![OsString::from("--")];
    let mut position = Position::Start;
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let may_be_own = position.allows_own_flag(&text);
        if text == "--" {
            // In a pasted line, `--` ends the program's options.
            if position != Position::Start {
                sbatchs.push(word);
            }
            sbatchs.extend(&mut *words);
        } else if may_be_own && let Some(value) = look_up(&text, own_options.iter().copied()) {
            own.push(word);
            if value == Value::InNextWord {
                own.extend(words.next());
            }
        } else if may_be_own && (text == "-h" || text == "--help") {
            own.push(word);
        } else {
            sbatchs.push(word);
            if position.takes_next_word(&text) {
                sbatchs.extend(words.next());
            }
            position = position.after(&text);
        }
    }
    [own, sbatchs].concat()
}

#[cfg(test)]
mod tests {
    fn parted(line: &str) -> String {
        let words = super::set_apart(line.split(' ').map(Into::into).collect());
        words
            .iter()
            .map(|word| word.to_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn our_flags_may_stand_anywhere_among_sbatchs() {
        assert_eq!(
            parted("x -c f fit -c 4 --json job.sh --from d -G1"),
            "x -c f fit --json --from d -- -c 4 job.sh -G1"
        );
        assert_eq!(
            parted("x fit -J --json --time 5 --timeout 9"),
            "x fit --timeout 9 -- -J --json --time 5"
        );
        assert_eq!(parted("x -p fit free -p a"), "x -p fit free -p a");
    }

    #[test]
    fn a_pasted_command_keeps_its_own_arguments() {
        assert_eq!(
            parted("x fit srun -M a,b --timeout 9 --mpi pmix train --config c -h --json"),
            "x fit --timeout 9 --json -- srun -M a,b --mpi pmix train --config c -h"
        );
    }
}
