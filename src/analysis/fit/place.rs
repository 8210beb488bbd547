//! Chooses a job's nodes from the offers that they make.

use crate::cluster::NodeIndex;
use std::cmp::Reverse;

use super::{offer::Offer, shape::Shape};

/// The nodes, from `offers` in Slurm's order of preference, or `None` if no choice will do.
pub fn choose(shape: &Shape, offers: &[(NodeIndex, Offer)]) -> Option<Vec<NodeIndex>> {
    let is_required =
        |node: &NodeIndex| !shape.among_required && shape.required.binary_search(node).is_ok();
    let (required, mut optional): (Vec<_>, Vec<_>) = offers
        .iter()
        .copied()
        .partition(|(node, _)| is_required(node));
    if (!shape.among_required && required.len() < shape.required.len())
        || (offers.len() as u64) < shape.min_nodes
    {
        return None;
    }
    let fill = |optional: &[(NodeIndex, Offer)]| {
        let (mut nodes, mut tasks, mut gpus) = (Vec::new(), 0u64, 0u64);
        let enough = |count: usize, tasks, gpus| {
            count as u64 >= shape.min_nodes
                && tasks >= shape.tasks.unwrap_or(0)
                && gpus >= shape.job_gpus
        };
        for (node, offer) in required
            .iter()
            .chain(optional)
            .take(shape.max_nodes.try_into().unwrap_or(usize::MAX))
        {
            if enough(nodes.len(), tasks, gpus) {
                break;
            }
            nodes.push(*node);
            tasks = tasks.saturating_add(offer.tasks);
            gpus = gpus.saturating_add(offer.gpus);
        }
        nodes.sort_unstable();
        enough(nodes.len(), tasks, gpus).then_some(nodes)
    };
    fill(&optional)
        .or_else(|| {
            optional.sort_by_key(|(_, offer)| Reverse((offer.gpus, offer.tasks)));
            fill(&optional)
        })
        .or_else(|| {
            optional.sort_by_key(|(_, offer)| Reverse((offer.tasks, offer.gpus)));
            fill(&optional)
        })
}
