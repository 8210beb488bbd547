//! The nearest requests that do start now.

use super::{Judgement, Verdict, judge::Prober, offer::largest};
use crate::{
    analysis::Analysis,
    cluster::{NodeIndex, PartitionIndex},
    model::{GresRequest, Mebibytes, MemoryRequest, Name, Request, TimeLimit},
};

const MOST: usize = 5;

/// A changed request, and where it would run.
#[derive(Clone, Debug, PartialEq)]
pub struct Alternative {
    pub request: Request,
    pub nodes: Vec<NodeIndex>,
}

/// One figure of a request that can be lowered.
#[derive(Clone, Copy, PartialEq)]
enum Dial {
    Time,
    Memory,
    Gpus,
    Cpus,
    Tasks,
    Nodes,
}

impl Dial {
    const ALL: [Self; 6] = [
        Self::Time,
        Self::Memory,
        Self::Gpus,
        Self::Cpus,
        Self::Tasks,
        Self::Nodes,
    ];

    /// Its setting in `request`, which has a time limit, in the steps that are suggested.
    fn get(self, request: &Request) -> Option<u64> {
        match self {
            Self::Time => request.time.map(|time| {
                if let TimeLimit::Minutes(minutes) = time {
                    u64::from(minutes).div_ceil(5)
                } else {
                    365 * 288
                }
            }),
            Self::Memory => match request.memory? {
                MemoryRequest::Node(each) | MemoryRequest::Gpu(each) => Some(each.0.div_ceil(1024)),
                MemoryRequest::Cpu(each) => Some(each.0.div_ceil(100)),
                MemoryRequest::WholeNode => Some(1 << 16),
            },
            Self::Gpus => request
                .gres
                .iter()
                .find(|ask| ask.is_gpu())
                .map(|ask| ask.count),
            Self::Cpus => request
                .cpus_per_task
                .or(request.cpus_per_gpu)
                .map(u64::from),
            Self::Tasks => request.tasks.or(request.tasks_per_node).map(u64::from),
            Self::Nodes => request.min_nodes.map(u64::from),
        }
    }

    /// `request` with this dial at `value`; unchanged at or above its own setting.
    fn set(self, request: &Request, value: u64) -> Request {
        let mut changed = request.clone();
        if self.get(request).is_none_or(|own| value >= own) {
            return changed;
        }
        let small = u32::try_from(value).ok();
        match self {
            Self::Time => {
                changed.time = small.map(|steps| TimeLimit::Minutes(steps.saturating_mul(5)))
            }
            Self::Memory => {
                changed.memory = request.memory.map(|ask| match ask {
                    MemoryRequest::Cpu(_) => MemoryRequest::Cpu(Mebibytes(100) * value),
                    MemoryRequest::Gpu(_) => MemoryRequest::Gpu(Mebibytes::from_gib(value)),
                    _ => MemoryRequest::Node(Mebibytes::from_gib(value)),
                });
            }
            Self::Gpus => changed
                .gres
                .iter_mut()
                .filter(|ask| ask.is_gpu())
                .take(1)
                .for_each(|ask| ask.count = value),
            Self::Cpus if request.cpus_per_task.is_some() => changed.cpus_per_task = small,
            Self::Cpus => changed.cpus_per_gpu = small,
            Self::Tasks if request.tasks.is_some() => changed.tasks = small,
            Self::Tasks => changed.tasks_per_node = small,
            Self::Nodes => (changed.min_nodes, changed.max_nodes) = (small, small),
        }
        changed
    }
}

impl Prober<'_> {
    fn try_out(&self, request: Request) -> Option<Alternative> {
        self.starts_now(&request)
            .map(|nodes| Alternative { request, nodes })
    }

    /// Turns `dials` all the way down, then each in turn as far back up as still starts.
    fn lower(&self, request: &Request, dials: &[Dial]) -> Option<Alternative> {
        let with = |values: &[u64]| {
            dials
                .iter()
                .zip(values)
                .fold(request.clone(), |so_far, (dial, value)| {
                    dial.set(&so_far, *value)
                })
        };
        let mut values = vec![1; dials.len()];
        self.try_out(with(&values))?;
        for (index, dial) in dials.iter().enumerate() {
            let passes = |value| {
                self.try_out(with(
                    &[&values[..index], &[value], &values[index + 1..]].concat(),
                ))
                .is_some()
            };
            values[index] = largest(1, dial.get(request).unwrap_or(1), passes);
        }
        self.try_out(with(&values))
    }
}

pub fn find(
    analysis: &Analysis,
    request: &Request,
    judgement: &Judgement,
    elsewhere: &[Judgement],
) -> Vec<Alternative> {
    if judgement.verdict == Verdict::Now {
        return Vec::new();
    }
    let partition = judgement
        .partition
        .as_ref()
        .and_then(|name| analysis.cluster.find_partition(name).ok());
    let prober = Prober::new(analysis, partition);
    let max_time = partition.and_then(|index| analysis.cluster.partition(index).max_time);
    let timed = Request {
        time: request.time.or(Some(judgement.time)).or(max_time),
        ..request.clone()
    };
    let can_lower = |dial: &Dial| dial.get(&timed).is_some_and(|value| value > 1);

    let moved = |other: &Judgement| Alternative {
        request: Request {
            partitions: other.partition.iter().cloned().collect(),
            ..request.clone()
        },
        nodes: other.nodes.clone(),
    };
    let mut found: Vec<Alternative> = Vec::new();
    // Most requests on a full cluster fail however small, and one try shows it.
    let dials: Vec<Dial> = [
        Dial::Gpus,
        Dial::Nodes,
        Dial::Tasks,
        Dial::Cpus,
        Dial::Memory,
        Dial::Time,
    ]
    .into_iter()
    .filter(can_lower)
    .collect();
    let smallest = dials
        .iter()
        .fold(timed.clone(), |so_far, dial| dial.set(&so_far, 1));
    let lowering_helps = prober.try_out(smallest).is_some();
    if lowering_helps {
        found.extend(
            Dial::ALL
                .into_iter()
                .filter(can_lower)
                .filter_map(|dial| prober.lower(&timed, &[dial])),
        );
    }
    // Where no smaller request of its own model starts, another model is worth a shorter time too.
    let shortened = |changed: Request| prober.lower(&changed, &[Dial::Time]);
    let swapped = |changed| {
        if lowering_helps {
            prober.try_out(changed)
        } else {
            shortened(changed)
        }
    };
    found.extend(
        other_models(analysis, &timed, partition)
            .filter_map(swapped)
            .take(2),
    );
    let loosened = [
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
    found.extend(
        loosened
            .into_iter()
            .filter(|loose| loose != request)
            .filter_map(|loose| prober.try_out(loose)),
    );
    if found.is_empty() && lowering_helps {
        // No one change will do: as large as can be, and then for as long as can be.
        found.extend(prober.lower(&timed, &dials));
        let (time, size): (Vec<Dial>, Vec<Dial>) =
            dials.iter().partition(|dial| **dial == Dial::Time);
        found.extend(prober.lower(&timed, &[time, size].concat()));
        found.dedup();
    }
    found.truncate(MOST - 1);
    found.extend(
        elsewhere
            .iter()
            .filter(|other| other.verdict == Verdict::Now)
            .map(moved),
    );
    found.truncate(MOST);
    for alternative in found
        .iter_mut()
        .filter(|alternative| alternative.request.time == timed.time)
    {
        alternative.request.time = request.time;
    }
    // With its only option dropped, a request would leave nothing to paste.
    let bare = Request {
        not_modelled: request.not_modelled.clone(),
        script_flaw: request.script_flaw,
        ..Request::default()
    };
    for alternative in found
        .iter_mut()
        .filter(|alternative| alternative.request == bare)
    {
        match &judgement.partition {
            Some(name) => alternative.request.partitions.push(name.clone()),
            None => alternative.request.tasks = Some(1),
        }
    }
    found
}

/// `request` with each other GPU model of the partition in place of the one that it names.
fn other_models<'a>(
    analysis: &'a Analysis,
    request: &'a Request,
    partition: Option<PartitionIndex>,
) -> impl Iterator<Item = Request> {
    let named: Option<&Name> = request
        .gres
        .iter()
        .filter(|ask| ask.is_gpu())
        .find_map(|ask| ask.model.as_ref());
    let models = named
        .into_iter()
        .flat_map(move |_| &analysis.scope_at(partition).models);
    models
        .filter(move |figures| figures.model.as_ref() != named && figures.gpu.open() > 0)
        .map(|figures| {
            let swap = |ask: &GresRequest| GresRequest {
                model: if ask.is_gpu() {
                    &figures.model
                } else {
                    &ask.model
                }
                .clone(),
                ..ask.clone()
            };
            Request {
                gres: request.gres.iter().map(swap).collect(),
                ..request.clone()
            }
        })
}
