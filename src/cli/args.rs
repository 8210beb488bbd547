//! The commands and their flags.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{Parser, Subcommand, ValueEnum, ValueHint, builder::NonEmptyStringValueParser};

use super::Failure;
use crate::config::{self, MIN_INTERVAL, ValueError};

pub const EXAMPLES: &str = "  \
  slurmfrag                        open the dashboard
  slurmfrag --demo                 open it on a simulated cluster
  slurmfrag free                   where is there room?
  slurmfrag fit -G 4 -t 5:00:00    would this job start now?
  slurmfrag why 4711               why does this job wait?
  slurmfrag mine                   how are my jobs doing?
  slurmfrag limits                 what may I use, and how much is left?
  slurmfrag -p gpu --json          print all about one partition, for a script
  slurmfrag --ssh login1           open the dashboard from a laptop
  slurmfrag --log                  keep a log for history and replay";

pub const EXIT_CODES: &str = "  \
  0  The command succeeded. For fit, the job would start now.
  1  For fit, the job would wait.
  2  An option, the config or an input file is wrong, or a file cannot be written.
  3  Slurm, or the server named with --from, failed.
  4  For fit, the job could never start.";

const FIT_EXAMPLES: &str = "\
Give the job as you would to sbatch: as options, as a batch script, or both.
Options win over SBATCH_* variables, which win over the script. Nothing is submitted.

Examples:
  slurmfrag fit --gres=gpu:4 -c 32 --mem=400G -t 5:00:00
  slurmfrag fit train.sh -p gpu-short
  slurmfrag fit srun -G 1 -t 30 --pty bash
  slurmfrag fit --ask-slurm train.sh
  slurmfrag fit --until-fits train.sh && sbatch train.sh

It exits with 0 if the job would start now, with 1 if it would wait, and with 4 if it
could never start.";

/// A live Slurm dashboard that shows which idle GPUs, CPUs and memory a job can really get
///
/// Without a command it opens the dashboard, or prints a text report when the output is not a
/// terminal. It only reads, and never changes the cluster.
///
/// An idle GPU is usable if a job can get it. It is stranded if its node has no CPUs or no memory
/// left to go with it.
#[derive(Debug, Parser)]
#[command(
    name = "slurmfrag",
    version,
    disable_version_flag = true,
    max_term_width = 100
)]
#[command(after_help = format!("Examples:\n{EXAMPLES}\n\nExit codes:\n{EXIT_CODES}"))]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Show this partition. Without -p, the dashboard opens on the default partition and a report
    /// covers the whole cluster
    #[arg(short, long, value_name = "PART")]
    pub partition: Option<String>,
    /// Print the text report instead of opening the dashboard
    #[arg(long, conflicts_with = "log")]
    pub once: bool,
    /// Save the state of the cluster at intervals until stopped, for history and replay
    #[arg(long)]
    pub log: bool,
    /// Keep the log in this folder [default: ./slurmfrag_logs]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub log_dir: Option<PathBuf>,
    /// Minutes between the entries of the log, such as 10 or 0.5 [default: 5]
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
    /// Show a simulated cluster, which needs no Slurm
    #[arg(long, global = true)]
    pub demo: bool,
    /// Read this instead of asking Slurm: a folder from `capture`, a file from --json or from
    /// `scontrol -d show node` (- is standard input), or the URL of a running `serve`
    #[arg(long, global = true, value_name = "PATH|URL", value_hint = ValueHint::AnyPath)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub from: Option<String>,
    /// Run the Slurm commands on this host, over ssh
    #[arg(long, global = true, value_name = "HOST", value_hint = ValueHint::Hostname)]
    pub ssh: Option<String>,
    /// Ask this cluster, as with `squeue -M`
    #[arg(short = 'M', long, alias = "clusters", global = true, value_name = "CLUSTER", value_parser = cluster)]
    pub cluster: Option<String>,
    /// Seconds between polls of Slurm. The minimum is 1 [default: 15]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = interval, allow_negative_numbers = true)]
    pub interval: Option<Duration>,
    /// Seconds that one Slurm command may take [default: 30]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
    /// Use this config file instead of searching for one
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,
    /// Record each Slurm command, and the rule behind each verdict, in this file
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub debug_log: Option<PathBuf>,
    /// Use no colour; NO_COLOR does the same
    #[arg(long, global = true)]
    pub no_color: bool,
    /// Choose the colours: dark, light, colorblind or colorblind-light [default: dark]
    #[arg(long, global = true, value_name = "NAME")]
    pub theme: Option<config::ThemeName>,
    /// Do not take the mouse, so that you can select text with it
    #[arg(long, global = true)]
    pub no_mouse: bool,
    /// Draw with ASCII only
    #[arg(long, global = true)]
    pub ascii: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show which nodes have room, and what the others lack
    #[command(after_help = "Example:\n  slurmfrag free -p gpu,cpu")]
    Free {
        /// Show only these partitions
        #[arg(short, long, value_name = "A,B")]
        partition: Vec<String>,
    },
    /// Count your jobs, or show what each user or account holds and strands
    #[command(after_help = "Examples:\n  slurmfrag jobs\n  slurmfrag jobs --by account")]
    Jobs(Jobs),
    /// List your jobs in all partitions, including those that have just ended
    #[command(after_help = "Example:\n  slurmfrag mine --json")]
    Mine,
    /// Tell whether a job would start now, and what to change if it would not
    #[command(after_help = FIT_EXAMPLES, override_usage = "slurmfrag fit [OPTIONS] [SBATCH OPTIONS] [SCRIPT]\n       slurmfrag fit [OPTIONS] sbatch|srun|salloc ...")]
    Fit(Fit),
    /// Tell why a job waits, and what would start it sooner
    #[command(after_help = "Example:\n  slurmfrag why 4711")]
    Why {
        /// A job, an array task (12_3) or a part of a heterogeneous job (12+1)
        #[arg(value_name = "JOBID")]
        job: String,
    },
    /// Show your accounts, QOS and limits, and how much of each limit is left
    #[command(after_help = "Examples:\n  slurmfrag limits\n  slurmfrag limits -A vision -p gpu")]
    Limits {
        /// Show only this account
        #[arg(short = 'A', long)]
        account: Option<String>,
        /// Show only this partition
        #[arg(short, long, value_name = "PART")]
        partition: Option<String>,
    },
    /// Show sdiag's statistics, and what looks unhealthy in them
    #[command(after_help = "Example:\n  slurmfrag sched --graphite hpc.lab")]
    Sched {
        /// Print Graphite lines under this prefix
        #[arg(long, value_name = "PREFIX", value_parser = graphite_prefix)]
        graphite: Option<String>,
    },
    /// Print Prometheus metrics once
    #[command(after_help = "Example:\n  slurmfrag metrics --output slurm.prom")]
    Metrics {
        /// Write to this file, replacing it atomically, for node_exporter's textfile collector
        #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        output: Option<PathBuf>,
        #[command(flatten)]
        series: Series,
    },
    /// Poll Slurm for everyone, and serve metrics and snapshots over HTTP
    #[command(
        after_help = "Example:\n  slurmfrag serve &\n  slurmfrag --from http://127.0.0.1:9817"
    )]
    Serve(Serve),
    /// Chart past use and stranding, from the log or from accounting
    #[command(
        after_help = "Examples:\n  slurmfrag history --since 7d -p gpu\n  slurmfrag history --accounting\n  slurmfrag history --demo --csv"
    )]
    History {
        #[command(flatten)]
        range: Range,
        /// Print the figures of each moment as CSV
        #[arg(long)]
        csv: bool,
        /// Rebuild the past from sacct instead of reading a log. Without --since it covers 7 days
        #[arg(long, conflicts_with = "dir")]
        accounting: bool,
    },
    /// Open the dashboard on the log, and step through the past
    #[command(after_help = "Example:\n  slurmfrag replay --since yesterday")]
    Replay(Range),
    /// Save Slurm's raw output, for --from and for bug reports
    #[command(after_help = "Example:\n  slurmfrag capture --anonymize report")]
    Capture {
        /// The folder to save it in, which must be new or empty
        #[arg(value_hint = ValueHint::DirPath)]
        dir: PathBuf,
        /// Replace the names of users, groups, accounts, QOS, jobs, reservations and licenses
        #[arg(long)]
        anonymize: bool,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(slurmfrag completions bash)")]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = "Example:\n  slurmfrag man | man -l -")]
    Man,
}

#[derive(Debug, clap::Args)]
pub struct Jobs {
    /// Show this user's jobs [default: yours, or with --by everyone's]
    #[arg(short, long, value_hint = ValueHint::Username)]
    pub user: Option<String>,
    /// Add the jobs up by user or by account
    #[arg(long)]
    pub by: Option<By>,
    /// Show only this partition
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
    /// Wait until the job would start now. Give up if it never can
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
    /// Listen on HOST:PORT, or on this port of 127.0.0.1 [default: 127.0.0.1:9817]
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
    /// Show this partition instead of the whole cluster
    #[arg(short, long, value_name = "PART")]
    pub partition: Option<String>,
    /// Start at this time, such as 24h, 7d, yesterday, 2026-12-24 or "2026-12-24 18:00"
    #[arg(long, value_name = "WHEN", allow_hyphen_values = true)]
    pub since: Option<String>,
    /// End at this time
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
                "--log takes no command; to make serve keep a log, set `logging.enabled` in the config",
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
                | Self::Mine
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
    #[error("name one cluster, not a list or `all`")]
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
