//! Takes the observations back out of a document.

use std::{collections::BTreeMap, io::Read};

use serde::Deserialize;

use super::{SCHEMA_VERSION, SchedulerJson, python};
use crate::model::{
    Job, LoggedQueue, MAX_ARRAY_TASKS, Name, Node, Origin, Partition, Query, Reservation, Rules,
    Settings, Snapshot, SourceStatus, Time, Viewer, Zone, hostlist, text::excerpt,
};

/// The largest document that is read, after any decompression.
pub const MAX_BYTES: usize = 1 << 30;
/// The most objects and values in one. A few bytes of `{},` take hundreds once they are read.
const MAX_COUNTS: [(u8, usize, &str); 2] =
    [(b'{', 8_000_000, "objects"), (b',', 60_000_000, "values")];

#[derive(Debug)]
pub struct Stored {
    pub snapshot: Snapshot,
    /// For a document of the log.
    pub log_interval_seconds: Option<f64>,
}

#[derive(Deserialize)]
struct Written {
    schema_version: u64,
    log_interval_seconds: Option<f64>,
    partition: Option<Name>,
    timestamp: String,
    time_zone: Option<Name>,
    #[serde(default)]
    origin: Origin,
    #[serde(default)]
    anonymized: bool,
    queue: Option<python::Queue>,
    nodes: Vec<WrittenNode>,
    /// By name, since a later release may have more.
    #[serde(default)]
    sources: BTreeMap<Name, SourceStatus>,
    partitions: Option<Vec<Partition>>,
    jobs: Option<Vec<Job>>,
    #[serde(default)]
    neighbor_jobs: Vec<Job>,
    reservations: Option<Vec<Reservation>>,
    scheduler: Option<SchedulerJson<'static>>,
    settings: Option<Settings>,
    #[serde(default)]
    rules: Rules,
    viewer: Option<Viewer>,
}

#[derive(Deserialize)]
struct WrittenNode {
    observed: Node,
}

/// `bytes` as they are, or decompressed if they are gzip.
pub fn gunzip(bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Ok(bytes);
    }
    let mut plain = Vec::new();
    match flate2::read::MultiGzDecoder::new(&bytes[..])
        .take(MAX_BYTES as u64 - 1)
        .read_to_end(&mut plain)
    {
        Ok(length) if length >= MAX_BYTES - 1 => Err(format!(
            "it unpacks to more than {} MiB, which is past the limit",
            MAX_BYTES >> 20
        )),
        Ok(_) => Ok(plain),
        Err(error) => Err(format!("its gzip data is damaged: {error}")),
    }
}

/// Reads a document of any released version, or a log of the Python slurmfrag.
pub fn parse(json: &str) -> Result<Stored, String> {
    #[derive(Deserialize)]
    struct Version {
        schema_version: Option<u64>,
        nodes: Option<serde::de::IgnoredAny>,
    }
    for (mark, most, what) in MAX_COUNTS {
        if json.len() > most && memchr::memchr_iter(mark, json.as_bytes()).count() > most {
            return Err(format!(
                "it has more than {most} {what}, which is past the limit"
            ));
        }
    }
    let newer = |version| {
        format!(
            "it is a document of version {version}, and this slurmfrag reads up to version {SCHEMA_VERSION}; upgrade slurmfrag"
        )
    };
    let stored = match serde_json::from_str::<Written>(json) {
        Ok(written) if written.schema_version > SCHEMA_VERSION.into() => {
            return Err(newer(written.schema_version));
        }
        Ok(written) => written.into_stored()?,
        Err(error) => match serde_json::from_str::<Version>(json) {
            Err(_) if json.trim().is_empty() => return Err("it is empty".into()),
            Err(error) if error.is_eof() => return Err(format!("its JSON is cut short: {error}")),
            Err(error) => return Err(format!("it is not a slurmfrag document: {error}")),
            Ok(Version {
                schema_version: Some(version),
                ..
            }) if version > SCHEMA_VERSION.into() => {
                return Err(newer(version));
            }
            Ok(Version {
                schema_version: Some(_),
                ..
            }) => return Err(format!("the document is damaged: {error}")),
            Ok(Version { nodes: None, .. }) => {
                return Err("it is JSON, but not a slurmfrag document".into());
            }
            Ok(_) => Stored {
                snapshot: python::parse(json)?,
                log_interval_seconds: None,
            },
        },
    };
    check(&stored.snapshot).map(|()| stored)
}

/// A moment and its zone from RFC 3339, or from a time without an offset in this machine's zone.
pub(super) fn moment(text: &str, zone_name: Option<&str>) -> Result<(Time, Zone), String> {
    let wrong = || format!("its timestamp `{}` is not a time", excerpt(text));
    let pieces = jiff::fmt::temporal::Pieces::parse(text).map_err(|_| wrong())?;
    let clock = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let Some(offset) = pieces.to_numeric_offset() else {
        return Zone::local()
            .resolve(clock)
            .map(|time| (time, Zone::local()))
            .ok_or_else(wrong);
    };
    Ok((
        offset.to_timestamp(clock).map_err(|_| wrong())?.into(),
        Zone::new(zone_name, offset.seconds()),
    ))
}

impl Written {
    fn into_stored(mut self) -> Result<Stored, String> {
        let (taken, zone) = moment(&self.timestamp, self.time_zone.as_deref())?;
        let nodes: Vec<Node> = self.nodes.into_iter().map(|node| node.observed).collect();
        let partitions = match (self.partitions, &self.partition) {
            (Some(partitions), _) if !partitions.is_empty() => partitions,
            (_, Some(name)) => vec![Partition {
                name: name.clone(),
                ..Partition::default()
            }],
            (_, None) => Partition::named_by(&nodes),
        };
        if let Some(jobs) = &mut self.jobs {
            jobs.append(&mut self.neighbor_jobs);
            jobs.sort_by_key(|job| job.id);
        }
        let snapshot = Snapshot {
            taken,
            zone,
            origin: self.origin,
            only: self.partition,
            viewer: self.viewer,
            rules: self.rules,
            nodes,
            partitions,
            queue_is_partial: self.queue.as_ref().is_some_and(|queue| queue.partial),
            anonymized: self.anonymized,
            logged_queue: self
                .queue
                .filter(|_| self.jobs.is_none())
                .map(LoggedQueue::from),
            jobs: self.jobs,
            reservations: self.reservations,
            settings: self.settings,
            scheduler: self.scheduler.map(Into::into),
            sources: Query::ALL
                .into_iter()
                .filter_map(|part| Some((part, self.sources.remove(part.name())?)))
                .collect(),
        };
        Ok(Stored {
            snapshot,
            log_interval_seconds: self.log_interval_seconds.filter(|seconds| *seconds > 0.0),
        })
    }
}

/// Holds a document to the limits that Slurm's own output is held to.
fn check(snapshot: &Snapshot) -> Result<(), String> {
    if let Some((node, cause)) = snapshot
        .nodes
        .iter()
        .find_map(|node| Some((node, node.implausibility()?)))
    {
        return Err(format!("node `{}`: {cause}", excerpt(&node.name)));
    }
    let jobs = snapshot.known_jobs();
    if let Some(job) = jobs.iter().find(|job| job.count() > MAX_ARRAY_TASKS.into()) {
        return Err(format!(
            "job {}: more than {MAX_ARRAY_TASKS} array tasks, which is past the limit",
            job.id
        ));
    }
    if let Some(name) = snapshot
        .rules
        .extras
        .iter()
        .find(|name| !Rules::may_be_extra(name))
    {
        return Err(format!("`{}` cannot name a resource", excerpt(name)));
    }
    let lists = (jobs.iter().flat_map(|job| [&job.nodes, &job.planned_nodes]))
        .chain(snapshot.partitions.iter().map(|partition| &partition.nodes))
        .chain(
            snapshot
                .reservations
                .iter()
                .flatten()
                .map(|reservation| &reservation.nodes),
        );
    lists.flatten().try_for_each(|list| {
        hostlist::count(list)
            .map(drop)
            .map_err(|error| format!("`{}`: {error}", excerpt(list)))
    })
}
