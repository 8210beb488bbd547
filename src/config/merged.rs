//! The configuration in effect, once the defaults and the files have been merged.

use std::{path::PathBuf, time::Duration};

use super::{GresPatterns, Theme};
use crate::model::{Mebibytes, Rules};

/// The shortest time between polls that anyone may ask for.
pub const MIN_INTERVAL: Duration = Duration::from_secs(1);

/// Every setting, under the name of its key. docs/config.md describes them.
#[derive(Clone, Debug)]
pub struct Config {
    /// The time between polls.
    pub interval: Duration,
    /// The floor for `interval`. No flag and no later file can lower it.
    pub min_interval: Duration,
    /// How long one Slurm command may take.
    pub timeout: Duration,
    pub slurm_bin_dir: Option<PathBuf>,
    pub ssh: Option<String>,
    pub cluster: Option<String>,
    pub from: Option<String>,
    /// No later file can widen it.
    pub accounting: AccountingScope,
    pub stranded: Stranded,
    pub patterns: GresPatterns,
    pub theme: Theme,
    /// A program and its arguments. While it is empty, the bell rings instead.
    pub notify_command: Vec<String>,
    pub logging: Logging,
    pub serve: Serve,
    /// Messages for the user about keys that were ignored.
    pub notices: Vec<String>,
}

/// Whose past jobs are read from accounting. The narrowest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccountingScope {
    Off,
    Own,
    All,
}

/// The thresholds that were set. The others stay as the source has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stranded {
    pub cores_per_gpu: Option<u32>,
    pub memory_per_gpu: Option<Mebibytes>,
    pub memory_per_cpu: Option<Mebibytes>,
}

/// The keys under `logging`.
#[derive(Clone, Debug, PartialEq)]
pub struct Logging {
    pub enabled: bool,
    pub output_dir: PathBuf,
    pub interval: Duration,
    pub compress: bool,
    pub keep_days: Option<f64>,
    /// Whether `retention_days` is set. That is the Python tool's key, and it deletes nothing.
    pub has_retention_days: bool,
}

/// The keys under `serve`.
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
            accounting: AccountingScope::All,
            stranded: Stranded::default(),
            patterns: GresPatterns::default(),
            theme: Theme::default(),
            notify_command: Vec::new(),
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
    /// Overrides the `rules` that a snapshot came with by the thresholds and extra resources that
    /// this configuration sets.
    pub fn impose(&self, rules: &mut Rules) {
        if let Some(cores) = self.stranded.cores_per_gpu {
            rules.thresholds.cores_per_gpu = cores;
        }
        if let Some(memory) = self.stranded.memory_per_gpu {
            rules.thresholds.memory_per_gpu = memory;
        }
        if let Some(memory) = self.stranded.memory_per_cpu {
            rules.thresholds.memory_per_cpu = memory;
        }
        for name in self.patterns.extras() {
            if !rules.extras.contains(name) {
                rules.extras.push(name.clone());
            }
        }
    }
}
