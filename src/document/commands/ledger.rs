//! What `history --accounting --json` has beyond the figures of a log.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    analysis::ledger::{Held, Ledger, Waits},
    document::figures::rounded,
    model::Name,
};

const HOUR_DECIMALS: usize = 6;

/// A run is a job, a task of an array, or one attempt of a requeued job.
#[derive(Serialize, JsonSchema)]
pub struct LedgerJson {
    /// What the rebuilt figures cannot know, in words.
    limits: Vec<&'static str>,
    /// What each account's runs held within the period, the most first.
    accounts: Vec<HeldJson>,
    users: Vec<HeldJson>,
    /// The runs that ended within the period, by Slurm's word for how, such as `FAILED` or `PREEMPTED`.
    states: Vec<HeldJson>,
    /// From becoming eligible to starting, for the runs that started within the period.
    waits: Vec<WaitsJson>,
}

#[derive(Serialize, JsonSchema)]
struct HeldJson {
    name: Name,
    runs: u64,
    /// `null` where GPUs are not an accounted TRES.
    gpu_hours: Option<f64>,
    cpu_hours: f64,
}

#[derive(Serialize, JsonSchema)]
struct WaitsJson {
    /// `gpu`, or `cpu` for jobs that have no GPU.
    resource: &'static str,
    least: u32,
    /// `null` for the largest class.
    most: Option<u32>,
    runs: u64,
    median_seconds: i64,
    nine_in_ten_seconds: i64,
}

impl LedgerJson {
    pub fn new(ledger: &Ledger, limits: Vec<&'static str>) -> Self {
        let row = |held: &Held| HeldJson {
            name: held.name.clone(),
            runs: held.runs,
            gpu_hours: ledger
                .counts_gpus
                .then(|| rounded(held.gpu_hours, HOUR_DECIMALS)),
            cpu_hours: rounded(held.cpu_hours, HOUR_DECIMALS),
        };
        Self {
            limits,
            accounts: ledger.by_account.iter().map(row).collect(),
            users: ledger.by_user.iter().map(row).collect(),
            states: ledger.by_state.iter().map(row).collect(),
            waits: ledger.waits.iter().map(WaitsJson::new).collect(),
        }
    }
}

impl WaitsJson {
    fn new(waits: &Waits) -> Self {
        Self {
            resource: if waits.size.counts_cpus { "cpu" } else { "gpu" },
            least: waits.size.least,
            most: waits.size.most,
            runs: waits.runs,
            median_seconds: waits.median_seconds,
            nine_in_ten_seconds: waits.nine_in_ten_seconds,
        }
    }
}
