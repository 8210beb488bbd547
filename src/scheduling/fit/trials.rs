//! Tries many variants of one request, to find those that start now.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use super::{dials::Dial, variants};
use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{Name, Request, TimeLimit},
    scheduling::{
        bisection::largest_that_passes,
        evaluation::{Applicant, Evaluation},
        nodes::CandidateNodes,
        outcome::Immediate,
        plan::Plan,
        policy::preemption::Risk,
    },
};

const MAX_OTHER_GPU_MODELS: usize = 2;
const MAX_OTHER_TERMS: usize = 2;

/// The dials in the order in which users least mind lowering them.
const CHEAPEST_FIRST: [Dial; 7] = [
    Dial::Time,
    Dial::Memory,
    Dial::Gpus,
    Dial::Cpus,
    Dial::Tasks,
    Dial::Nodes,
    Dial::Licenses,
];
/// Where several dials must be lowered, the earlier ones here are kept as high as they can be.
const LARGEST_JOB: [Dial; 7] = [
    Dial::Gpus,
    Dial::Nodes,
    Dial::Tasks,
    Dial::Licenses,
    Dial::Cpus,
    Dial::Memory,
    Dial::Time,
];
const LONGEST_JOB: [Dial; 7] = [
    Dial::Time,
    Dial::Gpus,
    Dial::Nodes,
    Dial::Tasks,
    Dial::Licenses,
    Dial::Cpus,
    Dial::Memory,
];

/// A changed request that starts now.
#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    pub request: Request,
    pub start: Immediate,
    /// The time limit that the job gets, whether or not `request` names one.
    pub time: TimeLimit,
    /// Whether the job could be preempted once it runs.
    pub risk: Option<Risk>,
}

/// The search in one partition.
pub(super) struct Trials<'a> {
    cluster: &'a Cluster,
    plan: &'a Plan,
    applicant: Applicant,
    partition: Option<PartitionIndex>,
    /// A variant passes only if it also starts with a slightly lower priority, and wherever backfill
    /// has put the plans that it does not publish.
    is_cautious: bool,
    /// The candidate nodes of the variants that name no nodes.
    candidates: RefCell<HashMap<NodeChoice, Rc<CandidateNodes>>>,
}

/// What differs between the variants of a request, and bears on which nodes they may use.
#[derive(PartialEq, Eq, Hash)]
struct NodeChoice {
    constraint: Option<Name>,
    /// It can be the job's MCS label.
    account: Option<Name>,
    is_exclusive: bool,
}

impl<'a> Trials<'a> {
    pub fn new(
        cluster: &'a Cluster,
        plan: &'a Plan,
        applicant: Applicant,
        partition: Option<PartitionIndex>,
    ) -> Self {
        Self {
            cluster,
            plan,
            applicant,
            partition,
            is_cautious: true,
            candidates: RefCell::default(),
        }
    }

    /// The search that passes just the variants whose verdict is `now`.
    pub fn like_verdicts(self) -> Self {
        Self {
            is_cautious: false,
            ..self
        }
    }

    /// The variants of `request` that start now. `timed` is the request with its time limit spelled
    /// out, and `under_other_terms` is the request under each other account and QOS.
    pub fn search(
        &self,
        request: &Request,
        timed: &Request,
        under_other_terms: Vec<Request>,
    ) -> Vec<Suggestion> {
        let mut whole_job: Vec<Suggestion> = under_other_terms
            .into_iter()
            .filter_map(|variant| self.attempt(variant))
            .collect();
        whole_job.sort_by_key(|suggestion| suggestion.risk.is_some());
        whole_job.truncate(MAX_OTHER_TERMS);
        [whole_job, self.with_less(request, timed)].concat()
    }

    /// The variants that ask for less, or for other hardware.
    fn with_less(&self, request: &Request, timed: &Request) -> Vec<Suggestion> {
        let mut found = Vec::new();
        // On a full cluster most requests fail however small they are, and one try shows it. The
        // smallest can also be below a QOS's minimum, where a shorter time alone would do.
        let lowering_helps = self.starts_at_minimum(timed, &LARGEST_JOB)
            || self.starts_at_minimum(timed, &[Dial::Time]);
        if lowering_helps {
            let dials = CHEAPEST_FIRST
                .into_iter()
                .filter(|dial| dial.can_be_lowered_in(timed) && self.may_turn(*dial));
            found.extend(dials.filter_map(|dial| self.lower(timed, &[dial])));
        }
        let other_models = variants::with_other_gpu_models(self.cluster, timed, self.partition);
        let on_other_models = other_models.into_iter().filter_map(|variant| {
            if lowering_helps {
                self.attempt(variant)
            } else {
                // Nothing starts on the job's own model, so another is worth a shorter time too.
                self.lower(&variant, &[Dial::Time])
            }
        });
        found.extend(on_other_models.take(MAX_OTHER_GPU_MODELS));
        found.extend(
            variants::with_one_option_dropped(request).filter_map(|variant| self.attempt(variant)),
        );
        if found.is_empty() && lowering_helps {
            found.extend(self.lower(timed, &LARGEST_JOB));
            found.extend(self.lower(timed, &LONGEST_JOB));
            found.dedup();
        }
        found
    }

    /// The tasks and nodes of a job in the queue depend on each other in ways that squeue does not
    /// show, so they are left alone. So are its CPUs, unless it has one task on each node.
    fn may_turn(&self, dial: Dial) -> bool {
        let Applicant::Queued(index) = self.applicant else {
            return true;
        };
        let job = self.cluster.job(index);
        match dial {
            Dial::Time | Dial::Memory | Dial::Gpus | Dial::Licenses => true,
            Dial::Cpus => {
                let nodes = job.node_count.max(1);
                job.tasks == nodes && job.min_cpus_per_node.checked_mul(nodes) == Some(job.cpus)
            }
            Dial::Tasks | Dial::Nodes => false,
        }
    }

    fn at_minimum(&self, request: &Request, dials: &[Dial]) -> Request {
        let mut lowered = request.clone();
        for dial in dials.iter().filter(|dial| self.may_turn(**dial)) {
            dial.lower(&mut lowered, 1);
        }
        lowered
    }

    fn starts_at_minimum(&self, request: &Request, dials: &[Dial]) -> bool {
        self.attempt(self.at_minimum(request, dials)).is_some()
    }

    /// `request` as a suggestion, if it starts now.
    pub fn attempt(&self, request: Request) -> Option<Suggestion> {
        let names_nodes = request.required_nodes.is_some() || request.excluded_nodes.is_some();
        let choice = NodeChoice {
            constraint: request.constraint.clone(),
            account: request.account.clone(),
            is_exclusive: request.exclusive,
        };
        let mut known = self.candidates.borrow_mut();
        let candidates = if names_nodes {
            None
        } else {
            known.get(&choice).cloned()
        };
        let evaluation = Evaluation::of_request(
            self.cluster,
            self.applicant,
            &request,
            self.partition,
            candidates,
        )
        .ok()?;
        if !names_nodes {
            known.insert(choice, evaluation.candidates.clone());
        }
        let schedule = &self.plan.schedule;
        let start = if self.is_cautious {
            let ahead = evaluation.jobs_possibly_ahead(schedule);
            let start = evaluation.starts_despite_unpublished_plans(schedule, &ahead)?;
            if evaluation.may_lose_freed_room(schedule, &ahead, &start) {
                return None;
            }
            start
        } else {
            evaluation.starts_now(schedule, &evaluation.jobs_ahead(schedule))?
        };
        Some(Suggestion {
            request,
            start,
            time: evaluation.resolved.time,
            risk: evaluation.risk(),
        })
    }

    /// Turns `dials` all the way down, and then each in turn as far back up as still starts now.
    pub fn lower(&self, request: &Request, dials: &[Dial]) -> Option<Suggestion> {
        self.attempt(self.at_minimum(request, dials))?;
        let mut settled = request.clone();
        for (position, &dial) in dials.iter().enumerate() {
            if !self.may_turn(dial) {
                continue;
            }
            let with_rest_at_minimum = self.at_minimum(&settled, &dials[position + 1..]);
            let starts_with = |steps| {
                let mut variant = with_rest_at_minimum.clone();
                dial.lower(&mut variant, steps);
                self.attempt(variant).is_some()
            };
            let steps = largest_that_passes(1, dial.steps_in(request).unwrap_or(1), starts_with);
            dial.lower(&mut settled, steps);
        }
        self.attempt(settled)
    }
}
