//! What Slurm checks when a job is submitted. A job that is in the queue has passed all of it.

use super::rejection::{Contradiction, Rejection};
use crate::{
    cluster::Cluster,
    model::{
        Access, AccessList, GresRequest, MemoryRequest, Name, Partition, PartitionState, Per,
        Request, Reservation, Viewer, constraint::Constraint, hostlist,
    },
    scheduling::version::SlurmVersion,
};

/// Checks `request` as if the viewer submitted it to `partition`.
pub fn check(
    cluster: &Cluster,
    request: &Request,
    partition: Option<&Partition>,
) -> Result<(), Rejection> {
    let version = SlurmVersion::of(&cluster.snapshot);
    if let Some(partition) = partition {
        check_partition(partition, request, cluster.snapshot.viewer.as_ref())?;
    }
    // One partition's document cannot show that a node or a feature exists nowhere.
    if cluster.snapshot.only.is_none() {
        check_features_exist(cluster, request)?;
        check_excluded_nodes_exist(cluster, request)?;
    }
    check_gpu_options(request, version)?;
    check_task_options(request, partition, version)?;
    check_reservation(cluster, request, version)
}

/// Follows `_part_access_check`.
fn check_partition(
    partition: &Partition,
    request: &Request,
    viewer: Option<&Viewer>,
) -> Result<(), Rejection> {
    if matches!(
        partition.state,
        PartitionState::Drain | PartitionState::Inactive
    ) {
        return Err(Rejection::PartitionClosed(partition.state));
    }
    if let Access::Denied(who_may) = partition.access(viewer) {
        return Err(Rejection::NoAccess(who_may));
    }
    if let Some(qos) = &request.qos
        && !partition.qos_names.admits(qos)
    {
        return Err(Rejection::QosNotAllowed(qos.clone()));
    }
    // AllowAccounts also admits the accounts below those that it lists, so only DenyAccounts is sure.
    if let Some(account) = &request.account
        && matches!(partition.accounts, AccessList::AllBut(_))
        && !partition.accounts.admits(account)
    {
        return Err(Rejection::AccountNotAllowed(account.clone()));
    }
    if partition.needs_reservation && request.reservation.is_none() {
        return Err(Rejection::NeedsReservation);
    }
    Ok(())
}

fn check_features_exist(cluster: &Cluster, request: &Request) -> Result<(), Rejection> {
    let Some(constraint) = request.constraint.as_deref().and_then(Constraint::parse) else {
        return Ok(());
    };
    for feature in constraint.features() {
        if !cluster
            .nodes()
            .any(|(_, node)| node.features.contains(feature))
        {
            return Err(Rejection::NoSuchFeature(feature.clone()));
        }
    }
    Ok(())
}

fn check_excluded_nodes_exist(cluster: &Cluster, request: &Request) -> Result<(), Rejection> {
    let list = request.excluded_nodes.as_deref().unwrap_or_default();
    // The hostlist's syntax was checked when the request was parsed.
    for name in hostlist::expand(list).unwrap_or_default() {
        if cluster.node_named(&name).is_none() {
            return Err(Rejection::NoSuchNode(name));
        }
    }
    Ok(())
}

fn asks_for_gpus_per(request: &Request, per: Per) -> bool {
    request
        .gres
        .iter()
        .any(|gres| gres.is_gpu() && gres.per == per)
}

/// Follows `gres_job_state_validate`.
fn check_gpu_options(request: &Request, version: SlurmVersion) -> Result<(), Contradiction> {
    if asks_for_gpus_per(request, Per::Task) && !number_of_tasks_is_known(request, version) {
        return Err(Contradiction::GpusPerTaskWithoutTasks);
    }
    let wants_gpus = request.gres.iter().any(GresRequest::is_gpu);
    if !wants_gpus && matches!(request.memory, Some(MemoryRequest::Gpu(_))) {
        return Err(Contradiction::MemoryPerGpuWithoutGpus);
    }
    if wants_gpus && request.gres.iter().any(GresRequest::is_share) {
        return Err(Contradiction::GpusAndShares);
    }
    Ok(())
}

fn number_of_tasks_is_known(request: &Request, version: SlurmVersion) -> bool {
    if request.tasks.is_some() || asks_for_gpus_per(request, Per::Job) {
        return true;
    }
    match request.min_nodes {
        Some(min_nodes) => request.max_nodes == Some(min_nodes),
        None => request.tasks_per_node.is_some() && version < SlurmVersion::V23_02,
    }
}

fn check_task_options(
    request: &Request,
    partition: Option<&Partition>,
    version: SlurmVersion,
) -> Result<(), Contradiction> {
    // From 23.02, a job chooses among the nodes of a `--nodelist` that is too long.
    if version < SlurmVersion::V23_02
        && let Some(list) = &request.required_nodes
        && let Some(max_nodes) = request.max_nodes
        && hostlist::count(list).is_ok_and(|listed| listed > u64::from(max_nodes))
    {
        return Err(Contradiction::NodeListTooLong);
    }
    let Some(tasks) = request.tasks else {
        return Ok(());
    };
    if let Some(per_node) = request.tasks_per_node
        && !tasks_fill_their_nodes(request, tasks, per_node, version)
    {
        return Err(Contradiction::TasksDoNotFillNodes);
    }
    if version >= SlurmVersion::V26_05
        && let Some(partition) = partition
    {
        if tasks < partition.min_nodes {
            return Err(Contradiction::TasksBelowMinNodes);
        }
        // Without `--nodes`, 26.05 takes the number of tasks for the most nodes that the job may have.
        if request.max_nodes.is_none() && partition.max_nodes.is_some_and(|most| tasks > most) {
            return Err(Contradiction::TasksAboveMaxNodes);
        }
    }
    Ok(())
}

/// Whether Slurm can start a job of `tasks` tasks that asks for `per_node` of them on each node.
fn tasks_fill_their_nodes(
    request: &Request,
    tasks: u32,
    per_node: u32,
    version: SlurmVersion,
) -> bool {
    let has_gpus_per_task = asks_for_gpus_per(request, Per::Task);
    if version < SlurmVersion::V26_05 {
        return !has_gpus_per_task || tasks >= per_node;
    }
    if has_gpus_per_task {
        return tasks.is_multiple_of(per_node);
    }
    tasks >= per_node || (tasks != 1 && request.gres.is_empty())
}

fn check_reservation(
    cluster: &Cluster,
    request: &Request,
    version: SlurmVersion,
) -> Result<(), Rejection> {
    let Some(name) = &request.reservation else {
        return Ok(());
    };
    if cluster.snapshot.reservations.is_none() {
        return Ok(());
    }
    let Some(reservation) = cluster.reservation_named(name) else {
        return Err(Rejection::NoSuchReservation(name.clone()));
    };
    if let Some(viewer) = &cluster.snapshot.viewer
        && !may_use(cluster.reservation(reservation), viewer, version)
    {
        return Err(Rejection::NotInReservation(name.clone()));
    }
    Ok(())
}

/// Follows `_valid_job_access_resv`, which lets root into any reservation from 23.11.
fn may_use(reservation: &Reservation, viewer: &Viewer, version: SlurmVersion) -> bool {
    if viewer.is_root() && version >= SlurmVersion::V23_11 {
        return true;
    }
    list_admits(&reservation.users, Some(std::slice::from_ref(&viewer.user)))
        && list_admits(&reservation.groups, viewer.groups.as_deref())
        && list_admits(&reservation.accounts, viewer.accounts.as_deref())
}

/// Whether a reservation's `list` admits one of `names`. Unknown names are taken to be admitted.
fn list_admits(list: &[Name], names: Option<&[Name]>) -> bool {
    let Some(names) = names else {
        return true;
    };
    if list.is_empty() {
        return true;
    }
    // A list of only `-name` entries admits everyone else.
    let only_denies = list.iter().all(|entry| entry.starts_with('-'));
    names.iter().any(|name| {
        let is_denied = list
            .iter()
            .any(|entry| entry.strip_prefix('-') == Some(name));
        !is_denied && (only_denies || list.contains(name))
    })
}
