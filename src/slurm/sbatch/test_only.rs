//! Asks Slurm whether it would accept a job, with `sbatch --test-only`.
//!
//! The site's submit plugins run for real, but no job is made. The start time that Slurm gives is
//! dropped, since it ignores every limit that only makes a job wait. So is its list of jobs to
//! preempt, which is too long.

use std::path::Path;

use super::{
    error::{Error, Fault},
    options,
    precedence::{Effective, Release},
    program::Program,
    setting::{HETJOB, Place, Setting},
    submission::Submission,
    variables,
};
use crate::{model::Name, slurm::Command};

/// Options that change only what sbatch prints or waits for, or that are added here.
const NOT_PASSED_ON: [&str; 9] = [
    "clusters",
    "help",
    "parsable",
    "quiet",
    "test-only",
    "usage",
    "verbose",
    "version",
    "wait",
];

/// What sbatch puts before the controller's verdict on a job that it finds no start for.
const FAILURE_PREFIX: &str = "allocation failure: ";

/// The verdicts that `job_start_data` gives on a job that has passed every check. sbatch queues it.
const QUEUED_ANYWAY: [&str; 5] = [
    "Job can not start due to maintenance reservation",
    "Requested nodes are busy",
    "Requested reservation is in use",
    "Requested reservation not usable now",
    "Required node not available",
];

/// The verdicts both on a job that no node could ever run, which sbatch refuses, and on one whose
/// nodes are drained or down, which it queues.
const NO_NODES: [&str; 2] = [
    "Requested node configuration is not available",
    "Requested partition configuration not available now",
];

/// Words of the errors that are about the connection to the controller, and not about the job.
const CONNECTION_FAULTS: [&str; 9] = [
    "Unable to contact slurm controller",
    "Socket timed out",
    "Zero Bytes were transmitted",
    "Communication connection failure",
    "Protocol authentication error",
    "Invalid authentication credential",
    "Resource temporarily unavailable",
    "Slurm backup controller in standby mode",
    "Could not establish a configuration source",
];

/// One run of `sbatch --test-only`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestOnly {
    pub command: Command,
    /// Variables that sbatch must not see.
    pub hidden_variables: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acceptance {
    Accepted,
    Refused,
    /// The site's plugins let the job pass, but Slurm has no working nodes for it now. Whether
    /// sbatch would refuse or queue it is not known.
    NoNodesNow,
    /// The controller gave no verdict.
    NoAnswer,
}

/// What Slurm said of a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestResult {
    pub acceptance: Acceptance,
    /// What the plugins and sbatch said, a line each, less sbatch's prefixes.
    pub messages: Vec<String>,
    /// The partition that Slurm would put the job in. A plugin may have changed it.
    pub partition: Option<Name>,
}

impl TestOnly {
    /// The command that tests `submission` on `cluster`, or on the local one.
    ///
    /// Where sbatch runs on this machine it is given the script itself, which plugins may read.
    /// Otherwise, and for srun and salloc, it is given the job's settings as options.
    pub fn new(
        submission: &Submission,
        cluster: Option<&str>,
        runs_here: bool,
    ) -> Result<Self, Error> {
        let program = submission.program();
        let local_script = match &submission.script {
            Some(script) if runs_here && Path::new(&script.name).is_file() => Some(&script.name),
            _ => None,
        };
        // This comes first, so that no word of the user's can make it the value of another option.
        let mut arguments = vec!["--test-only".to_owned()];
        if let Some(cluster) = cluster {
            arguments.push(format!("--clusters={cluster}"));
        }
        let mut hidden_variables = vec![Name::new_static("SBATCH_DEBUG")];

        if let Some(script) = local_script
            && submission.line.assignments.is_empty()
        {
            arguments.extend(words_for(&submission.line.settings, program)?);
            // With its folder in front, the script's name cannot be taken for an option.
            arguments.push(Path::new(".").join(script).to_string_lossy().into());
        } else {
            let Effective(settings) = Effective::of(&submission.settings, Release(None))?;
            arguments.extend(words_for(&settings, program)?);
            if !settings.iter().any(|setting| setting.name == "wrap") {
                arguments.push("--wrap=true".into());
            }
            hidden_variables.extend(
                variables::of(Program::Sbatch)
                    .into_iter()
                    .map(|variable| variable.name),
            );
        }
        Ok(Self {
            command: Command {
                program: "sbatch",
                arguments,
            },
            hidden_variables,
        })
    }
}

/// The words that give sbatch those of `settings` that it has an option for.
fn words_for(settings: &[Setting], program: Program) -> Result<Vec<String>, Error> {
    let mut words = Vec::new();
    for setting in settings {
        let name = setting.name.as_str();
        if name == HETJOB {
            return Err(Fault::UntestableHetjob.at(&Place::CommandLine));
        }
        let sbatch_has_it =
            program == Program::Sbatch || options::is_built_in(Program::Sbatch, name);
        if sbatch_has_it && !NOT_PASSED_ON.contains(&name) {
            words.push(setting.to_word());
        }
    }
    Ok(words)
}

impl TestResult {
    /// Reads how sbatch ended. `exit_code` is `None` if a signal ended it.
    pub fn of(exit_code: Option<i32>, stderr: &str) -> Self {
        let mut messages = Vec::new();
        let mut verdict = None;
        let mut partition = None;
        for line in stderr.lines() {
            let message = without_prefixes(line);
            if let Some(failure) = message.strip_prefix(FAILURE_PREFIX) {
                verdict = Some(failure);
                messages.push(failure.to_owned());
            } else if message.starts_with("Job ") && message.contains(" to start at ") {
                partition = message
                    .rsplit_once(" in partition ")
                    .map(|(_, name)| name.into());
            } else if !message.is_empty() && !message.starts_with("Preempts: ") {
                messages.push(message.to_owned());
            }
        }
        // Without a verdict, sbatch itself or a plugin inside it has stopped the job.
        let last_word = verdict.or(stderr.lines().next_back()).unwrap_or_default();
        let acceptance = match exit_code {
            Some(0) => Acceptance::Accepted,
            None => Acceptance::NoAnswer,
            Some(_) if messages.is_empty() => Acceptance::NoAnswer,
            Some(_)
                if CONNECTION_FAULTS
                    .iter()
                    .any(|fault| last_word.contains(fault)) =>
            {
                Acceptance::NoAnswer
            }
            Some(_)
                if QUEUED_ANYWAY
                    .iter()
                    .any(|known| last_word.starts_with(known)) =>
            {
                Acceptance::Accepted
            }
            Some(_) if NO_NODES.contains(&last_word) => Acceptance::NoNodesNow,
            Some(_) => Acceptance::Refused,
        };
        Self {
            acceptance,
            messages,
            partition,
        }
    }
}

fn without_prefixes(line: &str) -> &str {
    let mut message = line.trim_end();
    for prefix in ["sbatch:", "error:", "fatal:"] {
        message = message.strip_prefix(prefix).unwrap_or(message).trim_start();
    }
    message
}
