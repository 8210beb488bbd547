//! What the viewer may use: accounts, QOS and partitions, and the limits that come with them.

use super::{
    policy::{self, Limit, Owner, Scope, Terms},
    request::admission::{self, Submitter},
};
use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{Association, LicenseRequest, Name, Policy, Query, Request},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Allowance {
    /// The default account comes first.
    pub accounts: Vec<Membership>,
    /// Accounts first, then QOS, then licenses.
    pub limits: Vec<AppliedLimit>,
    /// A limit that may bind the viewer's jobs is unknown, so `limits` may lack it.
    pub has_unknown_limits: bool,
    pub has_unknown_licenses: bool,
}

/// The viewer's place in one account.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Membership {
    pub account: Name,
    pub is_default: bool,
    /// `None` when slurmdbd did not answer.
    pub qos: Option<Vec<Name>>,
    pub default_qos: Option<Name>,
    /// The partitions that take the account's jobs under at least one of its QOS.
    pub partitions: Vec<PartitionIndex>,
    pub fair_share: Option<f64>,
}

/// A limit, and the partitions in which it binds some job of the viewer's.
#[derive(Clone, Debug, PartialEq)]
pub struct AppliedLimit {
    pub limit: Limit,
    pub partitions: Vec<PartitionIndex>,
}

/// Narrows an [`Allowance`] to one account or one partition.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filter<'a> {
    pub account: Option<&'a str>,
    pub partition: Option<PartitionIndex>,
}

#[derive(Debug, thiserror::Error)]
#[error("you have no account {account}; yours are: {}", own.join(", "))]
pub struct NotYourAccount {
    account: String,
    own: Vec<Name>,
}

impl Allowance {
    /// Tries each of the viewer's accounts and QOS in each partition, as `fit` would a job. A limit
    /// that another displaces everywhere is thus left out.
    pub fn of_viewer(cluster: &Cluster, filter: Filter) -> Result<Self, NotYourAccount> {
        let mut allowance = Self::default();
        let snapshot = &cluster.snapshot;
        let mut knows_accounts = false;
        if let (Some(policy), Some(viewer)) = (&snapshot.policy, &snapshot.viewer) {
            knows_accounts = policy.user(&viewer.user).is_some();
            for account in chosen_accounts(policy, &viewer.user, filter.account)? {
                allowance.add_account(cluster, policy, &viewer.user, account, filter.partition);
            }
        }
        if !knows_accounts {
            allowance.has_unknown_limits =
                snapshot.settings.is_none() || Terms::default().has_unknown_limits(cluster, None);
        }
        allowance.accounts.sort_by_key(|own| !own.is_default);
        allowance
            .limits
            .sort_by_key(|applied| matches!(applied.limit.owner, Owner::Qos(_)));
        allowance.add_licenses(cluster);
        allowance.has_unknown_licenses = snapshot.gap(Query::Licenses).is_some();
        Ok(allowance)
    }

    fn add_account(
        &mut self,
        cluster: &Cluster,
        policy: &Policy,
        user: &Name,
        account: Name,
        only: Option<PartitionIndex>,
    ) {
        let mut membership = Membership {
            is_default: policy.default_account(user) == Some(&account),
            account,
            ..Membership::default()
        };
        for (index, partition) in cluster.partitions() {
            if only.is_some_and(|only| only != index) {
                continue;
            }
            let Some(row) = policy.association(user, &membership.account, &partition.name) else {
                continue;
            };
            membership.fair_share = membership.fair_share.or(row.fair_share);
            if row.qos.is_some() {
                membership.qos.get_or_insert_default();
            }
            for qos in qos_to_try(row) {
                let Some(terms) = admitted_terms(cluster, user, row, qos.clone(), index) else {
                    continue;
                };
                if qos.is_none() && membership.default_qos.is_none() {
                    membership.default_qos = terms.qos_name.clone();
                }
                if let (Some(list), Some(name)) = (&mut membership.qos, &terms.qos_name) {
                    push_new(list, name.clone());
                }
                push_new(&mut membership.partitions, index);
                self.has_unknown_limits |= terms.has_unknown_limits(cluster, Some(partition));
                for limit in policy::limits_of(cluster, &terms, &[]) {
                    self.add_limit(limit, index);
                }
            }
        }
        self.accounts.push(membership);
    }

    fn add_limit(&mut self, limit: Limit, partition: PartitionIndex) {
        let mut known = self.limits.iter_mut();
        match known.find(|known| is_same_limit(&known.limit, &limit)) {
            Some(known) => push_new(&mut known.partitions, partition),
            None => self.limits.push(AppliedLimit {
                limit,
                partitions: vec![partition],
            }),
        }
    }

    fn add_licenses(&mut self, cluster: &Cluster) {
        let policy = cluster.snapshot.policy.as_ref();
        let pools = policy.and_then(|policy| policy.licenses.as_deref());
        let one_of_each: Vec<LicenseRequest> = pools
            .unwrap_or_default()
            .iter()
            .map(|pool| LicenseRequest {
                name: pool.name.clone(),
                count: 1,
            })
            .collect();
        for limit in policy::limits_of(cluster, &Terms::default(), &one_of_each) {
            self.limits.push(AppliedLimit {
                limit,
                partitions: cluster.partitions().map(|(index, _)| index).collect(),
            });
        }
    }

    /// Whether `applied` binds in every partition that the viewer may use.
    pub fn binds_everywhere(&self, applied: &AppliedLimit) -> bool {
        let mut usable = self.accounts.iter().flat_map(|own| &own.partitions);
        usable.all(|partition| applied.partitions.contains(partition))
    }
}

/// The accounts of `user`, or only the one that was `asked` for.
fn chosen_accounts(
    policy: &Policy,
    user: &str,
    asked: Option<&str>,
) -> Result<Vec<Name>, NotYourAccount> {
    let mut own = Vec::new();
    for row in policy.associations_of(user) {
        push_new(&mut own, row.account.clone());
    }
    let Some(asked) = asked else {
        return Ok(own);
    };
    match own.iter().find(|name| name.eq_ignore_ascii_case(asked)) {
        Some(account) => Ok(vec![account.clone()]),
        None if own.is_empty() => Ok(own),
        None => Err(NotYourAccount {
            account: asked.into(),
            own,
        }),
    }
}

/// `None`, which stands for the default QOS, and then each QOS that `row` allows.
fn qos_to_try(row: &Association) -> impl Iterator<Item = Option<Name>> {
    let allowed = row.qos.iter().flatten().cloned().map(Some);
    std::iter::once(None).chain(allowed)
}

/// The terms of a job of `user` under `row` and `qos`, unless `partition` would not take it.
fn admitted_terms<'a>(
    cluster: &'a Cluster,
    user: &Name,
    row: &Association,
    qos: Option<Name>,
    partition: PartitionIndex,
) -> Option<Terms<'a>> {
    let partition = Some(cluster.partition(partition));
    let request = Request {
        account: Some(row.account.clone()),
        qos,
        ..Request::default()
    };
    let terms = Terms::of_request(cluster, &request, Some(user), partition).ok()?;
    let submitter = Submitter {
        user: Some(user),
        account: terms.account.as_ref(),
        qos: terms.qos_name.as_ref(),
    };
    admission::check(cluster, &request, partition, submitter).ok()?;
    Some(terms)
}

/// Whether two jobs' limits are one and the same, though the jobs may be in different accounts.
fn is_same_limit(one: &Limit, other: &Limit) -> bool {
    one.owner == other.owner
        && one.scope == other.scope
        && one.measure == other.measure
        && one.resource == other.resource
        && one.max == other.max
        && (one.scope != Scope::PerAccount || one.account == other.account)
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
