//! The JSON of the commands.

pub mod fit;
pub mod why;
