//! What can be wrong with a config file.

use std::{fmt, io, path::PathBuf};

use crate::model::{Name, ParseMemoryError, text::suggestion};

/// A config file that cannot be used, and where its fault is.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    pub(super) path: PathBuf,
    pub(super) fault: Fault,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.fault.line() {
            write!(f, ", line {line}")?;
        }
        write!(f, ": {}", self.fault)
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("no such config file; check the path, or leave out --config to use the defaults")]
    NotFound,
    #[error("cannot read the config: {0}")]
    Unreadable(io::Error),
    #[error("larger than {limit_mib} MiB, the limit for a config file")]
    TooLarge { limit_mib: u64 },
    #[error("nested more than {limit} deep, the limit for a config file")]
    TooDeep { limit: usize },
    /// The YAML reader refused the syntax, a key or a value.
    #[error("{message}")]
    Yaml {
        line: Option<usize>,
        message: String,
    },
    #[error("{resource}")]
    UnknownResource {
        line: Option<usize>,
        resource: UnknownResource,
    },
}

impl Fault {
    fn line(&self) -> Option<usize> {
        match self {
            Self::Yaml { line, .. } | Self::UnknownResource { line, .. } => *line,
            _ => None,
        }
    }
}

/// A name in `default_resource` or `resource_type` that no resource has.
#[derive(Debug, thiserror::Error)]
#[error(
    "`{name}` is not gpu, cpu, mem or a name under gres_patterns{}",
    suggestion(.name, ["gpu", "cpu", "mem"])
)]
pub(super) struct UnknownResource {
    pub name: Name,
}

/// Why one value, of a key or of a flag, cannot be used. A variant's text is the value as written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    #[error("the path is empty")]
    EmptyPath,
    #[error("`{0}` is neither true nor false")]
    NotABoolean(String),
    #[error("`{0}` is not all, own or off")]
    NotAnAccountingScope(String),
    #[error("`{0}` is not a theme; use dark, light, colorblind or colorblind-light")]
    NotATheme(String),
    #[error("`{0}` has a quote that is never closed")]
    OpenQuote(String),
    #[error("`{0}` is not a number such as 5 or 0.5")]
    NotANumber(String),
    #[error("`{0}` is not a whole number from 0 to 65535")]
    NotACount(String),
    #[error(transparent)]
    NotMemory(#[from] ParseMemoryError),
    #[error("`{0}` is too short: it must be above 0")]
    TooShort(String),
    #[error("`{0}` is longer than a year")]
    TooLong(String),
    #[error("it must be above 0; leave the key out to keep everything")]
    ZeroDays,
    #[error("{0:?} is not one character of normal width, such as \"#\"")]
    NotASymbol(String),
    #[error(r"`{text}` is not a valid regex ({cause}); try one like 'dcu:(\d+)'")]
    NotARegex { text: String, cause: String },
    #[error("{0:?} is not a colour; use a name such as green, \"#rrggbb\" or \"\\033[32m\"")]
    NotAColour(String),
    #[error("`{0}` cannot name a resource; use the GRES name, such as fpga")]
    NotAResourceName(String),
}
