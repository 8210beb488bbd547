//! The machine that has Slurm's commands, and the running of one of them there.

use std::{
    env,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    child::{self, Bounds, Consumer, Finished},
    error::{DENIED, RunError},
    identity::Identity,
    slots::Slots,
    ssh::{Connection, Link, Prompts},
};
use crate::{
    config::Config,
    model::{Name, text},
    slurm::command::{Command, ENVIRONMENT, distorts_output},
};

/// How long a lowered limit on commands at once stays so. What lowered it may have passed.
const LOWERED_FOR: Duration = Duration::from_secs(600);
/// How often a command is tried that cannot start even alone. sshd frees a session a moment after
/// its command has ended.
const TRIES_ALONE: u32 = 4;
const BETWEEN_TRIES: Duration = Duration::from_millis(100);

/// This machine, or the login node that `--ssh` names.
pub struct Host {
    config: Arc<Config>,
    link: Option<Link>,
    slots_restored: Instant,
    slots: Arc<Slots>,
}

/// Runs commands on a [`Host`]. All of a host's runners share one limit on commands at once.
#[derive(Clone)]
pub struct Runner {
    bin_dir: Option<PathBuf>,
    timeout: Duration,
    connection: Option<Arc<Connection>>,
    slots: Arc<Slots>,
}

/// How one command went.
pub struct Run {
    /// What it printed, less what was consumed meanwhile, if it ran to a successful end.
    pub text: Result<String, RunError>,
    pub took: Duration,
}

/// How a command ended.
pub struct Exit {
    /// `None` when a signal ended the command.
    pub code: Option<i32>,
    pub stderr: String,
}

impl Host {
    /// Logs in if need be, which is the only time that ssh may prompt. Fails if Slurm is not there.
    pub async fn open(config: Arc<Config>) -> Result<Self, RunError> {
        let mut link = None;
        let has_slurm = match &config.ssh {
            Some(host) => {
                let link = link.insert(Link::new(host, config.timeout));
                let connection = link.connect(Prompts::Allowed).await?;
                connection.shell.finds_slurm || config.slurm_bin_dir.is_some()
            }
            None => is_installed("scontrol", &config) || is_installed("sdiag", &config),
        };
        if !has_slurm {
            return Err(RunError::NotFound("scontrol"));
        }
        Ok(Self {
            config,
            link,
            slots_restored: Instant::now(),
            slots: Arc::new(Slots::new()),
        })
    }

    /// A runner for one poll. It reconnects if the ssh connection has dropped.
    pub async fn runner(&mut self) -> Result<Runner, RunError> {
        let connection = match &mut self.link {
            Some(link) => Some(link.connect(Prompts::Forbidden).await?),
            None => None,
        };
        if self.slots_restored.elapsed() > LOWERED_FOR {
            self.slots.restore();
            self.slots_restored = Instant::now();
        }
        Ok(Runner {
            bin_dir: self.config.slurm_bin_dir.clone(),
            timeout: self.config.timeout,
            connection,
            slots: self.slots.clone(),
        })
    }
}

fn is_installed(program: &str, config: &Config) -> bool {
    if let Some(dir) = &config.slurm_bin_dir {
        return dir.join(program).is_file();
    }
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|dir| dir.join(program).is_file())
}

impl Runner {
    /// Who the user is on the login node, if the commands run over ssh.
    pub fn remote_identity(&self) -> Option<&Identity> {
        Some(&self.connection.as_ref()?.shell.identity)
    }

    /// Runs `command` once it is its turn. If the host has no room for it, fewer commands run at once
    /// from then on, and it waits for another turn. Over ssh, `consume` is given nothing.
    pub async fn run(&self, command: &Command, max_bytes: usize, consume: Consumer<'_>) -> Run {
        let mut tries_alone = 0;
        loop {
            let slot = self.slots.take().await;
            let run = self.run_now(command, max_bytes, consume).await;
            if !matches!(run.text, Err(RunError::NoRoom(..))) {
                return run;
            }
            if !slot.give_up() {
                tries_alone += 1;
                if tries_alone == TRIES_ALONE {
                    return run;
                }
                tokio::time::sleep(BETWEEN_TRIES).await;
            }
        }
    }

    async fn run_now(&self, command: &Command, max_bytes: usize, consume: Consumer<'_>) -> Run {
        let bounds = Bounds {
            program: command.program,
            max_bytes,
            timeout: self.timeout,
        };
        let started = Instant::now();
        let finished = self.execute(command, &[], bounds, consume).await;
        let took = started.elapsed();
        let text = finished.and_then(|finished| output_of(command.program, finished));
        tracing::debug!(
            program = command.program,
            arguments = ?command.arguments,
            ?took,
            outcome = ?text.as_ref().map_or_else(RunError::to_string, |_| "ok".into()),
            "command"
        );
        Run { text, took }
    }

    /// Runs `command` without `hidden_variables`, for its exit code and what it says on standard
    /// error. Only a command that cannot be run, or does not end, is an error.
    pub async fn run_for_exit(
        &self,
        command: &Command,
        hidden_variables: &[Name],
    ) -> Result<Exit, RunError> {
        let _slot = self.slots.take().await;
        let bounds = Bounds {
            program: command.program,
            max_bytes: 1 << 20,
            timeout: self.timeout,
        };
        let started = Instant::now();
        let finished = self
            .execute(command, hidden_variables, bounds, &mut |_| {})
            .await;
        tracing::debug!(
            program = command.program,
            arguments = ?command.arguments,
            took = ?started.elapsed(),
            outcome = ?finished.as_ref().map(|finished| finished.code),
            "command"
        );
        let finished = finished?;
        Ok(Exit {
            code: finished.code,
            stderr: text::decode(finished.stderr),
        })
    }

    async fn execute(
        &self,
        command: &Command,
        hidden_variables: &[Name],
        bounds: Bounds,
        consume: Consumer<'_>,
    ) -> Result<Finished, RunError> {
        let path = match &self.bin_dir {
            Some(dir) => dir.join(command.program),
            None => command.program.into(),
        };
        if let Some(connection) = &self.connection {
            let path = path.to_string_lossy();
            if hidden_variables.is_empty() {
                return connection.run(&path, &command.arguments, bounds).await;
            }
            let mut arguments: Vec<String> = hidden_variables
                .iter()
                .map(|name| format!("-u{name}"))
                .collect();
            arguments.push(path.into());
            arguments.extend(command.arguments.iter().cloned());
            return connection.run("env", &arguments, bounds).await;
        }
        let mut process = tokio::process::Command::new(path);
        for (name, _) in env::vars_os() {
            if distorts_output(&name.to_string_lossy()) {
                process.env_remove(name);
            }
        }
        for name in hidden_variables {
            process.env_remove(name.as_str());
        }
        process.envs(ENVIRONMENT).args(&command.arguments);
        child::run(process, None, bounds, consume).await
    }
}

fn output_of(program: &'static str, finished: Finished) -> Result<String, RunError> {
    if finished.code != Some(0) {
        let cause = finished.cause();
        if cause == DENIED {
            return Err(RunError::Denied(program));
        }
        return Err(RunError::Failed(program, cause));
    }
    if finished.stdout.last().is_some_and(|last| *last != b'\n') {
        return Err(RunError::CutShort(program));
    }
    Ok(text::decode(finished.stdout))
}
