//! Why a job waits: what is ahead of it, and whether capacity is short or in pieces.

use super::{
    Analysis,
    fit::{Claim, Claimant},
};
use crate::{
    capacity::{IdleResources, PerNodeNeed, Scope},
    cluster::{Demand, JobIndex, NodeIndex},
    model::{Job, Name, Time},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Less is idle than it needs.
    Shortage {
        usable: u64,
        stranded: u64,
        needs: u64,
    },
    /// Enough is idle, but on too few nodes is there room for its part.
    Fragmentation {
        usable: u64,
        stranded: u64,
        needs: u64,
        nodes_with_room: u64,
        needs_nodes: u64,
        needs_per_node: u64,
        counts_suffice: bool,
    },
    /// There is room for it now, but a reservation takes it before the job's time limit is over.
    Reservation {
        name: Name,
        node: Name,
        in_seconds: i64,
    },
    /// There is room for it now.
    Room,
}

#[derive(Clone, Debug)]
pub struct Why {
    pub job: JobIndex,
    /// The waiting jobs that the scheduler tries first and that could take its nodes, in order.
    pub ahead: Vec<JobIndex>,
    pub demand_ahead: Demand,

    /// `None` for a job that waits for something other than resources.
    pub cause: Option<Cause>,
}

/// The rows that `id` names: `12`, `12_3` or `12+1`. Pending rows come first.
pub fn find(analysis: &Analysis, id: &str) -> Vec<JobIndex> {
    let (number, rest) = id.split_at(id.find(['_', '+']).unwrap_or(id.len()));
    let Ok(number) = number.parse::<u32>() else {
        return Vec::new();
    };
    let part = rest.get(1..).and_then(|part| part.parse::<u64>().ok());
    let matches = |job: &Job| match (part, &job.array, job.het) {
        (None, ..) => job.family_id() == number || job.id == number,
        (Some(task), Some(array), _) => {
            rest.starts_with('_') && array.job_id == number && array.has(task)
        }
        (Some(offset), _, Some(het)) => {
            rest.starts_with('+') && (het.0, u64::from(het.1)) == (number, offset)
        }
        _ => false,
    };
    let mut rows: Vec<JobIndex> = analysis
        .cluster
        .jobs()
        .map(|(index, _)| index)
        .filter(|&index| matches(analysis.job(index)))
        .collect();
    rows.sort_by_key(|&index| !analysis.job(index).is_pending());
    rows
}

/// When it is to start, and whether that is Slurm's own forecast rather than ours.
pub fn planned_start(analysis: &Analysis, index: JobIndex) -> Option<(Time, bool)> {
    let job = analysis.job(index);
    if let Some(start) = job.start.filter(|_| job.is_pending() && job.count() == 1) {
        return Some((start, true));
    }
    let replayed = analysis.plan().start_of(index);
    // For an array Slurm shows the plan of one task, which need not be the first.
    let published = job
        .start
        .filter(|start| replayed.is_none_or(|replayed| replayed >= *start));
    published
        .map(|start| (start, true))
        .or(replayed.map(|start| (start, false)))
        .filter(|_| job.is_pending())
}

impl Why {
    pub fn new(analysis: &Analysis, index: JobIndex) -> Self {
        let job = analysis.job(index);
        let scopes: Vec<&Scope> = job
            .partitions()
            .filter_map(|name| analysis.scope(Some(name)).ok())
            .collect();
        let own: std::collections::HashSet<&NodeIndex> =
            scopes.iter().flat_map(|scope| &scope.nodes).collect();
        let rivals: Vec<&str> = analysis
            .cluster
            .partitions()
            .filter(|(at, _)| {
                analysis
                    .cluster
                    .nodes_of(Some(*at))
                    .iter()
                    .any(|node| own.contains(node))
            })
            .map(|(_, partition)| partition.name.as_str())
            .collect();
        let competes = |other: &Job| {
            other.waits_for_resources() && other.partitions().any(|name| rivals.contains(&name))
        };
        let waits = job.is_pending() && job.is_planned_by_backfill();
        let earlier = analysis
            .cluster
            .queue_order()
            .iter()
            .copied()
            .take_while(|other| waits && *other != index);
        let ahead: Vec<JobIndex> = earlier
            .filter(|&other| competes(analysis.job(other)))
            .collect();
        let mut demand_ahead = Demand::default();
        ahead
            .iter()
            .for_each(|&other| demand_ahead += Demand::of(analysis.job(other)));
        // In several partitions, the one that comes closest decides.
        let rank = |cause: &Cause| match cause {
            Cause::Shortage { .. } => 0,
            Cause::Fragmentation { .. } => 1,
            Cause::Reservation { .. } => 2,
            Cause::Room => 3,
        };
        let cause = scopes
            .iter()
            .filter(|_| waits)
            .map(|scope| Cause::of(analysis, scope, job))
            .max_by_key(rank);
        Self {
            job: index,
            ahead,
            demand_ahead,
            cause,
        }
    }
}

impl Cause {
    pub fn of(analysis: &Analysis, scope: &Scope, job: &Job) -> Self {
        let shape = PerNodeNeed::of(job, scope.most_gpus_on_a_node);
        let (needs, needs_per_node) = if shape.gpus > 0 {
            (job.gpus(), shape.gpus)
        } else {
            (job.cpus.into(), shape.cpus)
        };
        let needs_nodes = needs
            .div_ceil(needs_per_node.max(1))
            .max(job.node_count.into());
        let constraint = job
            .constraint
            .as_deref()
            .and_then(crate::model::constraint::Constraint::parse);
        let schedules_memory = analysis.snapshot().schedules_memory();
        let (mut usable, mut stranded, mut nodes_with_count, mut with_room) = (0, 0, 0, Vec::new());
        for &index in &scope.nodes {
            let (node, capacity) = (analysis.node(index), analysis.capacity(scope, index));
            if capacity.closed.is_some()
                || constraint
                    .as_ref()
                    .is_some_and(|constraint| !constraint.holds(&node.features))
            {
                continue;
            }
            let of_model = || {
                capacity
                    .models(node)
                    .find(|(gres, _)| gres.model.as_ref() == shape.model)
                    .map(|(_, tally)| tally)
            };
            let tally = match shape.model {
                _ if shape.gpus == 0 => capacity.cpu,
                Some(_) => of_model().unwrap_or_default(),
                None => capacity.gpu,
            };
            usable += tally.usable;
            stranded += tally.stranded;
            nodes_with_count += u64::from(tally.usable >= needs_per_node);
            if tally.open() >= needs_per_node
                && shape.fits(&IdleResources::of(node, schedules_memory))
            {
                with_room.push(index);
            }
        }
        let nodes_with_room = with_room.len() as u64;
        match () {
            () if nodes_with_room >= needs_nodes => {
                Self::reservation(analysis, job, &with_room, nodes_with_room - needs_nodes)
                    .unwrap_or(Self::Room)
            }
            () if usable + stranded < needs => Self::Shortage {
                usable,
                stranded,
                needs,
            },
            () => Self::Fragmentation {
                usable,
                stranded,
                needs,
                nodes_with_room,
                needs_nodes,
                needs_per_node,
                counts_suffice: nodes_with_count >= needs_nodes,
            },
        }
    }

    /// The reservation that leaves `job` too few of the nodes `with_room`, of which it can spare `spare`.
    fn reservation(
        analysis: &Analysis,
        job: &Job,
        with_room: &[NodeIndex],
        spare: u64,
    ) -> Option<Self> {
        let snapshot = analysis.snapshot();
        let (end, reservations) = (
            job.time_limit?.end(snapshot.taken),
            snapshot.reservations.as_ref()?,
        );
        let in_the_way = |claim: &Claim| match claim.by {
            Claimant::Reservation(index) => {
                Some((claim.start, claim.node, &reservations[index].name)).filter(
                    |(start, _, name)| *start < end && job.reservation.as_ref() != Some(*name),
                )
            }
            Claimant::Job(_) => None,
        };
        let mut taken: Vec<_> = with_room
            .iter()
            .filter_map(|&node| analysis.plan().claims(node).iter().find_map(in_the_way))
            .collect();
        taken.sort_unstable();
        let (start, node, name) = *taken.get(usize::try_from(spare).ok()?)?;
        let node = analysis.node(node).name.clone();
        Some(Self::Reservation {
            name: name.clone(),
            node,
            in_seconds: start.since(snapshot.taken),
        })
    }
}
