//! The nearest requests that do start now.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use super::dials::Dial;
use crate::{
    cluster::{Cluster, NodeIndex, PartitionIndex},
    model::{Name, Request},
    scheduling::{
        evaluation::Evaluation,
        nodes::{CandidateNodes, largest_that_passes},
        outcome::{Judgement, Verdict},
        schedule::QueuePosition,
        simulation::Plan,
    },
};

const MAX_SUGGESTIONS: usize = 5;
const MAX_OTHER_GPU_MODELS: usize = 2;

/// The dials in the order in which users least mind lowering them.
const CHEAPEST_FIRST: [Dial; 6] = [
    Dial::Time,
    Dial::Memory,
    Dial::Gpus,
    Dial::Cpus,
    Dial::Tasks,
    Dial::Nodes,
];
/// Where several dials must be lowered, the earlier ones here are kept as high as they can be.
const LARGEST_JOB: [Dial; 6] = [
    Dial::Gpus,
    Dial::Nodes,
    Dial::Tasks,
    Dial::Cpus,
    Dial::Memory,
    Dial::Time,
];
const LONGEST_JOB: [Dial; 6] = [
    Dial::Time,
    Dial::Gpus,
    Dial::Nodes,
    Dial::Tasks,
    Dial::Cpus,
    Dial::Memory,
];

/// A changed request that starts now, and where it would run.
#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    pub request: Request,
    pub nodes: Vec<NodeIndex>,
}

/// Suggestions for `request`, which was judged as `judgement` and in other partitions as `elsewhere`.
pub(super) fn find(
    cluster: &Cluster,
    plan: &Plan,
    request: &Request,
    judgement: &Judgement,
    elsewhere: &[Judgement],
) -> Vec<Suggestion> {
    if judgement.verdict() == Verdict::Now {
        return Vec::new();
    }
    let trials = Trials {
        cluster,
        plan,
        partition: judgement.partition,
        candidates: RefCell::default(),
    };
    // The time that the job gets by default can be lowered like one that it asks for.
    let time = request.time.or(Some(judgement.time));
    let mut found = trials.in_own_partition(
        request,
        &Request {
            time,
            ..request.clone()
        },
    );
    // One place is kept for another partition.
    found.truncate(MAX_SUGGESTIONS - 1);
    for other in elsewhere
        .iter()
        .filter(|other| other.verdict() == Verdict::Now)
    {
        let partitions = partition_names(cluster, other.partition);
        found.push(Suggestion {
            request: Request {
                partitions,
                ..request.clone()
            },
            nodes: other.outcome.nodes().to_vec(),
        });
    }
    found.truncate(MAX_SUGGESTIONS);
    for suggestion in &mut found {
        if suggestion.request.time == time {
            suggestion.request.time = request.time;
        }
        ensure_an_option(cluster, &mut suggestion.request, judgement.partition);
    }
    found
}

fn partition_names(cluster: &Cluster, partition: Option<PartitionIndex>) -> Vec<Name> {
    partition
        .iter()
        .map(|&index| cluster.partition(index).name.clone())
        .collect()
}

/// With its only option dropped, a request would leave nothing to paste. This spells out a default.
fn ensure_an_option(cluster: &Cluster, request: &mut Request, partition: Option<PartitionIndex>) {
    let without_options = Request {
        not_modelled: request.not_modelled.clone(),
        script_flaw: request.script_flaw,
        ..Request::default()
    };
    if *request != without_options {
        return;
    }
    request.partitions = partition_names(cluster, partition);
    if partition.is_none() {
        request.tasks = Some(1);
    }
}

/// Tries many variants of one request in one partition.
struct Trials<'a> {
    cluster: &'a Cluster,
    plan: &'a Plan,
    partition: Option<PartitionIndex>,
    /// The candidate nodes of the variants that name no nodes, by their `--constraint`.
    candidates: RefCell<HashMap<Option<Name>, Rc<CandidateNodes>>>,
}

impl Trials<'_> {
    /// The variants of `request` that start now. `timed` is the request with its time limit spelled out.
    fn in_own_partition(&self, request: &Request, timed: &Request) -> Vec<Suggestion> {
        let mut found = Vec::new();
        // On a full cluster most requests fail however small they are, and one try shows it.
        let lowering_helps = self.attempt(at_minimum(timed, &LARGEST_JOB)).is_some();
        if lowering_helps {
            let dials = CHEAPEST_FIRST
                .into_iter()
                .filter(|dial| dial.can_be_lowered_in(timed));
            found.extend(dials.filter_map(|dial| self.lower(timed, &[dial])));
        }
        let on_other_models = self
            .with_other_gpu_models(timed)
            .into_iter()
            .filter_map(|variant| {
                if lowering_helps {
                    self.attempt(variant)
                } else {
                    // Nothing starts on the job's own model, so another is worth a shorter time too.
                    self.lower(&variant, &[Dial::Time])
                }
            });
        found.extend(on_other_models.take(MAX_OTHER_GPU_MODELS));
        found.extend(with_one_option_dropped(request).filter_map(|variant| self.attempt(variant)));
        if found.is_empty() && lowering_helps {
            found.extend(self.lower(timed, &LARGEST_JOB));
            found.extend(self.lower(timed, &LONGEST_JOB));
            found.dedup();
        }
        found
    }

    /// `request` as a suggestion, if it starts now.
    fn attempt(&self, request: Request) -> Option<Suggestion> {
        let names_nodes = request.required_nodes.is_some() || request.excluded_nodes.is_some();
        let mut known = self.candidates.borrow_mut();
        let candidates = if names_nodes {
            None
        } else {
            known.get(&request.constraint).cloned()
        };
        let evaluation =
            Evaluation::of_similar_request(self.cluster, &request, self.partition, candidates)
                .ok()?;
        if !names_nodes {
            known.insert(request.constraint.clone(), evaluation.candidates.clone());
        }
        let nodes = evaluation.starts_now(&self.plan.schedule, QueuePosition::LAST)?;
        Some(Suggestion { request, nodes })
    }

    /// Turns `dials` all the way down, and then each in turn as far back up as still starts now.
    fn lower(&self, request: &Request, dials: &[Dial]) -> Option<Suggestion> {
        self.attempt(at_minimum(request, dials))?;
        let mut settled = request.clone();
        for (position, dial) in dials.iter().enumerate() {
            let with_rest_at_minimum = at_minimum(&settled, &dials[position + 1..]);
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

    /// `request` with each other GPU model that is idle in the partition, if it names a model.
    fn with_other_gpu_models(&self, request: &Request) -> Vec<Request> {
        let mut gpus = request.gres.iter().filter(|gres| gres.is_gpu());
        let Some(named) = gpus.find_map(|gres| gres.model.as_ref()) else {
            return Vec::new();
        };
        let mut models = BTreeSet::new();
        for &node in self.cluster.nodes_of(self.partition) {
            let node = self.cluster.node(node);
            for gres in node.gpus() {
                if gres.model.as_ref() != Some(named) && node.surely_idle(gres) > 0 {
                    models.insert(&gres.model);
                }
            }
        }
        let mut variants = Vec::new();
        for model in models {
            let mut variant = request.clone();
            for gres in variant.gres.iter_mut().filter(|gres| gres.is_gpu()) {
                gres.model = model.clone();
            }
            variants.push(variant);
        }
        variants
    }
}

fn at_minimum(request: &Request, dials: &[Dial]) -> Request {
    let mut lowered = request.clone();
    for dial in dials {
        dial.lower(&mut lowered, 1);
    }
    lowered
}

/// `request` without each of the options that narrow its choice of nodes.
fn with_one_option_dropped(request: &Request) -> impl Iterator<Item = Request> {
    let variants = [
        Request {
            exclusive: false,
            ..request.clone()
        },
        Request {
            constraint: None,
            ..request.clone()
        },
        Request {
            required_nodes: None,
            ..request.clone()
        },
        Request {
            excluded_nodes: None,
            ..request.clone()
        },
    ];
    variants
        .into_iter()
        .filter(move |variant| variant != request)
}
