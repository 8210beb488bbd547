//! The lists of TRES that only the policy's commands print: weights, and limits with their use.

use smol_str::StrExt;

use crate::model::{Tres, TresWeights};

/// Reads `CPU=1,Mem=0.25G,GRES/gpu=16`. A weight with a unit is for that much of the resource.
pub fn weights(list: &str) -> TresWeights {
    let mut weights = TresWeights::default();
    for (name, weight) in list.split(',').filter_map(|entry| entry.split_once('=')) {
        let name = name.trim().to_lowercase_smolstr();
        if let Some(weight) = weight_of_one(&name, weight.trim()) {
            weights.0.insert(name, weight);
        }
    }
    weights
}

fn weight_of_one(name: &str, weight: &str) -> Option<f64> {
    let number = weight.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let mut each: f64 = number.parse().ok()?;
    if let Some(unit) = weight[number.len()..].chars().next() {
        let mut power = "KMGTP".find(unit.to_ascii_uppercase())? as i32 + 1;
        if name == Tres::MEMORY || name.starts_with("bb/") {
            // Sizes are counted in MiB.
            power -= 2;
        }
        each /= 1024f64.powi(power);
    }
    each.is_finite().then_some(each)
}

/// A limit and its use, printed as `24(14)`, or as `N(14)` where there is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gauge {
    pub limit: Option<u64>,
    pub used: u64,
}

impl Gauge {
    pub fn parse(value: &str) -> Self {
        let (limit, used) = value.split_once('(').unwrap_or((value, ""));
        // GrpWall's use has decimals.
        let whole = used.split([')', '.']).next().unwrap_or_default();
        Self {
            limit: limit.parse().ok(),
            used: whole.parse().unwrap_or(0),
        }
    }
}

/// The limits and the use in a list such as `cpu=N(42),gres/gpu=24(14)`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct TresGauges {
    pub limits: Tres,
    pub used: Tres,
}

impl TresGauges {
    pub fn parse(list: &str) -> Self {
        let mut gauges = Self::default();
        for (name, value) in list.split(',').filter_map(|entry| entry.split_once('=')) {
            let gauge = Gauge::parse(value);
            if let Some(limit) = gauge.limit {
                gauges.limits.0.insert(name.to_lowercase_smolstr(), limit);
            }
            if gauge.used > 0 {
                gauges
                    .used
                    .0
                    .insert(name.to_lowercase_smolstr(), gauge.used);
            }
        }
        gauges
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weight_with_a_unit_is_for_that_much() {
        let weights = weights("CPU=1.5,Mem=0.25G,GRES/gpu:A100=16,license/x=2K,node=oops");
        assert_eq!(weights.weight("cpu"), 1.5);
        assert_eq!(weights.weight("mem") * 1024.0, 0.25);
        assert_eq!(weights.weight("gres/gpu:a100"), 16.0);
        assert_eq!(weights.weight("license/x") * 1024.0, 2.0);
        assert_eq!(weights.0.len(), 4);
    }

    #[test]
    fn a_limit_of_zero_is_a_limit() {
        let gauges = TresGauges::parse("cpu=N(42),mem=N(0),gres/gpu=0(0),gres/gpu:h200=6(5)}");
        assert_eq!(gauges.limits, Tres::parse("gres/gpu=0,gres/gpu:h200=6"));
        assert_eq!(gauges.used, Tres::parse("cpu=42,gres/gpu:h200=5"));
    }

    #[test]
    fn amounts_with_units_are_exact() {
        let tres = Tres::parse("mem=1.50T,cpu=2K,gres/gpumem=80G,bb/lua=2G,node=NONE");
        let expected = "mem=1572864,cpu=2048,gres/gpumem=81920,bb/lua=2048";
        assert_eq!(tres, Tres::parse(expected));
    }
}
