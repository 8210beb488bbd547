//! A simulation of the backfill scheduler: where and when each waiting job starts.
//!
//! The waiting jobs are taken in queue order. Each gets the earliest start that leaves the jobs
//! before it undisturbed, and then claims its nodes from that moment.

mod partition_lists;
mod run;
mod standing;
mod state;
mod tasks;
