//! Whether time and memory grow in line with the cluster.

use crate::{
    generate,
    probe::{Cost, cost_of},
    support::{Home, words},
};

fn fastest_of_three(home: &Home, command: &str) -> Cost {
    let line = format!("--from capture {command}");
    let runs = (0..3).map(|_| cost_of(home, &words(&line)));
    runs.min_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap()
}

/// Prints what two commands cost on generated clusters of three sizes.
pub fn run() {
    println!(
        "{:>7} {:>8}  {:<22} {:>8} {:>8}",
        "nodes", "jobs", "command", "seconds", "MB"
    );
    for nodes in [5_000, 15_000, 50_000] {
        let jobs = nodes * 10;
        let home = Home::new();
        generate::capture(&home, nodes, jobs, 1);
        for command in ["--json", "fit -G1 -t1 --mem=1G"] {
            let Cost { seconds, peak_mb } = fastest_of_three(&home, command);
            println!("{nodes:>7} {jobs:>8}  {command:<22} {seconds:>8.2} {peak_mb:>8.0}");
        }
    }
}
