//! What Slurm checks when a job is submitted, before it looks at the nodes' load.

use super::{Bar, release::Release};
use crate::{
    analysis::Analysis,
    model::{
        Access, AccessList, GresRequest, MemoryRequest, Name, Partition, PartitionState, Per,
        Request, Reservation, Viewer, constraint::Constraint, hostlist,
    },
};

fn admits(reservation: &Reservation, viewer: &Viewer, release: Release) -> bool {
    if viewer.is_root() && release >= Release::V23_11 {
        return true;
    }
    // A list of only `-name` entries lets everyone else in. What is not known is given the benefit.
    let passes = |list: &[Name], held: Option<&[Name]>| {
        let Some(held) = held.filter(|_| !list.is_empty()) else {
            return true;
        };
        let denied = |name: &str| {
            list.iter()
                .any(|entry| entry.strip_prefix('-') == Some(name))
        };
        held.iter().any(|name| {
            !denied(name)
                && (list.contains(name) || list.iter().all(|entry| entry.starts_with('-')))
        })
    };
    passes(&reservation.users, Some(std::slice::from_ref(&viewer.user)))
        && passes(&reservation.groups, viewer.groups.as_deref())
        && passes(&reservation.accounts, viewer.accounts.as_deref())
}

pub fn check(
    analysis: &Analysis,
    request: &Request,
    partition: Option<&Partition>,
) -> Result<(), Bar> {
    let snapshot = analysis.snapshot();
    if let Some(partition) = partition {
        let refused =
            |list: &AccessList, name: &Option<Name>| name.clone().filter(|name| !list.admits(name));
        if matches!(
            partition.state,
            PartitionState::Drain | PartitionState::Inactive
        ) {
            return Err(Bar::PartitionClosed(partition.state));
        } else if let Access::Denied(who) = partition.access(snapshot.viewer.as_ref()) {
            return Err(Bar::NotAllowed(who));
        } else if let Some(qos) = refused(&partition.qos_names, &request.qos) {
            return Err(Bar::NotAllowed(format!("not for QOS {qos}")));
        } else if let (AccessList::AllBut(_), Some(account)) = (
            &partition.accounts,
            refused(&partition.accounts, &request.account),
        ) {
            return Err(Bar::NotAllowed(format!("not for account {account}")));
        } else if partition.needs_reservation && request.reservation.is_none() {
            return Err(Bar::NeedsReservation);
        }
    }
    // One partition's document cannot show that a node or a feature exists nowhere.
    if snapshot.only.is_none() {
        let constraint = request.constraint.as_deref().and_then(Constraint::parse);
        let mut features = constraint.iter().flat_map(Constraint::features);
        if let Some(feature) = features.find(|feature| {
            !snapshot
                .nodes
                .iter()
                .any(|node| node.features.contains(feature))
        }) {
            return Err(Bar::NoSuchFeature(feature.clone()));
        }
        let mut stranger = None;
        // The list was checked when it was read.
        let _ = hostlist::for_each(
            request.excluded_nodes.as_deref().unwrap_or_default(),
            |name| {
                if analysis.cluster.node_named(name).is_none() {
                    stranger.get_or_insert_with(|| Name::from(name));
                }
            },
        );
        if let Some(name) = stranger {
            return Err(Bar::NoSuchNode(name));
        }
    }
    if let Some(how) = contradiction(request, Release::of(snapshot), partition) {
        return Err(Bar::Inconsistent(how));
    }
    if let Some((name, known)) = request
        .reservation
        .as_ref()
        .zip(snapshot.reservations.as_ref())
    {
        let reservation = known
            .iter()
            .find(|known| known.name == *name)
            .ok_or_else(|| Bar::NoSuchReservation(name.clone()))?;
        if snapshot
            .viewer
            .as_ref()
            .is_some_and(|viewer| !admits(reservation, viewer, Release::of(snapshot)))
        {
            return Err(Bar::NotInReservation(name.clone()));
        }
    }
    Ok(())
}

/// Options that are well formed one by one, but that Slurm refuses or never starts together.
fn contradiction(
    request: &Request,
    release: Release,
    partition: Option<&Partition>,
) -> Option<&'static str> {
    let gpus_per = |per| {
        request
            .gres
            .iter()
            .any(|ask| ask.is_gpu() && ask.per == per)
    };
    let wants_gpus = request.gres.iter().any(GresRequest::is_gpu);
    let tasks_are_known = match request.min_nodes {
        _ if request.tasks.is_some() || gpus_per(Per::Job) => true,
        Some(min) => request.max_nodes == Some(min),
        None => request.tasks_per_node.is_some() && release < Release::V23_02,
    };
    let listed = request
        .required_nodes
        .as_ref()
        .and_then(|list| hostlist::count(list).ok())
        .unwrap_or(0);
    let cannot_fill_its_nodes =
        request
            .tasks
            .zip(request.tasks_per_node)
            .is_some_and(|(tasks, per_node)| {
                match (gpus_per(Per::Task), release >= Release::V26_05) {
                    (true, true) => !tasks.is_multiple_of(per_node),
                    (true, false) => tasks < per_node,
                    (false, newer) => {
                        newer && tasks < per_node && (tasks == 1 || !request.gres.is_empty())
                    }
                }
            });
    // Without `--nodes`, 26.05 takes the number of tasks for the most nodes that the job may have.
    let most_nodes = partition
        .and_then(|partition| partition.max_nodes)
        .filter(|_| request.max_nodes.is_none());
    let has_too_many_tasks = request
        .tasks
        .zip(most_nodes)
        .is_some_and(|(tasks, most)| tasks > most);
    let has_too_few_tasks = request
        .tasks
        .zip(partition)
        .is_some_and(|(tasks, partition)| tasks < partition.min_nodes);
    let contradictions = [
        (
            gpus_per(Per::Task) && !tasks_are_known,
            "--gpus-per-task needs --ntasks, --gpus or one number of --nodes",
        ),
        (
            !wants_gpus && matches!(request.memory, Some(MemoryRequest::Gpu(_))),
            "--mem-per-gpu needs a request for GPUs",
        ),
        (
            wants_gpus
                && request
                    .gres
                    .iter()
                    .any(|ask| matches!(ask.name.as_str(), "shard" | "mps")),
            "a job cannot have both whole GPUs and shares of one",
        ),
        (
            release < Release::V23_02
                && request.max_nodes.is_some_and(|max| listed > u64::from(max)),
            "--nodelist names more nodes than --nodes allows",
        ),
        (
            cannot_fill_its_nodes,
            "--ntasks is not a multiple of --ntasks-per-node",
        ),
        (
            release >= Release::V26_05 && has_too_few_tasks,
            "--ntasks is less than the partition's MinNodes",
        ),
        (
            release >= Release::V26_05 && has_too_many_tasks,
            "--ntasks above the partition's MaxNodes needs --nodes",
        ),
    ];
    contradictions
        .into_iter()
        .find_map(|(holds, how)| holds.then_some(how))
}
