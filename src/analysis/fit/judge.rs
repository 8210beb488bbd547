//! The verdict on a request in one partition.

use std::{cell::RefCell, cmp::Reverse, collections::HashMap, rc::Rc};

use super::{
    Bar, Claim, Claimant, Judgement, Verdict, admission,
    field::{Candidate, Field},
    offer::{Offer, Shortfall},
    place,
    room::Room,
    shape::Shape,
};
use crate::{
    analysis::Analysis,
    cluster::{JobIndex, NodeIndex, PartitionIndex, UnavailableReason},
    model::{Name, NodeFlag, Partition, PartitionState, Request, Time, TimeLimit},
};

/// Seconds allowed for reading the answer and submitting.
const HANDLING: i64 = 30;

/// A node that has room now, until when it is left alone, and by what after that.
#[derive(Clone, Copy)]
struct Opening {
    node: NodeIndex,
    offer: Offer,
    until: Time,
    claim: Option<Claim>,
}

struct Case<'a> {
    analysis: &'a Analysis,
    request: &'a Request,
    shape: Shape,
    field: Rc<Field>,
}

/// `None` judges all nodes as one partition without limits.
pub fn judge(
    analysis: &Analysis,
    request: &Request,
    partition: Option<PartitionIndex>,
) -> Judgement {
    let limits = partition.map(|index| analysis.cluster.partition(index));
    let mut judgement = Judgement {
        partition: limits.map(|partition| partition.name.clone()),
        verdict: Verdict::Never,
        nodes: Vec::new(),
        node_counts: 1..=1,
        has_choice: false,
        time: request.time.unwrap_or(TimeLimit::Unlimited),
        safe_minutes: None,
        claim: None,
        expected_start: None,
        shortfalls: Vec::new(),
        bar: None,
        partition_down: limits.is_some_and(|partition| partition.state == PartitionState::Down),
    };
    match admitted(analysis, request, partition) {
        Ok(shape) => {
            let field = field_for(analysis, request, &shape, partition);
            Case {
                analysis,
                request,
                shape,
                field,
            }
            .decide(limits, &mut judgement);
        }
        Err(bar) => judgement.bar = Some(bar),
    }
    judgement
}

/// Asks of many requests in one partition only whether they start now, which costs less than a verdict.
pub struct Prober<'a> {
    analysis: &'a Analysis,
    partition: Option<PartitionIndex>,
    /// By constraint, for the requests that name no nodes. They all name the same reservation.
    fields: RefCell<HashMap<Option<Name>, Rc<Field>>>,
}

impl<'a> Prober<'a> {
    pub fn new(analysis: &'a Analysis, partition: Option<PartitionIndex>) -> Self {
        Self {
            analysis,
            partition,
            fields: RefCell::default(),
        }
    }

    /// The nodes on which `request` starts at once, if it does.
    pub fn starts_now(&self, request: &Request) -> Option<Vec<NodeIndex>> {
        let Self {
            analysis,
            partition,
            ..
        } = *self;
        let is_open =
            partition.is_none_or(|index| analysis.cluster.partition(index).state.is_open());
        let shape = admitted(analysis, request, partition)
            .ok()
            .filter(|_| is_open)?;
        let new_field = || field_for(analysis, request, &shape, partition);
        let field = match shape.required.is_empty() && shape.excluded.is_empty() {
            true => self
                .fields
                .borrow_mut()
                .entry(request.constraint.clone())
                .or_insert_with(new_field)
                .clone(),
            false => new_field(),
        };
        let case = Case {
            analysis,
            request,
            shape,
            field,
        };
        let end = case.shape.min_time.end(analysis.snapshot().taken);
        let (mut rest, mut found) = (
            case.openings()
                .filter(|opening| opening.until >= end)
                .peekable(),
            Vec::new(),
        );
        // Most requests that start at all do so on the first few nodes with room.
        while rest.peek().is_some() {
            let more = (found.len() * 3)
                .max(case.shape.min_nodes.try_into().unwrap_or(usize::MAX))
                .max(1);
            found.extend(rest.by_ref().take(more));
            if let Some(nodes) = case.choose(&found, end) {
                return Some(nodes);
            }
        }
        None
    }
}

fn admitted(
    analysis: &Analysis,
    request: &Request,
    partition: Option<PartitionIndex>,
) -> Result<Shape, Bar> {
    let limits = partition.map(|index| analysis.cluster.partition(index));
    admission::check(analysis, request, limits)?;
    Shape::new(analysis, request, limits)
}

fn field_for(
    analysis: &Analysis,
    request: &Request,
    shape: &Shape,
    partition: Option<PartitionIndex>,
) -> Rc<Field> {
    let user = analysis
        .snapshot()
        .viewer
        .as_ref()
        .map(|viewer| &viewer.user);
    Field::new(analysis, shape, request, partition, user).into()
}

impl Case<'_> {
    fn decide(&self, limits: Option<&Partition>, judgement: &mut Judgement) {
        let (now, plan) = (self.analysis.snapshot().taken, self.analysis.plan());
        judgement.time = self.shape.time;
        judgement.node_counts = self.shape.min_nodes..=self.shape.max_nodes;
        let openings = if judgement.partition_down {
            Vec::new()
        } else {
            self.openings().collect()
        };
        let longest = self.longest_stay(&openings);
        let max_end = limits
            .and_then(|partition| partition.max_time)
            .unwrap_or(TimeLimit::Unlimited)
            .end(now);
        if let Some(opening) = longest.filter(|opening| opening.until < max_end) {
            judgement.safe_minutes = u32::try_from(opening.until.since(now) / 60)
                .ok()
                .or(Some(0));
            judgement.claim = opening.claim;
        }
        if let Some(nodes) = self.choose(&openings, self.shape.min_time.end(now)) {
            judgement.verdict = Verdict::Now;
            let end = self.shape.min_time.end(now);
            judgement.has_choice = openings
                .iter()
                .filter(|opening| opening.until >= end)
                .count()
                > nodes.len();
            judgement.nodes = nodes;
            judgement.expected_start = Some(now);
            return;
        }

        let everyone = || {
            self.field
                .open
                .iter()
                .chain(self.field.closed.iter().map(|(candidate, _)| candidate))
        };
        let when_empty = |candidate: &Candidate| {
            candidate.offer(
                self.analysis,
                &self.shape,
                &Room::when_empty(self.analysis.node(candidate.node)),
            )
        };
        if self.place(everyone(), when_empty).is_none() {
            judgement.bar = Some(Bar::Hardware);
            judgement.shortfalls = self
                .group(everyone().map(|candidate| (candidate.node, when_empty(candidate).err())));
            return;
        }

        // The room may be there, but about to go to a job that starts in the next cycle.
        let as_observed = |candidate: &Candidate| {
            self.offer_now(candidate, &Room::now(self.analysis.node(candidate.node)))
        };
        let idle = match longest {
            _ if judgement.partition_down => None,
            Some(longest) => self.choose(&openings, longest.until),
            None => self.place(self.field.open.iter(), as_observed),
        };
        if let Some(idle) = idle.as_ref().filter(|_| longest.is_none()) {
            let with_room = self
                .field
                .open
                .iter()
                .filter(|candidate| as_observed(candidate).is_ok());
            let mut nodes = idle
                .iter()
                .copied()
                .chain(with_room.map(|candidate| candidate.node));
            judgement.claim = nodes.find_map(|node| plan.imminent(node));
            judgement.safe_minutes = judgement.claim.map(|_| 0);
        }
        let behind_a_job = matches!(
            judgement.claim,
            Some(Claim {
                by: Claimant::Job(_),
                ..
            })
        );
        judgement.verdict = if behind_a_job {
            Verdict::BehindQueue
        } else {
            Verdict::Later
        };
        if let Some((start, nodes)) = plan
            .forecast(self.analysis, &self.shape, &self.field.open, self.request)
            .filter(|_| !judgement.partition_down)
        {
            judgement.expected_start = Some(start);
            judgement.nodes = nodes;
        }
        if let Some(idle) = idle.filter(|_| behind_a_job) {
            judgement.nodes = idle;
        }
        let open = self
            .field
            .open
            .iter()
            .map(|candidate| (candidate.node, as_observed(candidate).err()));
        let closed = self
            .field
            .closed
            .iter()
            .map(|(candidate, cause)| (candidate.node, Some(Shortfall::Closed(*cause))));
        judgement.shortfalls = self.group(open.chain(closed));
    }

    fn place<'c>(
        &self,
        candidates: impl Iterator<Item = &'c Candidate>,
        offer: impl Fn(&Candidate) -> Result<Offer, Shortfall>,
    ) -> Option<Vec<NodeIndex>> {
        let offers: Vec<_> = candidates
            .filter_map(|candidate| Some((candidate.node, offer(candidate).ok()?)))
            .collect();
        place::choose(&self.shape, &offers)
    }

    fn offer_now(&self, candidate: &Candidate, room: &Room) -> Result<Offer, Shortfall> {
        let snapshot = self.analysis.snapshot();
        let mut claims =
            self.analysis
                .plan()
                .claims_against(self.analysis, candidate.node, self.request);
        if claims.any(|claim| {
            matches!(claim.by, Claimant::Reservation(_)) && claim.start <= snapshot.taken
        }) {
            return Err(Shortfall::Closed(
                self.analysis
                    .cluster
                    .unavailable_reason(candidate.node)
                    .unwrap_or(UnavailableReason::Reserved),
            ));
        } else if self
            .analysis
            .node(candidate.node)
            .state
            .has(NodeFlag::Completing)
        {
            return Err(Shortfall::Closed(UnavailableReason::Completing));
        }
        candidate.offer(self.analysis, &self.shape, room)
    }

    fn openings(&self) -> impl Iterator<Item = Opening> {
        let (snapshot, plan) = (self.analysis.snapshot(), self.analysis.plan());
        let backfill = snapshot
            .settings
            .as_ref()
            .map_or(Some(Default::default()), |settings| settings.backfill);
        // The job starts up to a cycle from now, and Slurm rounds its plan's times down.
        let slack = backfill.map_or(0, |backfill| {
            i64::from(backfill.interval_seconds) + i64::from(backfill.resolution_seconds)
        });
        let may_begin = self
            .analysis
            .reservation_of(self.request)
            .is_none_or(|own| own.active || own.has_flag("FLEX"));
        let withheld = backfill.is_none().then(|| self.first_in_line()).flatten();
        let opening = move |candidate: &Candidate| {
            let offer = self.offer_now(candidate, plan.room(candidate.node)).ok()?;
            let node = candidate.node;
            let deadline = |claim: &Claim| {
                claim.start.plus(
                    -HANDLING
                        - if matches!(claim.by, Claimant::Job(_)) {
                            slack
                        } else {
                            0
                        },
                )
            };
            let in_line = withheld.map(|job| Claim {
                by: Claimant::Job(job),
                node,
                start: snapshot.taken,
                end: Time::NEVER,
                binding: true,
            });
            let claims = plan
                .claims_against(self.analysis, node, self.request)
                .filter(|claim| claim.binding)
                .copied();
            let claim = claims.chain(in_line).min_by_key(deadline);
            Some(Opening {
                node,
                offer,
                until: claim.as_ref().map_or(Time::NEVER, deadline),
                claim,
            })
        };
        self.field
            .open
            .iter()
            .take_while(move |_| may_begin)
            .filter_map(opening)
    }

    /// Without backfill, the first job that cannot start holds back all its partition's nodes.
    fn first_in_line(&self) -> Option<JobIndex> {
        self.analysis
            .cluster
            .queue_order()
            .iter()
            .copied()
            .find(|&index| {
                let job = self.analysis.job(index);
                job.waits_for_resources()
                    && job.partitions().any(|name| {
                        self.field
                            .open
                            .iter()
                            .any(|candidate| self.analysis.node(candidate.node).is_in(name))
                    })
            })
    }

    fn choose(&self, openings: &[Opening], end: Time) -> Option<Vec<NodeIndex>> {
        let offers: Vec<_> = openings
            .iter()
            .filter(|opening| opening.until >= end)
            .map(|opening| (opening.node, opening.offer))
            .collect();
        place::choose(&self.shape, &offers)
    }

    /// The opening that bounds the longest stay that the job could begin now.
    fn longest_stay(&self, openings: &[Opening]) -> Option<Opening> {
        let mut bounds = openings.to_vec();
        bounds.sort_by_key(|opening| opening.until);
        bounds.dedup_by_key(|opening| opening.until);
        let possible =
            bounds.partition_point(|opening| self.choose(openings, opening.until).is_some());
        let bound = bounds[possible.checked_sub(1)?];
        // Of several that end together, it is one on a node that the job would get.
        let nodes = self.choose(openings, bound.until).unwrap_or_default();
        let is_chosen = |opening: &Opening| {
            opening.until == bound.until && nodes.binary_search(&opening.node).is_ok()
        };
        openings.iter().copied().find(is_chosen).or(Some(bound))
    }

    /// One group for each kind of shortfall, which stands for the node that comes closest.
    fn group(
        &self,
        nodes: impl Iterator<Item = (NodeIndex, Option<Shortfall>)>,
    ) -> Vec<(Option<Shortfall>, Vec<NodeIndex>)> {
        let mut groups: Vec<(Option<Shortfall>, Vec<NodeIndex>)> = Vec::new();
        let unsuitable = self
            .field
            .unsuitable
            .iter()
            .map(|(node, shortfall)| (*node, Some(shortfall.clone())));
        for (node, shortfall) in nodes.chain(unsuitable) {
            let is_alike = |other: &Option<Shortfall>| match (other, &shortfall) {
                (Some(other), Some(own)) => other.is_like(own),
                (other, own) => other == own,
            };
            match groups.iter_mut().find(|(other, _)| is_alike(other)) {
                Some((closest, nodes)) => {
                    *closest = shortfall.max(closest.take());
                    nodes.push(node);
                }
                None => groups.push((shortfall, vec![node])),
            }
        }
        groups
            .iter_mut()
            .for_each(|(_, nodes)| nodes.sort_unstable());
        groups.sort_by_key(|(shortfall, nodes)| {
            (shortfall.is_some(), Reverse(nodes.len()), nodes[0])
        });
        groups
    }
}
