//! Figures in words. Each report is a list of styled lines that the text output and the screen
//! share.

pub mod at_limit;
pub mod bar;
pub mod causes;
pub mod chart;
pub mod doubt;
pub mod efficiency;
pub mod fit;
pub mod fixes;
pub mod forecast;
pub mod free;
pub mod headline;
pub mod jobs;
pub mod limit_uses;
pub mod limit_words;
pub mod limits;
mod line;
pub mod mine;
pub mod overview;
pub mod preemption;
pub mod reasons;
pub mod scheduler;
mod table;
pub mod trends;
pub mod why;
pub mod words;
pub mod you_can_start;

pub use line::{Line, Page, Tone, ascii, print};
pub use table::{Column, Table};
