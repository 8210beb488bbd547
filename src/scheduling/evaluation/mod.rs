//! One job in one partition: whether it starts now, what is in its way, and when it would start.
//!
//! `job` sets an [`Evaluation`] up. The other files each answer one part of the question, and
//! `judge` puts the parts together.

mod array;
mod choice;
mod job;
mod judge;
mod licenses;
mod limits;
mod openings;
mod planning;
mod queue_place;
mod rivals;

pub use job::{Applicant, Evaluation};
pub use planning::StartBounds;
