//! Prometheus metrics. They are built anew each time, so a series whose subject is gone is gone.

use std::collections::BTreeMap;

use prometheus::{
    TextEncoder,
    proto::{Counter, Gauge, LabelPair, Metric, MetricFamily, MetricType},
};
use serde_json::{Value, json};

use crate::{
    analysis::{Analysis, Feed},
    capacity::{
        Scope, Tally,
        usage::{self, GroupBy},
    },
    model::{Query, RpcCount, SchedulerStats, Time},
};

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";
const MIB: f64 = 1024.0 * 1024.0;

/// The series that grow with the number of nodes or users.
#[derive(Clone, Copy, Debug, Default)]
pub struct OptIn {
    pub per_node: bool,
    pub per_user: bool,
}

type Labels<'a> = &'a [(&'static str, &'a str)];

struct Family {
    help: &'static str,
    kind: MetricType,
    samples: BTreeMap<Vec<(&'static str, String)>, f64>,
}

#[derive(Default)]
pub struct Metrics(BTreeMap<String, Family>);

impl Metrics {
    /// After a failed poll the figures are the last good ones, and `slurmfrag_up` is 0.
    pub fn new(feed: &Feed, now: Time, opt_in: OptIn) -> Self {
        let mut metrics = Self::default();
        metrics.gauge(
            "up",
            "Whether the last poll succeeded.",
            &[],
            f64::from(feed.analysis.is_some() && feed.failure.is_none()),
        );
        if let Some(polling) = feed.polling.filter(|polling| !polling.last_took.is_zero()) {
            metrics.gauge(
                "poll_duration_seconds",
                "How long the last poll took.",
                &[],
                polling.last_took.as_secs_f64(),
            );
        }
        // A failed poll tells of the node list alone; how the other commands fared is unknown.
        let sources = match feed.analysis.as_ref().filter(|_| feed.failure.is_none()) {
            Some(analysis) => analysis
                .snapshot()
                .sources
                .iter()
                .map(|(part, status)| (*part, status.ok))
                .collect(),
            None => vec![(Query::Nodes, false)],
        };
        for (part, ok) in sources {
            metrics.gauge(
                "source_up",
                "Whether a Slurm command succeeded.",
                &[("source", part.name())],
                f64::from(ok),
            );
        }
        let Some(analysis) = &feed.analysis else {
            return metrics;
        };
        let snapshot = analysis.snapshot();
        metrics.gauge(
            "snapshot_age_seconds",
            "Age of the data behind the other metrics.",
            &[],
            now.since(snapshot.taken).max(0) as f64,
        );
        metrics.gauge(
            "snapshot_timestamp_seconds",
            "When that data was taken.",
            &[],
            snapshot.taken.epoch() as f64,
        );
        metrics.gauge(
            "demo",
            "Whether the figures are of the simulated cluster.",
            &[],
            f64::from(snapshot.origin == crate::model::Origin::Demo),
        );
        if snapshot.jobs.is_some() {
            metrics.gauge(
                "queue_partial",
                "Whether PrivateData hides jobs from the poller.",
                &[],
                f64::from(snapshot.queue_is_partial),
            );
        }
        for (part, status) in &snapshot.sources {
            metrics.gauge(
                "skipped_records",
                "Records of a command that could not be read.",
                &[("source", part.name())],
                status.skipped as f64,
            );
        }
        if snapshot.only.is_none() {
            metrics.inherited(analysis.whole().gpu);
        }
        analysis
            .scopes()
            .for_each(|scope| metrics.scope(analysis, scope));
        if let Some(stats) = &snapshot.scheduler {
            metrics.scheduler(stats, opt_in.per_user);
        }
        if opt_in.per_node {
            metrics.nodes(analysis);
        }
        if opt_in.per_user {
            metrics.users(analysis);
        }
        metrics
    }

    fn add(
        &mut self,
        name: String,
        help: &'static str,
        kind: MetricType,
        labels: Labels,
        value: f64,
    ) {
        let family = self.0.entry(name).or_insert_with(|| Family {
            help,
            kind,
            samples: BTreeMap::new(),
        });
        let mut labels: Vec<_> = labels
            .iter()
            .map(|&(name, value)| (name, crate::model::text::printable(value).into_owned()))
            .collect();
        labels.sort();
        family.samples.insert(labels, value);
    }

    fn gauge(&mut self, name: &str, help: &'static str, labels: Labels, value: f64) {
        self.add(
            format!("slurmfrag_{name}"),
            help,
            MetricType::GAUGE,
            labels,
            value,
        );
    }

    fn counter(&mut self, name: &str, help: &'static str, labels: Labels, value: f64) {
        self.add(
            format!("slurmfrag_{name}_total"),
            help,
            MetricType::COUNTER,
            labels,
            value,
        );
    }

    fn classes(
        &mut self,
        name: &str,
        help: &'static str,
        labels: Labels,
        tally: Tally,
        scale: f64,
    ) {
        let Tally {
            used,
            usable,
            stranded,
            unavailable,
            unknown,
        } = tally;
        for (class, amount) in [
            ("used", used),
            ("usable", usable),
            ("stranded", stranded),
            ("unavailable", unavailable),
            ("unknown", unknown),
        ] {
            self.gauge(
                name,
                help,
                &[labels, &[("class", class)]].concat(),
                amount as f64 * scale,
            );
        }
    }

    /// The GPU gauges of prometheus-slurm-exporter. They have no way to say "at least".
    fn inherited(&mut self, gpu: Tally) {
        let mut gauge = |name: &str, help, value| {
            self.add(
                format!("slurm_gpus_{name}"),
                help,
                MetricType::GAUGE,
                &[],
                value,
            )
        };
        gauge("total", "All GPUs.", gpu.total() as f64);
        if gpu.unknown == 0 {
            gauge("alloc", "GPUs allocated to jobs.", gpu.used as f64);
            gauge(
                "idle",
                "GPUs not allocated, usable or not.",
                gpu.free() as f64,
            );
            gauge(
                "utilization",
                "Allocated share of all GPUs, from 0 to 1.",
                gpu.used as f64 / gpu.total().max(1) as f64,
            );
        }
    }

    /// Partitions overlap, so the cluster's figures have names of their own rather than a label.
    fn scope(&mut self, analysis: &Analysis, scope: &Scope) {
        let name = |name: &str| {
            format!(
                "{}_{name}",
                if scope.name.is_some() {
                    "partition"
                } else {
                    "cluster"
                }
            )
        };
        let own: Vec<(&str, &str)> = scope
            .name
            .iter()
            .map(|partition| ("partition", partition.as_str()))
            .collect();
        let with = |label: &'static str, value| [&own[..], &[(label, value)]].concat();
        if let Some(partition) = analysis
            .partition_of(scope)
            .filter(|partition| partition.state != crate::model::PartitionState::Unknown)
        {
            self.gauge(
                "partition_up",
                "Whether the partition's state is UP.",
                &own,
                f64::from(partition.state.is_open()),
            );
        }
        self.classes(&name("gpus"), "GPUs by class.", &own, scope.gpu, 1.0);
        self.classes(&name("cpus"), "CPUs by class.", &own, scope.cpu, 1.0);
        self.classes(
            &name("memory_bytes"),
            "Memory by class.",
            &own,
            scope.memory,
            MIB,
        );
        for model in &scope.models {
            self.classes(
                &name("model_gpus"),
                "GPUs by model and class.",
                &with("model", super::words::model(model.model.as_ref())),
                model.gpu,
                1.0,
            );
        }
        for (gres, tally) in analysis.snapshot().rules.extras.iter().zip(&scope.extras) {
            self.classes(
                &name("gres"),
                "Other generic resources by class.",
                &with("gres", gres),
                *tally,
                1.0,
            );
        }
        if scope.gpu.unknown == 0 {
            let (gpus, cpus, memory) = scope.largest.as_ref().map_or((0, 0, 0), |largest| {
                (largest.gpus, largest.cpus, largest.memory.0)
            });
            self.gauge(
                &name("largest_job_gpus"),
                "GPUs of the largest single-node job that fits.",
                &own,
                gpus as f64,
            );
            self.gauge(
                &name("largest_job_cpus"),
                "CPUs that that job can have.",
                &own,
                cpus as f64,
            );
            self.gauge(
                &name("largest_job_memory_bytes"),
                "Memory that that job can have.",
                &own,
                memory as f64 * MIB,
            );
        }
        for (state, count) in &scope.nodes_by_state {
            self.gauge(
                &name("nodes"),
                "Nodes by state.",
                &with("state", state),
                *count as f64,
            );
        }
        if let Some(fragmentation) = scope.fragmentation {
            self.gauge(
                &name("fragmentation_ratio"),
                "Share of idle capacity that is no use to the typical job.",
                &own,
                fragmentation.value,
            );
        }
        let Some(queue) = &scope.queue else { return };
        for (state, count) in [
            ("running", queue.running_jobs),
            ("pending", queue.pending_jobs),
        ] {
            self.gauge(
                &name("jobs"),
                "Jobs by state, every array task counted.",
                &with("state", state),
                count as f64,
            );
        }
        for (reason, demand) in &queue.by_reason {
            self.gauge(
                &name("pending_jobs"),
                "Pending jobs by Slurm's reason.",
                &with("reason", reason),
                demand.jobs as f64,
            );
        }
        self.gauge(
            &name("demand_gpus"),
            "GPUs asked for by jobs that wait on Resources or Priority.",
            &own,
            queue.demand.gpus as f64,
        );
        self.gauge(
            &name("demand_cpus"),
            "CPUs asked for by those jobs.",
            &own,
            queue.demand.cpus as f64,
        );
        self.gauge(
            &name("demand_memory_bytes"),
            "Memory asked for by those jobs.",
            &own,
            queue.demand.memory.0 as f64 * MIB,
        );
    }

    fn scheduler(&mut self, stats: &SchedulerStats, per_user: bool) {
        if let Some(since) = stats.since {
            self.gauge(
                "scheduler_reset_timestamp_seconds",
                "When the job and cycle counters were last reset.",
                &[],
                since.epoch() as f64,
            );
        }
        for (key, value) in &stats.figures {
            self.scheduler_figure(key, *value as f64);
        }
        let mut rpcs = |name: &str, label, table: &[RpcCount]| {
            for rpc in table {
                self.counter(
                    &format!("{name}_calls"),
                    "RPCs that the controller served.",
                    &[(label, &rpc.name)],
                    rpc.count as f64,
                );
                self.counter(
                    &format!("{name}_seconds"),
                    "Time that the controller spent on them.",
                    &[(label, &rpc.name)],
                    rpc.total_time as f64 / 1e6,
                );
            }
        };
        rpcs("rpc", "type", &stats.rpc_types);
        rpcs(
            "user_rpc",
            "user",
            if per_user { &stats.rpc_users } else { &[] },
        );
        for rpc in stats.pending_rpcs.iter().flatten() {
            self.gauge(
                "rpc_pending",
                "Messages that the controller has yet to deliver.",
                &[("type", &rpc.name)],
                rpc.count as f64,
            );
        }
    }

    fn scheduler_figure(&mut self, key: &str, value: f64) {
        let (scheduler, figure) = match key.split_once('_') {
            Some(("main", figure)) => ("main", figure),
            Some(("bf", figure)) => ("backfill", figure),
            _ => ("", key),
        };
        let stat = ["mean", "max"]
            .into_iter()
            .find(|stat| figure.contains(stat))
            .unwrap_or("last");
        let (which, with_stat) = (
            [("scheduler", scheduler)],
            [("scheduler", scheduler), ("stat", stat)],
        );
        match figure {
            "server_thread_count" => self.gauge(
                "scheduler_server_threads",
                "Busy server threads of the controller.",
                &[],
                value,
            ),
            "agent_queue_size" => self.gauge(
                "scheduler_agent_queue_length",
                "Outgoing messages that wait to be sent.",
                &[],
                value,
            ),
            "dbd_agent_queue_size" => self.gauge(
                "scheduler_dbd_agent_queue_length",
                "Records that wait for slurmdbd.",
                &[],
                value,
            ),
            "agent_count" => self.gauge(
                "scheduler_agents",
                "Agents that are sending messages.",
                &[],
                value,
            ),
            "agent_thread_count" => self.gauge(
                "scheduler_agent_threads",
                "Threads of those agents.",
                &[],
                value,
            ),
            "jobs_submitted" | "jobs_started" | "jobs_completed" | "jobs_canceled"
            | "jobs_failed" => {
                self.counter(
                    "scheduler_jobs",
                    "Jobs by event. Slurm resets this at midnight UTC.",
                    &[("event", &figure["jobs_".len()..])],
                    value,
                );
            }
            "total_jobs_since_slurm_start" => self.counter(
                "scheduler_backfilled_jobs",
                "Jobs that backfill started.",
                &[],
                value,
            ),
            "total_cycles" => self.counter(
                "scheduler_cycles",
                "Scheduling cycles. Slurm resets this at midnight UTC.",
                &which,
                value,
            ),
            "last_cycle" | "max_cycle" | "mean_cycle" => self.gauge(
                "scheduler_cycle_seconds",
                "Length of a scheduling cycle.",
                &with_stat,
                value / 1e6,
            ),
            "last_queue_length" | "queue_length" | "queue_length_mean" => self.gauge(
                "scheduler_queue_length",
                "Jobs that a cycle had before it.",
                &with_stat,
                value,
            ),
            "mean_depth_cycle" | "depth_mean" | "last_depth_cycle" => self.gauge(
                "scheduler_cycle_depth",
                "Jobs that a cycle looked at.",
                &with_stat,
                value,
            ),
            "depth_mean_try" | "last_depth_cycle_try" => self.gauge(
                "scheduler_cycle_depth_tried",
                "Jobs that a cycle tried to place.",
                &with_stat,
                value,
            ),
            "last_table_size" | "mean_table_size" => self.gauge(
                "scheduler_table_size",
                "Time slots in backfill's plan.",
                &with_stat,
                value,
            ),
            _ => {
                if let Some(reason) = figure.strip_prefix("exit_") {
                    self.counter(
                        "scheduler_cycle_exits",
                        "Cycles by why they ended.",
                        &[which[0], ("reason", reason)],
                        value,
                    );
                }
            }
        }
    }

    fn nodes(&mut self, analysis: &Analysis) {
        let whole = analysis.whole();
        for &index in &whole.nodes {
            let (node, capacity) = (analysis.node(index), analysis.capacity(whole, index));
            let own = [("node", node.name.as_str())];
            if capacity.gpu.total() > 0 {
                self.classes(
                    "node_gpus",
                    "A node's GPUs by class.",
                    &own,
                    capacity.gpu,
                    1.0,
                );
            }
            self.classes(
                "node_cpus",
                "A node's CPUs by class.",
                &own,
                capacity.cpu,
                1.0,
            );
            self.classes(
                "node_memory_bytes",
                "A node's memory by class.",
                &own,
                capacity.memory,
                MIB,
            );
            self.gauge(
                "node_state",
                "1 for the state that a node is in.",
                &[own[0], ("state", &node.state.normalized())],
                1.0,
            );
        }
    }

    fn users(&mut self, analysis: &Analysis) {
        for row in usage::sum(
            &analysis.cluster,
            analysis.blame(),
            analysis.whole(),
            GroupBy::User,
            None,
        ) {
            let own = [("user", row.name.as_deref().unwrap_or_default())];
            self.gauge(
                "user_gpus",
                "GPUs that a user's jobs hold.",
                &own,
                row.holds.gpus as f64,
            );
            self.gauge(
                "user_cpus",
                "CPUs that a user's jobs hold.",
                &own,
                row.holds.cpus as f64,
            );
            self.gauge(
                "user_memory_bytes",
                "Memory that a user's jobs hold.",
                &own,
                row.holds.memory.0 as f64 * MIB,
            );
            self.gauge(
                "user_stranded_gpus",
                "GPUs that a user's jobs strand.",
                &own,
                row.stranded_gpus,
            );
            self.gauge(
                "user_demand_gpus",
                "GPUs that a user's jobs wait for.",
                &own,
                row.waits_for.gpus as f64,
            );
            self.gauge(
                "user_pending_jobs",
                "A user's pending jobs.",
                &own,
                row.pending_jobs as f64,
            );
        }
    }

    /// Prometheus's classic text format.
    pub fn text(&self) -> String {
        let families: Vec<MetricFamily> = self
            .0
            .iter()
            .map(|(name, family)| family.encode(name))
            .collect();
        // It fails only on a family without a name or samples, and none is made so.
        TextEncoder::new()
            .encode_to_string(&families)
            .unwrap_or_default()
    }

    pub fn json(&self) -> Value {
        let family = |family: &Family| {
            let sample = |(labels, value): (&Vec<(&str, String)>, &f64)| json!({"labels": labels.iter().cloned().collect::<BTreeMap<_, _>>(), "value": value});
            let kind = if family.kind == MetricType::COUNTER {
                "counter"
            } else {
                "gauge"
            };
            json!({"help": family.help, "type": kind, "samples": family.samples.iter().map(sample).collect::<Vec<_>>()})
        };
        Value::Object(
            self.0
                .iter()
                .map(|(name, one)| (name.clone(), family(one)))
                .collect(),
        )
    }
}

impl Family {
    fn encode(&self, name: &str) -> MetricFamily {
        let metric = |(labels, value): (&Vec<(&str, String)>, &f64)| {
            let label = |(name, value): &(&str, String)| {
                let mut pair = LabelPair::default();
                pair.set_name((*name).into());
                pair.set_value(value.clone());
                pair
            };
            let (mut metric, mut counter, mut gauge) = (
                Metric::from_label(labels.iter().map(label).collect()),
                Counter::default(),
                Gauge::default(),
            );
            counter.set_value(*value);
            gauge.set_value(*value);
            metric.set_counter(counter);
            metric.set_gauge(gauge);
            metric
        };
        let mut family = MetricFamily::default();
        family.set_name(name.into());
        family.set_help(self.help.into());
        family.set_field_type(self.kind);
        family.set_metric(self.samples.iter().map(metric).collect());
        family
    }
}
