//! What is known of the cluster's past jobs.

use std::sync::Arc;

use crate::{cluster::Cluster, model::JobHistory, scheduling::forecast::Experience};

#[derive(Clone, Debug, Default)]
pub enum Hindsight {
    /// Nothing has called for the history yet, or it is on its way.
    #[default]
    NotAsked,
    /// With the cause.
    Missing(String),
    Known(Arc<Experience>),
}

impl Hindsight {
    /// On a large cluster this takes a few tenths of a second.
    pub fn learned_from(history: JobHistory, cluster: &Cluster) -> Self {
        if history.ended().is_empty() {
            return Self::Missing("accounting lists no job that has ended lately".into());
        }
        Self::Known(Arc::new(Experience::new(Arc::new(history), cluster)))
    }

    pub fn experience(&self) -> Option<&Experience> {
        match self {
            Self::Known(experience) => Some(experience),
            Self::NotAsked | Self::Missing(_) => None,
        }
    }

    pub fn history(&self) -> Option<&Arc<JobHistory>> {
        Some(&self.experience()?.history)
    }
}
