//! The cores that belong to GPUs: by `RestrictedCoresPerGPU`, or by the sockets that GPUs are bound to.
//!
//! Slurm does not show which cores are idle, so this gives the most that a job can have.

use std::{cmp::Reverse, collections::BTreeSet};

use super::free::FreeResources;
use crate::{
    cluster::{Cluster, Holding, NodeIndex},
    model::{Gres, GresRequest, Node, Settings, Time},
    scheduling::request::ResolvedRequest,
};

/// How many of the CPUs of `free` the job may have on node `index`, for a start at `at`.
pub(super) fn allowed_cpus(
    cluster: &Cluster,
    job: &ResolvedRequest,
    index: NodeIndex,
    free: &FreeResources,
    at: Time,
) -> u64 {
    let node = cluster.node(index);
    // An exclusive job gets all the GPUs, but `select/linear` gives a job only those that it asks for.
    let settings = cluster.snapshot.settings.as_ref();
    let has_all_gpus = job.whole_nodes && !settings.is_some_and(Settings::gives_whole_nodes);
    if has_all_gpus || (node.restricted_cores.is_none() && !job.binds_to_gpus) {
        return free.cpus;
    }
    let mut holdings: Vec<&Holding> = Vec::new();
    if !free.is_empty {
        holdings.extend(cluster.holdings_at(index, at));
    }
    let gpus = job.most_gpus_on_a_node().min(free.gpus);
    let cpus = free
        .cpus
        .saturating_sub(idle_for_other_gpus(node, &holdings, gpus));
    if job.binds_to_gpus
        && let Some(near) = cpus_near_gpus(cluster, job, node, free, &holdings, gpus)
    {
        return cpus.min(near);
    }
    cpus
}

/// The idle CPUs that are restricted to other GPUs than the job's `own_gpus`. Running jobs are taken
/// to use the cores of their own GPUs first. This follows `_gres_limit_reserved_cores`, from 24.05.
fn idle_for_other_gpus(node: &Node, holdings: &[&Holding], own_gpus: u64) -> u64 {
    let Some(restricted) = node.restricted_cores else {
        return 0;
    };
    let per_gpu = u64::from(restricted.per_gpu) * node.core_size();
    let mut idle = u64::from(restricted.total) * node.core_size();
    for holding in holdings {
        idle = idle.saturating_sub(holding.cpus.min(holding.gpus.saturating_mul(per_gpu)));
    }
    idle.saturating_sub(own_gpus.saturating_mul(per_gpu))
}

fn is_asked_for(gpu: &Gres, asks: &[GresRequest]) -> bool {
    asks.iter()
        .any(|ask| ask.is_gpu() && (ask.model.is_none() || ask.model == gpu.model))
}

/// The most idle CPUs on the sockets of `gpus` of the idle GPUs that the job could get. `None` where
/// such a GPU may be near every socket.
fn cpus_near_gpus(
    cluster: &Cluster,
    job: &ResolvedRequest,
    node: &Node,
    free: &FreeResources,
    holdings: &[&Holding],
    gpus: u64,
) -> Option<u64> {
    let mut sockets = BTreeSet::new();
    let mut most_sockets = usize::try_from(gpus).unwrap_or(usize::MAX);
    for (position, gres) in node.gres.iter().enumerate() {
        if !gres.is_gpu() || !is_asked_for(gres, &job.gres) || free.of_gres(position) == 0 {
            continue;
        }
        match gres.sockets[..] {
            [] => return None,
            [_] => {}
            // One of these GPUs may itself be near several sockets.
            _ => most_sockets = usize::MAX,
        }
        sockets.extend(gres.sockets.iter().copied());
    }
    if sockets.is_empty() {
        return None;
    }
    let mut idle_by_socket = Vec::new();
    for socket in sockets {
        let held = cpus_held_near(cluster, node, holdings, socket);
        idle_by_socket.push(node.socket_size().saturating_sub(held));
    }
    idle_by_socket.sort_by_key(|&idle| Reverse(idle));
    Some(idle_by_socket.iter().take(most_sockets).sum())
}

/// The CPUs of the running jobs whose GPUs are all on `socket`. Slurm puts them there where it can,
/// whether or not those jobs insist.
fn cpus_held_near(cluster: &Cluster, node: &Node, holdings: &[&Holding], socket: u32) -> u64 {
    let mut cpus = 0;
    for holding in holdings.iter().filter(|holding| holding.gpus > 0) {
        let asks = &cluster.job(holding.job).gres;
        let is_in_use = |gpu: &&Gres| gpu.used != Some(0) && is_asked_for(gpu, asks);
        let mut possible = node.gpus().filter(is_in_use).peekable();
        if possible.peek().is_some() && possible.all(|gpu| gpu.sockets == [socket]) {
            cpus += holding.cpus;
        }
    }
    cpus
}
