//! The benchmarks and the soak: `cargo bench --bench measure -- NAME`. docs/performance.md has the method.

#[allow(dead_code)]
#[path = "../../tests/screen/rig.rs"]
mod rig;
#[path = "../../tests/support/mod.rs"]
mod support;
#[allow(dead_code)]
#[path = "../../tests/lab/user.rs"]
mod user;

mod clean_build;
mod cluster;
mod forecasts;
mod generate;
mod history;
mod load;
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
        Some("all") => {
            cluster::run();
            scale::run();
            history::run();
            forecasts::cost();
            clean_build::run();
        }
        Some("build") => clean_build::run(),
        Some("forecast") => forecasts::cost(),
        Some("cluster") => cluster::run(),
        Some("scale") => scale::run(),
        Some("history") => history::run(),
        Some("soak") => soak::run(),
        _ => {
            eprintln!("name cluster, scale, history, forecast or build, or all for those five;");
            eprintln!("or else soak, or traces FOLDER [STRIDE]");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
