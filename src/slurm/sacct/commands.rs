//! What slurmdbd is asked about past jobs.

use crate::{
    model::{JobId, Name, Time, Zone},
    slurm::{Command, queries::Context, run::RunError},
};

/// Every release from 20.11 on has these.
const JOB_COLUMNS: &str = "JobID,User,Account,Partition,State,Submit,Eligible,Start,End,\
    TimelimitRaw,AllocTRES,ReqTRES,NodeList,JobName";

/// With these states sacct lists a job only in the window in which it ended. Without them it would
/// list the whole queue again for every window.
const END_STATES: &str = "BF,CA,CD,DL,F,NF,OOM,PR,RQ,RS,TO";

const HOUR: i64 = 3600;

/// A stretch of time in which jobs ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub from: Time,
    pub to: Time,
}

/// Builds sacct's command lines for one cluster.
#[derive(Clone, Debug)]
pub struct Sacct {
    pub context: Context,
    /// The zone of the host that runs the commands.
    pub zone: Zone,
    /// The user to whose jobs the questions are limited.
    pub only_user: Option<Name>,
}

impl Sacct {
    /// What separates the columns. No job's name can be made to hold it.
    pub fn delimiter(&self) -> &str {
        &self.context.queue_format.separator
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let delimiter = format!("--delimiter={}", self.delimiter());
        let users = match &self.only_user {
            Some(user) => format!("--user={user}"),
            None => "--allusers".into(),
        };
        let common = ["-P", "--noconvert", &delimiter, &users];
        self.context
            .local_command("sacct", &[&common, arguments].concat())
    }

    /// Lists every run that ended in `window`, without its steps.
    pub fn ended_in(&self, window: Window) -> Command {
        let from = self.clock(window.from, -HOUR);
        let to = self.clock(window.to, HOUR);
        self.command(&[
            "-X",
            "-D",
            "-s",
            END_STATES,
            "-S",
            &from,
            "-E",
            &to,
            "-o",
            JOB_COLUMNS,
        ])
    }

    /// `time` as sacct takes it. Around a change of the clocks one reading stands for two moments,
    /// so there the time is moved outwards by twice `margin`.
    fn clock(&self, time: Time, margin: i64) -> String {
        let offset_before = self.zone.offset_seconds(time.plus(-HOUR));
        let is_ambiguous = offset_before > self.zone.offset_seconds(time.plus(HOUR));
        let time = if is_ambiguous {
            time.plus(2 * margin)
        } else {
            time
        };
        self.zone.format(time, "%Y-%m-%dT%H:%M:%S")
    }

    /// Lists the steps of the jobs `ids`, which is where Slurm keeps what they used.
    pub fn steps_of(&self, ids: &[JobId]) -> Command {
        let ids: Vec<String> = ids.iter().map(JobId::to_string).collect();
        let columns = format!("TRESUsageInTot,{JOB_COLUMNS}");
        self.command(&["-j", &ids.join(","), "-o", &columns])
    }
}

/// Whether slurmdbd refused a window as longer than its `MaxQueryTimeRange`.
pub fn is_too_wide(error: &RunError) -> bool {
    matches!(error, RunError::Failed(_, cause) if cause.contains("Too wide of a date range"))
}

pub fn database_config() -> Command {
    Command::new("sacctmgr", &["show", "config"])
}

/// Whether the output of [`database_config`] says that users see only their own jobs. `None` if it
/// does not tell.
pub fn hides_jobs(config: &str) -> Option<bool> {
    let hidden = crate::slurm::queries::database_private_data(config)?;
    Some(hidden.split(',').any(|what| what.trim() == "jobs"))
}

pub fn admin_level(user: &str) -> Command {
    let user = format!("name={user}");
    Command::new(
        "sacctmgr",
        &["-nP", "show", "user", &user, "format=AdminLevel"],
    )
}

/// Whether the output of [`admin_level`] is that of a user from whom PrivateData hides nothing.
pub fn sees_all_jobs(admin_level: &str) -> bool {
    matches!(admin_level.trim(), "Operator" | "Administrator")
}
