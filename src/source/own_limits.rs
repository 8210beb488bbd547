//! The limits of a server's client, where the server does not give them: the client asks Slurm
//! itself, which knows who is asking.

use std::sync::Arc;

use super::{live::Live, need::Need};
use crate::{
    config::Config,
    model::{Origin, Snapshot},
    slurm::run::Host,
};

pub struct OwnLimits {
    config: Arc<Config>,
    slurm: Option<Box<Live>>,
}

impl OwnLimits {
    pub fn new(config: Arc<Config>) -> Self {
        Self {
            config,
            slurm: None,
        }
    }

    /// `served` with the viewer's limits, if this host is on the same cluster. Else it is unchanged.
    pub async fn add_to(&mut self, served: Snapshot, need: Need) -> Snapshot {
        // Logging in over ssh may prompt, which a poll must not do.
        if served.origin != Origin::Slurm || self.config.ssh.is_some() {
            return served;
        }
        if self.slurm.is_none()
            && let Ok(host) = Host::open(self.config.clone()).await
        {
            self.slurm = Some(Box::new(Live::new(host, self.config.clone())));
        }
        match &mut self.slurm {
            Some(slurm) => slurm.add_policy(served, need).await,
            None => served,
        }
    }

    pub fn invalidate_cache(&mut self) {
        if let Some(slurm) = &mut self.slurm {
            slurm.invalidate_cache();
        }
    }
}
