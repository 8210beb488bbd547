//! Which running jobs strand GPUs, and how many each.

use std::collections::HashMap;

use super::{Analysis, Holding, Lack, Scope};
use crate::model::{Mebibytes, Node};

/// A job's part in the stranded GPUs of one node, or of several together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Culprit {
    pub job: usize,
    pub gpus: f64,
    pub cause: Lack,
    pub estimated: bool,
    /// The CPUs and memory per node that match its share of the GPUs; `None` if it has no GPU.
    pub proportional: Option<(u64, Mebibytes)>,
}

#[derive(Debug, Default)]
pub struct Blame {
    by_node: HashMap<usize, Vec<Culprit>>,
    by_job: HashMap<usize, Culprit>,
}

impl Blame {
    pub(super) fn new(analysis: &Analysis) -> Self {
        let mut blame = Self::default();
        for (index, node) in analysis.snapshot.nodes.iter().enumerate() {
            let capacity = analysis.capacity_in(None, index);
            let Some(cause) = capacity.gpus_lack else {
                continue;
            };
            let culprits = on_node(
                node,
                analysis.holdings(index),
                cause,
                capacity.gpu.stranded,
                analysis.snapshot.queue_is_partial,
            );
            add(&mut blame.by_job, &culprits);
            blame.by_node.insert(index, culprits);
        }
        blame
    }

    /// Worst first.
    pub fn on_node(&self, node: usize) -> &[Culprit] {
        self.by_node.get(&node).map_or(&[], Vec::as_slice)
    }

    /// Over all of the job's nodes.
    pub fn of_job(&self, job: usize) -> Option<&Culprit> {
        self.by_job.get(&job)
    }

    /// The jobs that strand GPUs in `scope`, worst first.
    pub fn in_scope(&self, scope: &Scope) -> Vec<Culprit> {
        let mut by_job = HashMap::new();
        for &node in scope.nodes.iter().filter(|_| scope.gpu.stranded > 0) {
            add(&mut by_job, self.on_node(node));
        }
        worst_first(by_job.into_values().collect())
    }
}

fn add(by_job: &mut HashMap<usize, Culprit>, culprits: &[Culprit]) {
    for culprit in culprits {
        let sum = by_job.entry(culprit.job).or_insert(Culprit {
            gpus: 0.0,
            ..*culprit
        });
        sum.gpus += culprit.gpus;
        sum.estimated |= culprit.estimated;
    }
}

fn worst_first(mut culprits: Vec<Culprit>) -> Vec<Culprit> {
    culprits.sort_by(|a, b| b.gpus.total_cmp(&a.gpus).then(a.job.cmp(&b.job)));
    culprits
}

fn on_node(
    node: &Node,
    holdings: &[Holding],
    cause: Lack,
    stranded: u64,
    others_hidden: bool,
) -> Vec<Culprit> {
    let (all_gpus, all_cpus, all_memory) = (
        node.gpu_count().max(1),
        node.schedulable_cpus(),
        node.schedulable_memory().0,
    );
    let excess = |gpus: u64, cpus: u64, memory: Mebibytes| {
        let (held, all) = if cause == Lack::Cpu {
            (cpus, all_cpus)
        } else {
            (memory.0, all_memory)
        };
        (held as f64 / all.max(1) as f64 - gpus as f64 / all_gpus as f64).max(0.0)
    };
    let of_holding = |holding: &Holding| excess(holding.gpus, holding.cpus, holding.memory);
    // Jobs that cannot be seen take their part as one, so that the visible ones do not get it.
    let unseen = |reported: u64, each: fn(&Holding) -> u64| {
        reported.saturating_sub(holdings.iter().map(each).sum())
    };
    let hidden = excess(
        unseen(node.gpus_used.unwrap_or(0).into(), |holding| holding.gpus),
        unseen(node.cpus_allocated.into(), |holding| holding.cpus),
        Mebibytes(unseen(node.memory_allocated.0, |holding| holding.memory.0)),
    );
    let whole =
        holdings.iter().map(of_holding).sum::<f64>() + if others_hidden { hidden } else { 0.0 };
    let culprit = |holding: &Holding| Culprit {
        job: holding.job,
        gpus: stranded as f64 * (of_holding(holding) / whole),
        cause,
        estimated: others_hidden && hidden > 0.0
            || holdings
                .iter()
                .any(|holding| holding.estimated && of_holding(holding) > 0.0),
        proportional: (holding.gpus > 0).then(|| {
            let memory = Mebibytes(all_memory * holding.gpus / all_gpus);
            let in_whole_gib = if memory.gib() > 0 {
                Mebibytes::from_gib(memory.gib())
            } else {
                memory
            };
            ((all_cpus * holding.gpus / all_gpus).max(1), in_whole_gib)
        }),
    };
    worst_first(
        holdings
            .iter()
            .filter(|holding| of_holding(holding) > 1e-9)
            .map(culprit)
            .collect(),
    )
}
