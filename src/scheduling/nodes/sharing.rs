//! `OverSubscribe`: which jobs may be on one node, and how many CPUs they leave to one more.
//!
//! For a partition that lets so many jobs share a CPU, `select/cons_tres` keeps as many rows of each
//! node's cores. A job gets cores that are free in one row (`_job_test`).

use super::free::FreeResources;
use crate::{
    cluster::{Cluster, NodeIndex, PartitionIndex},
    model::{Job, Partition, Settings, SlurmVersion, Time},
};

/// No more rows than this are looked at.
const MAX_ROWS: u32 = 256;

fn partition_of<'a>(cluster: &'a Cluster, job: &'a Job) -> Option<&'a Partition> {
    Some(cluster.partition(cluster.partitions_of(job).next()?))
}

fn shares(cluster: &Cluster, job: &Job) -> bool {
    partition_of(cluster, job).is_some_and(|partition| partition.lets_share(job.oversubscribe))
}

/// Whether the jobs on `node` keep a job of `partition` off it, even off its idle CPUs.
/// `is_sharing` tells whether that job shares CPUs. This follows `_verify_node_state`.
pub(super) fn keeps_off(
    cluster: &Cluster,
    partition: &Partition,
    is_sharing: bool,
    node: NodeIndex,
) -> bool {
    let holdings = cluster.holdings(node).iter();
    let jobs = holdings.map(|holding| cluster.job(holding.job));
    if is_sharing {
        return jobs.clone().any(|job| !shares(cluster, job));
    }
    let is_in_other_rows = |job: &Job| {
        let sharing = partition_of(cluster, job).and_then(|partition| partition.sharing);
        !job.is_in(&partition.name) && sharing.is_some_and(|sharing| sharing.jobs_per_cpu > 1)
    };
    // In 22.05, `_is_node_busy` counts every job of a partition that has rows. Later releases also
    // ask `_is_job_sharing`.
    let counts_every_job = SlurmVersion::of(&cluster.snapshot) < SlurmVersion::V23_02;
    jobs.clone().any(is_in_other_rows)
        && (counts_every_job || jobs.clone().any(|job| shares(cluster, job)))
}

/// Raises the CPUs of `free` to those of the roomiest row that `partition` has on `node` at `at`.
/// Slurm does not show the rows, so each job is taken to be in the first that had room for it.
pub(super) fn add_shared_cpus(
    cluster: &Cluster,
    partition: PartitionIndex,
    index: NodeIndex,
    at: Time,
    free: &mut FreeResources,
) {
    let node = cluster.node(index);
    let partition = cluster.partition(partition);
    let Some(sharing) = partition.sharing else {
        return;
    };
    let settings = cluster.snapshot.settings.as_ref();
    let counts_all_partitions = settings.is_some_and(Settings::gives_whole_nodes);
    let mut rows = vec![node.schedulable_cpus(); sharing.jobs_per_cpu.min(MAX_ROWS) as usize];
    for holding in cluster.holdings_at(index, at) {
        let job = cluster.job(holding.job);
        if !counts_all_partitions && !job.is_in(&partition.name) {
            continue;
        }
        let mut cpus = holding.cpus;
        if node.idle_cpus() == 0 {
            // `CPUAlloc` counts a shared core once, so a share that was inferred from it can be too small.
            cpus = cpus.max((job.cpus / job.node_count.max(1)).into());
        }
        put_in_first_row(&mut rows, cpus);
    }
    if cluster.snapshot.queue_is_partial {
        let holdings = cluster.holdings(index).iter();
        let known: u64 = holdings.map(|holding| holding.cpus).sum();
        put_in_first_row(
            &mut rows,
            u64::from(node.cpus_allocated).saturating_sub(known),
        );
    }
    let mut newly_taken = free.cpus_newly_taken;
    for row in &mut rows {
        let taken = newly_taken.min(*row);
        *row -= taken;
        newly_taken -= taken;
    }
    free.cpus = rows.into_iter().max().unwrap_or(0);
    // A job that wants a whole node needs only a row to itself, and none of the GPUs in use.
    free.is_empty = free.cpus == node.schedulable_cpus() && free.gpus == node.gpu_count();
}

/// Takes `cpus` from the first row that has them, or else from the roomiest.
fn put_in_first_row(rows: &mut [u64], cpus: u64) {
    let enough = cpus.min(rows.iter().copied().max().unwrap_or(0));
    if let Some(row) = rows.iter_mut().find(|row| **row >= enough) {
        *row -= enough;
    }
}
