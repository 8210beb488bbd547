//! Joins what the controller shows to what slurmdbd has shown. Where both tell, the controller
//! wins, since it is the one that enforces.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::records::{self, Entry, Numbered, QosRecord, Sections};
use crate::{
    model::{Association, GroupLimits, Name, Policy, PolicyUser, Qos, Settings, Snapshot, Usage},
    slurm::{Parsed, RecordError, SkippedRecords},
};

pub fn join(sections: &Sections, snapshot: &mut Snapshot) -> SkippedRecords {
    let mut rows = Parsed::default();
    for fields in sections.associations() {
        rows.push(
            fields.raw("Account").unwrap_or_default(),
            records::association(&fields),
        );
    }
    let settings = snapshot.settings.as_ref();
    let mut skipped = rows.skipped;
    if !settings.is_some_and(uses_fair_tree) {
        for row in &mut rows.records {
            row.fair_share = None;
        }
    }
    let policy = snapshot.policy.get_or_insert_default();
    join_associations(policy, rows.records);
    if skipped.count == 0 {
        let viewer = snapshot.viewer.as_ref().map(|viewer| viewer.user.clone());
        list_users(policy, sections, viewer);
    }

    let subjects = Subjects::new(policy, sections);
    let mut all_qos = Vec::new();
    for record in sections.qos() {
        match joined_qos(&record, policy.qos(record.name()), &subjects) {
            Ok(qos) => all_qos.push(qos),
            Err(error) => {
                skipped.add(record.name(), &error);
                all_qos.extend(policy.qos(record.name()).cloned());
            }
        }
    }
    if !all_qos.is_empty() {
        policy.qos = Some(all_qos);
    }
    // Where limits are not enforced, the controller counts nothing and prints zeros.
    if settings.is_some_and(|settings| !settings.enforces("limits")) {
        forget_usage(policy);
    }
    skipped
}

/// Under the other algorithms the controller works a factor out only when a job needs it.
fn uses_fair_tree(settings: &Settings) -> bool {
    settings.multifactor.as_ref().is_some_and(|weights| {
        let is_classic = weights.has_flag("NO_FAIR_TREE") || weights.has_flag("DEPTH_OBLIVIOUS");
        weights.fair_share_weight > 0 && !is_classic
    })
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RowKey {
    account: Name,
    user: Option<Name>,
    partition: Option<Name>,
}

impl RowKey {
    fn of(row: &Association) -> Self {
        Self {
            account: row.account.clone(),
            user: row.user.clone(),
            partition: row.partition.clone(),
        }
    }
}

fn join_associations(policy: &mut Policy, shown: Vec<Association>) {
    let mut rows = BTreeMap::new();
    for row in policy.associations.drain(..) {
        rows.insert(RowKey::of(&row), row);
    }
    for mut row in shown {
        let key = RowKey::of(&row);
        if let Some(stored) = rows.remove(&key) {
            row.qos = stored.qos;
            row.default_qos = stored.default_qos;
        }
        if let (None, Some(parent)) = (&row.user, &row.parent) {
            policy
                .account_parents
                .insert(row.account.clone(), parent.clone());
        }
        rows.insert(key, row);
    }
    policy.associations = rows.into_values().collect();
}

/// Nothing hides the viewer's own rows, so a viewer without any is known to have none.
fn list_users(policy: &mut Policy, sections: &Sections, viewer: Option<Name>) {
    let mut default_accounts: BTreeMap<Name, Option<Name>> = BTreeMap::new();
    default_accounts.extend(viewer.map(|viewer| (viewer, None)));
    for row in &policy.associations {
        if let Some(user) = &row.user {
            let default_account = default_accounts.entry(user.clone()).or_default();
            if row.is_default {
                *default_account = Some(row.account.clone());
            }
        }
    }
    for fields in sections.users() {
        let user = Numbered::of(fields.raw("UserName").unwrap_or_default()).name;
        if let (Some(known), Some(account)) =
            (default_accounts.get_mut(user), fields.get("DefAccount"))
        {
            *known = Some(account.into());
        }
    }
    for row in &mut policy.associations {
        if let Some(user) = &row.user {
            row.is_default = default_accounts[user].as_ref() == Some(&row.account);
        }
    }
    let listed = |(name, default_account)| PolicyUser {
        name,
        default_account,
    };
    policy.users = default_accounts.into_iter().map(listed).collect();
}

/// The users and accounts whose use of each QOS is kept. The controller lists everybody's.
struct Subjects {
    users: BTreeSet<Name>,
    accounts: BTreeSet<Name>,
    users_by_uid: HashMap<Name, Name>,
}

impl Subjects {
    fn new(policy: &Policy, sections: &Sections) -> Self {
        let mut users_by_uid = HashMap::new();
        for fields in sections.users().chain(sections.associations()) {
            let user = Numbered::of(fields.raw("UserName").unwrap_or_default());
            if let Some(uid) = user.number {
                users_by_uid.insert(Name::from(uid), Name::from(user.name));
            }
        }
        let user_rows = policy.associations.iter().filter(|row| row.user.is_some());
        Self {
            users: policy.users.iter().map(|user| user.name.clone()).collect(),
            accounts: user_rows.map(|row| row.account.clone()).collect(),
            users_by_uid,
        }
    }

    fn use_by_user(&self, entries: &[Entry]) -> BTreeMap<Name, Usage> {
        let mut by_user = BTreeMap::new();
        // Before 23.02 an entry has only a uid, so a user whose uid is hidden cannot be found.
        if entries
            .iter()
            .all(|entry| Numbered::of(entry.key).number.is_some())
        {
            by_user.extend(
                self.users
                    .iter()
                    .map(|user| (user.clone(), Usage::default())),
            );
        }
        for user in self
            .users_by_uid
            .values()
            .filter(|user| self.users.contains(*user))
        {
            by_user.insert(user.clone(), Usage::default());
        }
        for entry in entries {
            let key = Numbered::of(entry.key);
            let by_uid = self.users_by_uid.get(key.number.unwrap_or(key.name));
            if let Some(usage) = by_user.get_mut(by_uid.map_or(key.name, Name::as_str)) {
                *usage = entry.metered().usage;
            }
        }
        by_user
    }

    fn use_by_account(&self, entries: &[Entry]) -> BTreeMap<Name, Usage> {
        let mut by_account = BTreeMap::new();
        by_account.extend(
            self.accounts
                .iter()
                .map(|account| (account.clone(), Usage::default())),
        );
        for entry in entries {
            if let Some(usage) = by_account.get_mut(entry.key) {
                *usage = entry.metered().usage;
            }
        }
        by_account
    }
}

fn joined_qos(
    record: &QosRecord,
    stored: Option<&Qos>,
    subjects: &Subjects,
) -> Result<Qos, RecordError> {
    let mut qos = record.qos()?;
    let users = record.users();
    let accounts = record.accounts();
    qos.rules = stored.and_then(|stored| stored.rules.clone());
    qos.per_user = shared_limits(&users, stored.and_then(|stored| stored.per_user.as_ref()));
    qos.per_account = shared_limits(
        &accounts,
        stored.and_then(|stored| stored.per_account.as_ref()),
    );
    if let Some(usage) = &mut qos.usage {
        usage.by_user = subjects.use_by_user(&users);
        usage.by_account = subjects.use_by_account(&accounts);
    }
    Ok(qos)
}

/// Every entry shows the same limits. Those on running minutes are shown only from 24.11.
fn shared_limits(entries: &[Entry], stored: Option<&GroupLimits>) -> Option<GroupLimits> {
    let Some(entry) = entries.first() else {
        return stored.cloned();
    };
    let mut limits = entry.metered().limits;
    if let Some(stored) = stored
        && limits.tres_run_minutes.is_empty()
    {
        limits.tres_run_minutes = stored.tres_run_minutes.clone();
    }
    Some(limits)
}

fn forget_usage(policy: &mut Policy) {
    for row in &mut policy.associations {
        row.usage = None;
    }
    for qos in policy.qos.iter_mut().flatten() {
        qos.usage = None;
    }
}
