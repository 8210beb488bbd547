//! How much idle capacity is on the nodes that a job fits on, for many jobs at little cost each.

use std::{cmp::Reverse, collections::BTreeMap};

use super::need::{IdleResources, PerNodeNeed};
use crate::model::Mebibytes;

/// What is idle on one node.
pub(super) struct IdleNode<'a> {
    pub idle: IdleResources<'a>,
    /// The idle GPUs, or the idle CPUs where those are what is measured.
    pub amount: u64,
}

/// For each of `needs`, the amount in all the `idle_nodes` that it fits on, added up.
pub(super) fn total(mut needs: Vec<PerNodeNeed>, mut idle_nodes: Vec<IdleNode>) -> u128 {
    needs.sort_unstable_by_key(|need| (gpu_need(need), Reverse(need.memory)));
    idle_nodes.sort_unstable_by_key(|node| Reverse(node.idle.memory()));
    needs
        .chunk_by(|one, next| gpu_need(one) == gpu_need(next))
        .map(|alike| total_for_one_kind(alike, &idle_nodes))
        .sum()
}

/// All of `need` but its CPUs and memory.
fn gpu_need<'a>(need: &PerNodeNeed<'a>) -> impl Ord + use<'a> {
    (need.gpus, need.model, need.exclusive)
}

/// The [`total`] for `needs` that differ only in CPUs and memory. Both lists are in order of falling
/// memory, so one pass over the nodes serves every need.
fn total_for_one_kind(needs: &[PerNodeNeed], idle_nodes: &[IdleNode]) -> u128 {
    let mut unseen = idle_nodes.iter().peekable();
    let mut amount_by_idle_cpus: BTreeMap<u64, u64> = BTreeMap::new();
    let mut total = 0;
    for equal_needs in needs.chunk_by(PerNodeNeed::eq) {
        let need = &equal_needs[0];
        let gpus_alone = PerNodeNeed {
            cpus: 0,
            memory: Mebibytes::ZERO,
            ..*need
        };
        while let Some(node) = unseen.next_if(|node| node.idle.has_memory(need.memory)) {
            if gpus_alone.fits(&node.idle) {
                *amount_by_idle_cpus.entry(node.idle.cpus()).or_default() += node.amount;
            }
        }
        let with_enough_cpus = amount_by_idle_cpus.range(need.cpus..);
        let fitting: u64 = with_enough_cpus.map(|(_, amount)| amount).sum();
        total += u128::from(fitting) * equal_needs.len() as u128;
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Gres, Name, Node};

    const MODELS: [Name; 2] = [Name::new_static("a100"), Name::new_static("h200")];

    fn random_node(random: &mut fastrand::Rng) -> Node {
        let used = random.u32(..=4);
        let mut node = Node::new("n".into(), Name::from("MIXED").into());
        node.cpus = 8;
        node.cpus_allocated = random.u32(..=8);
        node.memory = Mebibytes(random.u64(..8));
        node.gpus_used = Some(used);
        node.gres.push(Gres {
            name: "gpu".into(),
            model: random.choice(MODELS),
            total: 4,
            used: Some(used.into()),
            ..Gres::default()
        });
        node
    }

    #[test]
    fn it_equals_trying_every_need_on_every_node() {
        let mut random = fastrand::Rng::with_seed(1);
        let models = MODELS;
        for schedules_memory in [true, false] {
            let nodes: Vec<Node> = (0..200).map(|_| random_node(&mut random)).collect();
            let mut idle_nodes = Vec::new();
            for node in &nodes {
                let idle = IdleResources::of(node, schedules_memory);
                let amount = random.u64(1..5);
                idle_nodes.push(IdleNode { idle, amount });
            }
            let mut needs = Vec::new();
            let mut expected = 0;
            for _ in 0..500 {
                let need = PerNodeNeed {
                    gpus: random.u64(..=4),
                    model: models.get(random.usize(..4)),
                    cpus: random.u64(..=8),
                    memory: Mebibytes(random.u64(..8)),
                    exclusive: random.bool(),
                };
                let fitting = idle_nodes.iter().filter(|node| need.fits(&node.idle));
                expected += u128::from(fitting.map(|node| node.amount).sum::<u64>());
                needs.push(need);
            }
            assert!(expected > 0);
            assert_eq!(total(needs, idle_nodes), expected);
        }
    }
}
