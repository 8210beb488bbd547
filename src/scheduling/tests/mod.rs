//! Tests of the scheduler model on small clusters that are built by hand.

mod campus;
mod fit;
mod limits;
mod properties;
mod queue;
mod simulation;
mod site;
mod why;
