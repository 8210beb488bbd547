//! The viewer's accounts and limits, for `slurmfrag limits`.

use super::{
    limit_words::{figure, rule},
    line::{Line, Page, Tone},
    table::{Column, Table},
};
use crate::{
    cluster::{Cluster, PartitionIndex},
    model::Name,
    scheduling::{
        allowance::{Allowance, AppliedLimit, Membership},
        policy::{Owner, Scope},
    },
};

const MAX_PARTITIONS_NAMED: usize = 6;

pub fn page(cluster: &Cluster, allowance: &Allowance) -> Page {
    let (per_job, shared): (Vec<_>, Vec<_>) = allowance
        .limits
        .iter()
        .partition(|applied| applied.limit.scope == Scope::PerJob);
    let notes = remarks(cluster, allowance).into_iter();
    let mut sections = vec![
        accounts(cluster, &allowance.accounts),
        shared_limits(cluster, allowance, &shared),
        limits_per_job(cluster, allowance, &per_job),
        notes.map(|note| Line::of(note, Tone::Warn)).collect(),
    ];
    sections.retain(|section| !section.is_empty());
    sections.join(&Line::default())
}

/// What the tables cannot show: that there are no limits, or that some are unknown.
pub fn remarks(cluster: &Cluster, allowance: &Allowance) -> Vec<&'static str> {
    let snapshot = &cluster.snapshot;
    let mut remarks = Vec::new();
    let settings = snapshot.settings.as_ref();
    let is_enforced = |what| settings.is_some_and(|settings| settings.enforces(what));
    if allowance.has_unknown_limits && allowance.accounts.is_empty() {
        remarks.push("Your accounts and limits are unknown: this source does not show them.");
    } else if allowance.has_unknown_limits {
        remarks.push("Some limits cannot be seen, so more may apply than are listed.");
    } else if allowance.accounts.is_empty() && is_enforced("associations") {
        remarks.push("You have no account on this cluster, so Slurm refuses your jobs.");
    } else if !is_enforced("limits") {
        remarks.push("This cluster enforces no limits on accounts or QOS.");
    } else if allowance.limits.is_empty() {
        remarks.push("No limit on accounts or QOS applies to you.");
    }
    let accounts = &allowance.accounts;
    if !accounts.is_empty() && accounts.iter().all(|own| own.partitions.is_empty()) {
        remarks.push("None of these accounts may submit jobs here.");
    }
    let hides_use = allowance
        .limits
        .iter()
        .any(|applied| applied.limit.scope != Scope::PerJob && applied.limit.used.is_none());
    if hides_use {
        remarks.push("A ? is a use that Slurm does not show to you.");
    }
    if allowance.has_unknown_licenses {
        remarks.push("The licenses could not be read.");
    }
    remarks
}

fn accounts(cluster: &Cluster, accounts: &[Membership]) -> Page {
    if accounts.is_empty() {
        return Page::new();
    }
    let has_fair_share = accounts.iter().any(|own| own.fair_share.is_some());
    let mut columns = vec![Column::left("ACCOUNT")];
    if has_fair_share {
        columns.push(Column::right("FAIR SHARE"));
    }
    columns.extend([Column::left("QOS"), Column::left("PARTITIONS")]);
    let mut table = Table::new(columns);
    for own in accounts {
        let mut cells = vec![marked_if_default(&own.account, own.is_default)];
        if has_fair_share {
            let share = own.fair_share.map(|share| format!("{share:.2}"));
            cells.push(plain(share.as_deref().unwrap_or("?")));
        }
        cells.push(qos_list(own));
        cells.push(plain(&partition_list(cluster, &own.partitions)));
        table.row(cells);
    }
    let mut legend = "* is the default.".to_owned();
    if has_fair_share {
        legend += " Fair share runs from 0 to 1, and a higher one starts jobs sooner.";
    }
    let mut page = table.lines();
    page.push(Line::of(legend, Tone::Dim));
    page
}

fn qos_list(own: &Membership) -> Line {
    let Some(names) = &own.qos else {
        return plain("unknown");
    };
    if names.is_empty() {
        return plain("none");
    }
    let marked = names
        .iter()
        .map(|name| marked_if_default(name, own.default_qos.as_ref() == Some(name)));
    Line::join(marked, ", ")
}

fn marked_if_default(name: &Name, is_default: bool) -> Line {
    if is_default {
        Line::of(format!("{name}*"), Tone::Strong)
    } else {
        plain(name)
    }
}

fn shared_limits(cluster: &Cluster, allowance: &Allowance, limits: &[&AppliedLimit]) -> Page {
    if limits.is_empty() {
        return Page::new();
    }
    let mut table = Table::new([
        Column::left("LIMIT ON JOBS TOGETHER"),
        Column::right("USED"),
        Column::right("LEFT"),
        Column::left("SLURM'S NAME"),
        Column::left("PARTITIONS"),
    ]);
    for applied in limits {
        let limit = &applied.limit;
        let in_words = |amount: Option<u64>| match amount {
            Some(amount) => figure(limit, amount),
            None => "?".to_owned(),
        };
        let tone = match limit.left() {
            Some(0) => Tone::Bad,
            Some(_) => Tone::Good,
            None => Tone::Dim,
        };
        table.row([
            plain(&rule(&cluster.snapshot, limit)),
            plain(&in_words(limit.taken())),
            Line::of(in_words(limit.left()), tone),
            Line::of(limit.name(), Tone::Dim),
            where_it_binds(cluster, allowance, applied),
        ]);
    }
    let mut page = table.lines();
    if limits
        .iter()
        .any(|applied| matches!(applied.limit.owner, Owner::Qos(_)))
    {
        page.push(Line::of(
            "Where a job's QOS and its account set the same limit, only the QOS's binds it.",
            Tone::Dim,
        ));
    }
    page
}

fn limits_per_job(cluster: &Cluster, allowance: &Allowance, limits: &[&AppliedLimit]) -> Page {
    if limits.is_empty() {
        return Page::new();
    }
    let headings = ["LIMIT ON EACH JOB", "SLURM'S NAME", "PARTITIONS"];
    let mut table = Table::new(headings.map(Column::left));
    for applied in limits {
        table.row([
            plain(&rule(&cluster.snapshot, &applied.limit)),
            Line::of(applied.limit.name(), Tone::Dim),
            where_it_binds(cluster, allowance, applied),
        ]);
    }
    table.lines()
}

fn where_it_binds(cluster: &Cluster, allowance: &Allowance, applied: &AppliedLimit) -> Line {
    let is_one_partition = applied.partitions.len() == 1;
    if allowance.binds_everywhere(applied) && !is_one_partition {
        Line::of("all", Tone::Dim)
    } else {
        plain(&partition_list(cluster, &applied.partitions))
    }
}

fn partition_list(cluster: &Cluster, partitions: &[PartitionIndex]) -> String {
    let named = partitions.iter().take(MAX_PARTITIONS_NAMED);
    let names: Vec<&str> = named
        .map(|&index| cluster.partition(index).name.as_str())
        .collect();
    match partitions.len() - names.len() {
        0 if names.is_empty() => "none".into(),
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

fn plain(text: &str) -> Line {
    Line::of(text, Tone::Plain)
}
