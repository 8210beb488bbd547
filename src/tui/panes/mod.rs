//! The parts of the screen that are there whichever view is on show.

pub mod banners;
pub mod fit;
pub mod footer;
pub mod help;
pub mod limits;
pub mod replay_bar;
pub mod sidebar;
pub mod top_line;
