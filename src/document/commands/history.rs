//! What `slurmfrag history --json` prints.

use schemars::JsonSchema;
use serde::Serialize;

use super::ledger::LedgerJson;
use crate::{
    capacity::{
        Tally,
        trend::{self, Point, Series},
    },
    document::figures::{Figures, rounded},
    model::{Mebibytes, Name, Origin, Zone},
};

const MOST_STRANDING_JOBS: usize = 100;
const HOUR_DECIMALS: usize = 6;
const SHARE_DECIMALS: usize = 4;

/// A stretch of the log and its sums, which leave out the gaps. Times are RFC 3339.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "slurmfrag history")]
pub struct HistoryJson<'a> {
    /// `null` for the whole cluster.
    partition: Option<&'a Name>,
    snapshots: usize,
    since: Option<String>,
    until: Option<String>,
    hours_covered: f64,
    gaps: Vec<GapJson>,
    gpu_hours: HoursByClass,
    cpu_hours: HoursByClass,
    /// The 100 jobs that stranded most, worst first. `null` where the log has no jobs.
    stranding_jobs: Option<Vec<StrandingJobJson<'a>>>,
    stranding_users: Option<Vec<StrandingUserJson<'a>>>,
    /// For each hour of the day, the share of the time in which a whole node was free.
    free_node_by_hour: [Option<f64>; 24],
    /// Oldest first.
    series: Vec<PointJson>,
    #[serde(flatten)]
    log: LogFacts<'a>,
}

/// What is known of the log as a whole.
#[derive(Serialize, JsonSchema)]
pub struct LogFacts<'a> {
    pub origins: &'a [Origin],
    /// In some snapshot, PrivateData hid other users' jobs.
    pub partial: bool,
    pub skipped_files: Vec<SkippedFile>,
    /// Only with `--accounting`, where the figures are rebuilt from the jobs' records.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rebuilt: Option<LedgerJson>,
}

/// A file of the log that could not be read.
#[derive(Serialize, JsonSchema)]
pub struct SkippedFile {
    pub file: String,
    pub cause: String,
}

/// From the last snapshot before a gap to the first one after it.
#[derive(Serialize, JsonSchema)]
struct GapJson {
    from: String,
    to: String,
}

#[derive(Serialize, JsonSchema)]
struct HoursByClass {
    used: f64,
    usable: f64,
    stranded: f64,
    unavailable: f64,
    unknown: f64,
}

#[derive(Serialize, JsonSchema)]
struct StrandingJobJson<'a> {
    job: &'a Name,
    name: &'a Name,
    user: &'a Name,
    gpu_hours: f64,
    /// The memory that it had, and used at its peak. Only where accounting tells.
    #[serde(skip_serializing_if = "Option::is_none")]
    memory_mib: Option<Mebibytes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory_used_mib: Option<Mebibytes>,
}

#[derive(Serialize, JsonSchema)]
struct StrandingUserJson<'a> {
    user: &'a Name,
    gpu_hours: f64,
}

/// The figures of one snapshot. `null` means unknown.
#[derive(Serialize, JsonSchema)]
struct PointJson {
    timestamp: String,
    gpu: Figures,
    cpu: Figures,
    memory_mib: Figures,
    /// From 0 to 1.
    fragmentation: Option<f64>,
    running_jobs: Option<u64>,
    pending_jobs: Option<u64>,
    /// What the jobs that wait on Resources or Priority ask for.
    pending_gpus: Option<u64>,
    pending_cpus: Option<u64>,
    /// The open nodes with nothing on them. Where there are GPUs, only GPU nodes count.
    free_nodes: Option<u64>,
}

impl<'a> HistoryJson<'a> {
    pub fn new(series: &'a Series, zone: &Zone, log: LogFacts<'a>) -> Self {
        let points = &series.points;
        let gaps = trend::gaps(points).map(|(from, to)| GapJson {
            from: zone.rfc3339(from),
            to: zone.rfc3339(to),
        });
        let stranders_are_known = !series.stranders_are_unknown();
        Self {
            partition: series.partition.as_ref(),
            snapshots: points.len(),
            since: points.first().map(|point| zone.rfc3339(point.at)),
            until: points.last().map(|point| zone.rfc3339(point.at)),
            hours_covered: rounded(trend::hours(points, |_| 1), HOUR_DECIMALS),
            gaps: gaps.collect(),
            gpu_hours: HoursByClass::new(points, |point| point.gpu),
            cpu_hours: HoursByClass::new(points, |point| point.cpu),
            stranding_jobs: stranders_are_known.then(|| stranding_jobs(series)),
            stranding_users: stranders_are_known.then(|| stranding_users(series)),
            free_node_by_hour: series.free_node_by_hour(zone).map(rounded_share),
            series: points
                .iter()
                .map(|point| PointJson::new(point, zone))
                .collect(),
            log,
        }
    }
}

fn rounded_share(share: Option<f64>) -> Option<f64> {
    share.map(|share| rounded(share, SHARE_DECIMALS))
}

fn stranding_jobs(series: &Series) -> Vec<StrandingJobJson<'_>> {
    let worst = series.stranders.iter().take(MOST_STRANDING_JOBS);
    let jobs = worst.map(|job| StrandingJobJson {
        job: &job.job,
        name: &job.name,
        user: &job.user,
        gpu_hours: rounded(job.gpu_hours, HOUR_DECIMALS),
        memory_mib: job.memory.map(|memory| memory.asked),
        memory_used_mib: job.memory.map(|memory| memory.used),
    });
    jobs.collect()
}

fn stranding_users(series: &Series) -> Vec<StrandingUserJson<'_>> {
    let users = series.stranding_users().into_iter();
    let users = users.map(|(user, hours)| StrandingUserJson {
        user,
        gpu_hours: rounded(hours, HOUR_DECIMALS),
    });
    users.collect()
}

impl HoursByClass {
    fn new(points: &[Point], resource: fn(&Point) -> Tally) -> Self {
        let hours = |class: fn(Tally) -> u64| {
            let sum = trend::hours(points, |point| class(resource(point)));
            rounded(sum, HOUR_DECIMALS)
        };
        Self {
            used: hours(|tally| tally.used),
            usable: hours(|tally| tally.usable),
            stranded: hours(|tally| tally.stranded),
            unavailable: hours(|tally| tally.unavailable),
            unknown: hours(|tally| tally.unknown),
        }
    }
}

impl PointJson {
    fn new(point: &Point, zone: &Zone) -> Self {
        Self {
            timestamp: zone.rfc3339(point.at),
            gpu: Figures::of_sum(point.gpu),
            cpu: Figures::of_sum(point.cpu),
            memory_mib: Figures::of_sum(point.memory),
            fragmentation: rounded_share(point.fragmentation),
            running_jobs: point.running_jobs,
            pending_jobs: point.pending_jobs,
            pending_gpus: point.gpus_wanted,
            pending_cpus: point.cpus_wanted,
            free_nodes: point.free_nodes(),
        }
    }
}
