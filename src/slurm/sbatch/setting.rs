//! One option as it was given.

use crate::model::Name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// The option's full long name, without the dashes.
    pub name: &'static str,
    pub value: Option<String>,
    pub place: Place,
}

/// Where something was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    CommandLine,
    /// The environment variable of this name.
    Variable(&'static str),
    /// A batch script as a whole.
    Script(Name),
    ScriptLine {
        script: Name,
        line: usize,
    },
}
