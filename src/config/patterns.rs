//! A site's own rules for which GRES entries count as what.

use regex::Regex;

use crate::model::{GPU, Name};

#[derive(Clone, Debug, Default)]
pub struct GresPatterns {
    /// By the name that matches are counted under. Without a regex, the name itself matches.
    named: Vec<(Name, Option<Regex>)>,
    /// Partition, name and regex. These come first on that partition's nodes.
    by_partition: Vec<(Name, Name, Regex)>,
}

impl GresPatterns {
    pub(super) fn set(&mut self, name: &str, regex: Option<Regex>) {
        self.named.retain(|(known, _)| known != name);
        self.named.push((name.into(), regex));
    }

    pub(super) fn declare(&mut self, name: &str) {
        if !self.named.iter().any(|(known, _)| known == name) {
            self.set(name, None);
        }
    }

    pub(super) fn set_for(&mut self, partition: &str, name: &str, regex: Option<Regex>) {
        self.by_partition.retain(|(known, ..)| known != partition);
        self.by_partition
            .extend(regex.map(|regex| (partition.into(), name.into(), regex)));
    }

    /// The names other than `gpu` that get bars and figures.
    pub fn extras(&self) -> impl Iterator<Item = &Name> {
        self.named
            .iter()
            .map(|(name, _)| name)
            .filter(|name| *name != GPU)
    }

    /// What `entry`, less its parenthesised tail, counts as on a node in `partitions`, and the
    /// count that the pattern captured. `None` leaves it to the built-in grammar.
    pub fn claim(&self, entry: &str, partitions: &[Name]) -> Option<(&Name, Option<u64>)> {
        let local = self
            .by_partition
            .iter()
            .filter(|rule| partitions.contains(&rule.0))
            .map(|rule| (&rule.1, &rule.2));
        let general = self
            .named
            .iter()
            .filter_map(|(name, regex)| Some((name, regex.as_ref()?)));
        local.chain(general).find_map(|(name, regex)| {
            let captures = regex.captures(entry)?;
            let count = captures
                .iter()
                .skip(1)
                .flatten()
                .filter_map(|group| group.as_str().parse().ok())
                .last();
            Some((name, count))
        })
    }
}
