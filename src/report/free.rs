//! What can be had now: by partition, then the nodes with room, then the blocked ones.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
};

use serde_json::{Value, json};

use super::{Line, Page, Table, Tone, headline, words};
use crate::{
    analysis::Analysis,
    capacity::{Capacity, Scope, Tally},
    cluster::{NodeIndex, UnavailableReason},
    document::Figures,
    model::{Access, Mebibytes, Name, Node, Partition, Reservation},
};

pub struct Free<'a> {
    analysis: &'a Analysis,
    scopes: Vec<&'a Scope>,
    /// The partitions that are not up, or that the viewer may not submit to.
    shut: HashSet<&'a Name>,
    /// The active reservation of each node that is in one.
    reserved: HashMap<NodeIndex, &'a Reservation>,
    /// Roomiest first.
    with_room: Vec<(NodeIndex, Capacity)>,
    blocked: Vec<(NodeIndex, Capacity, Vec<&'static str>)>,
}

/// What keeps any further job off an open node, or a GPU job off a GPU node.
fn lacks(capacity: &Capacity) -> Vec<&'static str> {
    let no_cpu = capacity.cpu.open() == 0;
    let no_memory = (capacity.cpu.usable == 0 && !no_cpu)
        || (capacity.memory.open() == 0 && capacity.memory.used > 0);
    let starved = capacity
        .gpus_lack
        .filter(|_| capacity.gpu.usable == 0)
        .map(words::lack);
    let found = [
        (
            capacity.gpu.total() > 0 && capacity.gpu.open() == 0 && capacity.gpu.unknown == 0,
            "GPUs",
        ),
        (no_cpu || starved == Some("CPUs"), "CPUs"),
        (no_memory || starved == Some("memory"), "memory"),
    ];
    found
        .into_iter()
        .filter_map(|(lacking, what)| (lacking && capacity.closed.is_none()).then_some(what))
        .collect()
}

impl<'a> Free<'a> {
    /// Without any `scopes`, of every partition.
    pub fn new(analysis: &'a Analysis, mut scopes: Vec<&'a Scope>) -> Self {
        let everything = [analysis.whole()];
        // A node counts as open if it is so in any of the partitions.
        let mut nodes: BTreeMap<NodeIndex, Capacity> = BTreeMap::new();
        for scope in if scopes.is_empty() {
            &everything[..]
        } else {
            &scopes[..]
        } {
            for &node in &scope.nodes {
                let capacity = analysis.capacity(scope, node);
                nodes
                    .entry(node)
                    .and_modify(|known| {
                        *known = if known.closed.is_some() {
                            capacity
                        } else {
                            *known
                        }
                    })
                    .or_insert(capacity);
            }
        }
        if scopes.is_empty() {
            scopes = if analysis.snapshot().partitions.is_empty() {
                everything.into()
            } else {
                analysis.partition_scopes().collect()
            };
        }
        let judged = nodes
            .into_iter()
            .map(|(node, capacity)| (node, capacity, lacks(&capacity)));
        let (blocked, with_room): (Vec<_>, Vec<_>) =
            judged.partition(|(_, capacity, lacks)| capacity.closed.is_some() || !lacks.is_empty());
        let mut with_room: Vec<_> = with_room
            .into_iter()
            .map(|(node, capacity, _)| (node, capacity))
            .collect();
        with_room.sort_by_key(|(_, capacity)| {
            Reverse((
                capacity.gpu.usable,
                capacity.cpu.usable,
                capacity.memory.usable,
            ))
        });
        let is_shut = |partition: &&Partition| {
            !partition.state.is_open()
                || partition
                    .access(analysis.snapshot().viewer.as_ref())
                    .is_open()
                    == Some(false)
        };
        let shut = analysis
            .snapshot()
            .partitions
            .iter()
            .filter(is_shut)
            .map(|partition| &partition.name)
            .collect();
        let active = analysis
            .snapshot()
            .reservations
            .iter()
            .flatten()
            .filter(|reservation| reservation.active);
        let mut active: Vec<&Reservation> = active.collect();
        // Of several on one node, the last to end is kept.
        active.sort_by_key(|reservation| reservation.end);
        let reserved = active
            .into_iter()
            .flat_map(|one| {
                analysis
                    .cluster
                    .nodes_in(one.nodes.as_ref())
                    .into_iter()
                    .map(move |node| (node, one))
            })
            .collect();
        Self {
            analysis,
            scopes,
            shut,
            reserved,
            with_room,
            blocked,
        }
    }

    fn cause(&self, node: NodeIndex, capacity: &Capacity, lacks: &[&str]) -> String {
        let snapshot = self.analysis.snapshot();
        let Some(cause) = capacity.closed else {
            return format!("no free {}", lacks.join(", no free "));
        };
        let why = words::why_closed(self.analysis.node(node), cause);
        match self.reserved.get(&node).filter(|_| {
            matches!(
                cause,
                UnavailableReason::Reserved | UnavailableReason::Maintenance
            )
        }) {
            Some(Reservation { name, end, .. }) => {
                let until = end.map(|end| snapshot.zone.format(end, ", until %a %-d %b %Y %H:%M"));
                format!("{why} ({name}{})", until.unwrap_or_default())
            }
            None => why,
        }
    }

    /// Whether every partition that offers `node` is one that the viewer may not submit to.
    fn is_off_limits(&self, node: NodeIndex) -> bool {
        let partitions = &self.analysis.node(node).partitions;
        !partitions.is_empty() && partitions.iter().all(|name| self.shut.contains(name))
    }

    pub fn page(&self) -> Page {
        let mut page = vec![
            headline::title(self.analysis.snapshot(), None),
            Line::default(),
        ];
        page.extend(self.partitions());
        page.push(Line::of(
            "OPEN counts only the nodes that take jobs; the others are under OUT.",
            Tone::Dim,
        ));
        let with_room = self.with_room.iter().map(|(node, capacity)| {
            let barred = self
                .is_off_limits(*node)
                .then(|| Line::of("not open to you", Tone::Warn));
            let note = Some(words::node_note(self.analysis.node(*node), capacity))
                .filter(|note| note.width() > 0);
            (
                *node,
                capacity,
                Line::join(barred.into_iter().chain(note), ", "),
            )
        });
        page.extend(headline::section(format!(
            "Nodes with room: {}",
            self.with_room.len()
        )));
        page.extend(self.nodes(with_room, "", |tally| tally.usable));
        let cause = |node: NodeIndex, capacity, lacks| {
            Line::of(self.cause(node, capacity, lacks), Tone::Stranded)
        };
        page.extend(headline::section(format!(
            "Blocked nodes: {}",
            self.blocked.len()
        )));
        page.extend(
            self.nodes(
                self.blocked.iter().map(|(node, capacity, lacks)| {
                    (*node, capacity, cause(*node, capacity, lacks))
                }),
                "CAUSE",
                Tally::free,
            ),
        );
        page
    }

    /// What `pick` tallies on the open nodes of `scope` alone.
    fn on_open_nodes(&self, scope: &Scope, pick: impl Fn(&Node, &Capacity) -> u64) -> u64 {
        let nodes = scope.nodes.iter().map(|&node| {
            (
                self.analysis.node(node),
                self.analysis.capacity(scope, node),
            )
        });
        nodes
            .filter(|(_, capacity)| capacity.closed.is_none())
            .map(|(node, capacity)| pick(node, &capacity))
            .sum()
    }

    /// The rows of `scope`: what each is of, its tally, and its total on open nodes.
    fn rows(&self, scope: &'a Scope) -> Vec<(String, Tally, u64)> {
        let models = scope
            .models
            .iter()
            .filter(|model| model.model.is_some() || scope.models.len() > 1)
            .map(|model| {
                let total = self.on_open_nodes(scope, |node, _| {
                    node.gpus()
                        .filter(|gres| gres.model == model.model)
                        .map(|gres| gres.total)
                        .sum()
                });
                (
                    format!("  {}", words::model(model.model.as_ref())),
                    model.gpu,
                    total,
                )
            });
        let gpus = scope.has_gpus().then(|| {
            (
                "GPU".into(),
                scope.gpu,
                self.on_open_nodes(scope, |node, _| node.gpu_count()),
            )
        });
        gpus.into_iter()
            .chain(models)
            .chain([(
                "CPU".into(),
                scope.cpu,
                self.on_open_nodes(scope, |node, _| node.schedulable_cpus()),
            )])
            .collect()
    }

    fn partitions(&self) -> Page {
        let mut table = Table::new([
            "PARTITION",
            "",
            ">USABLE",
            ">OPEN-IDLE",
            ">OPEN-ALL",
            ">OUT",
            "",
        ]);
        for scope in &self.scopes {
            let mut name = Line::of(words::scope_name(scope), Tone::Strong);
            let mut note = headline::restriction(self.analysis, scope)
                .map(|restriction| Line::of(restriction, Tone::Warn));
            for (what, tally, total) in self.rows(scope) {
                let known = |count: u64| {
                    if tally.is_all_unknown() {
                        "?".into()
                    } else {
                        format!("{count}{}", if tally.unknown > 0 { "+" } else { "" })
                    }
                };
                let nodes = (what == "CPU").then(|| {
                    Line::of(
                        format!(
                            "{} of {} with a free CPU",
                            scope.nodes_with_a_free_cpu,
                            words::count(scope.nodes.len() as u64, "node")
                        ),
                        Tone::Dim,
                    )
                });
                let usable = Line::of(
                    known(tally.usable),
                    if tally.usable > 0 {
                        Tone::Good
                    } else {
                        Tone::Plain
                    },
                );
                let figures = [
                    known(tally.open()),
                    total.to_string(),
                    (tally.total() - total).to_string(),
                ]
                .map(Line::from);
                table.row(
                    [std::mem::take(&mut name), what.into(), usable]
                        .into_iter()
                        .chain(figures)
                        .chain([Line::join(note.take().into_iter().chain(nodes), "; ")]),
                );
            }
        }
        table.lines()
    }

    /// Neighbouring nodes that read the same share a row.
    fn nodes<'c>(
        &self,
        nodes: impl Iterator<Item = (NodeIndex, &'c Capacity, Line)>,
        last: &str,
        count: fn(Tally) -> u64,
    ) -> Page {
        let row = |(index, capacity, note): (NodeIndex, &Capacity, Line)| {
            let node = self.analysis.node(index);
            let gpus = match capacity.gpu {
                gpu if gpu.total() == 0 => "-".into(),
                gpu if gpu.unknown > 0 => "?".into(),
                gpu => count(gpu).to_string(),
            };
            let idle_models = capacity
                .models(node)
                .filter(|(_, tally)| tally.free() + tally.unknown > 0)
                .filter_map(|(gres, _)| gres.model.as_deref());
            let cells = [
                gpus,
                idle_models.collect::<Vec<_>>().join("+"),
                count(capacity.cpu).to_string(),
                Mebibytes(count(capacity.memory)).to_string(),
                node.partitions.join(","),
            ];
            (
                index,
                cells
                    .map(Line::from)
                    .into_iter()
                    .chain([note])
                    .collect::<Vec<_>>(),
            )
        };
        let rows: Vec<(NodeIndex, Vec<Line>)> = nodes.map(row).collect();
        let mut table = Table::new([
            "NODE",
            ">GPUS",
            "MODEL",
            ">CPUS",
            ">MEMORY",
            "PARTITIONS",
            last,
        ]);
        for alike in rows.chunk_by(|a, b| a.1 == b.1) {
            // A few names are easier to read, and to search for, than a hostlist.
            for group in alike.chunks(if rows.len() > 50 { alike.len() } else { 1 }) {
                let nodes: Vec<NodeIndex> = group.iter().map(|row| row.0).collect();
                table.row(
                    [words::node_list(self.analysis, &nodes).into()]
                        .into_iter()
                        .chain(group[0].1.clone()),
                );
            }
        }
        if table.is_empty() {
            Page::new()
        } else {
            table.lines()
        }
    }

    pub fn json(&self) -> Value {
        let snapshot = self.analysis.snapshot();
        let figures = |tally: Tally, total: u64| {
            let mut figures = json!(Figures::of_sum(tally));
            (
                figures["idle_on_open_nodes"],
                figures["total_on_open_nodes"],
            ) = (tally.open().into(), total.into());
            figures
        };
        let partition = |scope: &&Scope| {
            let partition = self.analysis.partition_of(scope);
            let model = |model: &crate::capacity::ModelFigures| {
                let total = self.on_open_nodes(scope, |node, _| {
                    node.gpus()
                        .filter(|gres| gres.model == model.model)
                        .map(|gres| gres.total)
                        .sum()
                });
                let mut figures = figures(model.gpu, total);
                figures["model"] = json!(model.model);
                figures
            };
            json!({
                "name": scope.name,
                "state": partition.map(|partition| partition.state),
                "may_submit": partition.and_then(|partition| Access::is_open(&partition.access(snapshot.viewer.as_ref()))),
                "gpu": figures(scope.gpu, self.on_open_nodes(scope, |node, _| node.gpu_count())),
                "gpu_models": scope.models.iter().map(model).collect::<Vec<_>>(),
                "cpu": figures(scope.cpu, self.on_open_nodes(scope, |node, _| node.schedulable_cpus())),
                "nodes": scope.nodes.len(),
                "nodes_with_a_free_cpu": scope.nodes_with_a_free_cpu,
            })
        };
        let node = |index: NodeIndex, capacity: &Capacity| {
            let node = self.analysis.node(index);
            json!({
                "name": node.name,
                "partitions": node.partitions,
                "gpu": Figures::of_node(capacity.gpu),
                "gpu_models": node.gpus().filter_map(|gres| gres.model.as_ref()).collect::<Vec<_>>(),
                "cpu": Figures::of_node(capacity.cpu),
                "memory_mib": Figures::of_node(capacity.memory),
            })
        };
        let with_room = self.with_room.iter().map(|(index, capacity)| {
            let mut with_room = node(*index, capacity);
            with_room["off_limits"] = self.is_off_limits(*index).into();
            with_room
        });
        let blocked = self.blocked.iter().map(|(index, capacity, lacks)| {
            let mut blocked = node(*index, capacity);
            blocked["closed"] = json!(capacity.closed);
            blocked["lacks"] = lacks
                .iter()
                .map(|what| what.to_lowercase().trim_end_matches('s').to_owned())
                .collect();
            blocked["cause"] = self.cause(*index, capacity, lacks).into();
            blocked
        });
        json!({
            "timestamp": snapshot.zone.rfc3339(snapshot.taken),
            "origin": snapshot.origin,
            "partitions": self.scopes.iter().map(partition).collect::<Vec<_>>(),
            "nodes_with_room": with_room.collect::<Vec<_>>(),
            "blocked_nodes": blocked.collect::<Vec<_>>(),
        })
    }
}
