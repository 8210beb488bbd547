//! A limit that a job is over, as `fit` and `why` give it in JSON.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{cluster::Cluster, model::Name, scheduling::AtLimit};

/// Memory is in MiB, and time in minutes.
#[derive(Debug, Serialize, JsonSchema)]
pub struct BreachJson {
    /// Slurm's name for the limit, such as `GrpTRES`.
    pub limit: String,
    /// The account, QOS or license that sets it.
    pub name: Name,
    /// The TRES, such as `gres/gpu`. `null` for a limit on jobs or on time.
    pub resource: Option<Name>,
    pub max: u64,
    /// `null` for a limit on each job, and where Slurm hides the use.
    pub used: Option<u64>,
    pub needs: u64,
    /// Who holds how much of it, most first.
    pub held_by: Vec<HoldingJson>,
    /// When the job is within the limit, if running jobs use their whole time limits.
    pub clears_at: Option<String>,
    /// The job whose end makes enough room.
    pub clears_after: Option<Name>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct HoldingJson {
    pub user: Name,
    pub amount: u64,
}

impl BreachJson {
    pub fn new(cluster: &Cluster, at_limit: &AtLimit) -> Self {
        let limit = &at_limit.breach.limit;

        let holdings = at_limit.holdings.iter();
        Self {
            limit: limit.name(),
            name: limit.owner.name().clone(),
            resource: limit.resource.clone(),
            max: limit.max,
            used: limit.used,
            needs: at_limit.breach.needs,
            held_by: holdings
                .map(|holding| HoldingJson {
                    user: holding.user.clone(),
                    amount: holding.amount,
                })
                .collect(),
            clears_at: at_limit
                .relief
                .map(|relief| cluster.snapshot.zone.rfc3339(relief.at)),
            clears_after: at_limit
                .relief
                .and_then(|relief| relief.after)
                .map(|job| cluster.job(job).label()),
        }
    }
}
