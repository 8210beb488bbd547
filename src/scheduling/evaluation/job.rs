//! Sets up the evaluation of a request or of a job in the queue.

use std::{collections::HashSet, rc::Rc};

use crate::{
    cluster::{Cluster, JobIndex, NodeIndex, PartitionIndex},
    model::{
        LicenseRequest, Name, Partition, PartitionState, Request, Reservation, SlurmVersion,
        TimeLimit,
    },
    scheduling::{
        judgement::Judgement,
        nodes::{CandidateNodes, Tenant},
        policy::{self, Charge, Limit, Measure, Terms},
        request::{PartitionLimits, Rejection, ResolvedRequest, admission, implied_nodes, resolve},
    },
};

/// Who a request comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applicant {
    /// The viewer, who has yet to submit it.
    Viewer,
    /// A job in the queue, as it is or as `scontrol update` would change it.
    Queued(JobIndex),
}

/// One job in one partition, with its request completed and its candidate nodes sorted.
pub struct Evaluation<'a> {
    pub cluster: &'a Cluster,
    pub applicant: Applicant,
    /// `None` stands for a partition of all nodes, where the source names no partitions.
    pub partition: Option<PartitionIndex>,
    pub request: Request,
    pub resolved: ResolvedRequest,
    pub candidates: Rc<CandidateNodes>,
    pub terms: Terms<'a>,
    /// The limits that bind the job, in the order in which Slurm checks them.
    pub limits: Vec<Limit>,
    /// The nodes that count already against the job's limits on nodes, if it is close to one.
    pub(super) nodes_counted: HashSet<NodeIndex>,
    /// The running jobs that the job could preempt for the licenses that it lacks.
    pub(super) license_victims: Vec<JobIndex>,
    /// Nothing has given the job a time limit. It gets the partition's `MaxTime` as it starts.
    lacks_time_limit: bool,
    /// It is a job in the queue, and no update has been made to it.
    pub(super) is_as_queued: bool,
}

impl<'a> Evaluation<'a> {
    /// For a request that Slurm has yet to admit. `candidates` are those of a similar request that
    /// rules out the same nodes, where the caller has them.
    pub fn of_request(
        cluster: &'a Cluster,
        applicant: Applicant,
        request: &Request,
        partition: Option<PartitionIndex>,
        candidates: Option<Rc<CandidateNodes>>,
    ) -> Result<Self, Rejection> {
        let record = partition.map(|index| cluster.partition(index));
        let user = match applicant {
            Applicant::Viewer => cluster.snapshot.viewer.as_ref().map(|viewer| &viewer.user),
            Applicant::Queued(index) => Some(&cluster.job(index).user),
        };
        let terms = Terms::of_request(cluster, request, user, record)?;
        let submitter = admission::Submitter {
            user,
            account: terms.account.as_ref(),
            qos: terms.qos_name.as_ref(),
        };
        admission::check(cluster, request, record, submitter)?;
        let mut partition_limits = terms.lift(PartitionLimits::of(record));
        if let Some(record) = record
            && SlurmVersion::of(&cluster.snapshot) < SlurmVersion::V26_05
            && request
                .max_nodes
                .is_none_or(|most| most >= record.min_nodes)
        {
            // Before 26.05, `_valid_job_part` raises a job to `MinNodes` whatever its QOS lifts.
            partition_limits.min_nodes = record.min_nodes.into();
        }
        implied_nodes::check(cluster, request, partition_limits)?;
        let job = resolve(cluster, request, partition, partition_limits)?;
        let mut evaluation = Self::new(
            cluster,
            applicant,
            request.clone(),
            partition,
            job,
            terms,
            candidates,
        );
        evaluation.take_default_time_from_limits(partition_limits)?;
        evaluation.adjust_licenses();
        Ok(evaluation)
    }

    /// For the viewer's `request`, in the partition, QOS and reservation of `judgement`.
    pub fn as_judged(
        cluster: &'a Cluster,
        request: &Request,
        judgement: &Judgement,
    ) -> Option<Self> {
        let mut request = request.clone();
        request.reservation.clone_from(&judgement.reservation);
        if request.qos_names().count() > 1 {
            request.qos.clone_from(&judgement.qos);
        }
        for gres in &mut request.gres {
            gres.name = cluster.snapshot.rules.counted_as(&gres.name).clone();
        }
        Self::of_request(
            cluster,
            Applicant::Viewer,
            &request,
            judgement.partition,
            None,
        )
        .ok()
    }

    /// For a job in the queue, which Slurm has admitted already.
    pub fn of_waiting_job(
        cluster: &'a Cluster,
        index: JobIndex,
        partition: PartitionIndex,
    ) -> Result<Self, Rejection> {
        let waiting = cluster.job(index);
        let record = cluster.partition(partition);
        let request = waiting.request();
        let terms = Terms::of_job(cluster, waiting, Some(record));
        let partition_limits = terms.lift(PartitionLimits::on_waiting_job(record, waiting));
        let job = resolve(cluster, &request, Some(partition), partition_limits)?;
        let mut evaluation = Self::new(
            cluster,
            Applicant::Queued(index),
            request,
            Some(partition),
            job,
            terms,
            None,
        );
        evaluation.is_as_queued = true;
        evaluation
            .limits
            .retain(|limit| limit.measure != Measure::SubmittedJobs);
        evaluation.adjust_licenses();
        Ok(evaluation)
    }

    /// For a request of the viewer's that `partition` does not admit, to check only its limits there.
    pub(super) fn without_admission(
        cluster: &'a Cluster,
        request: &Request,
        partition: PartitionIndex,
    ) -> Result<Self, Rejection> {
        let user = cluster.snapshot.viewer.as_ref().map(|viewer| &viewer.user);
        let terms = Terms::of_request(cluster, request, user, Some(cluster.partition(partition)))?;
        let limits = PartitionLimits::NONE;
        let raised = PartitionLimits {
            min_nodes: cluster.partition(partition).min_nodes.into(),
            ..limits
        };
        // `_valid_job_part` raises a job to the partition's `MinNodes`, unless it asks for fewer.
        let job = resolve(cluster, request, Some(partition), raised)
            .or_else(|_| resolve(cluster, request, Some(partition), limits))?;
        let mut evaluation = Self::new(
            cluster,
            Applicant::Viewer,
            request.clone(),
            Some(partition),
            job,
            terms,
            None,
        );
        evaluation.take_default_time_from_limits(limits)?;
        Ok(evaluation)
    }

    fn new(
        cluster: &'a Cluster,
        applicant: Applicant,
        mut request: Request,
        partition: Option<PartitionIndex>,
        job: ResolvedRequest,
        terms: Terms<'a>,
        candidates: Option<Rc<CandidateNodes>>,
    ) -> Self {
        request.reservation = first_usable_reservation(cluster, &request);
        let candidates = candidates.unwrap_or_else(|| {
            let record = partition.map(|index| cluster.partition(index));
            let tenant = Tenant::new(
                cluster,
                &request,
                record,
                terms.user.as_ref(),
                terms.account.as_ref(),
            );
            let reservation = request.reservation.as_ref();
            CandidateNodes::new(cluster, &job, partition, reservation, &tenant).into()
        });
        let mut limits = policy::limits_of(cluster, &terms, &request.licenses);
        if let Applicant::Queued(index) = applicant {
            // A job that is in the queue needs a place only under the limits that an update would bring it under.
            let queued = cluster.job(index);
            limits.retain(|limit| {
                limit.measure != Measure::SubmittedJobs || !limit.covers(cluster, queued)
            });
        }
        let mut evaluation = Self {
            nodes_counted: nodes_counted(cluster, &limits, job.max_nodes),
            license_victims: Vec::new(),
            lacks_time_limit: false,
            is_as_queued: false,
            cluster,
            applicant,
            partition,
            request,
            resolved: job,
            candidates,
            terms,
            limits,
        };
        evaluation.cap_nodes_at_limits();
        evaluation
    }

    /// Without `-t` and a `DefaultTime`, a job gets the longest time that its limits allow.
    fn take_default_time_from_limits(
        &mut self,
        partition_limits: PartitionLimits,
    ) -> Result<(), Rejection> {
        let has_default = self
            .partition()
            .is_some_and(|partition| partition.default_time.is_some());
        if self.request.time.is_some() || has_default {
            return Ok(());
        }
        let Some(time) = self.time_from_limits() else {
            self.lacks_time_limit = true;
            return Ok(());
        };
        if time > partition_limits.longest_time() {
            return Err(Rejection::DefaultTimeOverMaxTime {
                time,
                max_time: partition_limits.max_time,
            });
        }
        self.resolved.time = time;
        self.resolved.min_time = self.request.min_time.unwrap_or(time).min(time);
        Ok(())
    }

    /// The time limit that `acct_policy_validate` gives a submission or an update that names none.
    pub fn time_from_limits(&self) -> Option<TimeLimit> {
        let size = self.charge_on(&self.first_candidates()).tres;
        policy::default_time_limit(&self.limits, &self.terms, &size)
    }

    /// The time limit that the job has from its submission on, if it has one.
    pub fn time_at_submission(&self) -> Option<TimeLimit> {
        (!self.lacks_time_limit).then_some(self.resolved.time)
    }

    pub fn partition(&self) -> Option<&'a Partition> {
        Some(self.cluster.partition(self.partition?))
    }

    /// Whether the partition starts the jobs that it has taken. One that is draining does.
    pub fn partition_starts_jobs(&self) -> bool {
        let state = self.partition().map(|partition| partition.state);
        !matches!(state, Some(PartitionState::Down | PartitionState::Inactive))
    }

    /// Whether the partition is for the job's user, account and QOS. A job in the queue may list
    /// partitions that are not.
    pub fn is_admitted(&self) -> bool {
        let submitter = admission::Submitter {
            user: self.terms.user.as_ref(),
            account: self.terms.account.as_ref(),
            qos: self.terms.qos.map(|qos| &qos.name),
        };
        self.partition().is_none_or(|partition| {
            admission::check_partition(self.cluster, partition, &self.request, submitter).is_ok()
        })
    }

    pub(super) fn reservation_name(&self) -> Option<&Name> {
        self.request.reservation.as_ref()
    }

    pub(super) fn own_reservation(&self) -> Option<&'a Reservation> {
        let index = self.cluster.reservation_named(self.reservation_name()?)?;
        Some(self.cluster.reservation(index))
    }

    /// The fewest nodes that the job could have, to measure it by before any are chosen.
    pub fn first_candidates(&self) -> Vec<NodeIndex> {
        let count = usize::try_from(self.resolved.min_nodes).unwrap_or(usize::MAX);
        self.candidates
            .all_suitable()
            .take(count)
            .map(|candidate| candidate.node)
            .collect()
    }

    /// What the job would count for against limits if it ran on `nodes`.
    pub(super) fn charge_on(&self, nodes: &[NodeIndex]) -> Charge {
        let licenses: &[LicenseRequest] = &self.request.licenses;
        let time = if self.lacks_time_limit {
            TimeLimit::Unlimited
        } else {
            self.resolved.time
        };
        Charge {
            time_in_budgets: self.time_in_budgets(time),
            ..Charge::on_nodes(
                self.cluster,
                &self.resolved,
                self.partition(),
                licenses,
                nodes,
            )
        }
    }

    /// What a time limit of `time` counts for in `acct_policy_job_runnable_post_select`. Under
    /// `DenyOnLimit`, sbatch has checked the real one before.
    pub(super) fn time_in_budgets(&self, time: TimeLimit) -> TimeLimit {
        if self.is_backfilled_as_one_minute() && !self.terms.denies_on_limit() {
            TimeLimit::Minutes(1)
        } else {
            time
        }
    }

    /// Where jobs can be preempted, `_attempt_backfill` gives a job of a `NoReserve` QOS a time
    /// limit of one minute while it tries to start it.
    pub(super) fn is_backfilled_as_one_minute(&self) -> bool {
        let settings = self.cluster.snapshot.settings.as_ref();
        self.terms.has_flag("NoReserve")
            && settings.is_some_and(|settings| settings.preempt_mode.is_some())
    }
}

/// The first reservation that `request` lists and that is active, or else the first of all.
fn first_usable_reservation(cluster: &Cluster, request: &Request) -> Option<Name> {
    let is_active = |name: &&str| {
        let index = cluster.reservation_named(name);
        index.is_some_and(|index| cluster.reservation(index).active)
    };
    let first = request.reservation_names().next();
    request
        .reservation_names()
        .find(is_active)
        .or(first)
        .map(Name::from)
}

/// The nodes that count already against any of the `limits` on nodes, if a job of `most_nodes` could
/// reach one of those. This follows `_find_grp_node_bitmap`.
fn nodes_counted(cluster: &Cluster, limits: &[Limit], most_nodes: u64) -> HashSet<NodeIndex> {
    let on_nodes = limits.iter().filter(|limit| limit.counts_nodes());
    let is_near = |limit: &Limit| limit.left().is_some_and(|left| left < most_nodes);
    let mut nodes = HashSet::new();
    if on_nodes.clone().any(is_near) {
        for limit in on_nodes {
            nodes.extend(limit.nodes_held(cluster).into_keys());
        }
    }
    nodes
}
