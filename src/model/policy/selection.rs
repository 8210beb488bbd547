//! Cutting a policy down to what bears on some users.

use std::collections::{BTreeMap, HashSet};

use super::{
    limits::Usage,
    qos::{Qos, QosUsage},
    site::Policy,
};
use crate::model::{Job, Name, Viewer};

impl Policy {
    /// The part that bears on `users`. With none, only what is the same for everyone is left.
    pub fn for_users(&self, users: &[&str]) -> Self {
        let is_wanted = |user: &Name| users.contains(&user.as_str());
        let mut own_accounts = HashSet::new();
        for row in &self.associations {
            if row.user.as_ref().is_some_and(is_wanted) {
                own_accounts.insert(row.account.as_str());
            }
        }
        let accounts: HashSet<&str> = own_accounts
            .iter()
            .flat_map(|account| self.accounts_upward(account))
            .collect();
        let associations = self.associations.iter().filter(|row| match &row.user {
            Some(user) => is_wanted(user),
            None => accounts.contains(row.account.as_str()),
        });
        let qos_for_users = |qos: &Qos| Qos {
            name: qos.name.clone(),
            priority: qos.priority,
            preempt_mode: qos.preempt_mode.clone(),
            min_priority_to_reserve: qos.min_priority_to_reserve,
            rules: qos.rules.clone(),
            group: qos.group.clone(),
            per_job: qos.per_job.clone(),
            per_user: qos.per_user.clone(),
            per_account: qos.per_account.clone(),
            usage: qos.usage.as_ref().map(|usage| QosUsage {
                total: usage.total.clone(),
                by_user: pick(&usage.by_user, users.iter().copied()),
                by_account: pick(&usage.by_account, own_accounts.iter().copied()),
            }),
        };
        let known_users = self.users.iter().filter(|user| is_wanted(&user.name));
        Self {
            users: known_users.cloned().collect(),
            associations: associations.cloned().collect(),
            account_parents: self.account_parents.clone(),
            qos: self
                .qos
                .as_ref()
                .map(|all| all.iter().map(qos_for_users).collect()),
            licenses: self.licenses.clone(),
            max_association_priority: self.max_association_priority,
            usage_read_at: self.usage_read_at,
        }
    }

    /// Drops the parents of accounts that neither an association nor one of `jobs` is under.
    pub fn drop_unused_accounts(&mut self, jobs: &[Job]) {
        let mut in_use: HashSet<&str> = HashSet::new();
        in_use.extend(jobs.iter().filter_map(|job| job.account.as_deref()));
        in_use.extend(self.associations.iter().map(|row| row.account.as_str()));
        let mut parents = BTreeMap::new();
        for account in in_use
            .into_iter()
            .flat_map(|account| self.accounts_upward(account))
        {
            if let Some(parent) = self.account_parents.get(account) {
                parents.insert(Name::from(account), parent.clone());
            }
        }
        self.account_parents = parents;
    }

    /// The accounts that `user` has an association in, each followed by those above it.
    pub fn accounts_of(&self, user: &str) -> Vec<Name> {
        let mut accounts: Vec<Name> = Vec::new();
        for row in self.associations_of(user) {
            for account in self.accounts_upward(&row.account) {
                if !accounts.iter().any(|known| known == account) {
                    accounts.push(account.into());
                }
            }
        }
        accounts
    }

    /// Gives `viewer` the accounts and QOS that partitions admit users by, where they are known.
    pub fn fill_in(&self, viewer: &mut Viewer) {
        let rows: Vec<_> = self.associations_of(&viewer.user).collect();
        // Where associations are not enforced, a user who has none may still submit.
        if rows.is_empty() {
            return;
        }
        let reaches_root = |account| self.accounts_upward(account).last() == Some("root");
        if rows.iter().all(|row| reaches_root(&row.account)) {
            viewer.accounts = Some(self.accounts_of(&viewer.user));
        }
        let lists: Option<Vec<_>> = rows.iter().map(|row| row.qos.clone()).collect();
        if let Some(lists) = lists {
            let mut qos = lists.concat();
            qos.sort();
            qos.dedup();
            viewer.qos = Some(qos);
        }
    }
}

fn pick<'a>(
    usage: &BTreeMap<Name, Usage>,
    names: impl Iterator<Item = &'a str>,
) -> BTreeMap<Name, Usage> {
    let entries = names.filter_map(|name| usage.get_key_value(name));
    entries
        .map(|(name, used)| (name.clone(), used.clone()))
        .collect()
}
