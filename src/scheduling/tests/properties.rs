//! What holds on every cluster, tried on a few hundred that are drawn from fixed seeds.

use std::collections::HashMap;

use fastrand::Rng;

use super::site::{Simulated, Site, VIEWER, gpus, job, minute};
use crate::{
    analysis::{Analysis, why::Cause},
    cluster::NodeIndex,
    model::{Job, Mebibytes, MemoryRequest, Request, Time},
    scheduling::{Amounts, Claimant, Obstacle, Verdict},
};

const SEEDS: std::ops::Range<u64> = 0..300;
const NODES: usize = 4;

/// A job of `node_count` nodes that takes up to `1 / divisor` of each.
fn random_job(rng: &mut Rng, node_count: u32, divisor: u32) -> Job {
    let gib = rng.u64(1..=512 / u64::from(divisor));
    Job {
        node_count,
        tasks: node_count,
        cpus: node_count * rng.u32(1..=64 / divisor),
        gres: gpus(rng.u64(0..=8 / u64::from(divisor))),
        memory_request: Some(MemoryRequest::Node(Mebibytes::from_gib(gib))),
        ..job(0, rng.u32(5..300))
    }
}

fn random_node(rng: &mut Rng) -> String {
    format!("n{}", rng.usize(1..=NODES))
}

fn random_waiting_job(rng: &mut Rng) -> Job {
    let node_count = rng.u32(1..=3);
    let divisor = rng.u32(1..=4);
    let mut job = random_job(rng, node_count, divisor);
    match rng.u8(0..6) {
        0 => job.required_nodes = Some(random_node(rng).into()),
        1 => job.excluded_nodes = Some(random_node(rng).into()),
        2 => job.exclusive = true,
        _ => {}
    }
    job
}

/// A site with running jobs and perhaps a coming reservation, on which nobody waits.
fn random_site(rng: &mut Rng) -> Site {
    let mut site = Site::with_nodes(NODES);
    for node in 1..=NODES {
        for _ in 0..rng.usize(0..=3) {
            site.run(&format!("n{node}"), random_job(rng, 1, 3));
        }
    }
    if rng.bool() {
        site.reserve("upgrade", &random_node(rng), rng.i64(10..200));
    }
    site
}

/// What each job holds on `node` at `moment`, by the jobs' own requests.
fn held_at(simulated: &Simulated, node: NodeIndex, moment: Time) -> Amounts {
    let mut jobs = Vec::new();
    for end in simulated
        .plan
        .ends(node)
        .iter()
        .filter(|end| moment < end.at)
    {
        jobs.push(end.job);
    }
    for claim in simulated.plan.claims(node) {
        if let Claimant::Job(index) = claim.by
            && (claim.start..claim.end).contains(&moment)
        {
            jobs.push(index);
        }
    }
    let mut held = Amounts::default();
    for index in jobs {
        let job = simulated.cluster.job(index);
        let node_count = u64::from(job.node_count);
        held.gpus += job.gpus() / node_count;
        held.cpus += if job.exclusive {
            64
        } else {
            u64::from(job.cpus) / node_count
        };
        held.memory += Mebibytes(job.memory().0 / node_count);
    }
    held
}

#[test]
fn a_plan_never_overcommits_a_node() {
    for seed in SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut site = random_site(&mut rng);
        let waiting: Vec<u32> = (0..12)
            .map(|_| site.queue(random_waiting_job(&mut rng)))
            .collect();
        let simulated = site.simulate();
        assert!(
            waiting.iter().all(|&id| simulated.start_of(id).is_some()),
            "seed {seed}"
        );

        for (node, _) in simulated.cluster.nodes() {
            let claims = simulated.plan.claims(node);
            for pair in claims.windows(2) {
                assert!(
                    pair[0].end <= pair[1].start,
                    "seed {seed}: {pair:?} overlap"
                );
            }
            // The load rises only when a job starts.
            for moment in claims.iter().map(|claim| claim.start).chain([minute(0)]) {
                let held = held_at(&simulated, node, moment);
                let fits =
                    held.gpus <= 8 && held.cpus <= 64 && held.memory <= Mebibytes::from_gib(512);
                assert!(fits, "seed {seed}: {held:?} at {moment:?}");
            }
        }
    }
}

/// The options with which a user would have submitted `job`.
fn request_for(job: &Job) -> Request {
    Request {
        min_nodes: Some(job.node_count),
        max_nodes: Some(job.node_count),
        cpus_per_task: Some(job.cpus / job.node_count),
        gres: job.gres.clone(),
        memory: job.memory_request,
        time: job.time_limit,
        required_nodes: job.required_nodes.clone(),
        excluded_nodes: job.excluded_nodes.clone(),
        exclusive: job.exclusive,
        ..Request::default()
    }
}

#[test]
fn why_on_a_waiting_job_agrees_with_fit_on_the_same_request() {
    let mut times_seen: HashMap<&str, u32> = HashMap::new();
    for seed in SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut site = random_site(&mut rng);
        // `fit` allows half a minute for submitting. Off the whole minute, that decides nothing.
        site.snapshot.taken = minute(0).plus(-45);
        let job = Job {
            user: VIEWER.into(),
            ..random_waiting_job(&mut rng)
        };
        let by_fit = site.fit(&request_for(&job)).judgement.outcome;

        let id = site.queue(job);
        let index = site.simulate().index_of(id);
        let by_why = Cause::of(&Analysis::new(site.snapshot), index).unwrap();
        let (kind, agrees) = match by_why {
            Cause::Limit(_) => ("limit", false),
            Cause::Queue => ("room", by_fit.verdict() == Verdict::Now),
            Cause::Reservation { .. } => (
                "reservation",
                matches!(by_fit.obstacle(), Some(Obstacle::Reservation(_))),
            ),
            Cause::Shortage(_) | Cause::Fragmentation(..) => {
                ("no room", by_fit.obstacle() == Some(&Obstacle::NoRoom))
            }
        };
        assert!(
            agrees,
            "seed {seed}: why has {by_why:?} and fit has {by_fit:?}"
        );
        *times_seen.entry(kind).or_default() += 1;
    }
    assert_eq!(times_seen.len(), 3, "the seeds reach every kind of answer");
}
