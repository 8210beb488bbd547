//! Tests of the scheduler model on small clusters that are built by hand.

mod backfill;
mod campus;
mod choice;
mod fit;
mod fixes;
mod forecast;
mod limits;
mod nodes;
mod partition_lists;
mod properties;
mod queue;
mod reservations;
mod simulation;
mod site;
mod why;
