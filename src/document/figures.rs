//! The forms in which every JSON output gives a resource and a demand.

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
    /// Only sums have this.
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
    /// The share of a total of 0. The Python slurmfrag wrote `0` there, not `0.0`.
    OfNothing(u8),
}

/// Rounds `value` to so many decimals. A tie goes to the even digit.
pub fn rounded(value: f64, decimals: usize) -> f64 {
    let scale = 10f64.powi(decimals as i32);
    let scaled = value * scale;
    // Scaling can move a value across a tie. Printing it cannot, but takes ten times as long.
    let is_far_from_a_tie = (scaled.fract().abs() - 0.5).abs() > 1e-3;
    if is_far_from_a_tie && scaled.abs() < 1e9 {
        return scaled.round() / scale;
    }
    format!("{value:.decimals$}").parse().unwrap_or(value)
}

impl Figures {
    /// The figures of one node, where a use that is partly unknown is unknown.
    pub fn of_node(tally: Tally) -> Self {
        Self {
            total: tally.total(),
            used: (tally.use_unknown() == 0).then_some(tally.used),
            free: (tally.unknown == 0).then_some(tally.free()),
            utilization_pct: None,
            usable: tally.usable,
            stranded: tally.stranded,
            unavailable: tally.unavailable,
            unknown: tally.unknown,
        }
    }

    /// The figures of several nodes, which cover what is known.
    pub fn of_sum(tally: Tally) -> Self {
        let utilization = if tally.total() == 0 {
            Percent::OfNothing(0)
        } else {
            Percent::Share(rounded(tally.percent_used(), 1))
        };
        Self {
            used: Some(tally.used),
            free: Some(tally.free()),
            utilization_pct: Some(utilization),
            ..Self::of_node(tally)
        }
    }
}

/// A number of jobs, with every array task counted, and their resources together.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct DemandFigures {
    pub jobs: u64,
    pub gpus: u64,
    pub cpus: u64,
    pub memory_gb: u64,
    pub memory_mib: u64,
}

impl From<Demand> for DemandFigures {
    fn from(demand: Demand) -> Self {
        Self {
            jobs: demand.jobs,
            gpus: demand.gpus,
            cpus: demand.cpus,
            memory_gb: demand.memory.gib(),
            memory_mib: demand.memory.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::rounded;

    #[test]
    fn a_value_is_rounded_as_it_would_be_printed() {
        for thousandths in 0..20_000 {
            let value = f64::from(thousandths) / 1000.0;
            let printed: f64 = format!("{value:.2}").parse().unwrap();
            assert_eq!(rounded(value, 2), printed, "{value}");
        }
    }
}
