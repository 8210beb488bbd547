//! One option as it was given.

use crate::model::Name;

/// The name of the setting that stands for the start of a heterogeneous job's second component.
pub const HETJOB: &str = "hetjob";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// The option's full long name, without the dashes.
    pub name: Name,
    pub value: Option<String>,
    pub place: Place,
}

impl Setting {
    pub fn with_value(name: &str, value: impl Into<String>, place: &Place) -> Self {
        Self {
            value: Some(value.into()),
            ..Self::flag(name, place)
        }
    }

    pub fn flag(name: &str, place: &Place) -> Self {
        Self {
            name: name.into(),
            value: None,
            place: place.clone(),
        }
    }

    /// The value, or an empty text if there is none.
    pub fn text(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }

    /// Slurm's rules for options that exclude each other treat a script's lines like the command
    /// line, and only the environment differently.
    pub fn is_from_environment(&self) -> bool {
        matches!(self.place, Place::Variable(_))
    }

    /// The setting as one word of a command line.
    pub fn to_word(&self) -> String {
        match &self.value {
            Some(value) => format!("--{}={value}", self.name),
            None => format!("--{}", self.name),
        }
    }
}

/// Where something was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    CommandLine,
    /// The environment variable of this name.
    Variable(Name),
    /// A batch script as a whole.
    Script(Name),
    ScriptLine {
        script: Name,
        line: usize,
    },
}
