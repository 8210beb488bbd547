//! `fit` against the scheduler itself, on clusters whose settings, reservations and node states are
//! drawn at random. Nobody waits there. docs/accuracy.md has the long runs.
//!
//! | Variable | Default | Sets |
//! |---|---|---|
//! | `SLURMFRAG_FIT_SEED` | 1 | The seed of the sites and requests |
//! | `SLURMFRAG_FIT_REQUESTS` | 125 | How many are judged, 25 on each site |
//! | `SLURMFRAG_FIT_LABS` | 2 | How many labs run side by side, on 25 ports each |
//! | `SLURMFRAG_FIT_MISSES` | `target/tmp/misses` | Where each miss gets a folder |
//! | `SLURMFRAG_FIT_KEEP_ALL` | 0 | With 1, the right answers get a folder too |

mod events;
mod site;
mod trial;

use std::{
    sync::atomic::{AtomicU64, Ordering},
    thread,
};

use self::trial::{Case, Trial};
use crate::{
    fit_requests::{Requests, setting},
    fit_trial::Score,
    support::lab::{Lab, take_turn},
};

const REQUESTS_PER_SITE: u64 = 25;

#[test]
fn agrees_with_slurm_on_random_sites() {
    let _turn = take_turn();
    let next_site = &AtomicU64::new(0);
    let mut cases = Vec::new();
    thread::scope(|scope| {
        let places = 0..setting("SLURMFRAG_FIT_LABS", 2) as u16;
        let labs: Vec<_> = places
            .map(|place| scope.spawn(move || try_sites(place, next_site)))
            .collect();
        for lab in labs {
            cases.extend(lab.join().unwrap());
        }
    });
    check(&cases);
}

/// Starts a lab, and makes it one site after another until the run has enough requests.
fn try_sites(place: u16, next_site: &AtomicU64) -> Vec<Case> {
    let seed = setting("SLURMFRAG_FIT_SEED", 1);
    let requests = setting("SLURMFRAG_FIT_REQUESTS", 125);
    let lab = Lab::beside(place, &["empty"]);
    let mut trial = Trial::new(&lab);
    let mut cases = Vec::new();
    loop {
        let number = next_site.fetch_add(1, Ordering::Relaxed);
        let left = requests.saturating_sub(number * REQUESTS_PER_SITE);
        if left == 0 {
            return cases;
        }
        let mut dice = Requests::with_seed(seed << 32 | number);
        let site = trial.become_site(number, &mut dice);
        for index in 0..left.min(REQUESTS_PER_SITE) {
            let name = format!("site-{seed}-{number}-{index}");
            cases.push(trial.judge_a_request(&site, &name, &mut dice));
        }
    }
}

/// Prints the rates, and fails if one is too low or the run proves too little.
fn check(cases: &[Case]) {
    let mut agreed = Score::default();
    let mut started = Score::default();
    let mut with_caveat = Score::default();
    let mut misses_with_caveat = Score::default();
    for case in cases {
        agreed.add(case.is_right());
        started.add(case.started);
        with_caveat.add(case.has_caveat());
        if !case.is_right() {
            misses_with_caveat.add(case.has_caveat());
        }
    }
    println!("requests that started: {started}");
    println!("answers with a caveat: {with_caveat}");
    println!("misses with a caveat: {misses_with_caveat}");
    assert!(
        (started.total / 10..started.total * 4 / 5).contains(&started.right),
        "one answer is too common to prove much"
    );
    agreed.assert_reaches(99.5, "agrees with Slurm");
    assert_eq!(
        misses_with_caveat.right, misses_with_caveat.total,
        "a miss has no caveat"
    );
}
