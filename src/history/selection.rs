//! Which partitions of a snapshot the past is worked out for.

use crate::{analysis::Analysis, capacity::Scope, model::Name};

/// Up to so many partitions, all are worked out, so that asking for another one costs nothing.
/// Of more, only the one that is asked for is, so that time and memory do not grow with their number.
const FEW_PARTITIONS: usize = 16;

pub(super) struct Selection<'a> {
    pub scopes: Vec<&'a Scope>,
    /// The partitions that are not among `scopes`.
    pub left_out: Vec<Name>,
}

impl<'a> Selection<'a> {
    /// The selection for a reader of `partition`, or of the whole cluster for `None`.
    pub fn of(analysis: &'a Analysis, partition: Option<&str>) -> Self {
        let partitions = &analysis.snapshot().partitions;
        if partitions.len() <= FEW_PARTITIONS {
            return Self {
                scopes: analysis.scopes().collect(),
                left_out: Vec::new(),
            };
        }
        let mut left_out: Vec<Name> = partitions.iter().map(|it| it.name.clone()).collect();
        left_out.retain(|name| Some(name.as_str()) != partition);
        Self {
            scopes: analysis.scope(partition).into_iter().collect(),
            left_out,
        }
    }
}
