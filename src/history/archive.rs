//! What a log holds, summed up.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use crate::{
    capacity::trend::Series,
    model::{Name, Origin, Zone},
};

/// One partition's series, and the file that each of its points came from.
#[derive(Debug, Default)]
pub struct Track {
    pub series: Series,
    pub files: Vec<Arc<str>>,
}

/// The figures of a log over some span of time.
#[derive(Debug, Default)]
pub struct Archive {
    /// A track for each partition, and under `None` one for the whole cluster.
    pub tracks: BTreeMap<Option<Name>, Track>,
    /// The partitions that were not read, because the cluster has many and another was asked for.
    pub left_out: BTreeSet<Name>,
    /// The name of each file that was skipped, and the cause.
    pub damaged: Vec<(String, String)>,
    /// The time zone of the last document that was read.
    pub zone: Zone,
    pub origins: Vec<Origin>,
    /// Every cluster that a document of that span names, also those that were left out.
    pub clusters: Vec<Name>,
    /// Whether PrivateData hid other users' jobs in any document.
    pub queue_is_partial: bool,
}

impl Archive {
    /// The names of all partitions in the log, in order, whether or not they were read.
    pub fn partitions(&self) -> Vec<&str> {
        let all: BTreeSet<&Name> = self.tracks.keys().flatten().chain(&self.left_out).collect();
        all.into_iter().map(Name::as_str).collect()
    }

    /// The track of `partition`. Without a name it is the whole cluster's, or the longest if only
    /// single partitions were logged.
    pub fn track(&self, partition: Option<&str>) -> Option<&Track> {
        if let Some(name) = partition {
            return self.tracks.get(&Some(name.into()));
        }
        if let Some(whole_cluster) = self.tracks.get(&None) {
            return Some(whole_cluster);
        }
        // Of equal tracks `max_by_key` takes the last, so reversing picks the first by name.
        self.tracks
            .values()
            .rev()
            .max_by_key(|track| track.files.len())
    }
}
