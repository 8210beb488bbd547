//! The account and the QOS that a job runs under.

use crate::{
    cluster::Cluster,
    model::{Association, Job, Name, Partition, Policy, Qos, Request, Settings, SlurmVersion},
    scheduling::request::{PartitionLimits, Rejection},
};

/// Who a job belongs to, and the records of the policy that bind it. What is `None` is unknown,
/// or does not exist on this cluster.
#[derive(Clone, Debug, Default)]
pub struct Terms<'a> {
    pub user: Option<Name>,
    pub account: Option<Name>,
    pub qos_name: Option<Name>,
    pub association: Option<&'a Association>,
    pub qos: Option<&'a Qos>,
    pub partition_qos: Option<&'a Qos>,
}

impl<'a> Terms<'a> {
    /// The terms on which Slurm would take `request` from `user`, with its defaults filled in.
    /// This follows `_job_create` and `_determine_and_validate_qos`.
    pub fn of_request(
        cluster: &'a Cluster,
        request: &Request,
        user: Option<&Name>,
        partition: Option<&Partition>,
    ) -> Result<Self, Rejection> {
        let mut terms = Self {
            user: user.cloned(),
            account: request.account.clone(),
            qos_name: request.qos.clone(),
            ..Self::default()
        };
        if let Some(policy) = &cluster.snapshot.policy {
            let enforces = |what| {
                cluster
                    .snapshot
                    .settings
                    .as_ref()
                    .is_some_and(|settings| settings.enforces(what))
            };
            terms.find_association(policy, partition, enforces("associations"))?;
            terms.find_qos(policy, enforces("qos"))?;
            terms.partition_qos = qos_of_partition(policy, partition);
        }
        if terms.has_flag("RequiresReservation") && request.reservation.is_none() {
            return Err(Rejection::QosNeedsReservation(
                terms.qos_name.unwrap_or_default(),
            ));
        }
        Ok(terms)
    }

    /// The terms of a job in the queue, in one of its partitions.
    pub fn of_job(cluster: &'a Cluster, job: &Job, partition: Option<&Partition>) -> Self {
        let mut terms = Self {
            user: Some(job.user.clone()),
            account: job.account.clone(),
            qos_name: job.qos.clone(),
            ..Self::default()
        };
        let Some(policy) = &cluster.snapshot.policy else {
            return terms;
        };
        if let Some(account) = &job.account {
            terms.association = policy.association(&job.user, account, name_of(partition));
        }
        terms.qos = qos_of_job(policy, job);
        terms.partition_qos = qos_of_partition(policy, partition);
        terms
    }

    fn find_association(
        &mut self,
        policy: &'a Policy,
        partition: Option<&Partition>,
        is_enforced: bool,
    ) -> Result<(), Rejection> {
        let Some(user) = self.user.as_ref().and_then(|name| policy.user(name)) else {
            return Ok(());
        };
        if self.account.is_none() {
            self.account = user.default_account.clone();
        }
        if let Some(account) = &self.account {
            self.association = policy.association(&user.name, account, name_of(partition));
        }
        if let Some(association) = self.association {
            self.account = Some(association.account.clone());
            return Ok(());
        }
        if !is_enforced {
            return Ok(());
        }
        let mut own: Vec<Name> = policy
            .associations_of(&user.name)
            .map(|row| row.account.clone())
            .collect();
        own.sort();
        own.dedup();
        match &self.account {
            Some(account) => Err(Rejection::NoAssociation {
                account: account.clone(),
                own,
            }),
            None if own.is_empty() => Err(Rejection::NoAccount),
            // The user has accounts, and which of them is the default is unknown.
            None => Ok(()),
        }
    }

    fn find_qos(&mut self, policy: &'a Policy, is_enforced: bool) -> Result<(), Rejection> {
        if self.qos_name.is_none() {
            self.qos_name = self
                .association
                .and_then(|association| default_qos(policy, association));
        }
        let Some(name) = self.qos_name.clone() else {
            return Ok(());
        };
        self.qos = policy.qos(&name);
        match self.qos {
            Some(qos) => self.qos_name = Some(qos.name.clone()),
            None if policy.qos.is_some() => return Err(Rejection::NoSuchQos(name)),
            None => {}
        }
        if let Some(association) = self.association
            && is_enforced
            && association.allows_qos(&name) == Some(false)
        {
            return Err(Rejection::QosNotInAssociation {
                qos: name,
                account: association.account.clone(),
                allowed: association.qos.clone().unwrap_or_default(),
            });
        }
        Ok(())
    }

    /// Whether a limit that may bind the job is unknown.
    pub fn has_unknown_limits(&self, cluster: &Cluster, partition: Option<&Partition>) -> bool {
        let names_qos = partition.is_some_and(|partition| partition.qos.is_some());
        let Some(settings) = &cluster.snapshot.settings else {
            return names_qos;
        };
        if !settings.enforces("limits") && !settings.enforces("qos") {
            return false;
        }
        let (Some(policy), Some(association), Some(_)) =
            (&cluster.snapshot.policy, self.association, self.qos)
        else {
            return true;
        };

        !policy.lineage(association).is_complete
            || self.qos_in_order().iter().any(|qos| qos.rules.is_none())
            || self.is_below_usage_threshold(cluster).is_none()
    }

    /// Whether the QOS holds the job back for its owner's past use. `None` if that is unknown.
    /// `job_limits_check` compares the threshold with the fair share times its weight.
    pub fn is_below_usage_threshold(&self, cluster: &Cluster) -> Option<bool> {
        let rules = self.qos.and_then(|qos| qos.rules.as_ref());
        let Some(threshold) = rules.and_then(|rules| rules.usage_threshold) else {
            return Some(false);
        };
        if !self.has_flag("EnforceUsageThreshold") {
            return Some(false);
        }
        let settings = cluster.snapshot.settings.as_ref()?;
        if settings.has_basic_priority()
            && SlurmVersion::of(&cluster.snapshot) >= SlurmVersion::V25_11
        {
            // From 25.11, Slurm reads a fair share that only `priority/multifactor` raises above 0.
            return Some(threshold > 0.0);
        }
        let multifactor = settings.multifactor.as_ref()?;
        let fair_share = self.association?.fair_share?;
        Some(fair_share * f64::from(multifactor.fair_share_weight) < threshold)
    }

    /// Whether the job's own QOS is known to have `flag`.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.qos.is_some_and(|qos| qos.has_flag(flag) == Some(true))
    }

    /// The job's QOS and its partition's, in the order of `acct_policy_set_qos_order`. The first
    /// that sets a limit decides it.
    pub fn qos_in_order(&self) -> Vec<&'a Qos> {
        let order = if self.has_flag("OverPartQOS") {
            [self.qos, self.partition_qos]
        } else {
            [self.partition_qos, self.qos]
        };
        let mut order: Vec<&Qos> = order.into_iter().flatten().collect();
        order.dedup_by_key(|qos| &qos.name);
        order
    }

    /// Whether Slurm refuses a job that is over a limit by itself, rather than keep it waiting.
    pub fn denies_on_limit(&self) -> bool {
        let both = [self.qos, self.partition_qos];
        both.into_iter()
            .flatten()
            .any(|qos| qos.has_flag("DenyOnLimit") == Some(true))
    }

    /// What the job's time counts for in budgets: 0 for a QOS that is free of charge.
    pub fn usage_factor(&self) -> f64 {
        let rules = self.qos.and_then(|qos| qos.rules.as_ref());
        rules.map_or(1.0, |rules| rules.usage_factor)
    }

    /// `limits` without those that the job's QOS lifts.
    pub fn lift(&self, mut limits: PartitionLimits) -> PartitionLimits {
        if self.has_flag("PartitionTimeLimit") {
            limits.may_exceed_max_time = true;
        }
        if self.has_flag("PartitionMinNodes") {
            limits.min_nodes = 0;
        }
        if self.has_flag("PartitionMaxNodes") {
            limits.max_nodes = None;
        }
        limits
    }

    /// Below this priority a job neither claims nodes nor holds back the jobs behind it. This
    /// follows `acct_policy_get_prio_thresh`.
    pub fn min_priority_to_reserve(&self, settings: &Settings) -> u32 {
        let of_cluster = settings
            .scheduler_parameters
            .and_then(|parameters| parameters.bf_min_prio_reserve);
        if !settings.enforces("limits") {
            return of_cluster.unwrap_or(0);
        }
        let of_qos = self
            .qos_in_order()
            .into_iter()
            .map(|qos| qos.min_priority_to_reserve);
        let of_association = self
            .association
            .and_then(|association| association.min_priority_to_reserve);
        let mut thresholds = of_qos.chain([of_association, of_cluster]).flatten();
        thresholds.find(|&threshold| threshold > 0).unwrap_or(0)
    }
}

fn name_of(partition: Option<&Partition>) -> &str {
    partition.map_or("", |partition| &partition.name)
}

fn qos_of_partition<'a>(policy: &'a Policy, partition: Option<&Partition>) -> Option<&'a Qos> {
    policy.qos(partition?.qos.as_ref()?)
}

/// The QOS of a job in the queue. Of a list, Slurm tries the one of highest priority first.
pub(super) fn qos_of_job<'a>(policy: &'a Policy, job: &Job) -> Option<&'a Qos> {
    let listed = job
        .qos
        .as_ref()?
        .split(',')
        .filter_map(|name| policy.qos(name));
    listed.max_by_key(|qos| qos.priority)
}

/// The QOS of a job that names none. `None` when slurmdbd has not told the association's QOS.
fn default_qos(policy: &Policy, association: &Association) -> Option<Name> {
    let allowed = association.qos.as_ref()?;
    if association.default_qos.is_some() {
        return association.default_qos.clone();
    }
    if let [only] = allowed.as_slice() {
        return Some(only.clone());
    }
    let of_root = policy
        .account("root")
        .and_then(|root| root.default_qos.clone());
    Some(of_root.unwrap_or(Name::new_static("normal")))
}
