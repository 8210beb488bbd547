//! Parses each command's output, and joins the pieces into a snapshot.

use crate::{
    config::GresPatterns,
    model::{
        Aliases, Job, Node, Partition, Query, Reservation, SchedulerStats, Settings, Snapshot,
        SourceStatus, Time, Viewer, Zone,
    },
    slurm::{Parsed, SkippedRecords, nodes, partitions, queue, reservations, sdiag, settings},
};

/// What must be known besides the output itself.
#[derive(Clone, Debug)]
pub struct Context {
    pub taken: Time,
    pub zone: Zone,
    pub viewer: Option<Viewer>,
    pub format: queue::Format,
}

enum Content {
    Nodes(Vec<Node>, Aliases),
    Queue(Vec<Job>),
    Sdiag(SchedulerStats),
    Partitions(Vec<Partition>),
    Reservations(Vec<Reservation>),
    Config(Settings),
}

/// One part, read or not.
pub struct Piece {
    pub part: Query,
    at: Time,
    content: Result<Content, String>,
    pub losses: SkippedRecords,
}

impl Piece {
    pub fn error(&self) -> Option<&str> {
        self.content.as_ref().err().map(String::as_str)
    }

    /// Names `what` in the cause, if its text could not be parsed.
    pub fn blaming(self, what: &str) -> Self {
        Self {
            content: self.content.map_err(|cause| format!("{what}: {cause}")),
            ..self
        }
    }
}

fn keep<T>(parsed: Parsed<T>, losses: &mut SkippedRecords) -> Vec<T> {
    *losses = parsed.losses;
    parsed.records
}

pub fn read(
    part: Query,
    at: Time,
    output: Result<&str, String>,
    context: &Context,
    patterns: &GresPatterns,
) -> Piece {
    let (mut losses, zone) = (SkippedRecords::default(), &context.zone);
    let content = output.and_then(|text| {
        Ok(match part {
            Query::Nodes => {
                let (parsed, aliases) = nodes::parse(text, patterns, zone)?;
                Content::Nodes(keep(parsed, &mut losses), aliases)
            }
            Query::Queue => Content::Queue(keep(
                queue::parse(text, &context.format, zone)?,
                &mut losses,
            )),
            Query::Sdiag => Content::Sdiag(sdiag::parse(text, zone)?),
            Query::Partitions => Content::Partitions(keep(partitions::parse(text)?, &mut losses)),
            Query::Reservations => Content::Reservations(keep(
                reservations::parse(text, zone, context.taken)?,
                &mut losses,
            )),
            Query::Config => Content::Config(settings::parse(text)?),
        })
    });
    Piece {
        part,
        at,
        content,
        losses,
    }
}

/// The queue, from a `reader` that has had all of the output but the `rest`.
pub fn read_rest(reader: queue::Reader, at: Time, rest: &str) -> Piece {
    let mut losses = SkippedRecords::default();
    let content = reader
        .finish(rest)
        .map(|parsed| Content::Queue(keep(parsed, &mut losses)));
    Piece {
        part: Query::Queue,
        at,
        content,
        losses,
    }
}

pub fn snapshot(context: Context, pieces: impl IntoIterator<Item = Piece>) -> Snapshot {
    let mut snapshot = Snapshot {
        taken: context.taken,
        zone: context.zone,
        viewer: context.viewer,
        ..Snapshot::default()
    };
    for Piece {
        part,
        at,
        content,
        losses,
    } in pieces
    {
        let error = content.as_ref().err().cloned();
        let status = SourceStatus {
            ok: error.is_none(),
            at: Some(at),
            error,
            skipped: losses.count,
            skipped_records: losses.examples,
        };
        snapshot.sources.insert(part, status);
        match content {
            Ok(Content::Nodes(nodes, aliases)) => {
                (snapshot.nodes, snapshot.rules.aliases) = (nodes, aliases)
            }
            Ok(Content::Queue(mut jobs)) => {
                // As in a document that is read back, so that both show them in one order.
                jobs.sort_unstable_by_key(|job| job.id);
                snapshot.jobs = Some(jobs);
            }
            Ok(Content::Sdiag(stats)) => snapshot.scheduler = Some(stats),
            Ok(Content::Partitions(partitions)) => snapshot.partitions = partitions,
            Ok(Content::Reservations(reservations)) => snapshot.reservations = Some(reservations),
            Ok(Content::Config(settings)) => snapshot.settings = Some(settings),
            Err(_) => {}
        }
    }
    nodes::join_partitions(&mut snapshot.nodes, &snapshot.partitions);
    // The partition list may be missing, or older than the nodes.
    let known: std::collections::HashSet<_> = snapshot
        .partitions
        .iter()
        .map(|partition| partition.name.clone())
        .collect();
    snapshot.partitions.extend(
        Partition::named_by(&snapshot.nodes)
            .into_iter()
            .filter(|partition| !known.contains(&partition.name)),
    );
    if !snapshot.rules.aliases.is_empty() {
        for ask in snapshot
            .jobs
            .iter_mut()
            .flatten()
            .flat_map(|job| &mut job.gres)
        {
            ask.name = snapshot.rules.counted_as(&ask.name).clone();
        }
    }
    let sees_all = snapshot
        .viewer
        .as_ref()
        .is_some_and(|viewer| viewer.is_root() || viewer.user == "slurm");
    snapshot.queue_is_partial = !sees_all
        && snapshot
            .settings
            .as_ref()
            .is_some_and(|settings| settings.hides("jobs"));
    // Only the groups that some rule names are worth writing down.
    if let Some(groups) = snapshot
        .viewer
        .as_mut()
        .and_then(|viewer| viewer.groups.as_mut())
    {
        let named_by_partition = |group: &_| {
            snapshot
                .partitions
                .iter()
                .any(|p| matches!(&p.groups, crate::model::AccessList::Only(names) if names.contains(group)))
        };
        groups.retain(|group| {
            named_by_partition(group)
                || snapshot
                    .reservations
                    .iter()
                    .flatten()
                    .any(|r| r.groups.contains(group))
        });
    }
    snapshot
}
