//! `scontrol show node`, in either layout.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::{
    Parsed, Unreadable,
    fields::{self, Fields},
    gres::NodeGres,
    values,
};
use crate::{
    config::GresPatterns,
    model::{Aliases, Mebibytes, Name, Node, Partition, Zone, hostlist},
};

/// Keys whose text is whatever an administrator typed. They follow all that is counted.
pub(super) const FREE_TEXT: [&str; 3] = ["Reason", "Comment", "Extra"];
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

/// The nodes, and the GRES names that `patterns` count under another name.
pub fn parse(
    text: &str,
    patterns: &GresPatterns,
    zone: &Zone,
) -> Result<(Parsed<Node>, Aliases), String> {
    let (mut parsed, mut aliases, mut seen) = (
        Parsed::sized_by("NodeName=", text),
        Vec::new(),
        HashSet::new(),
    );
    let mut inside_comment = false;
    let mut records = fields::records(text, "NodeName=").peekable();
    let first = split(records.peek().copied().unwrap_or_default()).0;
    while let Some(record) = records.next() {
        let (fields, free_text) = split(record);
        let name = fields.raw("NodeName").unwrap_or_default();
        // A comment keeps its newlines, so one of its lines can look like the start of a record.
        if inside_comment
            && (fields.raw("CPUAlloc").is_none()
                || fields
                    .raw("CoresPerSocket")
                    .or(fields.raw("State"))
                    .is_none())
        {
            continue;
        }
        inside_comment = free_text.contains("Comment=") || free_text.contains("Extra=");
        let is_lost = |key: &&str| first.raw(key).is_some() && fields.raw(key).is_none();
        let node = match records.peek().is_none()
            && !record.ends_with('\n')
            && CLOSING.iter().any(is_lost)
        {
            true => Err("it is cut short, so further nodes may be missing"
                .to_owned()
                .into()),
            false => node(&fields, free_text, patterns, zone, &mut aliases),
        };
        let is_new = |node| {
            if seen.insert(name) {
                Ok(node)
            } else {
                Err("it is listed twice".to_owned().into())
            }
        };
        parsed.push(name, node.and_then(is_new));
    }
    // Every record has this key once, so any further ones belong to records whose start is gone.
    let bodies = memchr::memmem::find_iter(text.as_bytes(), " TmpDisk=").count();
    for _ in parsed.records.len() + parsed.losses.count as usize..bodies {
        parsed.push(
            "?",
            Err("it does not start with NodeName= on a line of its own"
                .to_owned()
                .into()),
        );
    }
    Ok((
        parsed.finish(text, "node", "No nodes in the system")?,
        aliases,
    ))
}

/// The fields that can be trusted, and the text from the first free-text key on.
pub(super) fn split(record: &str) -> (Fields<'_>, &str) {
    let (mut free_text, mut inside_os, mut past_os) = ("", false, false);
    let trusted = fields::pairs(record).filter(|&(_, key, _)| {
        // `OS=` is the kernel's own prose, and `RealMemory` is the next key.
        past_os |= key == "RealMemory";
        inside_os = !past_os && (inside_os || key == "OS");
        !inside_os
    });
    let fields = trusted.map_while(|(at, key, value)| {
        if FREE_TEXT.contains(&key) {
            free_text = &record[at..];
            return None;
        }
        Some((key, value))
    });
    (fields.collect(), free_text)
}

fn node(
    fields: &Fields,
    free_text: &str,
    patterns: &GresPatterns,
    zone: &Zone,
    aliases: &mut Aliases,
) -> Result<Node, Unreadable> {
    let name = fields.required("NodeName")?;
    if name.contains(['[', ']', ',']) {
        fields::checked_hostlist(Some(name))?;
        return Err("its name is a list of nodes, as in slurm.conf"
            .to_owned()
            .into());
    }
    let mut node = Node::new(name.into(), Name::from(fields.required("State")?).into());
    node.cpus = fields.required_number("CPUTot")?;
    node.cpus_allocated = fields.required_number("CPUAlloc")?;
    node.memory = Mebibytes(fields.required_number("RealMemory")?);
    node.memory_allocated = Mebibytes(fields.required_number("AllocMem")?);
    node.memory_specialized = Mebibytes(fields.number("MemSpecLimit").unwrap_or(0));
    node.sockets = fields.number("Sockets").unwrap_or(1).max(1);
    // Not `ThreadsPerCore`: a site may count each core as one CPU whatever its threads.
    node.cpus_per_core = match fields.number::<u32>("CoresPerSocket") {
        Some(cores) => (node.cpus / node.sockets.saturating_mul(cores).max(1)).clamp(
            1,
            fields.number("ThreadsPerCore").unwrap_or(u32::MAX).max(1),
        ),
        None => 1,
    };
    node.cpus_specialized = specialized_cpus(fields, &node);
    node.host = fields
        .get("NodeHostName")
        .filter(|host| *host != name)
        .map(Name::from);
    node.partitions = fields.list("Partitions");
    node.features = fields.list("AvailableFeatures");
    node.weight = fields.number("Weight").unwrap_or(1);
    node.owner = fields
        .get("Owner")
        .and_then(|owner| owner.split('(').next())
        .map(Name::from);
    node.mcs_label = fields.get("MCS_label").map(Name::from);
    let gres = NodeGres {
        configured: fields.get("Gres").unwrap_or_default(),
        used: fields.get("GresUsed"),
        configured_tres: fields.get("CfgTRES").unwrap_or_default(),
        allocated_tres: fields.get("AllocTRES").unwrap_or_default(),
        // A suspended job shows in the memory alone.
        busy: node.cpus_allocated > 0 || node.memory_allocated > Mebibytes::ZERO,
    };
    (node.gres, node.gpus_used) = gres.read(patterns, &node.partitions, aliases)?;
    if let Some(text) = free_text.strip_prefix("Reason=") {
        read_reason(text, zone, &mut node);
    }
    node.implausibility()
        .map_or(Ok(node), |cause| Err(cause.into()))
}

fn specialized_cpus(fields: &Fields, node: &Node) -> u32 {
    let effective = fields
        .number::<u32>("CPUEfctv")
        .map(|effective| node.cpus.saturating_sub(effective));
    let by_cores = || {
        fields
            .number::<u32>("CoreSpecCount")
            .map(|cores| cores.saturating_mul(node.cpus_per_core))
    };
    let by_list = || u32::try_from(values::index_count(fields.get("CPUSpecList")?)?).ok();
    effective
        .or_else(by_cores)
        .or_else(by_list)
        .unwrap_or(0)
        .min(node.cpus)
}

/// Where the ` [user@time]` that closes a reason's first line is, and its two parts.
pub(super) fn stamp(text: &str) -> Option<(Range<usize>, &str, &str)> {
    let line = text.lines().next()?;
    line.match_indices(" [").take(64).find_map(|(at, _)| {
        let inside = &line[at + 2..at + line[at..].find(']')?.max(2)];
        let (user, time) = inside.rsplit_once('@')?;
        let is_stamp = !user.contains([' ', '['])
            && time.contains(|c: char| c.is_ascii_digit())
            && !time.contains('.');
        is_stamp.then_some((at..at + inside.len() + 3, user, time))
    })
}

/// The part of `text`, which follows `Reason=`, that belongs to the reason.
pub(super) fn reason_extent(text: &str) -> &str {
    let from = stamp(text).map_or(0, |(range, ..)| range.end);
    let next_key = fields::pairs(&text[from..]).find(|(_, key, _)| AFTER_REASON.contains(key));
    let text = &text[..next_key.map_or(text.len(), |(at, ..)| from + at)];
    // Further lines are indented; one that is not is a prompt or the like.
    let is_end = |&(at, _): &(usize, &str)| !text[at + 1..].starts_with("      ");
    &text[..text
        .match_indices('\n')
        .find(is_end)
        .map_or(text.len(), |(at, _)| at)]
}

fn read_reason(text: &str, zone: &Zone, node: &mut Node) {
    let text = reason_extent(text);
    let (before, after) = match stamp(text) {
        Some((range, user, time)) => {
            (node.reason_by, node.reason_at) = (Some(user.into()), values::time(time, zone));
            (&text[..range.start], &text[range.end..])
        }
        None => (text, ""),
    };
    let words: Vec<&str> = before
        .split_ascii_whitespace()
        .chain(after.split_ascii_whitespace())
        .collect();
    node.reason = values::present(&words.join(" ")).map(Name::from);
}

/// Adds each node that names no partition to those whose own list has it.
pub fn join_partitions(nodes: &mut [Node], partitions: &[Partition]) {
    let mut homeless: HashMap<Name, &mut Vec<Name>> = nodes
        .iter_mut()
        .filter(|node| node.partitions.is_empty())
        .map(|node| (node.name.clone(), &mut node.partitions))
        .collect();
    if homeless.is_empty() {
        return;
    }
    for partition in partitions {
        // The list was checked when it was read.
        let _ = hostlist::for_each(partition.nodes.as_deref().unwrap_or_default(), |name| {
            if let Some(names) = homeless.get_mut(name) {
                names.push(partition.name.clone());
            }
        });
    }
}
