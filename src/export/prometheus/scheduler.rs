//! The metrics of the controller and its schedulers, from sdiag.

use super::metrics::Metrics;
use crate::model::{RpcCount, SchedulerStats};

const MICROSECONDS_PER_SECOND: f64 = 1e6;

pub fn add(metrics: &mut Metrics, stats: &SchedulerStats, per_user: bool) {
    if let Some(since) = stats.since {
        let name = "scheduler_reset_timestamp_seconds";
        let help = "When the job and cycle counters were last reset.";
        metrics.gauge(name, help, &[], since.epoch() as f64);
    }
    for (key, &value) in &stats.figures {
        let value = value as f64;
        match key.split_once('_') {
            Some(("main", figure)) => add_cycle_figure(metrics, "main", figure, value),
            Some(("bf", figure)) => add_cycle_figure(metrics, "backfill", figure, value),
            Some(("jobs", event)) => add_job_event(metrics, event, value),
            _ => add_controller_figure(metrics, key, value),
        }
    }
    add_rpcs(metrics, "rpc", "type", &stats.rpc_types);
    if per_user {
        add_rpcs(metrics, "user_rpc", "user", &stats.rpc_users);
    }
    for rpc in stats.pending_rpcs.iter().flatten() {
        let help = "Messages that the controller has yet to deliver.";
        metrics.gauge(
            "rpc_pending",
            help,
            &[("type", &rpc.name)],
            rpc.count as f64,
        );
    }
}

fn add_rpcs(metrics: &mut Metrics, prefix: &str, label: &'static str, table: &[RpcCount]) {
    for rpc in table {
        let labels = [(label, rpc.name.as_str())];
        let help = "RPCs that the controller served.";
        metrics.counter(&format!("{prefix}_calls"), help, &labels, rpc.count as f64);
        let help = "Time that the controller spent on them.";
        let seconds = rpc.total_time as f64 / MICROSECONDS_PER_SECOND;
        metrics.counter(&format!("{prefix}_seconds"), help, &labels, seconds);
    }
}

fn add_controller_figure(metrics: &mut Metrics, key: &str, value: f64) {
    let mut gauge = |name, help| metrics.gauge(&format!("scheduler_{name}"), help, &[], value);
    match key {
        "server_thread_count" => gauge("server_threads", "Busy server threads of the controller."),
        "agent_queue_size" => gauge(
            "agent_queue_length",
            "Outgoing messages that wait to be sent.",
        ),
        "dbd_agent_queue_size" => {
            gauge("dbd_agent_queue_length", "Records that wait for slurmdbd.")
        }
        "agent_count" => gauge("agents", "Agents that are sending messages."),
        "agent_thread_count" => gauge("agent_threads", "Threads of those agents."),
        _ => {}
    }
}

fn add_job_event(metrics: &mut Metrics, event: &str, value: f64) {
    // sdiag's other `jobs_` figures, such as `jobs_pending`, are not counters.
    if matches!(
        event,
        "submitted" | "started" | "completed" | "canceled" | "failed"
    ) {
        let help = "Jobs by event. Slurm resets this at midnight UTC.";
        metrics.counter("scheduler_jobs", help, &[("event", event)], value);
    }
}

/// Adds one figure of the main or the backfill scheduler.
fn add_cycle_figure(metrics: &mut Metrics, scheduler: &str, figure: &str, value: f64) {
    let scheduler = ("scheduler", scheduler);
    if let Some(reason) = figure.strip_prefix("exit_") {
        let labels = [scheduler, ("reason", reason)];
        metrics.counter(
            "scheduler_cycle_exits",
            "Cycles by why they ended.",
            &labels,
            value,
        );
        return;
    }
    let stat = if figure.contains("mean") {
        "mean"
    } else if figure.contains("max") {
        "max"
    } else {
        "last"
    };
    let labels = [scheduler, ("stat", stat)];
    match figure {
        "total_jobs_since_slurm_start" => {
            let help = "Jobs that backfill started.";
            metrics.counter("scheduler_backfilled_jobs", help, &[], value);
        }
        "total_cycles" => {
            let help = "Scheduling cycles. Slurm resets this at midnight UTC.";
            metrics.counter("scheduler_cycles", help, &[scheduler], value);
        }
        "last_cycle" | "max_cycle" | "mean_cycle" => {
            let help = "Length of a scheduling cycle.";
            let seconds = value / MICROSECONDS_PER_SECOND;
            metrics.gauge("scheduler_cycle_seconds", help, &labels, seconds);
        }
        "last_queue_length" | "queue_length" | "queue_length_mean" => {
            let help = "Jobs that a cycle had before it.";
            metrics.gauge("scheduler_queue_length", help, &labels, value);
        }
        "mean_depth_cycle" | "depth_mean" | "last_depth_cycle" => {
            let help = "Jobs that a cycle looked at.";
            metrics.gauge("scheduler_cycle_depth", help, &labels, value);
        }
        "depth_mean_try" | "last_depth_cycle_try" => {
            let help = "Jobs that a cycle tried to place.";
            metrics.gauge("scheduler_cycle_depth_tried", help, &labels, value);
        }
        "last_table_size" | "mean_table_size" => {
            let help = "Time slots in backfill's plan.";
            metrics.gauge("scheduler_table_size", help, &labels, value);
        }
        _ => {}
    }
}
