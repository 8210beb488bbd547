//! Tests of the scheduler model on small clusters that are built by hand.

mod fit;
mod properties;
mod simulation;
mod site;
mod why;
