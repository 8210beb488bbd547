//! Takes the observations back out of a document.

use std::{collections::BTreeMap, io::Read};

use serde::Deserialize;

use super::{SCHEMA_VERSION, SchedulerJson, python, read_error::ReadError, timestamp::Timestamp};
use crate::model::{
    Job, LoggedQueue, MAX_ARRAY_TASKS, Name, Node, Origin, Partition, Policy, Query, Reservation,
    Rules, Settings, Snapshot, SourceStatus, Viewer, hostlist, text,
};

/// The largest document that is read, after any decompression.
pub const MAX_BYTES: usize = 1 << 30;
/// The most objects and values in a document. A few bytes of `{},` take hundreds once they are read.
const MAX_OBJECTS: usize = 8_000_000;
const MAX_VALUES: usize = 60_000_000;
const GZIP_START: [u8; 2] = [0x1f, 0x8b];

/// What a document holds.
#[derive(Debug)]
pub struct Stored {
    pub snapshot: Snapshot,
    /// The time between documents, if this one is part of a log.
    pub log_interval_seconds: Option<f64>,
}

/// The keys of a document that hold observations.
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
    /// Keyed by text, since a later release may have more queries.
    #[serde(default)]
    sources: BTreeMap<Name, SourceStatus>,
    partitions: Option<Vec<Partition>>,
    jobs: Option<Vec<Job>>,
    #[serde(default)]
    neighbor_jobs: Vec<Job>,
    #[serde(default)]
    ended_jobs: Vec<Job>,
    reservations: Option<Vec<Reservation>>,
    scheduler: Option<SchedulerJson<'static>>,
    settings: Option<Settings>,
    policy: Option<Policy>,
    #[serde(default)]
    rules: Rules,
    viewer: Option<Viewer>,
}

#[derive(Deserialize)]
struct WrittenNode {
    observed: Node,
}

/// `bytes` as they are, or decompressed if they are gzip.
pub fn gunzip(bytes: Vec<u8>) -> Result<Vec<u8>, ReadError> {
    if !bytes.starts_with(&GZIP_START) {
        return Ok(bytes);
    }
    let mut plain = Vec::new();
    let mut decoder = flate2::read::MultiGzDecoder::new(&bytes[..]).take(MAX_BYTES as u64 - 1);
    decoder.read_to_end(&mut plain).map_err(ReadError::Gzip)?;
    if decoder.limit() == 0 {
        return Err(ReadError::UnpacksTooLarge { limit: MAX_BYTES });
    }
    Ok(plain)
}

/// The same as [`parse`], for a file that an editor or a shell may have saved in another encoding.
pub fn parse_saved(bytes: Vec<u8>) -> Result<Stored, ReadError> {
    parse(&text::decode_saved(bytes))
}

/// Reads a document of any released version, or a log of the Python slurmfrag.
pub fn parse(json: &str) -> Result<Stored, ReadError> {
    check_count(json, b'{', MAX_OBJECTS, "objects")?;
    check_count(json, b',', MAX_VALUES, "values")?;
    let stored = match serde_json::from_str::<Written>(json) {
        Ok(written) => written.into_stored()?,
        Err(error) => parse_other(json, error)?,
    };
    check_limits(&stored.snapshot)?;
    Ok(stored)
}

fn check_count(json: &str, mark: u8, limit: usize, what: &'static str) -> Result<(), ReadError> {
    if json.len() > limit && memchr::memchr_iter(mark, json.as_bytes()).count() > limit {
        return Err(ReadError::TooMany { limit, what });
    }
    Ok(())
}

fn check_version(version: u64) -> Result<(), ReadError> {
    if version > SCHEMA_VERSION.into() {
        let newest = SCHEMA_VERSION;
        return Err(ReadError::Newer { version, newest });
    }
    Ok(())
}

/// Reads `json` as a log of the Python slurmfrag, or says what it is instead. `error` is why it
/// could not be read as a document.
fn parse_other(json: &str, error: serde_json::Error) -> Result<Stored, ReadError> {
    #[derive(Deserialize)]
    struct Outline {
        schema_version: Option<u64>,
        nodes: Option<serde::de::IgnoredAny>,
    }
    if json.trim().is_empty() {
        return Err(ReadError::Empty);
    }
    let outline = match serde_json::from_str::<Outline>(json) {
        Ok(outline) => outline,
        Err(error) if error.is_eof() => return Err(ReadError::CutShort(error)),
        Err(error) => return Err(ReadError::NotJson(error)),
    };
    if let Some(version) = outline.schema_version {
        check_version(version)?;
        return Err(ReadError::Damaged(error));
    }
    if outline.nodes.is_none() {
        return Err(ReadError::OtherJson);
    }
    Ok(Stored {
        snapshot: python::parse(json)?,
        log_interval_seconds: None,
    })
}

impl Written {
    fn into_stored(mut self) -> Result<Stored, ReadError> {
        check_version(self.schema_version)?;
        let timestamp = Timestamp::parse(&self.timestamp, self.time_zone.as_deref())?;
        let nodes: Vec<Node> = self.nodes.into_iter().map(|node| node.observed).collect();
        let partitions = match (self.partitions, &self.partition) {
            (Some(partitions), _) if !partitions.is_empty() => partitions,
            (_, Some(name)) => vec![Partition {
                name: name.clone(),
                ..Partition::default()
            }],
            (_, None) => Partition::named_by(&nodes),
        };
        let queue_is_partial = self.queue.as_ref().is_some_and(|queue| queue.partial);
        let mut logged_queue = None;
        if let Some(jobs) = &mut self.jobs {
            jobs.append(&mut self.neighbor_jobs);
            jobs.sort_by_key(|job| job.id);
        } else {
            logged_queue = self.queue.map(LoggedQueue::from);
        }
        let mut sources = BTreeMap::new();
        for query in Query::ALL {
            if let Some(status) = self.sources.remove(query.name()) {
                sources.insert(query, status);
            }
        }
        let snapshot = Snapshot {
            taken: timestamp.time,
            zone: timestamp.zone,
            origin: self.origin,
            only: self.partition,
            viewer: self.viewer,
            rules: self.rules,
            nodes,
            partitions,
            queue_is_partial,
            anonymized: self.anonymized,
            hides_own_jobs: false,
            logged_queue,
            jobs: self.jobs,
            ended_jobs: self.ended_jobs,
            reservations: self.reservations,
            settings: self.settings,
            policy: self.policy,
            everyones_policy: None,
            scheduler: self.scheduler.map(Into::into),
            sources,
        };
        Ok(Stored {
            snapshot,
            log_interval_seconds: self.log_interval_seconds.filter(|seconds| *seconds > 0.0),
        })
    }
}

/// Holds a document to the limits that Slurm's own output is held to.
fn check_limits(snapshot: &Snapshot) -> Result<(), ReadError> {
    for node in &snapshot.nodes {
        if let Some(cause) = node.implausibility() {
            let name = node.name.clone();
            let cause = cause.to_string();
            return Err(ReadError::ImplausibleNode { name, cause });
        }
    }
    for name in &snapshot.rules.extras {
        if !Rules::may_be_extra(name) {
            return Err(ReadError::ResourceName(name.clone()));
        }
    }
    for job in snapshot.known_jobs() {
        if job.count() > MAX_ARRAY_TASKS.into() {
            return Err(ReadError::TooManyArrayTasks { job: job.id });
        }
        check_hostlist(job.nodes.as_ref())?;
        check_hostlist(job.planned_nodes.as_ref())?;
    }
    for partition in &snapshot.partitions {
        check_hostlist(partition.nodes.as_ref())?;
    }
    for reservation in snapshot.reservations.iter().flatten() {
        check_hostlist(reservation.nodes.as_ref())?;
    }
    Ok(())
}

fn check_hostlist(list: Option<&Name>) -> Result<(), ReadError> {
    if let Some(list) = list
        && let Err(error) = hostlist::count(list)
    {
        let list = list.clone();
        return Err(ReadError::Hostlist { list, error });
    }
    Ok(())
}
