//! Completes partitions, accounts, QOS and GPU models in a line of sbatch's options.

use std::collections::BTreeSet;

use crate::{
    analysis::Analysis,
    model::{Name, Snapshot},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Partition,
    Account,
    Qos,
    /// `gpu:MODEL:COUNT`.
    Gres,
    /// `MODEL:COUNT`.
    Model,
}

const OPTIONS: [(&str, Kind); 11] = [
    ("-p", Kind::Partition),
    ("--partition", Kind::Partition),
    ("-A", Kind::Account),
    ("--account", Kind::Account),
    ("-q", Kind::Qos),
    ("--qos", Kind::Qos),
    ("--gres", Kind::Gres),
    ("-G", Kind::Model),
    ("--gpus", Kind::Model),
    ("--gpus-per-node", Kind::Model),
    ("--gpus-per-task", Kind::Model),
];

#[derive(Debug, Default)]
pub struct Completion {
    /// What all the matches have in common beyond the typed text.
    pub addition: String,
    pub matches: Vec<Name>,
}

/// The kind of value that `line` ends in, and as much of it as is typed.
fn value_at_end(line: &str) -> Option<(Kind, &str)> {
    let (earlier, word) = line.rsplit_once(' ').unwrap_or(("", line));
    let previous = earlier.split_whitespace().next_back();
    for (option, kind) in OPTIONS {
        if previous == Some(option) {
            return Some((kind, word));
        }
        let joint = if option.starts_with("--") { "=" } else { "" };
        if let Some(rest) = word.strip_prefix(option)
            && let Some(value) = rest.strip_prefix(joint)
        {
            return Some((kind, value));
        }
    }
    None
}

fn names(analysis: &Analysis, kind: Kind) -> BTreeSet<Name> {
    let snapshot = analysis.snapshot();
    let models = analysis.whole().models.iter();
    let models = models.filter_map(|figures| figures.model.as_ref());
    match kind {
        Kind::Partition => snapshot
            .partitions
            .iter()
            .map(|it| it.name.clone())
            .collect(),
        Kind::Gres => models.map(|model| format!("gpu:{model}:").into()).collect(),
        Kind::Model => models.map(|model| format!("{model}:").into()).collect(),
        Kind::Account => own_names(snapshot).accounts,
        Kind::Qos => own_names(snapshot).qos,
    }
}

/// The accounts and QOS that the viewer is known to have.
#[derive(Default)]
struct OwnNames {
    accounts: BTreeSet<Name>,
    qos: BTreeSet<Name>,
}

/// The viewer's jobs tell some of the names even where slurmdbd does not answer.
fn own_names(snapshot: &Snapshot) -> OwnNames {
    let mut names = OwnNames::default();
    for job in snapshot.known_jobs() {
        if snapshot.is_mine(job) {
            names.accounts.extend(job.account.clone());
            names.qos.extend(job.qos.clone());
        }
    }
    if let (Some(policy), Some(viewer)) = (&snapshot.policy, &snapshot.viewer) {
        for association in policy.associations_of(&viewer.user) {
            names.accounts.insert(association.account.clone());
            names.qos.extend(association.qos.iter().flatten().cloned());
        }
    }
    names
}

/// Completes the end of `line`.
pub fn complete(analysis: &Analysis, line: &str) -> Completion {
    let Some((kind, value)) = value_at_end(line) else {
        return Completion::default();
    };
    let typed = value.rsplit(',').next().unwrap_or(value);
    let mut matches: Vec<Name> = names(analysis, kind).into_iter().collect();
    matches.retain(|name| name.starts_with(typed));
    let mut common = matches.first().map_or(String::new(), Name::to_string);
    while !matches.iter().all(|name| name.starts_with(&common)) {
        common.pop();
    }
    Completion {
        addition: common.strip_prefix(typed).unwrap_or_default().into(),
        matches,
    }
}
