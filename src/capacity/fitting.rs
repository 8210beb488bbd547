//! How much idle capacity is on the nodes that a job fits on, for many jobs at little cost each.

use super::need::{IdleResources, PerNodeNeed};
use crate::model::Mebibytes;

/// Needs that differ only in their memory fit on the same nodes up to some amount of it. One pass
/// over the nodes therefore serves all of them, if they are asked about one after another.
pub(super) struct FittingAmounts<'a> {
    /// Each kind of idle space with its amount, in order of falling memory.
    pieces: Vec<&'a (IdleResources<'a>, u64)>,
    /// The need that `totals` is for, with no memory.
    last_need: Option<PerNodeNeed<'a>>,
    /// For each number of first pieces, the amount in those of them that `last_need` fits on.
    totals: Vec<u64>,
}

impl<'a> FittingAmounts<'a> {
    pub fn among(pieces: &'a [(IdleResources<'a>, u64)]) -> Self {
        let mut pieces: Vec<_> = pieces.iter().collect();
        pieces.sort_by_key(|(idle, _)| std::cmp::Reverse(idle.memory()));
        Self {
            pieces,
            last_need: None,
            totals: Vec::new(),
        }
    }

    pub fn for_need(&mut self, need: &PerNodeNeed<'a>) -> u64 {
        let without_memory = PerNodeNeed {
            memory: Mebibytes(0),
            ..need.clone()
        };
        if self.last_need.as_ref() != Some(&without_memory) {
            self.add_up_for(&without_memory);
            self.last_need = Some(without_memory);
        }
        let with_enough_memory = self
            .pieces
            .partition_point(|(idle, _)| idle.memory().is_none_or(|memory| need.memory <= memory));
        self.totals[with_enough_memory]
    }

    fn add_up_for(&mut self, need: &PerNodeNeed) {
        let mut total = 0;
        self.totals.clear();
        self.totals.push(total);
        for (idle, amount) in &self.pieces {
            if need.fits(idle) {
                total += amount;
            }
            self.totals.push(total);
        }
    }
}
