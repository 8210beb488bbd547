//! Trackable resources (TRES): what Slurm's accounting counts and its limits restrict.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::StrExt;

use super::{Mebibytes, Name};

/// Amounts by Slurm's name for each resource, in lower case: `cpu`, `mem`, `node`, `billing`,
/// `gres/gpu`, `gres/gpu:a100`, `license/matlab`. Memory is in MiB.
///
/// In a limit, a resource that is left out is not limited. In a use, none of it is used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Tres(pub BTreeMap<Name, u64>);

impl Tres {
    pub const CPU: &str = "cpu";
    pub const MEMORY: &str = "mem";
    pub const NODE: &str = "node";
    pub const BILLING: &str = "billing";
    pub const GPU: &str = "gres/gpu";

    /// Reads a list such as `cpu=4,mem=8G,gres/gpu=1`. Entries without an amount are left out.
    pub fn parse(list: &str) -> Self {
        Self::entries(list)
            .map(|(name, amount)| (name.to_lowercase_smolstr(), amount))
            .collect()
    }

    /// The entries of such a list as they are spelled, without building a map.
    pub fn entries(list: &str) -> impl Iterator<Item = (&str, u64)> {
        list.split(',').filter_map(|entry| {
            let (name, amount) = entry.split_once('=')?;
            Some((name, parse_amount(name, amount)?))
        })
    }

    /// `None` when the resource is left out.
    pub fn get(&self, name: &str) -> Option<u64> {
        self.0.get(name).copied()
    }

    /// 0 when the resource is left out.
    pub fn amount(&self, name: &str) -> u64 {
        self.get(name).unwrap_or(0)
    }

    pub fn add(&mut self, name: &str, amount: u64) {
        match self.0.get_mut(name) {
            Some(total) => *total = total.saturating_add(amount),
            None => _ = self.0.insert(name.into(), amount),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, u64)> {
        self.0.iter().map(|(name, amount)| (name, *amount))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<(Name, u64)> for Tres {
    fn from_iter<I: IntoIterator<Item = (Name, u64)>>(amounts: I) -> Self {
        Self(amounts.into_iter().collect())
    }
}

/// Slurm may shorten any amount with a unit. Sizes count from MiB, and the rest from one.
fn parse_amount(name: &str, amount: &str) -> Option<u64> {
    if let Ok(whole) = amount.parse() {
        return Some(whole);
    }
    if name == Tres::MEMORY || name == "gres/gpumem" || name.starts_with("bb/") {
        return amount.parse::<Mebibytes>().ok().map(|size| size.0);
    }
    let unit = amount.chars().next_back()?;
    let power = "KMGTP".find(unit.to_ascii_uppercase())? + 1;
    let number: f64 = amount.strip_suffix(unit)?.parse().ok()?;
    (number >= 0.0).then(|| (number * (1u64 << (10 * power)) as f64).round() as u64)
}

/// What one of each resource counts for, by the names of [`Tres`]. For memory that is one MiB.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct TresWeights(pub BTreeMap<Name, f64>);

impl TresWeights {
    /// 0 when the resource is left out.
    pub fn weight(&self, name: &str) -> f64 {
        self.0.get(name).copied().unwrap_or(0.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, f64)> {
        self.0.iter().map(|(name, weight)| (name, *weight))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
