//! What the views are drawn with. Nothing here knows about the dashboard's state.

pub mod canvas;
pub mod layout;
pub mod list;
pub mod marks;
pub mod strip;
mod style;
pub mod table;
pub mod text;
pub mod time_axis;
