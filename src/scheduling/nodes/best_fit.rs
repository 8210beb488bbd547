//! The very nodes that Slurm gives a job that has a choice. This follows `_eval_nodes_consec`, which
//! is `_eval_nodes` in 22.05: it looks for the tightest fit among the runs of consecutive nodes.

use super::placement::NodeOffer;
use crate::{cluster::NodeIndex, scheduling::request::ResolvedRequest};

/// A node that has room for a part of the job.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub offer: NodeOffer,
    pub idle_cpus: u64,
    /// Nodes of a lower weight go first.
    pub weight: u64,
}

/// What a job needs beyond the nodes that it has been given.
#[derive(Clone, Copy)]
struct Need {
    nodes: u64,
    tasks: u64,
    gpus: u64,
}

impl Need {
    fn after(mut self, choices: &[Choice]) -> Self {
        for choice in choices {
            self.nodes = self.nodes.saturating_sub(1);
            self.tasks = self.tasks.saturating_sub(choice.offer.offer.tasks);
            self.gpus = self.gpus.saturating_sub(choice.offer.offer.job_gpus);
        }
        self
    }

    fn is_met_by(self, choices: &[Choice]) -> bool {
        let left = self.after(choices);
        left.nodes == 0 && left.tasks == 0 && left.gpus == 0
    }
}

/// The job's nodes in ascending order. `None` where Slurm's first try finds none, and for a job that
/// names its nodes.
pub fn choose(job: &ResolvedRequest, mut choices: Vec<Choice>) -> Option<Vec<NodeIndex>> {
    if !job.required_nodes.is_empty() {
        return None;
    }
    choices.sort_by_key(|choice| choice.offer.node);
    let is_same_run = |one: &Choice, next: &Choice| {
        next.offer.node.follows(one.offer.node) && next.weight == one.weight
    };
    let mut runs: Vec<&[Choice]> = choices.chunk_by(is_same_run).collect();
    let mut need = Need {
        nodes: job.min_nodes,
        tasks: job.tasks.unwrap_or(0),
        gpus: job.job_gpus,
    };
    let mut nodes = Vec::new();
    while !runs.is_empty() {
        let run = runs.remove(best_run(&runs, need));
        for &choice in tightest_single_node(run, need).unwrap_or(run) {
            if nodes.len() as u64 >= job.max_nodes {
                return None;
            }
            nodes.push(choice.offer.node);
            if need.is_met_by(&[choice]) {
                nodes.sort_unstable();
                return Some(nodes);
            }
            need = need.after(&[choice]);
        }
    }
    None
}

/// The position of the run that Slurm takes from next. A run that is too small for the job wins over
/// an earlier one that would do, if it has more idle CPUs.
fn best_run(runs: &[&[Choice]], need: Need) -> usize {
    let lowest_weight = runs.iter().map(|run| run[0].weight).min();
    let mut best = None;
    let mut best_cpus = 0;
    let mut best_suffices = false;
    for (position, run) in runs.iter().enumerate() {
        if Some(run[0].weight) != lowest_weight {
            continue;
        }
        let cpus: u64 = run.iter().map(|choice| choice.idle_cpus).sum();
        let suffices = need.is_met_by(run);
        let is_better = if suffices {
            !best_suffices || cpus < best_cpus
        } else {
            cpus > best_cpus
        };
        if best.is_none() || is_better {
            best = Some(position);
            best_cpus = cpus;
            best_suffices = suffices;
        }
    }
    best.unwrap_or(0)
}

/// Of the nodes in `run` that meet `need` alone, the one with the fewest idle CPUs.
fn tightest_single_node(run: &[Choice], need: Need) -> Option<&[Choice]> {
    let sufficient = run.chunks(1).filter(|single| need.is_met_by(single));
    sufficient.min_by_key(|single| single[0].idle_cpus)
}
