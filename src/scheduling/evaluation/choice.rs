//! Which of the nodes with room the job gets, where that changes what its limits count.

use super::job::Evaluation;
use crate::{
    cluster::NodeIndex,
    model::{MemoryRequest, Node, Tres},
    scheduling::{
        nodes::{
            best_fit::{self, Choice},
            placement::{self, NodeOffer},
        },
        policy::Limit,
    },
};

impl Evaluation<'_> {
    /// Whether the job could be within its limits on some nodes, and over them on others.
    pub(super) fn choice_of_nodes_matters(&self) -> bool {
        let job = &self.resolved;
        let takes_what_nodes_have = job.whole_nodes || job.memory == Some(MemoryRequest::WholeNode);
        let size_varies = takes_what_nodes_have || job.min_nodes < job.max_nodes;
        !self.limits.is_empty()
            && (size_varies || !self.nodes_counted.is_empty() || self.rounding_of_cpus_matters())
    }

    /// Caps `max_nodes` at the tightest limit on nodes, as `acct_policy_get_max_nodes` does. A job that
    /// would then fit nowhere is not capped, so that the verdict blames the limit and not the job's size.
    pub(super) fn cap_nodes_at_limits(&mut self) {
        let on_nodes = self.limits.iter().filter(|limit| limit.counts_nodes());
        let Some(most) = on_nodes.map(|limit| limit.max).min() else {
            return;
        };
        if !(self.resolved.min_nodes..self.resolved.max_nodes).contains(&most) {
            return;
        }
        let mut job = self.resolved.clone();
        job.max_nodes = most;
        let offers = self.candidates.all_suitable().filter_map(|candidate| {
            let node = candidate.node;
            let offer = candidate.offer_when_empty(self.cluster, &job).ok()?;
            Some(NodeOffer { node, offer })
        });
        if placement::choose(&job, offers).is_some() {
            self.resolved = job;
        }
    }

    /// An odd number of CPUs is rounded up on a node with two threads to a core, and not on others.
    fn rounding_of_cpus_matters(&self) -> bool {
        let job = &self.resolved;
        let cpus_on_a_node = job
            .least_tasks_on_a_node()
            .saturating_mul(job.cpus_per_task);
        let grows_with_cpus = |limit: &Limit| {
            matches!(
                limit.resource.as_deref(),
                Some(Tres::CPU | Tres::MEMORY | Tres::BILLING)
            )
        };
        !cpus_on_a_node.is_multiple_of(2) && self.limits.iter().any(grows_with_cpus)
    }

    /// The nodes that Slurm picks from `offers`, which are in its order of preference.
    pub(super) fn choose_as_slurm_does(
        &self,
        offers: &[NodeOffer],
        idle_cpus: impl Fn(NodeIndex) -> u64,
    ) -> Option<Vec<NodeIndex>> {
        let any_that_do = placement::choose(&self.resolved, offers.iter().copied())?;
        let mut counted_kinds: Vec<&Node> = Vec::new();
        for &index in &self.nodes_counted {
            let node = self.cluster.node(index);
            if !counted_kinds.iter().any(|kind| are_alike(kind, node)) {
                counted_kinds.push(node);
            }
        }
        let mut choices = Vec::new();
        for &offer in offers {
            let node = self.cluster.node(offer.node);
            // `_build_node_list` puts a node behind the counted ones only if they are configured alike.
            let is_put_behind = !self.nodes_counted.contains(&offer.node)
                && counted_kinds.iter().any(|kind| are_alike(kind, node));
            choices.push(Choice {
                offer,
                idle_cpus: idle_cpus(offer.node),
                weight: u64::from(node.weight) + u64::from(is_put_behind),
            });
        }
        Some(best_fit::choose(&self.resolved, choices).unwrap_or(any_that_do))
    }
}

/// Whether one `NodeName` line of slurm.conf could define both nodes.
fn are_alike(one: &Node, other: &Node) -> bool {
    one.cpus == other.cpus
        && one.memory == other.memory
        && one.cpus_specialized == other.cpus_specialized
        && one.gpu_count() == other.gpu_count()
        && one.features == other.features
}
