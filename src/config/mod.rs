//! Settings from YAML: the site's defaults under the user's own file.
//!
//! [`SearchPath::load`] is the entry point. It finds the files, parses each into a `File`, and
//! applies them in turn to the default [`Config`].

mod colour;
mod error;
mod file;
mod merged;
mod palette;
mod patterns;
mod search;
mod theme;
mod values;
mod yaml;

pub use error::{Error, ValueError};
pub use merged::{AccountingScope, Config, Logging, MIN_INTERVAL, Serve, Stranded};
pub use palette::ThemeName;
pub use patterns::GresPatterns;
pub use search::SearchPath;
pub use theme::{ResourceTheme, Theme};
pub use values::{MAX_SECONDS, seconds};
