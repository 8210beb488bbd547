//! A folder of raw Slurm output, for bug reports and tests.

use std::{collections::BTreeMap, fs, io::Write, path::Path};

use serde::{Deserialize, Serialize};

use super::{
    Error, Kind, Need, Source,
    assemble::{self, Context},
    demo, live, now,
};
use crate::{
    config::Config,
    document::store,
    model::{Name, Origin, Pseudonyms, Query, Snapshot, Time, Viewer, Zone, text},
    slurm::{anonymize, commands, queue::Format, sdiag, settings},
};

const FORMAT_VERSION: u32 = 1;
const MANIFEST: &str = "manifest.json";
/// A queue saved by hand: `|`-separated `-O` fields under a line that names them.
const QUEUE_WITH_HEADER: &str = "squeue-fields.txt";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Manifest {
    format_version: u32,
    time: Option<Time>,
    time_zone: Option<Name>,
    utc_offset_seconds: Option<i32>,
    origin: Origin,
    anonymized: bool,
    viewer: Option<Viewer>,
    squeue: Option<Format>,
    /// Why a file is missing, by the name of its part.
    failures: BTreeMap<Name, String>,
}

fn file_name(part: Query) -> String {
    format!("{}.txt", part.name())
}

/// Saves what `source` prints into `dir`, which must be new or empty. Returns the parts that failed.
pub async fn save(
    source: &mut Source,
    dir: &Path,
    anonymize: bool,
) -> Result<BTreeMap<Name, String>, Error> {
    let unwritable =
        |error: std::io::Error| Error::Input(format!("cannot write to {}: {error}", dir.display()));
    if fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::Input(format!(
            "{} is not empty; name a new folder",
            dir.display()
        )));
    }
    let (mut manifest, mut texts) = collect(source).await?;
    if let Some(cause) = manifest.failures.get(Query::Nodes.name()) {
        return Err(Error::Failed(cause.clone()));
    }
    if anonymize {
        manifest.anonymize(&mut texts);
    }
    fs::create_dir_all(dir).map_err(unwritable)?;
    let json =
        serde_json::to_string_pretty(&manifest).map_err(|error| unwritable(error.into()))? + "\n";
    // The nodes go last: without them a folder is no capture, so an interrupted one never opens.
    let files = [(MANIFEST.to_owned(), json)].into_iter().chain(
        texts
            .into_iter()
            .rev()
            .map(|(part, text)| (file_name(part), text)),
    );
    for (name, text) in files {
        store::replace(&dir.join(name), |out| out.write_all(text.as_bytes()))
            .map_err(unwritable)?;
    }
    Ok(manifest.failures)
}

type Texts = BTreeMap<Query, String>;

async fn collect(source: &mut Source) -> Result<(Manifest, Texts), Error> {
    let (mut texts, mut failures) = (Texts::new(), BTreeMap::new());
    let (context, origin) = match &mut source.kind {
        Kind::Live(live) => {
            let context = live.context().await?;
            let outputs =
                live::side_by_side(|part| live.output(part, &context, &source.config, None)).await;
            for (part, output) in Query::ALL.into_iter().zip(outputs) {
                match output.text {
                    Ok(text) => texts.insert(part, std::sync::Arc::unwrap_or_clone(text)),
                    Err(error) => failures.insert(part.name().into(), error.to_string()),
                };
            }
            (context, Origin::Slurm)
        }
        Kind::Demo => {
            let context = super::demo_context(now());
            texts.extend(Query::ALL.map(|part| (part, demo::output(part, context.taken))));
            (context, Origin::Demo)
        }
        // Passing a capture through again is how one is anonymized afterwards.
        Kind::Path(dir) if dir.is_dir() => return read_folder(dir, Need::Everything),
        _ => {
            return Err(Error::Input(
                "a capture is Slurm's own output, which --from has only when it names another capture".into(),
            ));
        }
    };
    let manifest = Manifest {
        format_version: FORMAT_VERSION,
        time: Some(context.taken),
        time_zone: context.zone.name().map(Name::from),
        utc_offset_seconds: Some(context.zone.offset_seconds(context.taken)),
        origin,
        anonymized: false,
        viewer: context.viewer,
        squeue: Some(context.format),
        failures,
    };
    Ok((manifest, texts))
}

impl Manifest {
    fn zone(&self) -> Zone {
        self.utc_offset_seconds.map_or_else(Zone::local, |offset| {
            Zone::new(self.time_zone.as_deref(), offset)
        })
    }

    fn anonymize(&mut self, texts: &mut Texts) {
        let mut names = Pseudonyms::default();
        self.anonymized = true;
        if let Some(viewer) = &mut self.viewer {
            viewer.user = names.user(&viewer.user);
            for name in [&mut viewer.groups, &mut viewer.accounts, &mut viewer.qos]
                .into_iter()
                .flatten()
                .flatten()
            {
                *name = names.group(name);
            }
        }
        let format = self.squeue.clone().unwrap_or_else(Format::unguessable);
        for part in [
            Query::Queue,
            Query::Sdiag,
            Query::Partitions,
            Query::Reservations,
            Query::Config,
            Query::Nodes,
        ] {
            texts
                .entry(part)
                .and_modify(|text| *text = anonymize::rewrite(part, text, &format, &mut names));
        }
        self.failures
            .values_mut()
            .for_each(|cause| *cause = names.prose(cause));
    }
}

fn read_file(dir: &Path, name: &str, limit: usize) -> Result<Option<Vec<u8>>, Error> {
    let path = dir.join(name);
    let read = || store::read_at_most(store::open(&path, limit)?, limit);
    path.exists()
        .then(read)
        .transpose()
        .map_err(|cause| Error::Input(format!("{}: {cause}", path.display())))
}

fn read_folder(dir: &Path, need: Need) -> Result<(Manifest, Texts), Error> {
    let wrong =
        |name: &str, cause: String| Error::Input(format!("{}: {cause}", dir.join(name).display()));
    let json = read_file(dir, MANIFEST, 1 << 20)?.map(text::decode_saved);
    let mut manifest: Manifest = serde_json::from_str(json.as_deref().unwrap_or("{}"))
        .map_err(|error| wrong(MANIFEST, error.to_string()))?;
    if manifest.format_version > FORMAT_VERSION {
        let version = manifest.format_version;
        return Err(wrong(
            MANIFEST,
            format!(
                "it is a capture of version {version}, and this slurmfrag reads up to {FORMAT_VERSION}; upgrade slurmfrag"
            ),
        ));
    }
    let mut texts = Texts::new();
    for part in Query::ALL.into_iter().filter(|part| need.wants(*part)) {
        let terminator = manifest
            .squeue
            .as_ref()
            .map(|format| format!("{}\r\n", format.terminator));
        // A job's name may hold a carriage return of its own, so the queue is left as it is if it can be.
        let decode = |bytes: Vec<u8>| match terminator
            .filter(|_| part == Query::Queue && !bytes.starts_with(b"\xef\xbb\xbf"))
        {
            Some(terminator) if !bytes.ends_with(terminator.as_bytes()) => text::decode(bytes),
            _ => text::decode_saved(bytes),
        };
        texts.extend(
            read_file(dir, &file_name(part), commands::max_bytes(part))?
                .map(|bytes| (part, decode(bytes))),
        );
    }
    if manifest.squeue.is_none() && need.wants(Query::Queue) {
        let by_hand = read_file(dir, QUEUE_WITH_HEADER, commands::max_bytes(Query::Queue))?
            .map(text::decode_saved);
        match texts
            .remove(&Query::Queue)
            .or(by_hand)
            .as_deref()
            .map(Format::from_header)
        {
            Some(Some((format, rows))) => {
                manifest.squeue = Some(format);
                texts.insert(Query::Queue, format!("{}\n", rows.trim_end_matches('\n')));
            }
            Some(None) => drop(manifest.failures.insert(
                Query::Queue.name().into(),
                format!("neither {MANIFEST} nor a first line names its fields"),
            )),
            None => {}
        }
    }
    let first = need.cannot_do_without()[0];
    if !texts.contains_key(&first) {
        if let Some(cause) = manifest.failures.get(first.name()) {
            let (dir, part) = (dir.display(), super::noun(first));
            return Err(Error::Failed(format!(
                "{dir}: its {part} could not be captured: {cause}"
            )));
        }
        return Err(Error::Input(format!(
            "{}: it has no {}, so it is not a capture folder that this command can use. A log folder opens in `history` and `replay`",
            dir.display(),
            file_name(first)
        )));
    }
    let zone = manifest.zone();
    let by_sdiag = || {
        read_file(dir, &file_name(Query::Sdiag), 1 << 20)
            .ok()?
            .and_then(|bytes| sdiag::parse(&text::decode_saved(bytes), &zone).ok()?.at)
    };
    let by_config = || settings::printed_at(texts.get(&Query::Config)?, &zone);
    manifest.time = manifest
        .time
        .or_else(by_sdiag)
        .or_else(by_config)
        .or_else(|| super::saved::modified(&dir.join(file_name(first))));
    manifest.format_version = FORMAT_VERSION;
    Ok((manifest, texts))
}

pub(super) fn load(dir: &Path, need: Need, config: &Config) -> Result<Snapshot, Error> {
    let (mut manifest, mut texts) = read_folder(dir, need)?;
    let taken = manifest.time.unwrap_or_else(now);
    let context = Context {
        taken,
        zone: manifest.zone(),
        viewer: manifest.viewer,
        format: manifest.squeue.unwrap_or_else(Format::unguessable),
    };
    let mut pieces = Vec::new();
    for part in Query::ALL.into_iter().filter(|part| need.wants(*part)) {
        let name = dir.join(file_name(part)).display().to_string();
        pieces.push(match texts.remove(&part) {
            Some(text) => super::saved::checked(
                assemble::read(part, taken, Ok(&text), &context, &config.patterns).blaming(&name),
                &name,
                need,
            )?,
            None => {
                let cause = manifest
                    .failures
                    .remove(part.name())
                    .unwrap_or_else(|| format!("the capture has no {}", file_name(part)));
                assemble::read(part, taken, Err(cause), &context, &config.patterns)
            }
        });
    }
    Ok(Snapshot {
        origin: manifest.origin,
        anonymized: manifest.anonymized,
        ..assemble::snapshot(context, pieces)
    })
}
