//! `scontrol show node`, in either layout.

use std::ops::Range;

use foldhash::HashSet;

use super::definition::{Context, Definition, Period, Service};
use crate::{
    config::GresPatterns,
    model::{
        Aliases, Mebibytes, Name, Node, Pseudonyms, RestrictedCores, Snapshot, Zone, node_reason,
    },
    slurm::{
        Command, ParseError, Parsed, RecordError, SkippedRecords,
        fields::{self, FREE_TEXT, Fields},
        node_gres::NodeGres,
        scrub, values,
    },
};

pub const DEFINITION: Definition = Definition {
    subject: "node list",
    service: Service::Controller { rpcs: 2 },
    period: Period::EveryPoll,
    after: &[],
    max_bytes: 256 << 20,
    command,
    read,
    hide_names,
};

const FIRST_KEY: &str = "NodeName=";

/// What may follow a reason that has no `[user@time]` to end it.
const AFTER_REASON: [&str; 7] = [
    "Comment",
    "Extra",
    "InstanceId",
    "InstanceType",
    "ReservationName",
    "Topology",
    "TLSCertSet",
];

/// Keys that follow all that is required, and that a release prints for every node or for none.
const CLOSING: [&str; 3] = ["CfgTRES", "AllocTRES", "CurrentWatts"];

/// `-a` brings in the nodes of hidden partitions, and `-d` adds `GresUsed`.
fn command(context: &Context, _: &Snapshot) -> Option<Command> {
    Some(context.local_command("scontrol", &["-a", "-d", "-o", "show", "node"]))
}

fn read(
    text: &str,
    context: &Context,
    snapshot: &mut Snapshot,
) -> Result<SkippedRecords, ParseError> {
    let list = parse(text, &context.config.patterns, &snapshot.zone)?;
    snapshot.nodes = list.nodes.records;
    snapshot.rules.aliases = list.aliases;
    Ok(list.nodes.skipped)
}

pub struct NodeList {
    pub nodes: Parsed<Node>,
    /// The GRES names that the config's patterns count under another name.
    pub aliases: Aliases,
}

/// Reads the nodes. Times that name no zone are taken to be in `zone`.
pub fn parse(text: &str, patterns: &GresPatterns, zone: &Zone) -> Result<NodeList, ParseError> {
    let mut parsed = Parsed::in_own_mapping();
    let mut aliases = Aliases::new();
    let mut seen = HashSet::default();
    let mut after_comment = false;
    let mut texts = fields::records(text, FIRST_KEY).peekable();
    let first = Record::split(texts.peek().copied().unwrap_or_default());
    while let Some(record_text) = texts.next() {
        let record = Record::split(record_text);
        // A comment keeps its newlines, so one of its lines can look like the start of a record.
        if after_comment && !record.looks_like_a_node() {
            continue;
        }
        after_comment = record.has_comment();
        let name = record.fields.raw("NodeName").unwrap_or_default();
        let ends_mid_line = texts.peek().is_none() && !record_text.ends_with('\n');
        let mut node = if ends_mid_line && record.lacks_closing_keys_of(&first) {
            Err(RecordError::CutShort)
        } else {
            node(&record, patterns, zone, &mut aliases)
        };
        if node.is_ok() && !seen.insert(name) {
            node = Err(RecordError::Duplicate);
        }
        parsed.push(name, node);
    }
    // Every record has this key once, so any further ones belong to records whose start is gone.
    let accounted_for = parsed.records.len() + parsed.skipped.count as usize;
    for _ in accounted_for..occurrences(" TmpDisk=", text) {
        parsed.push("?", Err(RecordError::NoStart));
    }
    let nodes = parsed.finish(text, "node", "No nodes in the system")?;
    Ok(NodeList { nodes, aliases })
}

fn occurrences(needle: &str, text: &str) -> usize {
    memchr::memmem::find_iter(text.as_bytes(), needle).count()
}

/// One node's text, split where an administrator's own words begin.
struct Record<'a> {
    fields: Fields<'a>,
    /// From the first free-text key on.
    free_text: &'a str,
}

impl<'a> Record<'a> {
    fn split(text: &'a str) -> Self {
        let mut fields = Fields::empty();
        let mut free_text = "";
        // `OS=` is the kernel's own prose, and `RealMemory` is the next key.
        let mut inside_os = false;
        let mut past_os = false;
        for pair in fields::pairs(text) {
            past_os |= pair.key == "RealMemory";
            inside_os = !past_os && (inside_os || pair.key == "OS");
            if inside_os {
                continue;
            }
            if FREE_TEXT.contains(&pair.key) {
                free_text = &text[pair.offset..];
                break;
            }
            fields.push(&pair);
        }
        Self { fields, free_text }
    }

    fn has(&self, key: &str) -> bool {
        self.fields.raw(key).is_some()
    }

    fn looks_like_a_node(&self) -> bool {
        self.has("CPUAlloc") && (self.has("CoresPerSocket") || self.has("State"))
    }

    fn has_comment(&self) -> bool {
        self.free_text.contains("Comment=") || self.free_text.contains("Extra=")
    }

    fn lacks_closing_keys_of(&self, other: &Self) -> bool {
        CLOSING.iter().any(|key| other.has(key) && !self.has(key))
    }

    /// The reason, with its stamp and any further lines.
    fn reason(&self) -> Option<&'a str> {
        self.free_text.strip_prefix("Reason=").map(reason_extent)
    }
}

fn node(
    record: &Record,
    patterns: &GresPatterns,
    zone: &Zone,
    aliases: &mut Aliases,
) -> Result<Node, RecordError> {
    let fields = &record.fields;
    let name = fields.required("NodeName")?;
    if name.contains(['[', ']', ',']) {
        fields::checked_hostlist(Some(name))?;
        return Err(RecordError::NameIsHostlist);
    }
    let mut node = Node::new(name.into(), Name::from(fields.required("State")?).into());
    node.cpus = fields.required_number("CPUTot")?;
    node.cpus_allocated = fields.required_number("CPUAlloc")?;
    node.memory = Mebibytes(fields.required_number("RealMemory")?);
    node.memory_allocated = Mebibytes(fields.required_number("AllocMem")?);
    node.memory_specialized = Mebibytes(fields.number("MemSpecLimit").unwrap_or(0));
    node.sockets = fields.number("Sockets").unwrap_or(1).max(1);
    node.cpus_per_core = cpus_per_core(fields, &node);
    node.cpus_specialized = specialized_cpus(fields, &node);
    node.host = fields
        .get("NodeHostName")
        .filter(|host| *host != name)
        .map(Name::from);
    node.partitions = fields.list("Partitions");
    node.features = fields.list("AvailableFeatures");
    node.inactive_features = inactive_features(fields, &node.features);
    node.tmp_disk = fields.number("TmpDisk").map(Mebibytes);
    node.restricted_cores = fields
        .get("RestrictedCoresPerGPU")
        .and_then(restricted_cores);
    node.weight = fields.number("Weight").unwrap_or(1);
    node.owner = fields.get("Owner").map(fields::without_id).map(Name::from);
    node.mcs_label = fields.get("MCS_label").map(Name::from);
    let gres = NodeGres {
        configured: fields.get("Gres").unwrap_or_default(),
        used: fields.get("GresUsed"),
        configured_tres: fields.get("CfgTRES").unwrap_or_default(),
        allocated_tres: fields.get("AllocTRES").unwrap_or_default(),
        // A suspended job shows in the memory alone.
        busy: node.cpus_allocated > 0 || node.memory_allocated > Mebibytes::ZERO,
    };
    gres.read_into(&mut node, patterns, aliases)?;
    if let Some(reason) = record.reason() {
        read_reason(reason, zone, &mut node);
    }
    match node.implausibility() {
        Some(cause) => Err(RecordError::ImplausibleNode(cause.to_string())),
        None => Ok(node),
    }
}

fn inactive_features(fields: &Fields, available: &[Name]) -> Vec<Name> {
    let Some(active) = fields.raw("ActiveFeatures") else {
        return Vec::new();
    };
    let is_inactive = |feature: &&Name| !active.split(',').any(|name| name == *feature);
    available.iter().filter(is_inactive).cloned().collect()
}

/// Reads `4(0-7,16-23)`: the cores for each GPU, and which they are.
fn restricted_cores(value: &str) -> Option<RestrictedCores> {
    let (per_gpu, cores) = value.strip_suffix(')')?.split_once('(')?;
    Some(RestrictedCores {
        per_gpu: per_gpu.parse().ok()?,
        total: values::index_count(cores)?.try_into().ok()?,
    })
}

/// `ThreadsPerCore` is only a ceiling: a site may count each core as one CPU whatever its threads.
fn cpus_per_core(fields: &Fields, node: &Node) -> u32 {
    let Some(cores_per_socket) = fields.number::<u32>("CoresPerSocket") else {
        return 1;
    };
    let cores = node.sockets.saturating_mul(cores_per_socket).max(1);
    let threads = fields.number("ThreadsPerCore").unwrap_or(u32::MAX).max(1);
    (node.cpus / cores).clamp(1, threads)
}

/// The CPUs that are set aside for the system, by whichever key this release prints.
fn specialized_cpus(fields: &Fields, node: &Node) -> u32 {
    let specialized = if let Some(effective) = fields.number("CPUEfctv") {
        node.cpus.saturating_sub(effective)
    } else if let Some(cores) = fields.number::<u32>("CoreSpecCount") {
        cores.saturating_mul(node.cpus_per_core)
    } else {
        let listed = fields.get("CPUSpecList").and_then(values::index_count);
        u32::try_from(listed.unwrap_or(0)).unwrap_or(0)
    };
    specialized.min(node.cpus)
}

/// The ` [user@time]` that closes a reason's first line.
struct Stamp<'a> {
    /// Where the stamp is in the reason.
    range: Range<usize>,
    user: &'a str,
    time: &'a str,
}

fn stamp(reason: &str) -> Option<Stamp<'_>> {
    let line = reason.lines().next()?;
    for (start, opening) in line.match_indices(" [").take(64) {
        let (inside, _) = line[start + opening.len()..].split_once(']')?;
        let Some((user, time)) = inside.rsplit_once('@') else {
            continue;
        };
        // An address such as `[ops@site2.org]` is part of the reason.
        let is_time = time.contains(|c: char| c.is_ascii_digit()) && !time.contains('.');
        if is_time && !user.contains([' ', '[']) {
            let range = start..start + opening.len() + inside.len() + 1;
            return Some(Stamp { range, user, time });
        }
    }
    None
}

/// The part of `text`, which follows `Reason=`, that belongs to the reason.
fn reason_extent(text: &str) -> &str {
    let from = stamp(text).map_or(0, |stamp| stamp.range.end);
    let next_key = fields::pairs(&text[from..]).find(|pair| AFTER_REASON.contains(&pair.key));
    let text = &text[..next_key.map_or(text.len(), |pair| from + pair.offset)];
    // Further lines are indented; one that is not is a prompt or the like.
    for (line_end, _) in text.match_indices('\n') {
        if !text[line_end + 1..].starts_with("      ") {
            return &text[..line_end];
        }
    }
    text
}

fn read_reason(reason: &str, zone: &Zone, node: &mut Node) {
    let mut text = reason.to_owned();
    if let Some(stamp) = stamp(reason) {
        node.reason_by = Some(stamp.user.into());
        node.reason_at = values::time(stamp.time, zone);
        text.replace_range(stamp.range, " ");
    }
    let words: Vec<&str> = text.split_ascii_whitespace().collect();
    node.reason = values::present(&words.join(" ")).map(Name::from);
}

/// Drops comments, and what administrators have written in reasons.
fn hide_names(text: &str, _: &Context, names: &mut Pseudonyms) -> String {
    let mut hidden = String::new();
    for record in fields::records(text, FIRST_KEY).map(Record::split) {
        // Without this key it is a line of the previous node's comment.
        if !record.has("CPUAlloc") {
            continue;
        }
        hidden.push_str(&scrub::record(&record.fields, names));
        if let Some(reason) = record.reason() {
            hidden.push_str(&format!(" Reason={}", node_reason::without_names(reason)));
            if let Some(Stamp { user, time, .. }) = stamp(reason) {
                hidden.push_str(&format!(" [{}@{time}]", names.user(user)));
            }
        }
        hidden.push('\n');
    }
    hidden
}
