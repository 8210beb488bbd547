//! Whether the viewer may submit to a partition.

use std::borrow::Cow;

use super::{AccessList, Name, Partition, SlurmVersion, Snapshot, Viewer, hostlist};

/// Whether the viewer may submit to a partition. The text says who may, as in "only for group
/// genomics".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    Open,
    /// The partition is restricted, and too little is known of the viewer to tell.
    Unsure(String),
    Denied(String),
}

impl Access {
    /// Whether the viewer may submit, or `None` if that is not known.
    pub fn is_open(&self) -> Option<bool> {
        match self {
            Self::Open => Some(true),
            Self::Denied(_) => Some(false),
            Self::Unsure(_) => None,
        }
    }
}

impl Snapshot {
    /// Whether the viewer may submit to `partition`, by the lists that this cluster enforces.
    pub fn access_to(&self, partition: &Partition) -> Access {
        self.as_enforced(partition).access(self.viewer.as_ref())
    }

    /// `partition` without a list of accounts that binds nobody. From 23.02, `part_policy_valid_acct`
    /// lets any account in unless `AccountingStorageEnforce` has `associations`.
    pub fn as_enforced<'p>(&self, partition: &'p Partition) -> Cow<'p, Partition> {
        let settings = self.settings.as_ref();
        let is_ignored = partition.accounts != AccessList::All
            && SlurmVersion::reported_by(self) >= Some(SlurmVersion::V23_02)
            && settings.is_some_and(|settings| !settings.enforces("associations"));
        if !is_ignored {
            return Cow::Borrowed(partition);
        }
        Cow::Owned(Partition {
            accounts: AccessList::All,
            ..partition.clone()
        })
    }
}

impl Partition {
    /// Checks the viewer against `RootOnly` and the lists of hosts, groups, accounts and QOS, in that
    /// order. A sure refusal by any of them wins over a doubt about an earlier one.
    pub fn access(&self, viewer: Option<&Viewer>) -> Access {
        let checks = [
            self.root_access(viewer),
            self.host_access(viewer),
            self.group_access(viewer),
            self.account_access(viewer),
            self.qos_access(viewer),
        ];
        let mut access = Access::Open;
        for check in checks {
            match check {
                Access::Denied(_) => return check,
                Access::Unsure(_) if access == Access::Open => access = check,
                _ => {}
            }
        }
        access
    }

    fn root_access(&self, viewer: Option<&Viewer>) -> Access {
        if !self.root_only || viewer.is_some_and(Viewer::is_root) {
            return Access::Open;
        }
        let who_may = "only for root".to_owned();
        match viewer {
            Some(_) => Access::Denied(who_may),
            None => Access::Unsure(who_may),
        }
    }

    /// Follows `validate_alloc_node`.
    fn host_access(&self, viewer: Option<&Viewer>) -> Access {
        let Some(list) = &self.submit_hosts else {
            return Access::Open;
        };
        let who_may = format!("only for jobs submitted from {list}");
        let Some(host) = viewer.and_then(|viewer| viewer.host.as_deref()) else {
            return Access::Unsure(who_may);
        };
        let listed = hostlist::expand(list).unwrap_or_default();
        if listed.iter().any(|name| name == host) {
            return Access::Open;
        }
        // The controller goes by the name of the sender's address, which may be `login1-int` for `login1`.
        let may_be_this_host =
            |name: &Name| name == "localhost" || extends(name, host) || extends(host, name);
        if listed.iter().any(may_be_this_host) {
            Access::Unsure(who_may)
        } else {
            Access::Denied(who_may)
        }
    }

    fn group_access(&self, viewer: Option<&Viewer>) -> Access {
        if viewer.is_some_and(Viewer::is_root) {
            return Access::Open;
        }
        let groups = viewer.and_then(|viewer| viewer.groups.as_deref());
        list_access(&self.groups, "group", groups)
    }

    fn account_access(&self, viewer: Option<&Viewer>) -> Access {
        let accounts = viewer.and_then(|viewer| viewer.accounts.as_deref());
        let list = &self.accounts;
        if let (AccessList::AllBut(_), Some(accounts)) = (list, accounts)
            && accounts.iter().any(|name| !list.admits(name))
        {
            // A denied account also shuts out the accounts below it. The viewer's list does not
            // say which is below which, so another account that is not denied proves nothing.
            let has_another = accounts
                .iter()
                .any(|name| name != "root" && list.admits(name));
            let who_may = describe(list, "account");
            return if has_another {
                Access::Unsure(who_may)
            } else {
                Access::Denied(who_may)
            };
        }
        list_access(list, "account", accounts)
    }

    fn qos_access(&self, viewer: Option<&Viewer>) -> Access {
        let qos_names = viewer.and_then(|viewer| viewer.qos.as_deref());
        list_access(&self.qos_names, "QOS", qos_names)
    }
}

/// Whether `name` is `host` with a suffix, such as `login1-int`. `login12` is another host.
fn extends(name: &str, host: &str) -> bool {
    name.strip_prefix(host)
        .is_some_and(|suffix| !suffix.starts_with(|c: char| c.is_ascii_digit()))
}

/// Checks a list of one `kind` of name against the viewer's names of that kind, if they are known.
fn list_access(list: &AccessList, kind: &str, viewers_names: Option<&[Name]>) -> Access {
    if *list == AccessList::All {
        return Access::Open;
    }
    match viewers_names {
        Some(names) if names.iter().any(|name| list.admits(name)) => Access::Open,
        Some(_) => Access::Denied(describe(list, kind)),
        None => Access::Unsure(describe(list, kind)),
    }
}

fn describe(list: &AccessList, kind: &str) -> String {
    match list {
        AccessList::All => format!("for any {kind}"),
        AccessList::Only(names) => format!("only for {kind} {}", names.join(", ")),
        AccessList::AllBut(names) => format!("not for {kind} {}", names.join(", ")),
    }
}
