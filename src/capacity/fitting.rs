//! How much idle capacity is on the nodes that a job fits on, for many jobs at little cost each.

use std::{cmp::Reverse, collections::BTreeMap};

use super::need::{IdleResources, PerNodeNeed};
use crate::model::Mebibytes;

/// What is idle on one node.
pub(super) struct Piece<'a> {
    pub idle: IdleResources<'a>,
    /// The idle GPUs, or the idle CPUs where those are what is measured.
    pub amount: u64,
}

/// For each of `needs`, the amount in all the `pieces` that it fits on, added up.
pub(super) fn total(mut needs: Vec<PerNodeNeed>, mut pieces: Vec<Piece>) -> u128 {
    needs.sort_unstable_by_key(|need| (kind(need), Reverse(need.memory)));
    pieces.sort_unstable_by_key(|piece| Reverse(piece.idle.memory()));
    needs
        .chunk_by(|one, next| kind(one) == kind(next))
        .map(|alike| total_for_one_kind(alike, &pieces))
        .sum()
}

/// All of `need` but its CPUs and memory.
fn kind<'a>(need: &PerNodeNeed<'a>) -> impl Ord + use<'a> {
    (need.gpus, need.model, need.exclusive)
}

/// The [`total`] for `needs` that differ only in CPUs and memory. Both lists are in order of falling
/// memory, so one pass over the pieces serves every need.
fn total_for_one_kind(needs: &[PerNodeNeed], pieces: &[Piece]) -> u128 {
    let mut unseen = pieces.iter().peekable();
    let mut amount_by_idle_cpus: BTreeMap<u64, u64> = BTreeMap::new();
    let mut total = 0;
    for equal_needs in needs.chunk_by(PerNodeNeed::eq) {
        let need = &equal_needs[0];
        let gpus_alone = PerNodeNeed {
            cpus: 0,
            memory: Mebibytes::ZERO,
            ..*need
        };
        while let Some(piece) = unseen.next_if(|piece| piece.idle.has_memory(need.memory)) {
            if gpus_alone.fits(&piece.idle) {
                *amount_by_idle_cpus.entry(piece.idle.cpus()).or_default() += piece.amount;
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
            let mut pieces = Vec::new();
            for node in &nodes {
                let idle = IdleResources::of(node, schedules_memory);
                let amount = random.u64(1..5);
                pieces.push(Piece { idle, amount });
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
                let fitting = pieces.iter().filter(|piece| need.fits(&piece.idle));
                expected += u128::from(fitting.map(|piece| piece.amount).sum::<u64>());
                needs.push(need);
            }
            assert!(expected > 0);
            assert_eq!(total(needs, pieces), expected);
        }
    }
}
