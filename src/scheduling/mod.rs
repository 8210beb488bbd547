//! One model of Slurm's scheduler, worked out from a snapshot alone.
//!
//! An `Evaluation` is one job in one partition. It is the only place that decides where and when
//! a job can run, and three callers put their questions to it:
//!
//! - [`Plan::simulate`] places the waiting jobs one after another, as backfill does;
//! - [`fit::answer`] judges a request that has not been submitted, behind that plan;
//! - [`why::judgement`] judges a job that waits in the queue.
//!
//! The folders hold its parts: `request` admits and completes a request, `nodes` matches it with
//! nodes at one moment, `schedule` says how each node's load changes over time, and `policy` has
//! limits, priority and preemption.

pub mod allowance;
mod bisection;
mod evaluation;
mod explanation;
pub mod fit;
pub mod forecast;
mod judgement;
mod nodes;
mod outcome;
mod plan;
pub mod policy;
mod request;
mod schedule;
mod simulation;
#[cfg(test)]
mod tests;
pub mod why;

pub use judgement::Judgement;
pub use nodes::{Amounts, Shortfall, ShortfallGroup};
pub use outcome::{
    ArrayBound, ArrayStart, AtLimit, Deadline, Fate, Immediate, Obstacle, Outcome, Verdict,
};
pub use plan::{Plan, RunTimes, SimulationOptions};
pub use request::{Contradiction, Rejection};
pub use schedule::{Claim, Claimant, JobEnd, Start};
