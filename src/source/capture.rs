//! A folder of raw Slurm output, for bug reports and tests.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::Path,
    sync::Arc,
};

use super::{
    accounting,
    assemble::Assembler,
    clock::{modified, now},
    error::Error,
    manifest::{FORMAT_VERSION, MANIFEST, Manifest},
    need::Need,
};
use crate::{
    config::Config,
    document::store,
    model::{JobHistory, Name, Pseudonyms, Query, Snapshot, Time, text},
    slurm::{
        QueueFormat,
        queries::{self, Context, definition},
    },
};

/// A queue saved by hand: `|`-separated `-O` fields under a line that names them.
const QUEUE_WITH_HEADER: &str = "squeue-fields.txt";
const MAX_SMALL_FILE_BYTES: usize = 1 << 20;
/// Stands in for the cause of a failure, which is in Slurm's words and may name anyone.
const HIDDEN_CAUSE: &str = "it failed, and an anonymized capture does not keep the cause";

#[derive(Clone)]
pub struct Capture {
    manifest: Manifest,
    texts: BTreeMap<Query, String>,
    /// Only in a capture that is to be written.
    pub history: Option<JobHistory>,
}

fn file_name(query: Query) -> String {
    format!("{}.txt", query.name())
}

/// A capture never replaces a file.
pub fn check_is_empty(dir: &Path) -> Result<(), Error> {
    if fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_some()) {
        let dir = dir.display();
        return Err(Error::Input(format!(
            "{dir} is not empty; name a new folder"
        )));
    }
    Ok(())
}

/// The text of a file, with its line ends as they are. `None` if there is no such file.
fn read_file(path: &Path, limit: usize) -> Result<Option<String>, Error> {
    if !path.exists() {
        return Ok(None);
    }
    match store::read_file(path, limit) {
        Ok(bytes) => Ok(Some(text::decode_saved(bytes))),
        Err(error) => Err(Error::input(path.display(), error)),
    }
}

fn read_manifest(dir: &Path) -> Result<Manifest, Error> {
    let path = dir.join(MANIFEST);
    let Some(json) = read_file(&path, MAX_SMALL_FILE_BYTES)? else {
        return Ok(Manifest::default());
    };
    let manifest: Manifest =
        serde_json::from_str(&json).map_err(|error| Error::input(path.display(), error))?;
    let version = manifest.format_version;
    if version > FORMAT_VERSION {
        let cause = format!(
            "it is a capture of version {version}, and this slurmfrag reads up to {FORMAT_VERSION}; upgrade slurmfrag"
        );
        return Err(Error::input(path.display(), cause));
    }
    Ok(manifest)
}

impl Capture {
    /// The outputs that `assembler` has kept.
    pub fn of(assembler: Assembler) -> Self {
        let snapshot = assembler.snapshot;
        let texts = assembler.texts.unwrap_or_default();
        let mut failures = BTreeMap::new();
        for (query, status) in snapshot.sources {
            // Output that could not be parsed is saved all the same: it is what a bug report needs.
            if let Some(cause) = status.error
                && !texts.contains_key(&query)
            {
                failures.insert(query.name().into(), cause);
            }
        }
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            time: Some(snapshot.taken),
            time_zone: snapshot.zone.name().map(Name::from),
            utc_offset_seconds: Some(snapshot.zone.offset_seconds(snapshot.taken)),
            origin: snapshot.origin,
            anonymized: false,
            viewer: snapshot.viewer,
            squeue: Some(assembler.context.queue_format),
            failures,
        };
        Self {
            manifest,
            texts,
            history: None,
        }
    }

    pub fn check_has_nodes(&self) -> Result<(), Error> {
        match self.manifest.failures.get(Query::Nodes.name()) {
            Some(cause) => Err(Error::Failed(cause.clone())),
            None => Ok(()),
        }
    }

    pub fn failures(&self) -> BTreeMap<Name, String> {
        self.manifest.failures.clone()
    }

    /// Replaces the names in every output with pseudonyms, the same ones throughout.
    pub fn hide_names(&mut self, config: Arc<Config>) {
        let names = &mut Pseudonyms::default();
        let context = Context::new(config, self.manifest.queue_format());
        self.manifest.anonymized = true;
        self.manifest.hide_viewer(names);
        for (query, text) in &mut self.texts {
            *text = (definition(*query).hide_names)(text, &context, names);
        }
        if let Some(history) = &mut self.history {
            history.hide_names(names);
        }
        for cause in self.manifest.failures.values_mut() {
            *cause = HIDDEN_CAUSE.into();
        }
    }

    pub fn write(&self, dir: &Path) -> Result<(), Error> {
        self.write_files(dir)
            .map_err(|error| Error::Input(format!("cannot write to {}: {error}", dir.display())))
    }

    fn write_files(&self, dir: &Path) -> io::Result<()> {
        fs::create_dir_all(dir)?;
        let json = serde_json::to_string_pretty(&self.manifest)?;
        store::replace(&dir.join(MANIFEST), |out| writeln!(out, "{json}"))?;
        if let Some(history) = &self.history {
            store::replace(&dir.join(accounting::file::IN_CAPTURE), |out| {
                accounting::write(history, out)
            })?;
        }
        // The nodes go last: without them a folder is no capture, so an interrupted one never opens.
        for (query, text) in self.texts.iter().rev() {
            let path = dir.join(file_name(*query));
            store::replace(&path, |out| out.write_all(text.as_bytes()))?;
        }
        Ok(())
    }

    /// Reads the files of `dir` that `need` wants.
    pub fn read(dir: &Path, need: Need) -> Result<Self, Error> {
        let mut capture = Self {
            manifest: read_manifest(dir)?,
            texts: BTreeMap::new(),
            history: None,
        };
        for query in need.queries() {
            let path = dir.join(file_name(query));
            if let Some(text) = read_file(&path, definition(query).max_bytes)? {
                capture.insert_saved(query, text);
            }
        }
        if capture.manifest.squeue.is_none() && need.wants(Query::Queue) {
            capture.read_queue_with_header(dir)?;
        }
        capture.check_has(need.main_query(), dir)?;
        if capture.manifest.time.is_none() {
            capture.manifest.time = capture.infer_time(dir, need.main_query());
        }
        capture.manifest.format_version = FORMAT_VERSION;
        Ok(capture)
    }

    fn insert_saved(&mut self, query: Query, mut text: String) {
        // A job's name may hold a carriage return of its own. So the queue's line ends are changed
        // only if something has changed them before.
        let is_untouched_queue = match &self.manifest.squeue {
            Some(format) if query == Query::Queue => {
                !text.contains(&format!("{}\r", format.terminator))
            }
            _ => false,
        };
        if !is_untouched_queue {
            text = text::with_unix_line_ends(text);
        }
        self.texts.insert(query, text);
    }

    /// Takes the queue's format from its first line, since the manifest does not give it.
    fn read_queue_with_header(&mut self, dir: &Path) -> Result<(), Error> {
        let limit = definition(Query::Queue).max_bytes;
        let by_hand =
            read_file(&dir.join(QUEUE_WITH_HEADER), limit)?.map(text::with_unix_line_ends);
        let Some(text) = self.texts.remove(&Query::Queue).or(by_hand) else {
            return Ok(());
        };
        if let Some((header, rows)) = text.split_once('\n')
            && let Some(format) = QueueFormat::from_header(header)
        {
            self.manifest.squeue = Some(format);
            let rows = format!("{}\n", rows.trim_end_matches('\n'));
            self.texts.insert(Query::Queue, rows);
        } else {
            let cause = format!("neither {MANIFEST} nor a first line names its fields");
            self.manifest
                .failures
                .insert(Query::Queue.name().into(), cause);
        }
        Ok(())
    }

    fn check_has(&self, query: Query, dir: &Path) -> Result<(), Error> {
        if self.texts.contains_key(&query) {
            return Ok(());
        }
        let dir = dir.display();
        let subject = definition(query).subject;
        let file = file_name(query);
        Err(match self.manifest.failures.get(query.name()) {
            Some(cause) => Error::Failed(format!(
                "{dir}: its {subject} could not be captured: {cause}"
            )),
            None => Error::Input(format!(
                "{dir}: it has no {file}, so it is not a capture folder that this command can use. A log folder opens in `history` and `replay`"
            )),
        })
    }

    /// The time of a folder made by hand: as sdiag or scontrol printed it, else that of a file.
    fn infer_time(&self, dir: &Path, main_query: Query) -> Option<Time> {
        let zone = self.manifest.zone();
        if let Ok(Some(text)) = read_file(&dir.join(file_name(Query::Sdiag)), MAX_SMALL_FILE_BYTES)
            && let Ok(stats) = queries::sdiag::parse(&text::with_unix_line_ends(text), &zone)
            && let Some(time) = stats.at
        {
            return Some(time);
        }
        if let Some(text) = self.texts.get(&Query::Config)
            && let Some(time) = queries::config::printed_at(text, &zone)
        {
            return Some(time);
        }
        modified(&dir.join(file_name(main_query)))
    }

    /// Parses the outputs. Messages name their files as being in `dir`.
    pub fn into_snapshot(
        mut self,
        dir: &Path,
        need: Need,
        config: Arc<Config>,
    ) -> Result<Snapshot, Error> {
        let taken = self.manifest.time.unwrap_or_else(now);
        let context = Context {
            audience: need.audience(),
            ..Context::new(config, self.manifest.queue_format())
        };
        let start = Snapshot {
            taken,
            zone: self.manifest.zone(),
            origin: self.manifest.origin,
            anonymized: self.manifest.anonymized,
            viewer: self.manifest.viewer,
            ..Snapshot::default()
        };
        let mut assembler = Assembler::new(context, start);
        for query in need.queries() {
            let file = file_name(query);
            if let Some(text) = self.texts.remove(&query) {
                let path = dir.join(file).display().to_string();
                assembler.add_saved(query, &path, &text, need)?;
            } else if let Some(cause) = self.manifest.failures.remove(query.name()) {
                assembler.record_failure(query, taken, cause);
            } else if Query::CORE.contains(&query) {
                assembler.record_absence(query, format!("the capture has no {file}"));
            }
        }
        Ok(assembler.finish())
    }
}
