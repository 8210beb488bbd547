//! The benchmarks and the soak: `cargo bench --bench measure -- NAME`. docs/performance.md has the method.

#[allow(dead_code)]
#[path = "../../tests/screen/rig.rs"]
mod rig;
#[path = "../../tests/support/mod.rs"]
mod support;

mod cluster;
mod forecasts;
mod generate;
mod history;
mod probe;
mod scale;
mod soak;
mod traces;

use std::{env, process::ExitCode};

fn main() -> ExitCode {
    // Cargo adds `--bench` to the arguments.
    let words: Vec<String> = env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    match words.first().map(String::as_str) {
        Some("traces") if words.len() > 1 => {
            let stride = words.get(2).map_or(1, |word| word.parse().unwrap());
            forecasts::accuracy(words[1].as_ref(), stride);
        }
        Some("forecast") => forecasts::cost(),
        Some("cluster") => cluster::run(),
        Some("scale") => scale::run(),
        Some("history") => history::run(),
        Some("soak") => soak::run(),
        _ => {
            eprintln!(
                "name one of: cluster (on the Slurm in SLURM_CONF), scale, history, soak, forecast, traces FOLDER [STRIDE]"
            );
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
