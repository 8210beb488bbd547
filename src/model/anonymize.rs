//! Takes the names of people out of a snapshot.
//!
//! Every pattern here lists all of its type's fields, so that a new field does not compile until
//! it is either hidden or marked with `_` as holding no name.

use std::collections::BTreeMap;

use super::{
    AccessList, Ending, Gap, Job, JobExtras, Mcs, Name, Node, Partition, Pseudonyms, Query,
    Reservation, SchedulerStats, Settings, Snapshot, SourceStatus, node_reason,
};

impl Snapshot {
    /// Replaces every name of a user, account, group, QOS, reservation or job with a pseudonym, and
    /// drops the free text that could hold one.
    pub fn hide_names(&mut self) {
        let names = &mut Pseudonyms::default();
        let Self {
            viewer,
            nodes,
            partitions,
            jobs,
            ended_jobs,
            anonymized,
            reservations,
            settings,
            scheduler,
            sources,
            policy,
            everyones_policy,
            taken: _,
            zone: _,
            origin: _,
            only: _,
            rules: _,
            queue_is_partial: _,
            hides_own_jobs: _,
            logged_queue: _,
        } = self;
        *anonymized = true;
        *viewer = None;
        // Limits are of use only under the names that the reader knows their accounts and QOS by.
        *policy = None;
        *everyones_policy = None;
        for job in jobs.iter_mut().flatten().chain(ended_jobs) {
            hide_in_job(job, names);
        }
        if let Some(scheduler) = scheduler {
            hide_in_scheduler(scheduler);
        }
        for partition in partitions {
            hide_in_partition(partition, names);
        }
        if let Some(settings) = settings {
            hide_in_settings(settings, names);
        }
        for node in nodes {
            hide_in_node(node, names);
        }
        for status in sources.values_mut() {
            hide_in_status(status);
        }
        for reservation in reservations.iter_mut().flatten() {
            hide_in_reservation(reservation, names);
        }
        self.hide_private_reservations();
    }

    /// Under `PrivateData=reservations` Slurm shows users not even that a reservation exists.
    fn hide_private_reservations(&mut self) {
        let settings = self.settings.as_ref();
        if settings.is_some_and(|settings| !settings.hides("reservations")) {
            return;
        }
        self.reservations = None;
        if let Some(status) = self.sources.get_mut(&Query::Reservations) {
            *status = SourceStatus {
                error: Some("the server keeps them private".into()),
                gap: Some(Gap::Private),
                ..SourceStatus::default()
            };
        }
    }
}

fn hide_in_job(job: &mut Job, names: &mut Pseudonyms) {
    let Job {
        name,
        user,
        account,
        qos,
        reservation,
        tres,
        extras,
        eligible: _,
        accruing_since: _,
        requeue: _,
        reason,
        ending,
        id: _,
        array: _,
        het: _,
        partition: _,
        state: _,
        priority: _,
        submitted: _,
        start: _,
        time_limit: _,
        node_count: _,
        cpus: _,
        tasks: _,
        min_cpus_per_node: _,
        sockets_per_node: _,
        memory_request: _,
        tres_memory: _,
        gres: _,
        tres_gpus: _,
        exclusive: _,
        oversubscribe: _,
        constraint: _,
        dependency: _,
        nodes: _,
        planned_nodes: _,
        required_nodes: _,
        excluded_nodes: _,
    } = job;
    if let Some(reason) = reason {
        *reason = super::reason::without_names(reason).into();
    }
    if let Some(ending) = ending {
        let Ending {
            log,
            at: _,
            exit_code: _,
            signal: _,
        } = &mut **ending;
        *log = None;
    }
    *name = names.job(name);
    *user = names.any_user(user);
    for list in account.iter_mut().chain(qos) {
        *list = names.list(list, Pseudonyms::group);
    }
    if let Some(list) = reservation {
        *list = names.list(list, Pseudonyms::reservation);
    }
    if let Some(list) = tres.as_mut().filter(|list| list.contains("license/")) {
        *list = names.tres_list(list);
    }
    if let Some(JobExtras {
        licenses: Some(list),
        preempted: _,
        restarts: _,
        nice: _,
    }) = extras.as_deref_mut()
    {
        *list = names.license_list(list);
    }
}

fn hide_in_scheduler(scheduler: &mut SchedulerStats) {
    let SchedulerStats {
        rpc_users,
        at: _,
        since: _,
        figures: _,
        rpc_types: _,
        pending_rpcs: _,
        query_seconds: _,
    } = scheduler;
    rpc_users.clear();
}

fn hide_in_reservation(reservation: &mut Reservation, names: &mut Pseudonyms) {
    let Reservation {
        name,
        users,
        accounts,
        groups,
        start: _,
        end: _,
        active: _,
        nodes: _,
        cores: _,
        gpus: _,
        allowed_partitions: _,
        partition: _,
        flags: _,
        qos,
        licenses,
    } = reservation;
    *name = names.list(name, Pseudonyms::reservation);
    for list in [users, accounts, groups, qos] {
        list.clear();
    }
    for (license, count) in std::mem::take(licenses) {
        licenses.insert(names.license(&license), count);
    }
}

fn hide_in_partition(partition: &mut Partition, names: &mut Pseudonyms) {
    let Partition {
        qos,
        groups,
        accounts,
        qos_names,
        name: _,
        state: _,
        default: _,
        hidden: _,
        nodes: _,
        max_time: _,
        default_time: _,
        min_nodes: _,
        max_nodes: _,
        max_cpus_per_node: _,
        max_cpus_per_socket: _,
        job_defaults: _,
        whole_nodes: _,
        one_user_per_node: _,
        oversubscribes: _,
        sharing: _,
        alternate: _,
        submit_hosts: _,
        select_parameters: _,
        priority_tier: _,
        preempt_mode: _,
        root_only: _,
        needs_reservation: _,
        priority_job_factor: _,
        grace_seconds: _,
        tres,
        billing_weights,
        over_time_limit: _,
    } = partition;
    if let Some(tres) = tres {
        hide_licenses(&mut tres.0, names);
    }
    hide_licenses(&mut billing_weights.0, names);
    if let Some(qos) = qos {
        *qos = names.group(qos);
    }
    for list in [groups, accounts, qos_names] {
        if let AccessList::Only(listed) | AccessList::AllBut(listed) = list {
            for name in listed {
                *name = names.group(name);
            }
        }
    }
}

/// Replaces the licenses among the names of resources that `amounts` goes by.
fn hide_licenses<T>(amounts: &mut BTreeMap<Name, T>, names: &mut Pseudonyms) {
    for (resource, amount) in std::mem::take(amounts) {
        amounts.insert(names.tres_list(&resource), amount);
    }
}

fn hide_in_settings(settings: &mut Settings, names: &mut Pseudonyms) {
    let Settings {
        cluster: _,
        version: _,
        select_type: _,
        select_parameters: _,
        job_defaults: _,
        private_data: _,
        preempt_mode: _,
        has_accounting: _,
        enforces: _,
        submit_plugins: _,
        topology: _,
        priority_type: _,
        backfill: _,
        scheduler_parameters: _,
        multifactor: _,
        preemption: _,
        enforce_part_limits: _,
        job_requeue: _,
        kill_wait_seconds: _,
        over_time_limit: _,
        max_array_size: _,
        accounted_tres,
        has_licenses: _,
        database_private_data: _,
        changes_features: _,
        mcs,
    } = settings;
    for resource in accounted_tres.iter_mut().flatten() {
        *resource = names.tres_list(resource);
    }
    if let Some(Mcs {
        groups,
        plugin: _,
        enforced: _,
        select: _,
    }) = mcs
    {
        groups.clear();
    }
}

fn hide_in_node(node: &mut Node, names: &mut Pseudonyms) {
    let Node {
        owner,
        reason_by,
        mcs_label,
        reason,
        name: _,
        host: _,
        state: _,
        reason_at: _,
        partitions: _,
        features: _,
        cpus: _,
        cpus_allocated: _,
        cpus_specialized: _,
        cpus_per_core: _,
        sockets: _,
        memory: _,
        memory_allocated: _,
        memory_specialized: _,
        gres: _,
        gpus_used: _,
        weight: _,
        inactive_features: _,
        tmp_disk: _,
        restricted_cores: _,
    } = node;
    *reason = reason.as_deref().map(node_reason::without_names);
    for name in [owner, reason_by, mcs_label].into_iter().flatten() {
        *name = names.any_user(name);
    }
}

fn hide_in_status(status: &mut SourceStatus) {
    let SourceStatus {
        skipped_records,
        error,
        gap: _,
        ok: _,
        at: _,
        skipped: _,
    } = status;
    skipped_records.clear();
    if error.is_some() {
        *error = Some("the server does not pass the cause on".into());
    }
}
