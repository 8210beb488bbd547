//! The benchmarks and the soak: `cargo bench --bench measure -- NAME`. docs/performance.md has the method.

#[allow(dead_code)]
#[path = "../../tests/screen/rig.rs"]
mod rig;
#[path = "../../tests/support/mod.rs"]
mod support;

mod cluster;
mod generate;
mod history;
mod probe;
mod scale;
mod soak;

use std::{env, process::ExitCode};

fn main() -> ExitCode {
    // Cargo adds `--bench` to the arguments.
    let name = env::args().skip(1).find(|word| word != "--bench");
    match name.as_deref() {
        Some("cluster") => cluster::run(),
        Some("scale") => scale::run(),
        Some("history") => history::run(),
        Some("soak") => soak::run(),
        _ => {
            eprintln!("name one of: cluster (on the Slurm in SLURM_CONF), scale, history, soak");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
