//! The demo's output, read back with the real parsers.

use std::collections::{HashMap, HashSet};

use super::{USER, clock::DAY, output, queue_format};
use crate::{
    config::GresPatterns,
    model::{
        GroupLimits, Job, Mebibytes, Node, Query, SchedulerStats, Snapshot, Time, Tres, Usage,
        Zone, hostlist,
    },
    slurm::{
        Parsed,
        queries::{self, config, nodes, partitions, queue, reservations, sdiag},
    },
};

fn moments() -> impl Iterator<Item = Time> {
    let mut rng = fastrand::Rng::with_seed(7);
    (0..200).map(move |_| Time::from_epoch(rng.i64(1_700_000_000..2_000_000_000)))
}

fn whole<T>(parsed: Parsed<T>) -> Vec<T> {
    assert_eq!(parsed.skipped.count, 0, "{:?}", parsed.skipped.examples);
    parsed.records
}

fn nodes_at(now: Time) -> Vec<Node> {
    whole(
        nodes::parse(
            &output(Query::Nodes, now),
            &GresPatterns::default(),
            &Zone::default(),
        )
        .unwrap()
        .nodes,
    )
}

/// Those that run or wait.
fn jobs_at(now: Time) -> Vec<Job> {
    let text = output(Query::Queue, now);
    let mut jobs = whole(queue::parse(&text, &queue_format(), &Zone::default()).unwrap());
    jobs.retain(|job| job.outcome().is_none());
    jobs
}

fn sdiag_at(now: Time) -> SchedulerStats {
    sdiag::parse(&output(Query::Sdiag, now), &Zone::default()).unwrap()
}

/// CPUs, MiB, and GPUs or shards.
fn per_node(job: &Job) -> [u64; 3] {
    let nodes = u64::from(job.node_count);
    [
        u64::from(job.cpus) / nodes,
        job.tres_memory.unwrap().0 / nodes,
        job.gres.first().map_or(0, |ask| ask.count),
    ]
}

#[test]
fn every_part_parses_at_any_time() {
    for now in moments().take(10).chain([Time::from_epoch(0), Time::NEVER]) {
        assert_eq!(nodes_at(now).len(), 62);
        assert!(!jobs_at(now).is_empty());
        assert_eq!(
            whole(partitions::parse(&output(Query::Partitions, now)).unwrap()).len(),
            6
        );
        assert_eq!(
            config::parse(&output(Query::Config, now))
                .unwrap()
                .cluster
                .unwrap(),
            "demo"
        );
        assert_eq!(sdiag_at(now).rpc_users.len(), 7);
        assert!(
            Query::ALL
                .iter()
                .all(|&part| output(part, now) == output(part, now))
        );
    }
}

#[test]
fn a_node_has_allocated_what_its_jobs_hold() {
    for now in moments() {
        let mut held: HashMap<_, [u64; 3]> = HashMap::new();
        for job in jobs_at(now).iter().filter(|job| job.is_running()) {
            for name in hostlist::expand(job.nodes.as_ref().unwrap()).unwrap() {
                let sums = held.entry(name).or_default();
                *sums = std::array::from_fn(|index| sums[index] + per_node(job)[index]);
            }
        }
        for node in nodes_at(now) {
            let devices = node.gres.last().map_or(0, |gres| gres.used.unwrap());
            let allocated = [node.cpus_allocated.into(), node.memory_allocated.0, devices];
            assert_eq!(
                held.remove(&node.name).unwrap_or_default(),
                allocated,
                "{} at {now:?}",
                node.name
            );
            assert!(node.cpus_allocated <= node.cpus && node.memory_allocated <= node.memory);
        }
        assert!(held.is_empty());
    }
}

#[test]
fn jobs_keep_to_their_limits_and_end_before_the_maintenance() {
    let partitions = whole(partitions::parse(&output(Query::Partitions, Time::default())).unwrap());
    for now in moments() {
        let maintenance = whole(
            reservations::parse(&output(Query::Reservations, now), &Zone::default(), now).unwrap(),
        );
        for job in jobs_at(now) {
            let partition = partitions
                .iter()
                .find(|partition| partition.name == job.partition)
                .unwrap();
            assert!(
                job.time_limit <= partition.max_time && job.submitted.unwrap() <= now,
                "{job:?}"
            );
            if job.is_running() {
                assert!(
                    job.submitted <= job.start && job.start.unwrap() <= now,
                    "{job:?}"
                );
                assert!(
                    now < job.end().unwrap() && job.end() <= maintenance[0].start,
                    "{job:?}"
                );
            }
        }
    }
}

#[test]
fn an_id_belongs_to_one_job() {
    let mut seen = HashMap::new();
    for now in (0..300).map(|step| Time::from_epoch(1_798_000_000 + step * step)) {
        let jobs = jobs_at(now);
        assert_eq!(
            jobs.iter().map(|job| job.id).collect::<HashSet<_>>().len(),
            jobs.len()
        );
        for job in jobs {
            let identity = (per_node(&job), job.user, job.name, job.submitted, job.start);
            assert_eq!(
                *seen.entry(job.id).or_insert_with(|| identity.clone()),
                identity
            );
        }
    }
}

#[test]
fn jobs_that_wait_for_resources_do_not_fit() {
    for now in moments() {
        let (nodes, jobs) = (nodes_at(now), jobs_at(now));
        assert!((12..=25).contains(&jobs.iter().filter(|job| job.is_pending()).count()));
        assert!(
            jobs.iter()
                .any(|job| job.user == USER && job.waits_for_resources())
        );
        for job in jobs.iter().filter(|job| job.waits_for_resources()) {
            let [cpus, memory, gpus] = per_node(job);
            let model = job.gres.first().and_then(|ask| ask.model.as_ref());
            let fits = |node: &&Node| {
                node.is_in(&job.partition)
                    && node.reason.is_none()
                    && node.idle_cpus() >= cpus
                    && node.idle_memory().0 >= memory
                    && node.idle_gpus().unwrap() >= gpus
                    && model.is_none_or(|model| node.gres[0].model.as_ref() == Some(model))
            };
            assert!(
                nodes.iter().filter(fits).count() < job.node_count as usize,
                "{job:?}"
            );
        }
    }
}

#[test]
fn some_gpus_are_always_usable_and_some_stranded() {
    for now in moments() {
        let (mut total, mut used, mut usable, mut stranded) = (0, 0, 0, 0);
        for node in nodes_at(now).iter().filter(|node| node.is_in("gpu")) {
            total += node.gpu_count();
            used += u64::from(node.gpus_used.unwrap());
            let idle = node
                .idle_gpus()
                .filter(|_| node.reason.is_none())
                .unwrap_or(0);
            let is_starved = node.idle_cpus() == 0 || node.idle_memory() < Mebibytes::from_gib(4);
            *(if is_starved {
                &mut stranded
            } else {
                &mut usable
            }) += idle;
        }
        assert!(
            usable > 0 && stranded > 0 && (45..=90).contains(&(100 * used / total)),
            "{used} used at {now:?}"
        );
    }
}

#[test]
fn a_minute_changes_the_nodes_and_raises_the_counters() {
    for now in moments() {
        let later = now.plus(60);
        assert_ne!(nodes_at(now), nodes_at(later));
        let (before, after) = (sdiag_at(now), sdiag_at(later));
        for key in ["jobs_submitted", "main_total_cycles", "bf_total_cycles"] {
            assert!(
                before.since != after.since || before.get(key) < after.get(key),
                "{key} at {now:?}"
            );
        }
    }
}

#[test]
fn midnight_resets_the_counters_but_not_the_rpc_tables() {
    let midnight = Time::from_epoch(20_800 * DAY);
    let (before, after) = (sdiag_at(midnight.plus(-10)), sdiag_at(midnight.plus(10)));
    assert_eq!(after.since, Some(midnight));
    assert!(after.get("jobs_submitted") < before.get("jobs_submitted"));
    assert!(after.rpc_types[0].count > before.rpc_types[0].count);
}

#[test]
fn jobs_keep_within_the_limits_and_those_that_wait_for_one_are_over_it() {
    let config = std::sync::Arc::new(crate::config::Config::default());
    let context = queries::Context::new(config, queue_format());
    for now in moments().take(50) {
        let mut snapshot = Snapshot::default();
        for query in [Query::Queue].into_iter().chain(Query::POLICY) {
            let read = queries::definition(query).read;
            let skipped = read(&output(query, now), &context, &mut snapshot).unwrap();
            assert_eq!(skipped.count, 0, "{query:?}: {:?}", skipped.examples);
        }
        let policy = snapshot.policy.as_ref().unwrap();
        let running = snapshot.known_jobs().iter().filter(|job| job.is_running());
        let held: u64 = running.map(Job::gpus).sum();
        let usage = policy.account("root").unwrap().usage.as_ref().unwrap();
        assert_eq!(usage.tres.amount(Tres::GPU), held);

        for job in snapshot.known_jobs() {
            let wanted = if job.is_pending() { job.gpus() } else { 0 };
            let is_over = |limits: &GroupLimits, usage: &Usage| {
                let most = limits.tres.get(Tres::GPU);
                most.is_some_and(|most| usage.tres.amount(Tres::GPU) + wanted > most)
            };
            let account = job.account.as_deref().unwrap();
            let association = policy
                .association(&job.user, account, &job.partition)
                .unwrap();
            // Slurm names only the first limit that a job is over.
            let is_over_qos = job.reason_code() == "QOSMaxGRESPerUser";
            for row in policy.lineage(association).rows {
                assert!(
                    is_over_qos || !is_over(&row.group, row.usage.as_ref().unwrap()),
                    "{row:?} {job:?}"
                );
            }
            let qos = policy.qos(job.qos.as_deref().unwrap()).unwrap();
            let per_user = qos.per_user.as_ref().unwrap();
            assert_eq!(
                is_over(per_user, qos.usage_by_user(&job.user).unwrap()),
                is_over_qos,
                "{job:?}"
            );
            for wanted in job.license_counts() {
                let license = policy.license(&wanted.name).unwrap();
                assert!(license.used <= license.total);
                assert_eq!(
                    job.is_pending() && u64::from(wanted.count) > license.free,
                    job.reason_code() == "Licenses"
                );
            }
        }
    }
}
