//! Builds a snapshot from the outputs of the queries, wherever those came from.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use super::{error::Error, need::Need};
use crate::{
    model::{
        AccessList, Gap, Name, Partition, Query, Skipped, Snapshot, SourceStatus, Time, hostlist,
    },
    slurm::{
        Command, ParseError, SkippedRecords,
        queries::{Audience, Context, Service, Users, definition},
    },
};

pub struct Assembler {
    pub context: Context,
    /// What has been read so far.
    pub snapshot: Snapshot,
    /// Each output as it was printed, while a capture is being made.
    pub texts: Option<BTreeMap<Query, String>>,
    denied: Vec<Query>,
}

impl Assembler {
    /// `start` has what is known besides the outputs: the time, its zone and the viewer.
    pub fn new(context: Context, start: Snapshot) -> Self {
        Self {
            context,
            snapshot: start,
            texts: None,
            denied: Vec::new(),
        }
    }

    /// Makes it keep each output, for a capture.
    pub fn keep_texts(&mut self) {
        self.texts = Some(BTreeMap::new());
    }

    /// The command line of `query`, if the cluster has a use for it.
    pub fn command(&self, query: Query) -> Option<Command> {
        (definition(query).command)(&self.context, &self.snapshot)
    }

    /// Parses `text` into the snapshot. The caller then records the outcome.
    pub fn read(&mut self, query: Query, text: &str) -> Result<SkippedRecords, ParseError> {
        if let Some(texts) = &mut self.texts {
            texts.insert(query, text.into());
        }
        (definition(query).read)(text, &self.context, &mut self.snapshot)
    }

    pub fn record_success(&mut self, query: Query, at: Time, skipped: SkippedRecords) {
        let status = SourceStatus {
            ok: true,
            at: Some(at),
            skipped: skipped.count,
            skipped_records: skipped.examples,
            ..SourceStatus::default()
        };
        self.snapshot.sources.insert(query, status);
    }

    /// Notes that `query` was asked, and that it failed or its output could not be read.
    pub fn record_failure(&mut self, query: Query, at: Time, cause: String) {
        let gap = match definition(query).service {
            Service::Controller { .. } => Gap::Failed,
            Service::Database => Gap::DatabaseFailed,
        };
        self.record_gap(query, at, gap, cause);
    }

    /// Notes that this source never has `query`.
    pub fn record_absence(&mut self, query: Query, cause: String) {
        self.record_gap(query, self.snapshot.taken, Gap::NotInSource, cause);
    }

    /// Notes that Slurm refused to answer `query`.
    pub fn record_denial(&mut self, query: Query, at: Time, cause: String) {
        self.record_failure(query, at, cause);
        self.denied.push(query);
    }

    fn record_gap(&mut self, query: Query, at: Time, gap: Gap, cause: String) {
        let status = SourceStatus {
            at: Some(at),
            error: Some(cause),
            gap: Some(gap),
            ..SourceStatus::default()
        };
        self.snapshot.sources.insert(query, status);
    }

    /// Names the setting behind each denial, once the config has been read.
    pub fn explain_denials(&mut self) {
        let Some(settings) = &self.snapshot.settings else {
            return;
        };
        for query in self.denied.drain(..) {
            // scontrol reads the partitions in order to show the nodes.
            let setting = match query {
                Query::Nodes if settings.hides("nodes") => "nodes",
                Query::Nodes | Query::Partitions if settings.hides("partitions") => "partitions",
                _ => continue,
            };
            if let Some(status) = self.snapshot.sources.get_mut(&query) {
                status.gap = Some(Gap::Private);
                status.error = Some(format!(
                    "this cluster sets PrivateData={setting}, so only its operators may see the {}; \
                     `jobs`, `mine` and `sched` work without them",
                    query.name()
                ));
            }
        }
    }

    /// Adds the saved output of `query` from the file called `name`. Refuses it if it is past a
    /// limit, or if it cannot be read and `need` requires it.
    pub fn add_saved(
        &mut self,
        query: Query,
        name: &str,
        text: &str,
        need: Need,
    ) -> Result<(), Error> {
        let at = self.snapshot.taken;
        match self.read(query, text) {
            Ok(skipped) => {
                if let Some(Skipped { record, cause }) = &skipped.past_limit {
                    return Err(Error::input(name, format!("`{record}`: {cause}")));
                }
                self.record_success(query, at, skipped);
            }
            Err(error) if error.is_past_limit() || need.requires(query) => {
                return Err(Error::input(name, error));
            }
            Err(error) => self.record_failure(query, at, format!("{name}: {error}")),
        }
        Ok(())
    }

    /// Joins up what the queries said of each other's subjects.
    pub fn finish(self) -> Snapshot {
        let mut snapshot = self.snapshot;
        give_nodes_their_partitions(&mut snapshot);
        add_partitions_named_by_nodes(&mut snapshot);
        rename_aliased_gres(&mut snapshot);
        drop_unused_groups(&mut snapshot);
        drop_unused_host(&mut snapshot);
        finish_policy(&mut snapshot, self.context.audience);
        snapshot.queue_is_partial = queue_is_partial(&snapshot);
        snapshot
    }
}

/// Adds each node that names no partition to those whose own list has it.
fn give_nodes_their_partitions(snapshot: &mut Snapshot) {
    let mut lists_to_fill: HashMap<Name, &mut Vec<Name>> = HashMap::new();
    for node in &mut snapshot.nodes {
        if node.partitions.is_empty() {
            lists_to_fill.insert(node.name.clone(), &mut node.partitions);
        }
    }
    if lists_to_fill.is_empty() {
        return;
    }
    for partition in &snapshot.partitions {
        // The hostlist was checked when it was read.
        let _ = hostlist::for_each(partition.nodes.as_deref().unwrap_or_default(), |node| {
            if let Some(list) = lists_to_fill.get_mut(node) {
                list.push(partition.name.clone());
            }
        });
    }
}

/// The partition list may be missing, or older than the nodes.
fn add_partitions_named_by_nodes(snapshot: &mut Snapshot) {
    let listed: HashSet<&Name> = snapshot
        .partitions
        .iter()
        .map(|listed| &listed.name)
        .collect();
    let mut unlisted = Partition::named_by(&snapshot.nodes);
    unlisted.retain(|partition| !listed.contains(&partition.name));
    snapshot.partitions.extend(unlisted);
}

/// Jobs ask for a GRES by Slurm's name, which the config's patterns may count under another.
fn rename_aliased_gres(snapshot: &mut Snapshot) {
    if snapshot.rules.aliases.is_empty() {
        return;
    }
    for job in snapshot.jobs.iter_mut().flatten() {
        for request in &mut job.gres {
            request.name = snapshot.rules.counted_as(&request.name).clone();
        }
    }
}

/// Only those of the viewer's groups that some rule names are worth writing down.
fn drop_unused_groups(snapshot: &mut Snapshot) {
    let mut named: HashSet<&Name> = HashSet::new();
    for partition in &snapshot.partitions {
        if let AccessList::Only(groups) = &partition.groups {
            named.extend(groups);
        }
    }
    for reservation in snapshot.reservations.iter().flatten() {
        named.extend(&reservation.groups);
    }
    if let Some(mcs) = snapshot
        .settings
        .as_ref()
        .and_then(|settings| settings.mcs.as_ref())
    {
        named.extend(&mcs.groups);
    }
    if let Some(viewer) = &mut snapshot.viewer
        && let Some(groups) = &mut viewer.groups
    {
        groups.retain(|group| named.contains(group));
    }
}

/// The viewer's host is worth writing down only where a partition has `AllocNodes`.
fn drop_unused_host(snapshot: &mut Snapshot) {
    let mut partitions = snapshot.partitions.iter();
    if partitions.all(|partition| partition.submit_hosts.is_none())
        && let Some(viewer) = &mut snapshot.viewer
    {
        viewer.host = None;
    }
}

/// Keeps the part of the policy that bears on `audience`, and gives the viewer their accounts.
pub fn finish_policy(snapshot: &mut Snapshot, audience: Audience) {
    let Some(mut whole) = snapshot.policy.take() else {
        return;
    };
    if let Some(viewer) = &mut snapshot.viewer {
        whole.fill_in(viewer);
    }
    if audience == Audience::Nobody {
        return;
    }
    let has = |query| snapshot.missing(query).is_none();
    if has(Query::Usage) {
        whole.usage_read_at = snapshot.sources[&Query::Usage].at;
    }
    let asked_for = audience.users(snapshot);
    let users: Vec<&str> = match &asked_for {
        Some(Users::Only(users)) => users.iter().map(Name::as_str).collect(),
        _ => snapshot
            .viewer
            .iter()
            .map(|viewer| viewer.user.as_str())
            .collect(),
    };
    let mut policy = whole.for_users(&users);
    policy.drop_unused_accounts(snapshot.known_jobs());
    // With a part missing, a server's clients do better to ask Slurm themselves.
    if asked_for == Some(Users::All) && has(Query::Accounts) && has(Query::Usage) {
        snapshot.everyones_policy = Some(Arc::new(whole));
    }
    snapshot.policy = Some(policy);
}

/// Whether the queue may lack other users' jobs. Slurm leaves them out without a word.
fn queue_is_partial(snapshot: &Snapshot) -> bool {
    let is_empty = snapshot.jobs.as_ref().is_some_and(Vec::is_empty);
    if is_empty && snapshot.nodes.iter().any(|node| node.cpus_allocated > 0) {
        return true;
    }
    if let Some(viewer) = &snapshot.viewer
        && (viewer.is_root() || viewer.user == "slurm")
    {
        return false;
    }
    match &snapshot.settings {
        Some(settings) => settings.hides("jobs"),
        None => snapshot.jobs.is_some() && snapshot.gap(Query::Config) == Some(Gap::Failed),
    }
}
