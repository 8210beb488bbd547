//! Nodes that serve one user, or one MCS label, at a time.

use crate::{
    cluster::{Cluster, NodeIndex},
    model::{Mcs, McsSelect, Name, Partition, Request, SharesWith},
};

/// Whom a job belongs to, as far as that decides whose nodes it may use.
pub struct Tenant<'a> {
    user: Option<&'a Name>,
    /// The job keeps other users' jobs off its nodes.
    excludes_other_users: bool,
    /// The MCS label that the job gives its nodes, and that they must have if they are busy.
    label: Option<&'a Name>,
}

impl<'a> Tenant<'a> {
    pub fn new(
        cluster: &'a Cluster,
        request: &'a Request,
        partition: Option<&Partition>,
        user: Option<&'a Name>,
        account: Option<&'a Name>,
    ) -> Self {
        let settings = cluster.snapshot.settings.as_ref();
        let asks_for_label = request.shares_with == Some(SharesWith::SameMcsLabel);
        let mut label = None;
        if let Some(mcs) = settings.and_then(|settings| settings.mcs.as_ref())
            && (mcs.select == McsSelect::Always
                || (mcs.select == McsSelect::OnDemand && asks_for_label))
        {
            label = request.mcs_label.as_ref();
            if label.is_none() && (mcs.enforced || asks_for_label) {
                label = default_label(cluster, mcs, user, account);
            }
        }
        Self {
            user,
            excludes_other_users: request.shares_with == Some(SharesWith::SameUser)
                || partition.is_some_and(|partition| partition.one_user_per_node),
            label,
        }
    }

    /// Whether the jobs on node `index` keep this one off it. This follows `filter_by_node_owner`
    /// and `filter_by_node_mcs`.
    pub(super) fn is_kept_off(&self, cluster: &Cluster, index: NodeIndex) -> bool {
        let node = cluster.node(index);
        let is_another = |user: &Name| Some(user) != self.user;
        if node.owner.as_ref().is_some_and(is_another) || node.mcs_label.as_ref() != self.label {
            return true;
        }
        if !self.excludes_other_users || node.owner.is_some() {
            return false;
        }
        let holdings = cluster.holdings(index);
        let known_cpus: u64 = holdings.iter().map(|holding| holding.cpus).sum();
        let has_hidden_jobs =
            cluster.snapshot.queue_is_partial && known_cpus < node.cpus_allocated.into();
        has_hidden_jobs
            || holdings
                .iter()
                .any(|holding| is_another(&cluster.job(holding.job).user))
    }
}

/// The label of a job that names none, as each plugin's `mcs_p_set_mcs_label` sets it.
fn default_label<'a>(
    cluster: &Cluster,
    mcs: &'a Mcs,
    user: Option<&'a Name>,
    account: Option<&'a Name>,
) -> Option<&'a Name> {
    match mcs.plugin.as_str() {
        "mcs/user" => user,
        "mcs/account" => account,
        "mcs/group" => {
            let viewer = cluster.snapshot.viewer.as_ref()?;
            // Only the viewer's groups are known.
            if Some(&viewer.user) != user {
                return None;
            }
            let own_groups = viewer.groups.as_ref()?;
            mcs.groups.iter().find(|group| own_groups.contains(group))
        }
        _ => None,
    }
}
