//! The Timeline view: nodes against time, with running jobs, planned jobs and reservations.

mod milestones;

mod strips;
mod view;

pub use view::TimelineView;
