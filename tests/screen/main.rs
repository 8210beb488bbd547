//! Tests of the dashboard: in process on the real renderer, and as a process in an emulated terminal.

#[path = "../support/mod.rs"]
mod support;

mod animation;
mod doubt;
mod keys;
mod looks;
mod manual;
mod mine;
mod mouse;
mod pace;
mod policy;
mod process;
mod rig;
mod survival;
mod svg;
mod views;
