//! The changes to a job in the queue that would start it sooner.

use super::{
    dials::Dial,
    trials::{Suggestion, Trials},
    variants,
};
use crate::{
    cluster::{Cluster, JobIndex, NodeIndex, PartitionIndex},
    model::{EnforcePartLimits, Job, Name, Per, Request, SlurmVersion, Time, TimeLimit},
    scheduling::{
        evaluation::{Applicant, Evaluation},
        judgement::Judgement,
        outcome::Verdict,
        plan::Plan,
        policy::preemption::Risk,
        why,
    },
};

const MAX_FIXES: usize = 4;
/// A fix that does not start the job now must gain at least this much.
const MIN_SECONDS_GAINED: i64 = 15 * 60;

/// A change that the job's owner may make with `scontrol update`.
#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    /// The job's request after the change.
    pub request: Request,
    pub starts_now: bool,
    pub start: Time,
    pub nodes: Vec<NodeIndex>,
    /// The running jobs that could be preempted for it.
    pub preempts: Vec<JobIndex>,
    /// Whether the job could be preempted once it runs.
    pub risk: Option<Risk>,
    /// The update must name the time limit even if that stays as it is.
    pub restates_time: bool,
}

impl From<Suggestion> for Fix {
    fn from(
        Suggestion {
            request,
            start,
            risk,
            ..
        }: Suggestion,
    ) -> Self {
        Self {
            request,
            starts_now: true,
            start: start.at,
            nodes: start.nodes,
            preempts: start.preempts,
            risk,
            restates_time: false,
        }
    }
}

/// The fixes for the waiting job `index`, best first. As it is, the job is judged as `judgement`.
pub fn fixes(cluster: &Cluster, plan: &Plan, index: JobIndex, judgement: &Judgement) -> Vec<Fix> {
    let job = cluster.job(index);
    if judgement.verdict() == Verdict::Now || job.het.is_some() || !why::is_eligible(job) {
        return Vec::new();
    }
    let request = request_to_vary(cluster, job);
    let search = FixSearch {
        cluster,
        plan,
        index,
        job,
        request,
        judgement,
    };
    let mut fixes = search.starting_now();
    let is_own_task = |victim: &JobIndex| cluster.job(*victim).family_id() == job.family_id();
    // An array gains nothing if one of its tasks preempts another.
    fixes.retain(|fix| !fix.preempts.iter().any(is_own_task));
    if fixes.is_empty() {
        fixes = search.starting_sooner();
    }
    fixes.truncate(MAX_FIXES);
    for fix in &mut fixes {
        fix.restates_time = search.is_refused_without_time(&fix.request);
    }
    fixes
}

/// The request of `job`, with the safer reading of what squeue leaves open.
fn request_to_vary(cluster: &Cluster, job: &Job) -> Request {
    let mut request = job.request();
    if request.gres.iter().any(|gres| gres.per == Per::Job) {
        // squeue does not show whether `--gpus` may spread over more nodes.
        request.max_nodes = request.max_nodes.or(Some(job.node_count.max(1)));
    }
    if may_lack_time_limit(cluster, job)
        && let Some(TimeLimit::Minutes(minutes @ 2..)) = request.time
    {
        // A time just below the one shown makes each fix set a time limit.
        request.time = Some(TimeLimit::Minutes(minutes - 1));
    }
    request
}

/// squeue shows the partition's `MaxTime` for a job that has no time limit. Such a job is over every
/// limit on TRES-minutes, and an update can be refused for the time that its new limits give it.
fn may_lack_time_limit(cluster: &Cluster, job: &Job) -> bool {
    let settings = cluster.snapshot.settings.as_ref();
    let mut partitions = cluster
        .partitions_of(job)
        .map(|index| cluster.partition(index));
    settings.is_some_and(|settings| settings.enforces("limits"))
        && partitions.any(|partition| {
            partition.default_time.is_none() && partition.max_time == job.time_limit
        })
}

struct FixSearch<'a> {
    cluster: &'a Cluster,
    plan: &'a Plan,
    index: JobIndex,
    job: &'a Job,
    request: Request,
    judgement: &'a Judgement,
}

impl FixSearch<'_> {
    fn trials_in(&self, partition: Option<PartitionIndex>) -> Trials<'_> {
        Trials::new(
            self.cluster,
            self.plan,
            Applicant::Queued(self.index),
            partition,
        )
    }

    fn under_other_terms(&self) -> Vec<Request> {
        variants::under_other_terms(
            self.cluster,
            &self.request,
            Some(&self.job.user),
            self.judgement,
        )
    }

    /// The job's request in each other partition. Only the viewer's access to partitions is known.
    fn in_other_partitions(&self) -> Vec<(PartitionIndex, Request)> {
        if !self.cluster.snapshot.is_mine(self.job) {
            return Vec::new();
        }
        let own: Vec<PartitionIndex> = self.cluster.partitions_of(self.job).collect();
        // An update does not raise a job's nodes to the new partition's `MinNodes`.
        let has_enough_nodes = |&index: &PartitionIndex| {
            self.cluster.partition(index).min_nodes <= self.job.node_count.max(1)
        };
        let others = variants::other_partitions(self.cluster, &own).filter(has_enough_nodes);
        let moved = others.map(|partition| {
            let partitions = vec![self.cluster.partition(partition).name.clone()];
            (
                partition,
                Request {
                    partitions,
                    ..self.request.clone()
                },
            )
        });
        moved.collect()
    }

    fn starting_now(&self) -> Vec<Fix> {
        let trials = self.trials_in(self.judgement.partition);
        let mut found = trials.search(&self.request, &self.request, self.under_other_terms());
        for (partition, request) in self.in_other_partitions() {
            found.extend(self.trials_in(Some(partition)).attempt(request));
        }
        found.retain(|suggestion| {
            suggestion.request != self.request && self.can_be_updated_to(&suggestion.request)
        });
        // A job that keeps running is worth more than a larger one that may be preempted.
        found.sort_by_key(|suggestion| suggestion.risk.is_some() && self.judgement.risk.is_none());
        found.into_iter().map(Fix::from).collect()
    }

    /// Whether `scontrol update` can turn the job into `changed`, and change nothing else.
    fn can_be_updated_to(&self, changed: &Request) -> bool {
        let is_plain = |per| matches!(per, Per::Node | Per::Job);
        let gpus_can_change =
            self.job.gres.iter().all(|gres| is_plain(gres.per)) && self.job.gres.len() == 1;
        // Before 23.02, `_update_job` adds another model's GPUs to the old ones, and the job is held.
        let replaces_gres = SlurmVersion::of(&self.cluster.snapshot) >= SlurmVersion::V23_02;
        let mut pairs = changed.gres.iter().zip(&self.request.gres);
        let keeps_model = pairs.all(|(new, old)| new.model == old.model);
        changed.exclusive == self.request.exclusive
            && self.is_taken_by_enough_partitions(changed)
            && (keeps_model || replaces_gres)
            && (changed.gres == self.request.gres || gpus_can_change)
            && (changed.memory == self.request.memory
                || Dial::Memory.can_be_updated_in(&self.request))
    }

    /// Under `EnforcePartLimits=ALL`, an update fails unless each partition that the job lists takes it.
    fn is_taken_by_enough_partitions(&self, changed: &Request) -> bool {
        let cluster = self.cluster;
        let settings = cluster.snapshot.settings.as_ref();
        let enforced = settings.and_then(|settings| settings.enforce_part_limits);
        let takes_it = |name: &Name| {
            let applicant = Applicant::Queued(self.index);
            let partition = cluster.partition_named(name);
            Evaluation::of_request(cluster, applicant, changed, partition, None).is_ok()
        };
        enforced != Some(EnforcePartLimits::All) || changed.partitions.iter().all(takes_it)
    }

    /// Whether an update to `changed` can fail for naming no time limit. For a new partition, account or
    /// QOS, `_update_job` then takes the longest time that the limits allow, and refuses one over `MaxTime`.
    fn is_refused_without_time(&self, changed: &Request) -> bool {
        let own = &self.request;
        if (&changed.partitions, &changed.account, &changed.qos)
            == (&own.partitions, &own.account, &own.qos)
        {
            return false;
        }
        let cluster = self.cluster;
        let names = changed.partitions.iter();
        let mut partitions = names.filter_map(|name| cluster.partition_named(name));
        partitions.any(|partition| {
            let applicant = Applicant::Queued(self.index);
            let job = Evaluation::of_request(cluster, applicant, changed, Some(partition), None);
            let time = job.ok().and_then(|job| job.time_from_limits());
            let max_time = cluster.partition(partition).max_time;
            // Slurm counts an exclusive job with less than its nodes here, and so allows it more time.
            time.zip(max_time)
                .is_some_and(|(time, most)| time > most || changed.exclusive)
        })
    }

    /// Where nothing starts now: the other accounts, QOS and partitions in which the job starts sooner.
    fn starting_sooner(&self) -> Vec<Fix> {
        let own_partition = self.judgement.partition;
        let mut variants: Vec<_> = self
            .under_other_terms()
            .into_iter()
            .map(|request| (own_partition, request))
            .collect();
        variants.extend(
            self.in_other_partitions()
                .into_iter()
                .map(|(partition, request)| (Some(partition), request)),
        );
        let own_start = self
            .judgement
            .outcome
            .expected_start()
            .unwrap_or(Time::NEVER);
        let mut fixes: Vec<Fix> = variants
            .into_iter()
            .filter_map(|(partition, request)| self.forecast(partition, request))
            .collect();
        fixes.retain(|fix| own_start.since(fix.start) >= MIN_SECONDS_GAINED);
        fixes.sort_by_key(|fix| fix.start);
        fixes.dedup_by_key(|fix| fix.start);
        fixes
    }

    fn forecast(&self, partition: Option<PartitionIndex>, request: Request) -> Option<Fix> {
        let evaluation = Evaluation::of_request(
            self.cluster,
            Applicant::Queued(self.index),
            &request,
            partition,
            None,
        )
        .ok()?;
        let judgement = evaluation.judge(
            &self.plan.schedule,
            &evaluation.jobs_ahead(&self.plan.schedule),
        );
        Some(Fix {
            request,
            starts_now: false,
            start: judgement.outcome.expected_start()?,
            nodes: judgement.outcome.nodes().to_vec(),
            preempts: Vec::new(),
            risk: judgement.risk,
            restates_time: false,
        })
    }
}
