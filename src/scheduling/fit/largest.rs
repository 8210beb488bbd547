//! The largest job that the viewer can start now, and the jobs that it could preempt.

use super::{dials::Dial, judge, trials::Trials};
use crate::{
    cluster::{Cluster, JobIndex, PartitionIndex},
    model::{GPU, GresRequest, MemoryRequest, Per, Request, TimeLimit},
    scheduling::{
        bisection::largest_that_passes,
        evaluation::{Applicant, Evaluation},
        judgement::Judgement,
        plan::Plan,
    },
};

/// The most that one short job of the viewer can have on one node now, under their default account
/// and QOS.
#[derive(Clone, Debug, PartialEq)]
pub struct LargestStart {
    /// GPUs, or CPUs in a partition that has no GPUs. It is 0 when nothing starts.
    pub count: u64,
    /// The job of this size would have to preempt others.
    pub preempts: bool,
    /// The judgement of a job with one more, which says what keeps it from being larger.
    pub one_more: Judgement,
}

impl LargestStart {
    /// The time limit of the job that is tried.
    pub const MINUTES: u32 = 30;

    pub fn in_partition(cluster: &Cluster, plan: &Plan, partition: PartitionIndex) -> Self {
        let nodes = cluster
            .nodes_of(Some(partition))
            .iter()
            .map(|&node| cluster.node(node));
        let most_gpus = nodes
            .clone()
            .map(|node| node.gpu_count())
            .max()
            .unwrap_or(0);
        let most_cpus = nodes.map(|node| node.schedulable_cpus()).max().unwrap_or(0);
        let dial = if most_gpus > 0 {
            Dial::Gpus
        } else {
            Dial::Cpus
        };
        let of_size = |count| smallest_useful_request(cluster, partition, dial, count);

        let trials = Trials::new(cluster, plan, Applicant::Viewer, Some(partition)).like_verdicts();
        let most = if most_gpus > 0 {
            most_gpus
        } else {
            most_cpus.max(1)
        };
        let count = largest_that_passes(0, most, |count| {
            count == 0 || trials.attempt(of_size(count)).is_some()
        });
        let largest = if count > 0 {
            trials.attempt(of_size(count))
        } else {
            None
        };
        Self {
            count,
            preempts: largest.is_some_and(|found| !found.start.preempts.is_empty()),
            one_more: judge::in_partition(cluster, plan, &of_size(count + 1), Some(partition)),
        }
    }
}

/// The running jobs on the nodes of `partition` that a job of the viewer could preempt now, under
/// their default account and QOS. A job on several nodes is listed once for each.
pub fn preemptible_by_viewer(cluster: &Cluster, partition: PartitionIndex) -> Vec<JobIndex> {
    let request = smallest_useful_request(cluster, partition, Dial::Cpus, 1);
    let evaluation =
        Evaluation::of_request(cluster, Applicant::Viewer, &request, Some(partition), None);
    let Some(preemptor) = evaluation.ok().and_then(|job| job.preemptor()) else {
        return Vec::new();
    };
    let mut jobs = Vec::new();
    for &node in cluster.nodes_of(Some(partition)) {
        for holding in cluster.holdings(node) {
            if preemptor.may_preempt(cluster.job(holding.job)).is_some() {
                jobs.push(holding.job);
            }
        }
    }
    jobs
}

/// `count` GPUs or CPUs, each with the least beside it that keeps it from counting as stranded.
fn smallest_useful_request(
    cluster: &Cluster,
    partition: PartitionIndex,
    dial: Dial,
    count: u64,
) -> Request {
    let thresholds = cluster.snapshot.rules.thresholds;
    let max_time = cluster
        .partition(partition)
        .max_time
        .unwrap_or(TimeLimit::Unlimited);
    let mut request = Request {
        time: Some(TimeLimit::Minutes(LargestStart::MINUTES).min(max_time)),
        ..Request::default()
    };
    if dial == Dial::Gpus {
        request.gres.push(GresRequest {
            name: GPU.into(),
            model: None,
            count,
            per: Per::Node,
        });
        let cpus_per_gpu = thresholds.cores_per_gpu.max(1);
        let settings = cluster.snapshot.settings.as_ref();
        if settings.is_none_or(|settings| settings.schedules_gpus()) {
            request.cpus_per_gpu = Some(cpus_per_gpu);
            request.memory = Some(MemoryRequest::Gpu(thresholds.memory_per_gpu));
        } else {
            // Only `select/cons_tres` takes CPUs and memory per GPU.
            request.cpus_per_task =
                Some(cpus_per_gpu.saturating_mul(u32::try_from(count).unwrap_or(u32::MAX)));
            request.memory = Some(MemoryRequest::Node(thresholds.memory_per_gpu * count));
        }
    } else {
        request.cpus_per_task = u32::try_from(count).ok();
        request.memory = Some(MemoryRequest::Cpu(thresholds.memory_per_cpu));
    }
    request
}
