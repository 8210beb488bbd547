//! Tests against a real Slurm. They need root and Slurm's daemons, and are built with `--features lab`.

#[path = "../support/mod.rs"]
mod support;

mod access;
mod accounting;
mod campus;
mod capture;
mod churn;
mod dashboard;
mod figures;
mod fit;
mod fit_accuracy;
mod fit_lines;
mod fit_policy;
mod fit_requests;
mod fit_site;
mod fit_trial;
mod history;
mod hosts;
mod load;
mod monitoring;
mod outage;
mod policy;
mod privacy;
mod queue;
mod remote;
mod rig;
mod user;
