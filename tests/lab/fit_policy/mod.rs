//! `fit` and `why` against the scheduler itself, under policies drawn at random. docs/accuracy.md has the long runs.
//!
//! | Variable | Default | Sets |
//! |---|---|---|
//! | `SLURMFRAG_FIT_SEED` | 1 | The seed of the policies and requests |
//! | `SLURMFRAG_FIT_SUBMISSIONS` | 60 | How many are judged, 20 under each policy |
//! | `SLURMFRAG_FIT_LABS` | 3 | How many labs run side by side, on 25 ports each |
//! | `SLURMFRAG_FIT_MISSES` | `target/tmp/misses` | Where each miss gets a folder |
//! | `SLURMFRAG_FIT_KEEP_ALL` | 0 | With 1, the right answers get a folder too |

mod case;
mod controller;
mod dice;
mod limits;
mod policy;
mod report;
mod requests;
mod trial;

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
    thread,
};

use self::{case::Case, controller::Controller, dice::Dice, trial::Trial};
use crate::{
    fit_requests::setting,
    support::lab::{Lab, take_turn},
};

const SUBMISSIONS_PER_POLICY: u64 = 20;

#[test]
fn fit_and_why_are_right_under_random_policies() {
    let _turn = take_turn();
    let next_policy = &AtomicU64::new(0);
    let mut cases = Vec::new();
    thread::scope(|scope| {
        let places = 0..setting("SLURMFRAG_FIT_LABS", 3) as u16;
        let labs: Vec<_> = places
            .map(|place| scope.spawn(move || try_policies(place, next_policy)))
            .collect();
        for lab in labs {
            cases.extend(lab.join().unwrap());
        }
    });
    report::check(&cases);
}

/// Starts a lab, and tries one policy after another on it until the run has enough.
fn try_policies(place: u16, next_policy: &AtomicU64) -> Vec<Case> {
    let seed = setting("SLURMFRAG_FIT_SEED", 1);
    let submissions = setting("SLURMFRAG_FIT_SUBMISSIONS", 60);
    let lab = Lab::beside(place, Controller::LAB);
    let mut controller = Controller::of(&lab);
    let evidence = lab.path().join("evidence");
    let mut cases = Vec::new();
    loop {
        let number = next_policy.fetch_add(1, Ordering::Relaxed);
        let left = submissions.saturating_sub(number * SUBMISSIONS_PER_POLICY);
        if left == 0 {
            return cases;
        }
        let dice = Dice::seeded(seed << 32 | number);
        let name = format!("{seed}-{number}");
        let trial = Trial::new(&lab, &mut controller, name, dice, &evidence);
        for case in trial.run(left.min(SUBMISSIONS_PER_POLICY)) {
            if case.is_a_miss() || setting("SLURMFRAG_FIT_KEEP_ALL", 0) == 1 {
                keep(&lab, &case, &evidence);
            }
            cases.push(case);
        }
    }
}

/// Moves the case's folder out of the lab, and prints a miss.
fn keep(lab: &Lab, case: &Case, evidence: &Path) {
    let default = Path::new(env!("CARGO_TARGET_TMPDIR")).join("misses");
    let misses = env::var_os("SLURMFRAG_FIT_MISSES").map_or(default, PathBuf::from);
    let kept = std::path::absolute(misses.join(&case.name)).unwrap();
    let _ = fs::remove_dir_all(&kept);
    fs::create_dir_all(&misses).unwrap();
    let found = evidence.join(&case.name);
    lab.slurm(&["mv", found.to_str().unwrap(), kept.to_str().unwrap()]);
    let json = serde_json::to_string_pretty(case).unwrap();
    fs::write(kept.join("case.json"), json).unwrap();
    if case.is_a_miss() {
        let slurm_said = case.reason.as_ref().or(case.refusal.as_ref());
        println!(
            "miss: {}\n  {}: {}\n  slurmfrag: {:?}, {}\n  Slurm: {:?}, {slurm_said:?}",
            kept.display(),
            case.user,
            case.tried,
            case.predicted(),
            case.answer["reason"],
            case.outcome,
        );
    }
}
