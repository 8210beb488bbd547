//! The viewer's limits as amounts in use, for the meters on the screen and for `slurmfrag mine`.

use super::{
    limit_words::{figure, plural},
    limits,
    line::{Line, Page, Tone},
};
use crate::{
    cluster::{Cluster, PartitionIndex},
    scheduling::{
        allowance::{Allowance, AppliedLimit},
        policy::{Limit, Owner, Scope},
    },
};

/// How much of one limit is in use.
#[derive(Debug)]
pub struct LimitUse {
    /// Such as `GPUs of account vision`, and then shorter forms.
    pub label: Vec<Line>,
    pub used: Option<u64>,
    pub max: u64,
    /// `11 of 14`.
    pub figures: Line,
    /// The partitions in which the limit binds.
    pub partitions: Vec<PartitionIndex>,
    pub is_license: bool,
    pub owner: Owner,
}

impl LimitUse {
    fn new(applied: &AppliedLimit) -> Self {
        let limit = &applied.limit;
        let used = match limit.taken() {
            Some(taken) => figure(limit, taken),
            None => "?".into(),
        };
        Self {
            label: labels(limit).into_iter().map(Line::from).collect(),
            used: limit.taken(),
            max: limit.max,
            figures: Line::of(used, Tone::Strong).dim(format!(" of {}", figure(limit, limit.max))),
            partitions: applied.partitions.clone(),
            is_license: matches!(limit.owner, Owner::License(_)),
            owner: limit.owner.clone(),
        }
    }

    /// From 0 to 1. It is 0 where Slurm hides the use.
    pub fn share_used(&self) -> f64 {
        self.used.unwrap_or(0) as f64 / self.max.max(1) as f64
    }
}

/// The limits that jobs use up together, the fullest first and the licenses last.
pub fn fullest_first(allowance: &Allowance) -> Vec<LimitUse> {
    let mut uses = Vec::new();
    for applied in &allowance.limits {
        if applied.limit.scope != Scope::PerJob {
            uses.push(LimitUse::new(applied));
        }
    }
    uses.sort_by(|one, other| other.share_used().total_cmp(&one.share_used()));
    uses.sort_by_key(|limit| limit.is_license);
    uses
}

/// The longest form first.
fn labels(limit: &Limit) -> Vec<String> {
    let what = plural(limit);
    match (&limit.owner, &limit.scope) {
        (Owner::License(name), _) => vec![what, name.to_string()],
        (Owner::Account(account), _) => vec![
            format!("{what} of account {account}"),
            format!("{account} {what}"),
        ],
        (Owner::User { account }, _) => vec![
            format!("your {what} in account {account}"),
            format!("your {what} in {account}"),
            format!("{what} in {account}"),
            format!("your {what}"),
        ],
        (Owner::Qos(qos), Scope::PerUser) => vec![
            format!("your {what} in QOS {qos}"),
            format!("your {what} in {qos}"),
            format!("{what} in {qos}"),
            format!("your {what}"),
        ],
        (Owner::Qos(qos), Scope::PerAccount) => {
            let account = limit.account.as_deref().unwrap_or("your account");
            vec![
                format!("{what} of {account} in QOS {qos}"),
                format!("{account} {what}"),
            ]
        }
        (Owner::Qos(qos), _) => vec![format!("{what} of QOS {qos}"), format!("{qos} {what}")],
    }
}

/// The viewer's fair share, and what is to be said about limits that are absent or unknown.
pub fn remarks(cluster: &Cluster, allowance: &Allowance) -> Page {
    let mut shares = Vec::new();
    for membership in &allowance.accounts {
        if let Some(share) = membership.fair_share {
            let share = Line::from(format!("{share:.2}"));
            shares.push(share.dim(format!(" in {}", membership.account)));
        }
    }
    let mut page = Page::new();
    if !shares.is_empty() {
        let shares = Line::join(shares, ", ");
        page.push(
            Line::of("Fair share ", Tone::Dim)
                .then(shares)
                .dim("; 1 is best."),
        );
    }
    for remark in limits::remarks(cluster, allowance) {
        page.push(Line::of(remark, Tone::Dim));
    }
    page
}
