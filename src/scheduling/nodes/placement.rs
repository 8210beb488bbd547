//! Chooses a job's nodes from the offers that they make.

use std::cmp::Reverse;

use super::offer::Offer;
use crate::{cluster::NodeIndex, scheduling::request::ResolvedRequest};

/// A node with its offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeOffer {
    pub node: NodeIndex,
    pub offer: Offer,
}

/// The job's nodes in ascending order, or `None` if no choice will do. `offers` are in Slurm's
/// order of preference.
pub fn choose(
    job: &ResolvedRequest,
    offers: impl IntoIterator<Item = NodeOffer>,
) -> Option<Vec<NodeIndex>> {
    let must_have: &[NodeIndex] = if job.chooses_among_required {
        &[]
    } else {
        &job.required_nodes
    };
    let (required, mut optional): (Vec<_>, Vec<_>) = offers
        .into_iter()
        .partition(|offer| must_have.binary_search(&offer.node).is_ok());
    let offer_count = (required.len() + optional.len()) as u64;
    if required.len() < must_have.len() || offer_count < job.min_nodes {
        return None;
    }
    if let Some(nodes) = take_in_order(job, &required, &optional) {
        return Some(nodes);
    }
    // The preferred nodes are too small for the number that the job may have. Try the largest.
    optional.sort_by_key(|node| Reverse((node.offer.job_gpus, node.offer.tasks)));
    if let Some(nodes) = take_in_order(job, &required, &optional) {
        return Some(nodes);
    }
    optional.sort_by_key(|node| Reverse((node.offer.tasks, node.offer.job_gpus)));
    take_in_order(job, &required, &optional)
}

/// Takes the required nodes and then the optional ones, until the job has enough or may have no more.
fn take_in_order(
    job: &ResolvedRequest,
    required: &[NodeOffer],
    optional: &[NodeOffer],
) -> Option<Vec<NodeIndex>> {
    let max_nodes = usize::try_from(job.max_nodes).unwrap_or(usize::MAX);
    let mut nodes = Vec::new();
    let mut tasks_left = job.tasks.unwrap_or(0);
    let mut gpus_left = job.job_gpus;
    for NodeOffer { node, offer } in required.iter().chain(optional).take(max_nodes) {
        nodes.push(*node);
        tasks_left = tasks_left.saturating_sub(offer.tasks);
        gpus_left = gpus_left.saturating_sub(offer.job_gpus);
        if nodes.len() as u64 >= job.min_nodes && tasks_left == 0 && gpus_left == 0 {
            nodes.sort_unstable();
            return Some(nodes);
        }
    }
    None
}
