//! Each kind of reservation, for jobs in it and outside it.

use super::site::{Site, VIEWER, job, minute, request};
use crate::{
    model::{Job, Request, Reservation},
    scheduling::{Verdict, fit::Caveat},
};

fn flag(reservation: &mut Reservation, flag: &str) {
    reservation.flags.push(flag.into());
}

fn inside(list: &str, request: Request) -> Request {
    Request {
        reservation: Some(list.into()),
        ..request
    }
}

fn with_cpus(cpus: u32, request: Request) -> Request {
    Request {
        cpus_per_task: Some(cpus),
        ..request
    }
}

fn verdict(site: &Site, request: &Request) -> Verdict {
    site.fit(request).judgement.verdict()
}

#[test]
fn a_floating_reservation_admits_short_jobs_at_any_time_and_long_ones_never() {
    let mut site = Site::with_nodes(1);
    flag(site.reserve("float", "n1", 60), "TIME_FLOAT");
    assert_eq!(verdict(&site, &request(1, 50)), Verdict::Now);
    assert_eq!(
        verdict(&site, &inside("float", request(1, 5))),
        Verdict::Never
    );
    let long = site.fit(&request(1, 70)).judgement;
    assert_eq!(
        (long.verdict(), long.outcome.expected_start()),
        (Verdict::Later, None)
    );

    site.run("n1", job(8, 90));
    let behind = site.fit(&request(1, 50)).judgement;
    assert_eq!(behind.outcome.expected_start(), Some(minute(90)));
}

#[test]
fn a_magnetic_reservation_attracts_only_its_own_users() {
    let mut site = Site::with_nodes(1);
    let reservation = site.reserve("magnet", "n1", 0);
    flag(reservation, "MAGNETIC");
    reservation.users = vec![VIEWER.into()];
    let answer = site.fit(&request(1, 90));
    assert_eq!(answer.judgement.verdict(), Verdict::Now);
    assert_eq!(answer.judgement.reservation.as_deref(), Some("magnet"));
    assert_eq!(answer.caveats, [Caveat::ReservationEndsFirst]);

    site.settings().version = Some("26.05.1".into());
    assert_eq!(verdict(&site, &request(1, 90)), Verdict::Later);
    assert_eq!(verdict(&site, &request(1, 30)), Verdict::Now);
    site.snapshot.reservations.as_mut().unwrap()[0].users = vec!["bob".into()];
    assert_eq!(verdict(&site, &request(1, 30)), Verdict::Later);
}

#[test]
fn maintenance_wins_over_overlap_which_wins_over_the_rest() {
    for (own, other, expected) in [
        ("OVERLAP", "", Verdict::Now),
        ("MAINT", "MAINT", Verdict::Now),
        ("OVERLAP", "MAINT", Verdict::Later),
        ("", "OVERLAP", Verdict::Later),
    ] {
        let mut site = Site::with_nodes(1);
        flag(site.reserve("own", "n1", 0), own);
        flag(site.reserve("other", "n1", 0), other);
        assert_eq!(
            verdict(&site, &inside("own", request(1, 5))),
            expected,
            "{own} under {other}"
        );
    }
}

#[test]
fn a_job_must_fit_between_the_repeats_of_a_reservation() {
    let mut site = Site::with_nodes(1);
    flag(site.reserve("nightly", "n1", 30), "DAILY");
    let start = |site: &Site, minutes| {
        site.fit(&request(8, minutes))
            .judgement
            .outcome
            .expected_start()
    };
    assert_eq!(start(&site, 23 * 60), Some(minute(90)));
    assert_eq!(start(&site, 23 * 60 + 1), None);
    site.run("n1", job(8, 20 * 60));
    assert_eq!(start(&site, 10 * 60), Some(minute(24 * 60 + 90)));
}

#[test]
fn a_reservation_of_cores_divides_its_node() {
    let mut site = Site::with_nodes(1);
    let reservation = site.reserve("part", "n1", 0);
    reservation.cores = vec![("n1".into(), 24)];
    reservation.gpus = 6;
    let own_job = Job {
        reservation: Some("part".into()),
        cpus: 16,
        ..job(1, 30)
    };
    site.run("n1", own_job);
    let start = |request| site.fit(&request).judgement.outcome.expected_start();
    assert_eq!(start(with_cpus(40, request(2, 5))), Some(minute(0)));
    assert_eq!(start(with_cpus(41, request(2, 5))), Some(minute(60)));
    assert_eq!(start(request(3, 5)), Some(minute(60)));
    assert_eq!(
        start(inside("part", with_cpus(8, request(5, 5)))),
        Some(minute(0))
    );
    assert_eq!(
        start(inside("part", with_cpus(9, request(1, 5)))),
        Some(minute(30))
    );
    assert_eq!(
        verdict(&site, &inside("part", request(7, 5))),
        Verdict::Never
    );
}

#[test]
fn a_list_takes_the_best_reservation_but_needs_them_all() {
    let mut site = Site::with_nodes(2);
    site.reserve("full", "n1", 0);
    site.reserve("idle", "n2", 0);
    site.run("n1", job(8, 30));
    let judgement = site.fit(&inside("full,idle", request(1, 5))).judgement;
    assert_eq!(judgement.verdict(), Verdict::Now);
    assert_eq!(judgement.reservation.as_deref(), Some("idle"));
    assert_eq!(
        verdict(&site, &inside("idle,gone", request(1, 5))),
        Verdict::Never
    );
}

#[test]
fn a_hidden_reservation_closes_its_nodes_beside_a_visible_one() {
    let mut site = Site::with_nodes(2);
    site.reserve("visible", "n1", 0);
    site.snapshot.nodes[1].state = crate::model::Name::from("IDLE+RESERVED").into();
    let judgement = site.fit(&request(1, 5)).judgement;
    assert_eq!(judgement.outcome.expected_start(), Some(minute(60)));
}
