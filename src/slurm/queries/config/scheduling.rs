//! The settings that order the queue and let one job displace another.

use super::keys::Values;
use crate::{
    model::{EnforcePartLimits, Multifactor, PreemptType, Preemption, SchedulerParameters},
    slurm::{tres, values},
};

/// A comma list of switches and `key=value`, in lower case.
struct Parameters(String);

impl Parameters {
    fn of(config: &Values, key: &str) -> Self {
        Self(config.get(key).unwrap_or_default().to_lowercase())
    }

    fn has(&self, switch: &str) -> bool {
        self.0.split(',').any(|entry| entry.trim() == switch)
    }

    fn number(&self, key: &str) -> Option<u32> {
        values::keyed(&self.0, key)?.parse().ok()
    }

    /// To Slurm, a limit of 0 is none.
    fn limit(&self, key: &str) -> Option<u32> {
        self.number(key).filter(|limit| *limit > 0)
    }
}

pub fn scheduler_parameters(config: &Values) -> Option<SchedulerParameters> {
    if !config.has("SchedulerParameters") {
        return None;
    }
    let parameters = Parameters::of(config, "SchedulerParameters");
    Some(SchedulerParameters {
        bf_max_job_user: parameters.limit("bf_max_job_user"),
        bf_max_job_part: parameters.limit("bf_max_job_part"),
        bf_max_job_user_part: parameters.limit("bf_max_job_user_part"),
        bf_max_job_assoc: parameters.limit("bf_max_job_assoc"),
        bf_max_job_start: parameters.limit("bf_max_job_start"),
        bf_min_age_reserve: parameters.limit("bf_min_age_reserve"),
        bf_min_prio_reserve: parameters.limit("bf_min_prio_reserve"),
        bf_job_part_count_reserve: parameters.limit("bf_job_part_count_reserve"),
        bf_one_resv_per_job: parameters.has("bf_one_resv_per_job"),
        bf_licenses: parameters.has("bf_licenses"),
        assoc_limit_stop: parameters.has("assoc_limit_stop"),
        default_queue_depth: parameters.number("default_queue_depth"),
        partition_job_depth: parameters.limit("partition_job_depth"),
    })
}

pub fn multifactor(config: &Values) -> Option<Multifactor> {
    if config.get("PriorityType")? != "priority/multifactor" {
        return None;
    }
    let flags = config.get("PriorityFlags").unwrap_or_default();
    Some(Multifactor {
        age_weight: config.number("PriorityWeightAge")?,
        association_weight: config.number("PriorityWeightAssoc")?,
        fair_share_weight: config.number("PriorityWeightFairShare")?,
        job_size_weight: config.number("PriorityWeightJobSize")?,
        partition_weight: config.number("PriorityWeightPartition")?,
        qos_weight: config.number("PriorityWeightQOS")?,
        tres_weights: tres::weights(config.get("PriorityWeightTRES").unwrap_or_default()),
        flags: values::list(&flags.to_uppercase()),
        favor_small: config
            .get("PriorityFavorSmall")?
            .eq_ignore_ascii_case("yes"),
        max_age_seconds: config.seconds("PriorityMaxAge")?,
        calc_period_seconds: config.seconds("PriorityCalcPeriod")?,
    })
}

pub fn preemption(config: &Values) -> Option<Preemption> {
    if !config.has("PreemptType") {
        return None;
    }
    let own = Parameters::of(config, "PreemptParameters");
    let older = Parameters::of(config, "SchedulerParameters");
    Some(Preemption {
        kind: match config.get("PreemptType") {
            None | Some("preempt/none") => PreemptType::None,
            Some("preempt/partition_prio") => PreemptType::PartitionPriority,
            Some("preempt/qos") => PreemptType::Qos,
            Some(_) => PreemptType::Other,
        },
        exempt_seconds: config.seconds("PreemptExemptTime").unwrap_or(0),
        min_exempt_priority: own.number("min_exempt_priority"),
        reclaim_licenses: own.has("reclaim_licenses"),
        youngest_first: own.has("youngest_first") || older.has("preempt_youngest_first"),
        strict_order: own.has("strict_order") || older.has("preempt_strict_order"),
        reorder_count: own
            .number("reorder_count")
            .or(older.number("preempt_reorder_count")),
    })
}

pub fn enforce_part_limits(config: &Values) -> Option<EnforcePartLimits> {
    match config.get("EnforcePartLimits")? {
        "NO" => Some(EnforcePartLimits::No),
        "ANY" => Some(EnforcePartLimits::Any),
        "ALL" => Some(EnforcePartLimits::All),
        _ => None,
    }
}
