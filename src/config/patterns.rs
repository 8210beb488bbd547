//! A site's own rules for which GRES entries count as what.

use regex::{Captures, Regex};

use crate::model::{GPU, Name};

/// The config's `gres_patterns`, and the patterns under `partitions`.
#[derive(Clone, Debug, Default)]
pub struct GresPatterns {
    general: Vec<GeneralPattern>,
    /// On a partition's nodes, these are tried before the general ones.
    by_partition: Vec<PartitionPattern>,
}

#[derive(Clone, Debug)]
struct GeneralPattern {
    /// The name that matching entries are counted under.
    resource: Name,
    /// Without a regex, the entries match that Slurm itself calls `resource`.
    regex: Option<Regex>,
}

#[derive(Clone, Debug)]
struct PartitionPattern {
    partition: Name,
    resource: Name,
    regex: Regex,
}

impl GresPatterns {
    /// Gives `resource` this pattern in place of any that it had.
    pub(super) fn set(&mut self, resource: &str, regex: Option<Regex>) {
        self.general.retain(|pattern| pattern.resource != resource);
        self.general.push(GeneralPattern {
            resource: resource.into(),
            regex,
        });
    }

    /// Makes `resource` known, and keeps any pattern that an earlier file gave it.
    pub(super) fn declare(&mut self, resource: &str) {
        if !self
            .general
            .iter()
            .any(|pattern| pattern.resource == resource)
        {
            self.set(resource, None);
        }
    }

    /// Gives `partition` this pattern in place of any that it had. `None` leaves it with none.
    pub(super) fn set_for(&mut self, partition: &str, resource: &str, regex: Option<Regex>) {
        self.by_partition
            .retain(|pattern| pattern.partition != partition);
        if let Some(regex) = regex {
            self.by_partition.push(PartitionPattern {
                partition: partition.into(),
                resource: resource.into(),
                regex,
            });
        }
    }

    /// The names other than `gpu` that get bars and figures.
    pub fn extras(&self) -> impl Iterator<Item = &Name> {
        self.general
            .iter()
            .map(|pattern| &pattern.resource)
            .filter(|name| *name != GPU)
    }

    /// Matches a GRES `entry`, without its tail in parentheses, of a node in `partitions`. Returns
    /// the resource that the entry counts as, and the count if the pattern captured one. `None`
    /// means that no pattern matches, and leaves the entry to the built-in grammar.
    pub fn claim(&self, entry: &str, partitions: &[Name]) -> Option<(&Name, Option<u64>)> {
        for pattern in &self.by_partition {
            if partitions.contains(&pattern.partition)
                && let Some(captures) = pattern.regex.captures(entry)
            {
                return Some((&pattern.resource, last_number(&captures)));
            }
        }
        for pattern in &self.general {
            if let Some(regex) = &pattern.regex
                && let Some(captures) = regex.captures(entry)
            {
                return Some((&pattern.resource, last_number(&captures)));
            }
        }
        None
    }
}

/// The value of the last group that captured a number.
fn last_number(captures: &Captures) -> Option<u64> {
    let groups = captures.iter().skip(1).flatten();
    groups
        .filter_map(|group| group.as_str().parse().ok())
        .last()
}
