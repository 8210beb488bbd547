//! A waiting job is held to the same rules as a new request.

use super::site::{Site, job};
use crate::{
    model::Job,
    scheduling::{Obstacle, Outcome, Verdict, why},
};

fn prospect_of(site: &Site, id: u32) -> Outcome {
    let simulated = site.simulate();
    let job = simulated.index_of(id);
    why::prospects(&simulated.cluster, &simulated.plan, job)
        .remove(0)
        .outcome
}

#[test]
fn a_job_pinned_to_a_full_node_has_no_room_beside_an_idle_one() {
    let mut site = Site::with_nodes(2);
    site.run("n1", job(8, 60));
    let pinned = site.queue(Job {
        required_nodes: Some("n1".into()),
        ..job(1, 10)
    });
    let excluding = site.queue(Job {
        excluded_nodes: Some("n2".into()),
        ..job(1, 10)
    });
    let free_to_move = site.queue(job(1, 10));
    assert_eq!(
        prospect_of(&site, pinned).obstacle(),
        Some(&Obstacle::NoRoom)
    );
    assert_eq!(
        prospect_of(&site, excluding).obstacle(),
        Some(&Obstacle::NoRoom)
    );
    assert_eq!(prospect_of(&site, free_to_move).verdict(), Verdict::Now);
}

#[test]
fn a_job_has_room_in_its_own_reservation_and_others_have_none() {
    let mut site = Site::with_nodes(1);
    site.reserve("course", "n1", 0);
    let inside = site.queue(Job {
        reservation: Some("course".into()),
        ..job(1, 10)
    });
    let outside = site.queue(job(1, 10));
    assert_eq!(prospect_of(&site, inside).verdict(), Verdict::Now);
    assert_eq!(
        prospect_of(&site, outside).obstacle(),
        Some(&Obstacle::NoRoom)
    );
}

#[test]
fn the_partitions_cap_on_cpus_binds_a_waiting_job() {
    let mut site = Site::with_nodes(1);
    site.snapshot.partitions[0].max_cpus_per_node = Some(6);
    site.run("n1", job(1, 60));
    let waiting = site.queue(job(1, 10));
    assert_eq!(
        prospect_of(&site, waiting).obstacle(),
        Some(&Obstacle::NoRoom)
    );
}
