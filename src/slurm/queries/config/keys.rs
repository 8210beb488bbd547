//! The lines of `scontrol show config` that are read.

use std::collections::HashMap;

use crate::{model::Name, slurm::values};

/// Every key that is read. An anonymized capture keeps these alone.
const KEYS: &[&str] = &[
    "AccountingStorageEnforce",
    "AccountingStorageTRES",
    "AccountingStorageType",
    "ClusterName",
    "DefMemPerCPU",
    "DefMemPerNode",
    "EnforcePartLimits",
    "JobDefaults",
    "JobRequeue",
    "JobSubmitPlugins",
    "KillWait",
    "Licenses",
    "MaxArraySize",
    "MaxMemPerCPU",
    "MaxMemPerNode",
    "MCSParameters",
    "MCSPlugin",
    "NodeFeaturesPlugins",
    "OverTimeLimit",
    "PreemptExemptTime",
    "PreemptMode",
    "PreemptParameters",
    "PreemptType",
    "PriorityCalcPeriod",
    "PriorityFavorSmall",
    "PriorityFlags",
    "PriorityMaxAge",
    "PriorityType",
    "PriorityWeightAge",
    "PriorityWeightAssoc",
    "PriorityWeightFairShare",
    "PriorityWeightJobSize",
    "PriorityWeightPartition",
    "PriorityWeightQOS",
    "PriorityWeightTRES",
    "PrivateData",
    "SchedulerParameters",
    "SchedulerType",
    "SelectType",
    "SelectTypeParameters",
    "SLURM_VERSION",
    "TopologyPlugin",
];

/// The key and value of each line whose key is in [`KEYS`].
pub fn known_lines(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines()
        .filter_map(|line| line.split_once('='))
        .map(|(key, value)| (key.trim(), value.trim()))
        .filter(|(key, _)| KEYS.contains(key))
}

/// The first value of each key. Plugins print sections of their own further down.
pub struct Values<'a>(HashMap<&'a str, &'a str>);

impl<'a> Values<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut values = HashMap::new();
        for (key, value) in known_lines(text) {
            values.entry(key).or_insert(value);
        }
        Self(values)
    }

    /// `None` when the setting is missing or switched off.
    pub fn get(&self, key: &str) -> Option<&'a str> {
        let value = values::present(self.0.get(key)?)?;
        if value.eq_ignore_ascii_case("none") || value.eq_ignore_ascii_case("off") {
            return None;
        }
        Some(value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// The number that the value starts with, as in `30 sec`.
    pub fn number(&self, key: &str) -> Option<u32> {
        self.get(key)?.split(' ').next()?.parse().ok()
    }

    pub fn seconds(&self, key: &str) -> Option<u32> {
        values::seconds(self.get(key)?)?.try_into().ok()
    }

    pub fn name(&self, key: &str) -> Option<Name> {
        self.get(key).map(Name::from)
    }

    pub fn list(&self, key: &str) -> Vec<Name> {
        self.get(key).map(values::list).unwrap_or_default()
    }
}
