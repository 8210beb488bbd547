//! The commands and their flags.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{Parser, Subcommand, ValueEnum, ValueHint, builder::NonEmptyStringValueParser};

use super::Failure;
use crate::config::{self, MIN_INTERVAL, ValueError};

const EXAMPLES: &str = "\
Examples:
  slurmfrag                        the dashboard, on the default partition
  slurmfrag --demo                 the same on a simulated cluster
  slurmfrag -p gpu --json          one partition's document
  slurmfrag free                   where there is room
  slurmfrag fit -G 4 -t 5:00:00    would this job start now?
  slurmfrag mine                   your jobs, and how the last ones ended
  slurmfrag why 4711               why does this job wait?
  slurmfrag limits                 what may I use, and how much is left?
  slurmfrag --ssh login1           the dashboard, from a laptop
  slurmfrag --log                  keep a log for history and replay

Exit codes:
  0  done; for fit, the job would start now
  1  fit: not now
  2  bad usage, config or input
  3  Slurm or the source failed
  4  fit: never";

const FIT_EXAMPLES: &str = "\
Of sbatch's options these count most: -p -A -q -N -n --ntasks-per-node -c --mem
--mem-per-cpu --mem-per-gpu --gres -G --gpus-per-node --gpus-per-task --cpus-per-gpu -t -C
-L -w -x --exclusive --reservation. docs/fit.md lists the rest. They win over SBATCH_*
variables, which win over the script.

Examples:
  slurmfrag fit --gres=gpu:4 -c 32 --mem=400G -t 5:00:00
  slurmfrag fit train.sh -p gpu-short
  slurmfrag fit srun -G 1 -t 30 --pty bash
  slurmfrag fit --ask-slurm train.sh
  slurmfrag fit --until-fits train.sh && sbatch train.sh

Exit codes: 0 now, 1 behind_queue or later, 4 never.";

/// A live Slurm dashboard that shows which idle resources can really be had
///
/// Without a command it opens the dashboard, or prints a text report when the output is not a
/// terminal. It only reads: it never changes the cluster.
#[derive(Debug, Parser)]
#[command(name = "slurmfrag", version, disable_version_flag = true, after_help = EXAMPLES, max_term_width = 100)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The partition to show [default: the default partition on screen, the whole cluster in reports]
    #[arg(short, long, value_name = "PART")]
    pub partition: Option<String>,
    /// Print the text report instead of opening the dashboard
    #[arg(long, conflicts_with = "log")]
    pub once: bool,
    /// Write a document into the log folder on every interval, until stopped
    #[arg(long)]
    pub log: bool,
    /// The log folder [default: ./slurmfrag_logs]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub log_dir: Option<PathBuf>,
    /// Minutes between logged documents; may be fractional [default: 5]
    #[arg(long, value_name = "MINUTES", value_parser = minutes, allow_negative_numbers = true)]
    pub log_interval: Option<Duration>,
    /// The same as --config
    #[arg(short = 'c', value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub short_config: Option<PathBuf>,
    /// Print the version
    #[arg(short = 'v', short_alias = 'V', long, action = clap::ArgAction::Version)]
    pub version: (),
    #[command(flatten)]
    pub global: Global,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "For every command")]
pub struct Global {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Show a simulated cluster
    #[arg(long, global = true)]
    pub demo: bool,
    /// Read a capture folder, saved `scontrol show node` output (- for stdin), a document or a running `serve`
    #[arg(long, global = true, value_name = "PATH|URL", value_hint = ValueHint::AnyPath)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub from: Option<String>,
    /// Run the Slurm commands on this host
    #[arg(long, global = true, value_name = "HOST", value_hint = ValueHint::Hostname)]
    pub ssh: Option<String>,
    /// Ask this cluster
    #[arg(short = 'M', long, alias = "clusters", global = true, value_name = "CLUSTER", value_parser = cluster)]
    pub cluster: Option<String>,
    /// Seconds between polls, at least 1 [default: 15]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = interval, allow_negative_numbers = true)]
    pub interval: Option<Duration>,
    /// Seconds that one Slurm command may take [default: 30]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
    /// Use this config file instead of searching for one
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,
    /// Append each Slurm command and the grounds of each verdict to this private file
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub debug_log: Option<PathBuf>,
    /// Use no colour; NO_COLOR does the same
    #[arg(long, global = true)]
    pub no_color: bool,
    /// The colours: dark, light, colorblind or colorblind-light [default: dark]
    #[arg(long, global = true, value_name = "NAME")]
    pub theme: Option<config::ThemeName>,
    /// Leave the mouse to the terminal, so that it selects text
    #[arg(long, global = true)]
    pub no_mouse: bool,
    /// Draw with ASCII only
    #[arg(long, global = true)]
    pub ascii: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show where there is room, and what the other nodes lack
    #[command(after_help = "Example:\n  slurmfrag free -p gpu,cpu")]
    Free {
        /// Only these partitions
        #[arg(short, long, value_name = "A,B")]
        partition: Vec<String>,
    },
    /// Count a user's jobs, or show who holds, waits for and strands how much
    #[command(after_help = "Examples:\n  slurmfrag jobs\n  slurmfrag jobs --by account")]
    Jobs(Jobs),
    /// Show your jobs in all partitions, also those that have just ended
    #[command(after_help = "Example:\n  slurmfrag mine --json")]
    Mine,
    /// Tell whether a job would start now, where, and if not, what would
    #[command(after_help = FIT_EXAMPLES, override_usage = "slurmfrag fit [OPTIONS] [SBATCH OPTIONS] [SCRIPT]\n       slurmfrag fit [OPTIONS] sbatch|srun|salloc ...")]
    Fit(Fit),
    /// Tell why a job waits
    #[command(after_help = "Example:\n  slurmfrag why 4711")]
    Why {
        /// A job, an array task (12_3) or a part of a heterogeneous job (12+1)
        #[arg(value_name = "JOBID")]
        job: String,
    },
    /// Show your accounts, QOS and limits, and how much of each limit is left
    #[command(after_help = "Examples:\n  slurmfrag limits\n  slurmfrag limits -A vision -p gpu")]
    Limits {
        /// Only this account
        #[arg(short = 'A', long)]
        account: Option<String>,
        /// Only this partition
        #[arg(short, long, value_name = "PART")]
        partition: Option<String>,
    },
    /// Show the scheduler's and the RPC statistics
    #[command(after_help = "Example:\n  slurmfrag sched --graphite hpc.lab")]
    Sched {
        /// Print Graphite lines under this prefix
        #[arg(long, value_name = "PREFIX", value_parser = graphite_prefix)]
        graphite: Option<String>,
    },
    /// Print Prometheus metrics once
    #[command(after_help = "Example:\n  slurmfrag metrics --output slurm.prom")]
    Metrics {
        /// Replace this file atomically, for node_exporter's textfile collector
        #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        output: Option<PathBuf>,
        #[command(flatten)]
        series: Series,
    },
    /// Serve /metrics, /snapshot and /healthz over HTTP
    #[command(
        after_help = "Example:\n  slurmfrag serve &\n  slurmfrag --from http://127.0.0.1:9817"
    )]
    Serve(Serve),
    /// Draw the trends in the log and sum them up
    #[command(
        after_help = "Examples:\n  slurmfrag history --since 7d -p gpu\n  slurmfrag history --accounting\n  slurmfrag history --demo --csv"
    )]
    History {
        #[command(flatten)]
        range: Range,
        /// Print the series as CSV
        #[arg(long)]
        csv: bool,
        /// Rebuild the past from sacct, with no log [default: the last 7 days]
        #[arg(long, conflicts_with = "dir")]
        accounting: bool,
    },
    /// Open the dashboard over the log
    #[command(after_help = "Example:\n  slurmfrag replay --since yesterday")]
    Replay(Range),
    /// Save Slurm's raw output, for --from and for bug reports
    #[command(after_help = "Example:\n  slurmfrag capture --anonymize report")]
    Capture {
        /// A new or empty folder
        #[arg(value_hint = ValueHint::DirPath)]
        dir: PathBuf,
        /// Replace the names of users, accounts and jobs
        #[arg(long)]
        anonymize: bool,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(slurmfrag completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = "Example:\n  slurmfrag man | man -l -")]
    Man,
}

#[derive(Debug, clap::Args)]
pub struct Jobs {
    /// Whose jobs [default: yours; with --by, everyone's]
    #[arg(short, long, value_hint = ValueHint::Username)]
    pub user: Option<String>,
    /// Sum by user or by account
    #[arg(long)]
    pub by: Option<By>,
    /// Only this partition
    #[arg(short, long, value_name = "PART")]
    pub partition: Option<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum By {
    User,
    Account,
}

#[derive(Debug, clap::Args)]
pub struct Fit {
    /// Wait until it would start now; give up if it never can
    #[arg(long)]
    pub until_fits: bool,
    /// Also run `sbatch --test-only` once, to learn whether the site's plugins would accept the job
    #[arg(long)]
    pub ask_slurm: bool,
    /// sbatch's options and a batch script, or a whole sbatch, srun or salloc command
    #[arg(value_name = "SBATCH OPTIONS", value_hint = ValueHint::FilePath)]
    pub words: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub struct Series {
    /// Add a series for each node
    #[arg(long)]
    pub per_node: bool,
    /// Add a series for each user
    #[arg(long)]
    pub per_user: bool,
}

#[derive(Debug, clap::Args)]
pub struct Serve {
    /// HOST:PORT, or a port on 127.0.0.1 [default: 127.0.0.1:9817]
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<String>,
    /// Serve the names of users and jobs even where the cluster has PrivateData
    #[arg(long)]
    pub expose_names: bool,
    #[command(flatten)]
    pub series: Series,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Range {
    /// The log folder [default: logging.output_dir, or ./slurmfrag_logs]
    #[arg(value_hint = ValueHint::DirPath)]
    pub dir: Option<PathBuf>,
    /// This partition instead of the whole cluster
    #[arg(short, long, value_name = "PART")]
    pub partition: Option<String>,
    /// From this time: 24h, 7d, yesterday, 2026-12-24, "2026-12-24 18:00"
    #[arg(long, value_name = "WHEN", allow_hyphen_values = true)]
    pub since: Option<String>,
    /// Up to this time
    #[arg(long, value_name = "WHEN", allow_hyphen_values = true)]
    pub until: Option<String>,
}

impl Range {
    /// Takes the `-p` from before the command, unless there is one after it.
    pub fn or_partition(self, partition: Option<String>) -> Self {
        Self {
            partition: self.partition.or(partition),
            ..self
        }
    }
}

impl Args {
    /// Refuses a flag that `command` would ignore.
    pub fn check_flags_for(&self, command: &Command) -> Result<(), Failure> {
        if self.log {
            return Err(Failure::usage(
                "--log takes no command; `logging.enabled` in the config makes serve log",
            ));
        }
        // clap sees a conflict with a global flag only when that flag follows the command.
        if self.global.json && command.has_own_format() {
            return Err(Failure::usage(
                "--json cannot be used with --graphite or --csv",
            ));
        }
        if let Command::History {
            range,
            accounting: false,
            ..
        }
        | Command::Replay(range) = command
            && range.dir.is_none()
            && let Some(from) = &self.global.from
            && !Path::new(from).is_dir()
        {
            return Err(Failure::usage(format!(
                "{from} is not a folder; history and replay read a log folder"
            )));
        }
        if self.partition.is_some() && command.covers_whole_cluster() {
            return Err(Failure::usage(
                "this command covers the whole cluster, and takes no -p",
            ));
        }
        Ok(())
    }
}

impl Command {
    fn has_own_format(&self) -> bool {
        matches!(
            self,
            Self::Sched { graphite: Some(_) } | Self::History { csv: true, .. }
        )
    }

    fn covers_whole_cluster(&self) -> bool {
        matches!(
            self,
            Self::Why { .. }
                | Self::Sched { .. }
                | Self::Metrics { .. }
                | Self::Serve(_)
                | Self::Capture { .. }
        )
    }
}

/// Why the value of a flag is refused.
#[derive(Debug, thiserror::Error)]
enum BadValue {
    #[error(transparent)]
    Duration(#[from] ValueError),
    #[error("it must be at least 1")]
    IntervalTooShort,
    #[error("name one cluster")]
    NotOneCluster,
    #[error("a prefix is a Graphite path such as hpc.lab, without spaces")]
    NotGraphitePath,
}

fn seconds(text: &str) -> Result<Duration, ValueError> {
    config::seconds(text, 1.0)
}

fn minutes(text: &str) -> Result<Duration, ValueError> {
    config::seconds(text, 60.0)
}

fn interval(text: &str) -> Result<Duration, BadValue> {
    let interval = seconds(text)?;
    if interval < MIN_INTERVAL {
        return Err(BadValue::IntervalTooShort);
    }
    Ok(interval)
}

fn cluster(text: &str) -> Result<String, BadValue> {
    if text.is_empty() || text.contains(',') || text == "all" {
        return Err(BadValue::NotOneCluster);
    }
    Ok(text.into())
}

fn graphite_prefix(text: &str) -> Result<String, BadValue> {
    let prefix = text.trim_matches('.');
    if prefix.is_empty() || !prefix.chars().all(|c| c.is_ascii_graphic()) {
        return Err(BadValue::NotGraphitePath);
    }
    Ok(prefix.into())
}
