//! What every query must say about itself.

use std::{sync::Arc, time::Duration};

use super::audience::Audience;
use crate::{
    config::Config,
    model::{Name, Pseudonyms, Query, Snapshot},
    slurm::{Command, ParseError, QueueFormat, SkippedRecords},
};

/// A limit on output that suits every query but the lists of nodes and jobs.
pub const USUAL_MAX_BYTES: usize = 32 << 20;

/// One row of the table of queries. No field has a default, so none can be forgotten.
pub struct Definition {
    /// What messages call the output, as in "its node list is unknown".
    pub subject: &'static str,
    pub service: Service,
    pub period: Period,
    /// The queries whose results `command` and `read` look at. They come earlier in [`Query::ALL`].
    pub after: &'static [Query],
    /// The most output that is read, from the command or from a file.
    pub max_bytes: usize,
    /// The command line, given what is known so far. `None` where the cluster has no use for the
    /// query, which is then left out of the snapshot's sources.
    pub command: fn(&Context, &Snapshot) -> Option<Command>,
    /// Parses the output into the snapshot. On an error it must leave the snapshot as it was.
    pub read: fn(&str, &Context, &mut Snapshot) -> Result<SkippedRecords, ParseError>,
    /// The output with pseudonyms for all names, for an anonymized capture. `read` must accept it.
    pub hide_names: fn(&str, &Context, &mut Pseudonyms) -> String,
}

/// The daemon that answers a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// slurmctld, at a cost of so many RPCs. A poll waits for its answer until the timeout.
    Controller { rpcs: u32 },
    /// slurmdbd, which can be down while the cluster runs. Its queries run beside the polls, and
    /// only their first answer is waited for, briefly.
    Database,
}

/// How often a query runs. Until it is due again, its last output is read again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    EveryPoll,
    /// On one poll in so many, and on a refresh.
    Polls(u32),
    /// After so long, and on a refresh.
    Time(Duration),
    /// After so long. A refresh leaves it alone, since only an administrator changes the answer.
    Rarely(Duration),
}

/// What a query needs to know besides the snapshot so far.
#[derive(Clone, Debug)]
pub struct Context {
    pub config: Arc<Config>,
    pub queue_format: QueueFormat,
    pub audience: Audience,
    /// The audience's accounts and those above them, as an earlier poll found them.
    pub last_accounts: Option<Vec<Name>>,
}

impl Context {
    /// For queries that ask for the viewer's limits.
    pub fn new(config: Arc<Config>, queue_format: QueueFormat) -> Self {
        Self {
            config,
            queue_format,
            audience: Audience::Viewer,
            last_accounts: None,
        }
    }

    /// The accounts of `users` and those above them. `None` until some query has listed them.
    pub fn accounts_of(&self, users: &[Name], known: &Snapshot) -> Option<Vec<Name>> {
        let Some(policy) = known
            .policy
            .as_ref()
            .filter(|policy| !policy.users.is_empty())
        else {
            return self.last_accounts.clone();
        };
        let mut accounts = vec![Name::from("root")];
        accounts.extend(users.iter().flat_map(|user| policy.accounts_of(user)));
        accounts.sort();
        accounts.dedup();
        Some(accounts)
    }

    /// A command for the cluster that `-M` names, if any.
    pub fn command(&self, program: &'static str, arguments: &[&str]) -> Command {
        match &self.config.cluster {
            Some(cluster) => Command::new(program, &[&["-M", cluster], arguments].concat()),
            None => Command::new(program, arguments),
        }
    }

    /// The same, for a command that would otherwise merge in the other members of a federation.
    pub fn local_command(&self, program: &'static str, arguments: &[&str]) -> Command {
        match &self.config.cluster {
            Some(_) => self.command(program, arguments),
            None => Command::new(program, &[&["--local"], arguments].concat()),
        }
    }
}
