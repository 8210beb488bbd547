//! What the test programs share. Each program uses only a part of it.
#![allow(dead_code, unused_imports)]

pub mod fake;
mod home;
mod json;
pub mod lab;
mod project;
mod ran;
pub mod running;
pub mod server;
pub mod terminal;
mod text;
mod waiting;

pub use home::Home;
pub use json::{classes, entries, epoch, named, read_json};
pub use project::{BINARY, SMALL_CLUSTER, in_project, keep_current};
pub use ran::Ran;
pub use text::{assert_has, assert_lacks, place_of, text_of_folder, utf16, words};
pub use waiting::{PATIENCE, eventually, wait_until};
