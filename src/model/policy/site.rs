//! As much of a site's policy as bears on a few users.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{association::Association, license::License, qos::Qos};
use crate::model::{Name, Time, is_default};

/// The associations of a few users and of the accounts above them, with every QOS and license.
///
/// Use is as of the snapshot's queue: what jobs have started or ended since `usage_read_at` is
/// already counted in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Policy {
    /// The users whose associations are all here. Those of anyone else are unknown.
    pub users: Vec<PolicyUser>,
    pub associations: Vec<Association>,
    /// The account above each account, for those in `associations` and in the queue, as far as
    /// Slurm shows them.
    #[serde(skip_serializing_if = "is_default")]
    pub account_parents: BTreeMap<Name, Name>,
    /// Every QOS of the cluster. `null` when they are unknown.
    pub qos: Option<Vec<Qos>>,
    /// `null` when they are unknown.
    pub licenses: Option<Vec<License>>,
    /// The largest priority of any association. Left out where it is unknown or has no weight.
    #[serde(skip_serializing_if = "is_default")]
    pub max_association_priority: Option<u32>,
    /// When the controller last told the use of the limits.
    #[serde(skip_serializing_if = "is_default")]
    pub usage_read_at: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PolicyUser {
    pub name: Name,
    /// `null` when the user has none, or it is unknown.
    pub default_account: Option<Name>,
}

/// An association and the accounts above it: the rows whose `Grp` limits bind its jobs.
#[derive(Clone, Debug, PartialEq)]
pub struct Lineage<'a> {
    /// From the association upward.
    pub rows: Vec<&'a Association>,
    /// False when Slurm hides an account on the way up, whose limits are then unknown.
    pub is_complete: bool,
}

/// No site nests accounts this deep. It ends the walk up a tree that loops.
const MAX_DEPTH: usize = 64;

impl Policy {
    /// `None` when the user's associations are unknown.
    pub fn user(&self, name: &str) -> Option<&PolicyUser> {
        self.users.iter().find(|user| user.name == name)
    }

    pub fn default_account(&self, user: &str) -> Option<&Name> {
        self.user(user)?.default_account.as_ref()
    }

    pub fn associations_of<'a>(&'a self, user: &str) -> impl Iterator<Item = &'a Association> {
        self.associations.iter().filter(move |row| row.is_of(user))
    }

    /// The association that a job would run under: the one for its partition, else the general one.
    pub fn association(&self, user: &str, account: &str, partition: &str) -> Option<&Association> {
        let find = |partition: Option<&str>| {
            self.associations_of(user).find(|row| {
                row.account.eq_ignore_ascii_case(account) && row.partition.as_deref() == partition
            })
        };
        find(Some(partition)).or_else(|| find(None))
    }

    /// The account's own row.
    pub fn account(&self, name: &str) -> Option<&Association> {
        self.associations
            .iter()
            .find(|row| row.user.is_none() && row.account.eq_ignore_ascii_case(name))
    }

    pub fn lineage<'a>(&'a self, association: &'a Association) -> Lineage<'a> {
        let mut rows = vec![association];
        let mut row = association;
        while let Some(parent) = &row.parent {
            match self.account(parent) {
                Some(above) if rows.len() < MAX_DEPTH => row = above,
                _ => break,
            }
            rows.push(row);
        }
        Lineage {
            rows,
            is_complete: row.parent.is_none(),
        }
    }

    /// `account` and the accounts above it, nearest first, as far as they are known.
    pub fn accounts_upward<'a>(&'a self, account: &'a str) -> impl Iterator<Item = &'a str> {
        let parent = |account: &&str| self.account_parents.get(*account).map(Name::as_str);
        std::iter::successors(Some(account), parent).take(MAX_DEPTH)
    }

    /// Whether a job in `account` is known to count against the limits of `ancestor`.
    pub fn is_within(&self, account: &str, ancestor: &str) -> bool {
        ancestor == "root" || self.accounts_upward(account).any(|name| name == ancestor)
    }

    /// QOS names ignore case.
    pub fn qos(&self, name: &str) -> Option<&Qos> {
        self.qos.as_ref()?.iter().find(|qos| qos.is_named(name))
    }

    pub fn max_qos_priority(&self) -> Option<u32> {
        self.qos.as_ref()?.iter().map(|qos| qos.priority).max()
    }

    pub fn license(&self, name: &str) -> Option<&License> {
        let licenses = self.licenses.as_ref()?;
        licenses.iter().find(|license| license.name == name)
    }
}
