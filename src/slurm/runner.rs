//! Runs Slurm's commands, here or over ssh.

use std::{env, path::PathBuf, time::Duration};

use super::{
    RunError,
    child::{self, Consumer},
    commands::{self, Command},
    ssh::Link,
};
use crate::{
    config::Config,
    model::{Name, Viewer, Zone, text},
};

/// Who runs the commands, and what the clocks there show.
#[derive(Clone, Debug)]
pub struct Identity {
    pub viewer: Viewer,
    pub zone: Zone,
}

impl Identity {
    /// It may wait on a directory service, so call it off the event loop.
    pub fn local() -> Self {
        let uid = uzers::get_current_uid();
        let user = uzers::get_user_by_uid(uid).map_or_else(
            || uid.to_string(),
            |user| user.name().to_string_lossy().into(),
        );
        let gids = rustix::process::getgroups().ok().map(|gids| {
            gids.into_iter()
                .map(|gid| gid.as_raw())
                .chain([uzers::get_current_gid()])
        });
        let name = |gid| {
            Some(Name::from(
                uzers::get_group_by_gid(gid)?.name().to_string_lossy(),
            ))
        };
        let groups = gids.map(|gids| gids.filter_map(name).collect());
        Self {
            viewer: Viewer {
                user: user.into(),
                groups,
                ..Viewer::default()
            },
            zone: Zone::local(),
        }
    }
}

pub struct Runner {
    bin_dir: Option<PathBuf>,
    timeout: Duration,
    link: Option<Link>,
    identity: Option<Identity>,
}

impl Runner {
    pub fn new(config: &Config) -> Self {
        let link = config
            .ssh
            .as_deref()
            .map(|host| Link::new(host, config.timeout));
        Self {
            bin_dir: config.slurm_bin_dir.clone(),
            timeout: config.timeout,
            link,
            identity: None,
        }
    }

    /// Opens the ssh connection, if there is to be one. This is the only time that it may prompt.
    pub async fn log_in(&mut self) -> Result<(), RunError> {
        match &mut self.link {
            Some(link) => link.connect(true).await.map(drop),
            None => Ok(()),
        }
    }

    /// Makes ready for a round of commands, reconnecting if the link has dropped.
    pub async fn prepare(&mut self) -> Result<Identity, RunError> {
        if let Some(link) = &mut self.link {
            return link.connect(false).await;
        }
        if let Some(identity) = &self.identity {
            return Ok(identity.clone());
        }
        let identity =
            tokio::time::timeout(self.timeout, tokio::task::spawn_blocking(Identity::local)).await;
        let identity = identity
            .ok()
            .and_then(Result::ok)
            .ok_or(RunError::TimedOut("the user database", self.timeout))?;
        Ok(self.identity.insert(identity).clone())
    }

    /// Whether a command that cannot be found is missing for good rather than for now.
    pub fn is_installed(&self, program: &str) -> bool {
        let path = env::var_os("PATH").unwrap_or_default();
        let dirs = self
            .bin_dir
            .clone()
            .map_or_else(|| env::split_paths(&path).collect(), |dir| vec![dir]);
        match &self.link {
            Some(link) => link.found_slurm() || self.bin_dir.is_some(),
            None => dirs.iter().any(|dir| dir.join(program).is_file()),
        }
    }

    /// What the command printed, if it ran to a successful end.
    pub async fn run(&self, command: &Command) -> Result<String, RunError> {
        self.run_into(command, None).await
    }

    /// The same, less what `consume` took. Over ssh it is given nothing.
    pub async fn run_into(
        &self,
        command: &Command,
        consume: Consumer<'_>,
    ) -> Result<String, RunError> {
        let program = self
            .bin_dir
            .as_ref()
            .map_or_else(|| command.program.into(), |dir| dir.join(command.program));
        let finished = match &self.link {
            Some(link) => link.run(&program.to_string_lossy(), command).await?,
            None => {
                let mut process = tokio::process::Command::new(program);
                for (name, _) in env::vars_os()
                    .filter(|(name, _)| commands::distorts_output(&name.to_string_lossy()))
                {
                    process.env_remove(name);
                }
                process.envs(commands::ENVIRONMENT).args(&command.arguments);
                child::run(
                    process,
                    command.program,
                    None,
                    command.max_bytes,
                    self.timeout,
                    consume,
                )
                .await?
            }
        };
        match finished.code {
            Some(0) if finished.stdout.last().is_none_or(|last| *last == b'\n') => {
                Ok(text::decode(finished.stdout))
            }
            Some(0) => Err(RunError::Failed(
                command.program,
                "its output stops in the middle of a line".into(),
            )),
            _ => Err(RunError::Failed(command.program, finished.cause())),
        }
    }
}
