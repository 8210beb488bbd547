//! The metrics of the cluster, and of its partitions, nodes and users.

use super::metrics::{Kind, Label, Metrics};
use crate::{
    analysis::Analysis,
    capacity::{IdleCauses, Largest, Queue, Scope, Tally, usage::GroupBy},
    model::{Mebibytes, PartitionState},
};

/// The `model` label of the GPUs that Slurm has no type for.
const UNTYPED: &str = "untyped";

/// Adds the gauges of one cluster, partition, node or user. Each gauge's name starts with the kind
/// of subject, and a label says which one it is.
struct Subject<'a> {
    metrics: &'a mut Metrics,
    kind: &'static str,
    /// `None` for the cluster, of which there is only one.
    name: Option<&'a str>,
}

impl Subject<'_> {
    fn gauge(&mut self, name: &str, help: &'static str, labels: &[Label], value: f64) {
        let mut labels = labels.to_vec();
        if let Some(own_name) = self.name {
            labels.push((self.kind, own_name));
        }
        let name = format!("{}_{name}", self.kind);
        self.metrics.gauge(&name, help, &labels, value);
    }

    fn count(&mut self, name: &str, help: &'static str, count: u64) {
        self.gauge(name, help, &[], count as f64);
    }

    fn memory(&mut self, name: &str, help: &'static str, memory: Mebibytes) {
        self.gauge(name, help, &[], bytes(memory));
    }

    /// Adds a sample for each class.
    fn classes(&mut self, name: &str, help: &'static str, labels: &[Label], tally: Tally) {
        for (class, count) in by_class(tally) {
            let labels = [labels, &[("class", class)]].concat();
            self.gauge(name, help, &labels, count as f64);
        }
    }

    /// Adds a sample for each class of `memory`, which is in MiB.
    fn memory_classes(&mut self, help: &'static str, memory: Tally) {
        for (class, mib) in by_class(memory) {
            let labels = [("class", class)];
            self.gauge("memory_bytes", help, &labels, bytes(Mebibytes(mib)));
        }
    }
}

fn by_class(tally: Tally) -> [(&'static str, u64); 5] {
    [
        ("used", tally.used),
        ("usable", tally.usable),
        ("stranded", tally.stranded),
        ("unavailable", tally.unavailable),
        ("unknown", tally.unknown),
    ]
}

fn bytes(memory: Mebibytes) -> f64 {
    memory.0 as f64 * 1024.0 * 1024.0
}

/// Adds the GPU gauges of prometheus-slurm-exporter. They have no way to say "at least", so only
/// the total is given while the use of any GPU is unknown.
pub fn add_exporter_gauges(metrics: &mut Metrics, gpu: Tally) {
    let mut gauge = |name: &str, help, value| {
        metrics.add(Kind::Gauge, format!("slurm_gpus_{name}"), help, &[], value);
    };
    gauge("total", "All GPUs.", gpu.total() as f64);
    if gpu.use_unknown() > 0 {
        return;
    }
    gauge("alloc", "GPUs allocated to jobs.", gpu.used as f64);
    gauge(
        "idle",
        "GPUs not allocated, usable or not.",
        (gpu.total() - gpu.used) as f64,
    );
    let share = gpu.used as f64 / gpu.total().max(1) as f64;
    gauge(
        "utilization",
        "Allocated share of all GPUs, from 0 to 1.",
        share,
    );
}

/// Adds the figures of a partition or of the whole cluster. Partitions overlap, so the cluster's
/// figures have names of their own rather than a label that could be summed over.
pub fn add_scope(metrics: &mut Metrics, analysis: &Analysis, scope: &Scope) {
    let name = scope.name.as_deref();
    let kind = if name.is_some() {
        "partition"
    } else {
        "cluster"
    };
    let mut subject = Subject {
        metrics,
        kind,
        name,
    };
    if let Some(partition) = analysis.partition_of(scope)
        && partition.state != PartitionState::Unknown
    {
        let help = "Whether the partition's state is UP.";
        subject.count("up", help, partition.state.is_open().into());
    }
    subject.classes("gpus", "GPUs by class.", &[], scope.gpu);
    subject.classes("cpus", "CPUs by class.", &[], scope.cpu);
    subject.memory_classes("Memory by class.", scope.memory);
    for model in &scope.models {
        let labels = [("model", model.model.as_deref().unwrap_or(UNTYPED))];
        subject.classes("model_gpus", "GPUs by model and class.", &labels, model.gpu);
    }
    for (gres, &tally) in analysis.snapshot().rules.extras.iter().zip(&scope.extras) {
        let help = "Other generic resources by class.";
        subject.classes("gres", help, &[("gres", gres)], tally);
    }
    if scope.gpu.unknown == 0 && !scope.may_be_down() {
        add_largest_job(&mut subject, scope.largest.as_ref());
    }
    for (state, &count) in &scope.nodes_by_state {
        subject.gauge(
            "nodes",
            "Nodes by state.",
            &[("state", state)],
            count as f64,
        );
    }
    if let Some(causes) = scope.idle_causes {
        add_idle_causes(&mut subject, causes);
    }
    if let Some(fragmentation) = scope.fragmentation {
        let help = "Share of idle capacity that is no use to the typical job.";
        subject.gauge("fragmentation_ratio", help, &[], fragmentation.value);
    }
    if let Some(queue) = &scope.queue {
        add_queue(&mut subject, queue);
    }
}

fn add_idle_causes(subject: &mut Subject, causes: IdleCauses) {
    let by_cause = [
        ("limits", causes.limits),
        ("shape", causes.shape),
        ("no_demand", causes.no_demand),
    ];
    for (cause, gpus) in by_cause {
        let help = "Usable GPUs by why they are idle.";
        subject.gauge(
            "usable_gpus_by_cause",
            help,
            &[("cause", cause)],
            gpus as f64,
        );
    }
}

fn add_largest_job(subject: &mut Subject, largest: Option<&Largest>) {
    let help = "GPUs of the largest single-node job that fits.";
    subject.count("largest_job_gpus", help, largest.map_or(0, |job| job.gpus));
    let help = "CPUs that that job can have.";
    subject.count("largest_job_cpus", help, largest.map_or(0, |job| job.cpus));
    let help = "Memory that that job can have.";
    let memory = largest.map_or(Mebibytes::ZERO, |job| job.memory);
    subject.memory("largest_job_memory_bytes", help, memory);
}

fn add_queue(subject: &mut Subject, queue: &Queue) {
    for (state, jobs) in [
        ("running", queue.running_jobs),
        ("pending", queue.pending_jobs),
    ] {
        let help = "Jobs by state, every array task counted.";
        subject.gauge("jobs", help, &[("state", state)], jobs as f64);
    }
    for (reason, demand) in &queue.by_reason {
        let help = "Pending jobs by Slurm's reason.";
        subject.gauge(
            "pending_jobs",
            help,
            &[("reason", reason)],
            demand.jobs as f64,
        );
    }
    let help = "GPUs asked for by jobs that wait on Resources or Priority.";
    subject.count("demand_gpus", help, queue.demand.gpus);
    let help = "CPUs asked for by those jobs.";
    subject.count("demand_cpus", help, queue.demand.cpus);
    let help = "Memory asked for by those jobs.";
    subject.memory("demand_memory_bytes", help, queue.demand.memory);
}

pub fn add_nodes(metrics: &mut Metrics, analysis: &Analysis) {
    let whole = analysis.whole();
    for &index in &whole.nodes {
        let node = analysis.node(index);
        let capacity = analysis.capacity(whole, index);
        let mut subject = Subject {
            metrics,
            kind: "node",
            name: Some(&node.name),
        };
        if capacity.gpu.total() > 0 {
            subject.classes("gpus", "A node's GPUs by class.", &[], capacity.gpu);
        }
        subject.classes("cpus", "A node's CPUs by class.", &[], capacity.cpu);
        subject.memory_classes("A node's memory by class.", capacity.memory);
        let help = "1 for the state that a node is in.";
        subject.gauge("state", help, &[("state", &node.state.normalized())], 1.0);
    }
}

pub fn add_users(metrics: &mut Metrics, analysis: &Analysis) {
    for usage in analysis.usage(analysis.whole(), GroupBy::User, None) {
        let mut subject = Subject {
            metrics,
            kind: "user",
            name: usage.name.as_deref(),
        };
        subject.count("gpus", "GPUs that a user's jobs hold.", usage.holds.gpus);
        subject.count("cpus", "CPUs that a user's jobs hold.", usage.holds.cpus);
        let help = "Memory that a user's jobs hold.";
        subject.memory("memory_bytes", help, usage.holds.memory);
        let help = "GPUs that a user's jobs strand.";
        if let Some(gpus) = usage.stranded_gpus {
            subject.gauge("stranded_gpus", help, &[], gpus);
        }
        let help = "GPUs that a user's jobs wait for.";
        subject.count("demand_gpus", help, usage.waits_for.gpus);
        subject.count("pending_jobs", "A user's pending jobs.", usage.pending_jobs);
    }
}
