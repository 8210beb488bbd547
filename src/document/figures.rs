//! The shapes in which every JSON output gives a resource and a demand.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{capacity::Tally, cluster::Demand};

/// `total = used + usable + stranded + unavailable + unknown`.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Figures {
    pub total: u64,
    /// `null` on a node whose use is unknown. Sums cover what is known.
    pub used: Option<u64>,
    pub free: Option<u64>,
    /// In sums only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub utilization_pct: Option<Percent>,
    pub usable: u64,
    pub stranded: u64,
    pub unavailable: u64,
    pub unknown: u64,
}

/// From 0 to 100.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum Percent {
    Share(f64),
    /// Of a total of 0. The Python slurmfrag wrote `0` there, not `0.0`.
    OfNothing(u8),
}

/// `value` to so many decimals, a tie going to the even digit.
pub fn rounded(value: f64, decimals: usize) -> f64 {
    format!("{value:.decimals$}").parse().unwrap_or(value)
}

impl Figures {
    pub fn of_node(tally: Tally) -> Self {
        let Tally {
            used,
            usable,
            stranded,
            unavailable,
            unknown,
        } = tally;
        let known = |count| (unknown == 0).then_some(count);
        Self {
            total: tally.total(),
            used: known(used),
            free: known(tally.free()),
            utilization_pct: None,
            usable,
            stranded,
            unavailable,
            unknown,
        }
    }

    pub fn of_sum(tally: Tally) -> Self {
        let utilization_pct = Some(match tally.total() {
            0 => Percent::OfNothing(0),
            _ => Percent::Share(rounded(tally.percent_used(), 1)),
        });
        Self {
            used: Some(tally.used),
            free: Some(tally.free()),
            utilization_pct,
            ..Self::of_node(tally)
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct DemandFigures {
    pub jobs: u64,
    pub gpus: u64,
    pub cpus: u64,
    pub memory_gb: u64,
    pub memory_mib: u64,
}

impl From<Demand> for DemandFigures {
    fn from(
        Demand {
            jobs,
            gpus,
            cpus,
            memory,
        }: Demand,
    ) -> Self {
        Self {
            jobs,
            gpus,
            cpus,
            memory_gb: memory.gib(),
            memory_mib: memory.0,
        }
    }
}
