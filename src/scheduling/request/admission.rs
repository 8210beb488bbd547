//! What Slurm checks when a job is submitted. A job that is in the queue has passed all of it.

use super::{
    cloud,
    rejection::{Contradiction, Rejection},
};
use crate::{
    cluster::Cluster,
    model::{
        Access, AccessList, GresRequest, MemoryRequest, Name, Partition, PartitionState, Per,
        Request, Reservation, SlurmVersion, Viewer, constraint::Constraint, hostlist,
    },
};

/// Who submits a job, with the account and the QOS that it would run under. `None` is unknown.
#[derive(Clone, Copy)]
pub struct Submitter<'a> {
    pub user: Option<&'a Name>,
    pub account: Option<&'a Name>,
    pub qos: Option<&'a Name>,
}

impl Submitter<'_> {
    /// The viewer, if that is who submits. Nobody else's groups are known.
    fn as_viewer<'c>(&self, cluster: &'c Cluster) -> Option<&'c Viewer> {
        let viewer = cluster.snapshot.viewer.as_ref()?;
        (Some(&viewer.user) == self.user).then_some(viewer)
    }
}

/// Checks `request` as if `submitter` submitted it to `partition`.
pub fn check(
    cluster: &Cluster,
    request: &Request,
    partition: Option<&Partition>,
    submitter: Submitter,
) -> Result<(), Rejection> {
    let version = SlurmVersion::of(&cluster.snapshot);
    if let Some(partition) = partition {
        check_partition(cluster, partition, request, submitter)?;
    }
    // A list of nodes that is not whole cannot show that a node or a feature exists nowhere.
    let names_any = request.constraint.is_some() || request.excluded_nodes.is_some();
    if names_any && cluster.snapshot.only.is_none() && !cloud::hides_any_nodes(cluster) {
        check_features_exist(cluster, request)?;
        check_excluded_nodes_exist(cluster, request)?;
    }
    check_select_type(cluster, request)?;
    check_gpu_options(request, version)?;
    check_task_options(request, version)?;
    check_licenses_exist(cluster, request)?;
    check_array_size(cluster, request)?;
    for name in request.reservation_names() {
        check_reservation(cluster, name.into(), partition, submitter, version)?;
    }
    Ok(())
}

/// Follows `_part_access_check`.
pub fn check_partition(
    cluster: &Cluster,
    partition: &Partition,
    request: &Request,
    submitter: Submitter,
) -> Result<(), Rejection> {
    if matches!(
        partition.state,
        PartitionState::Drain | PartitionState::Inactive
    ) {
        return Err(Rejection::PartitionClosed(partition.state));
    }
    let partition = &*cluster.snapshot.as_enforced(partition);
    if let Access::Denied(who_may) = partition.access(submitter.as_viewer(cluster)) {
        return Err(Rejection::NoAccess(who_may));
    }
    let knows_lists = !cluster.snapshot.hides_access_lists();
    if let Some(qos) = submitter.qos
        && knows_lists
        && !partition.qos_names.admits(qos)
        && !partition.qos_names.admits(&qos.to_lowercase())
    {
        return Err(Rejection::QosNotAllowed(qos.clone()));
    }
    if let Some(account) = submitter.account
        && knows_lists
        && !admits_account(cluster, &partition.accounts, account)
    {
        return Err(Rejection::AccountNotAllowed(account.clone()));
    }
    if partition.needs_reservation && request.reservation.is_none() {
        return Err(Rejection::NeedsReservation);
    }
    Ok(())
}

/// `account`, and the accounts above it. `None` where the tree of accounts is unknown.
fn with_ancestors(cluster: &Cluster, account: &str) -> Option<Vec<Name>> {
    let policy = cluster.snapshot.policy.as_ref()?;
    policy.account_parents.get(account)?;
    Some(policy.accounts_upward(account).map(Name::from).collect())
}

/// Follows `part_policy_valid_acct`. From 23.02 an account on a list stands for those below it too.
fn admits_account(cluster: &Cluster, list: &AccessList, account: &Name) -> bool {
    if SlurmVersion::of(&cluster.snapshot) < SlurmVersion::V23_02 {
        return list.admits(account);
    }
    match (list, with_ancestors(cluster, account)) {
        (AccessList::Only(_), Some(accounts)) => accounts.iter().any(|name| list.admits(name)),
        (AccessList::Only(_), None) => true,
        (_, Some(accounts)) => accounts.iter().all(|name| list.admits(name)),
        (_, None) => list.admits(account),
    }
}

fn check_licenses_exist(cluster: &Cluster, request: &Request) -> Result<(), Rejection> {
    let Some(pools) = cluster
        .snapshot
        .policy
        .as_ref()
        .and_then(|policy| policy.licenses.as_ref())
    else {
        return Ok(());
    };
    for license in &request.licenses {
        if !pools.iter().any(|pool| license.is_of_pool(&pool.name)) {
            return Err(Rejection::NoSuchLicense(license.name.clone()));
        }
    }
    Ok(())
}

fn check_array_size(cluster: &Cluster, request: &Request) -> Result<(), Rejection> {
    if let Some(array) = &request.array
        && let Some(size) = cluster
            .snapshot
            .settings
            .as_ref()
            .and_then(|settings| settings.max_array_size)
        && array.highest_index >= size
    {
        return Err(Rejection::MaxArraySize(size));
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

/// Only `select/cons_tres` takes the options that count by the GPU, or GPUs by the job or the task.
fn check_select_type(cluster: &Cluster, request: &Request) -> Result<(), Contradiction> {
    let needs_cons_tres = request.cpus_per_gpu.is_some()
        || matches!(request.memory, Some(MemoryRequest::Gpu(_)))
        || request.gres.iter().any(|gres| gres.per != Per::Node);
    let settings = cluster.snapshot.settings.as_ref();
    if needs_cons_tres && settings.is_some_and(|settings| !settings.schedules_gpus()) {
        return Err(Contradiction::GpusOnlyPerNode);
    }
    Ok(())
}

/// Follows `gres_job_state_validate`.
fn check_gpu_options(request: &Request, version: SlurmVersion) -> Result<(), Contradiction> {
    if asks_for_gpus_per(request, Per::Task) && !number_of_tasks_is_known(request, version) {
        return Err(Contradiction::GpusPerTaskWithoutTasks);
    }
    let wants_gpus =
        request.gres.iter().any(GresRequest::is_gpu) || request.tasks_per_gpu.is_some();
    if !wants_gpus && matches!(request.memory, Some(MemoryRequest::Gpu(_))) {
        return Err(Contradiction::MemoryPerGpuWithoutGpus);
    }
    if wants_gpus && request.gres.iter().any(GresRequest::is_share) {
        return Err(Contradiction::GpusAndShares);
    }
    Ok(())
}

/// Whether `gres_job_state_validate` can count the tasks, as `_test_gres_cnt` needs for `--gpus-per-task`.
fn number_of_tasks_is_known(request: &Request, version: SlurmVersion) -> bool {
    if request.tasks.is_some() || asks_for_gpus_per(request, Per::Job) {
        return true;
    }
    match request.min_nodes {
        Some(min_nodes) => request.max_nodes == Some(min_nodes),
        None => request.tasks_per_node.is_some() && version < SlurmVersion::V23_02,
    }
}

fn check_task_options(request: &Request, version: SlurmVersion) -> Result<(), Contradiction> {
    // Before 23.02, `_job_create` refuses a `--nodelist` that is too long. Later a job chooses among its nodes.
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

    Ok(())
}

/// Whether Slurm can start a job of `tasks` tasks that asks for `per_node` of them on each node.
/// `eval_nodes_select_cores` offers only that number on a node, and in 26.05 no more than the job has.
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
    name: Name,
    partition: Option<&Partition>,
    submitter: Submitter,
    version: SlurmVersion,
) -> Result<(), Rejection> {
    if cluster.snapshot.reservations.is_none() {
        return Ok(());
    }
    let Some(index) = cluster.reservation_named(&name) else {
        // Among stand-ins, a reservation cannot be found by its real name.
        if cluster.snapshot.anonymized {
            return Ok(());
        }
        return Err(Rejection::NoSuchReservation(name));
    };
    let reservation = cluster.reservation(index);
    if reservation.floats() {
        return Err(Rejection::ReservationFloats(name));
    }
    if !may_use(cluster, reservation, partition, submitter, version) {
        return Err(Rejection::NotInReservation(name));
    }
    Ok(())
}

/// Follows `_valid_job_access_resv`, which lets root into any reservation from 23.11.
fn may_use(
    cluster: &Cluster,
    reservation: &Reservation,
    partition: Option<&Partition>,
    submitter: Submitter,
    version: SlurmVersion,
) -> bool {
    let viewer = submitter.as_viewer(cluster);
    if viewer.is_some_and(Viewer::is_root) && version >= SlurmVersion::V23_11 {
        return true;
    }
    let of_job = submitter
        .account
        .and_then(|account| with_ancestors(cluster, account));
    let of_viewer = viewer.and_then(|viewer| viewer.accounts.as_deref());
    list_admits(&reservation.users, submitter.user.map(std::slice::from_ref))
        && list_admits(
            &reservation.groups,
            viewer.and_then(|viewer| viewer.groups.as_deref()),
        )
        && list_admits(&reservation.accounts, of_job.as_deref().or(of_viewer))
        && list_admits(&reservation.qos, submitter.qos.map(std::slice::from_ref))
        && list_admits(
            &reservation.allowed_partitions,
            partition.map(|partition| std::slice::from_ref(&partition.name)),
        )
}

/// Whether a reservation's `list` admits one of `names`. Unknown names are taken to be admitted.
fn list_admits(list: &[Name], names: Option<&[Name]>) -> bool {
    let Some(names) = names else {
        return true;
    };
    // A list of only `-name` entries admits everyone else, and so does an empty one.
    let only_denies = list.iter().all(|entry| entry.starts_with('-'));
    let is_denied = |name: &Name| {
        list.iter()
            .any(|entry| entry.strip_prefix('-') == Some(name))
    };
    if only_denies {
        return !names.iter().any(is_denied);
    }
    names.iter().any(|name| list.contains(name))
}
