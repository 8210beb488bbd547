//! The options that a site's SPANK plugins add to sbatch, srun and salloc.

use super::options::{KnownOption, Takes};

/// The options of pyxis, Shifter, uenv, and the container engine of CSCS.
const WELL_KNOWN_WITH_VALUE: &str = "container-env container-image container-mounts container-name \
    container-save container-workdir image module volume repo uenv uenv-passthrough view environment";
const WELL_KNOWN_WITHOUT_VALUE: &str = "container-entrypoint container-entrypoint-log \
    container-mount-home container-readonly container-remap-root container-writable \
    no-container-entrypoint no-container-mount-home no-container-remap-root ccm no-default-view";

const HELP_HEADING: &str = "Options provided by plugins:";
/// `spank_print_options` indents an option by this much, and its description by more.
const HELP_INDENT: &str = "      ";

/// Options that are accepted beside Slurm's own. They have no bearing on the verdict.
#[derive(Clone, Debug)]
pub struct PluginOptions(pub(super) Vec<KnownOption>);

impl PluginOptions {
    /// The options of the plugins that many sites have.
    pub fn well_known() -> Self {
        let mut options = Vec::new();
        options.extend(KnownOption::list(WELL_KNOWN_WITH_VALUE, Takes::Value));
        options.extend(KnownOption::list(WELL_KNOWN_WITHOUT_VALUE, Takes::Nothing));
        Self(options)
    }

    /// The well-known options, and those that a site's `sbatch --help` lists in `help`.
    pub fn with_those_in_help(help: &str) -> Self {
        let mut options = Self::well_known();
        let Some((_, section)) = help.split_once(HELP_HEADING) else {
            return options;
        };
        let is_in_section = |line: &&str| line.is_empty() || line.starts_with(' ');
        for line in section.lines().take_while(is_in_section) {
            options.0.extend(option_in_help(line));
        }
        options
    }
}

fn option_in_help(line: &str) -> Option<KnownOption> {
    let usage = line.strip_prefix(HELP_INDENT)?.strip_prefix("--")?;
    let usage = usage.split_whitespace().next()?;
    let (name, takes) = match usage.split_once('=') {
        Some((name, _)) => (name, Takes::ValueIfGiven),
        None => (usage, Takes::OptionalValue),
    };
    Some(KnownOption {
        name: name.into(),
        takes,
    })
}
