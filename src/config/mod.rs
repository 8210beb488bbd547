//! Settings from YAML: the site's defaults under the user's own file.

mod file;
mod patterns;
mod search;
mod theme;
mod values;

use std::{path::PathBuf, time::Duration};

pub use patterns::GresPatterns;
pub use search::{Error, SearchPath};
pub use theme::{ResourceTheme, Theme};
pub use values::{MAX_SECONDS, seconds};

use crate::model::{Mebibytes, Name, Rules};

/// The shortest time between polls that anyone may ask for.
pub const MIN_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Config {
    pub interval: Duration,
    /// No flag and no other file can go below this.
    pub min_interval: Duration,
    pub timeout: Duration,
    pub slurm_bin_dir: Option<PathBuf>,
    pub ssh: Option<String>,
    pub cluster: Option<String>,
    pub from: Option<String>,
    pub stranded: Stranded,
    pub patterns: GresPatterns,
    pub theme: Theme,
    pub logging: Logging,
    pub serve: Serve,
    /// Things in the files that had no effect, for the user to read.
    pub notices: Vec<String>,
}

/// The thresholds that were set. The others stay as the source has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stranded {
    pub cores_per_gpu: Option<u32>,
    pub memory_per_gpu: Option<Mebibytes>,
    pub memory_per_cpu: Option<Mebibytes>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Logging {
    pub enabled: bool,
    pub output_dir: PathBuf,
    pub interval: Duration,
    pub compress: bool,
    pub keep_days: Option<f64>,
    /// The Python tool's key, which never deleted anything.
    pub has_retention_days: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Serve {
    pub listen: String,
    pub per_node: bool,
    pub per_user: bool,
    pub expose_names: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            interval: Duration::from_secs(15),
            min_interval: MIN_INTERVAL,
            timeout: Duration::from_secs(30),
            slurm_bin_dir: None,
            ssh: None,
            cluster: None,
            from: None,
            stranded: Stranded::default(),
            patterns: GresPatterns::default(),
            theme: Theme::default(),
            logging: Logging {
                enabled: false,
                output_dir: "./slurmfrag_logs".into(),
                interval: Duration::from_secs(300),
                compress: false,
                keep_days: None,
                has_retention_days: false,
            },
            serve: Serve {
                listen: "127.0.0.1:9817".into(),
                per_node: false,
                per_user: false,
                expose_names: false,
            },
            notices: Vec::new(),
        }
    }
}

impl Config {
    /// Puts this configuration's say over the rules that a snapshot came with.
    pub fn impose(&self, rules: &mut Rules) {
        let (set, thresholds) = (self.stranded, &mut rules.thresholds);
        thresholds.cores_per_gpu = set.cores_per_gpu.unwrap_or(thresholds.cores_per_gpu);
        thresholds.memory_per_gpu = set.memory_per_gpu.unwrap_or(thresholds.memory_per_gpu);
        thresholds.memory_per_cpu = set.memory_per_cpu.unwrap_or(thresholds.memory_per_cpu);
        let new: Vec<Name> = self
            .patterns
            .extras()
            .filter(|name| !rules.extras.contains(name))
            .cloned()
            .collect();
        rules.extras.extend(new);
    }
}
