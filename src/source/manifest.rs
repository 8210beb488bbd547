//! `manifest.json`: what a capture must record besides the outputs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    model::{Name, Origin, Pseudonyms, Time, Viewer, Zone},
    slurm::QueueFormat,
};

pub const MANIFEST: &str = "manifest.json";
/// Goes up only when an older reader would misread a capture. New files do not raise it.
pub const FORMAT_VERSION: u32 = 1;

/// A folder made by hand has no manifest, so every field has a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub format_version: u32,
    pub time: Option<Time>,
    pub time_zone: Option<Name>,
    pub utc_offset_seconds: Option<i32>,
    pub origin: Origin,
    pub anonymized: bool,
    pub viewer: Option<Viewer>,
    pub squeue: Option<QueueFormat>,
    /// Why a file is missing, by the name of its query.
    pub failures: BTreeMap<Name, String>,
}

impl Manifest {
    pub fn zone(&self) -> Zone {
        match self.utc_offset_seconds {
            Some(offset) => Zone::new(self.time_zone.as_deref(), offset),
            None => Zone::local(),
        }
    }

    pub fn queue_format(&self) -> QueueFormat {
        self.squeue.clone().unwrap_or_else(QueueFormat::unguessable)
    }

    /// The pattern lists every field, so that a new one must say how it is hidden.
    pub fn hide_viewer(&mut self, names: &mut Pseudonyms) {
        let Some(Viewer {
            user,
            groups,
            accounts,
            qos,
            host: _,
        }) = &mut self.viewer
        else {
            return;
        };
        *user = names.user(user);
        for list in [groups, accounts, qos].into_iter().flatten() {
            for name in list {
                *name = names.group(name);
            }
        }
    }
}
