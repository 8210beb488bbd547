//! Whether time and memory grow in line with the cluster.

use crate::{generate, probe::time_and_memory, support::Home};

pub fn run() {
    println!(
        "{:>7} {:>8}  {:<22} {:>8} {:>8}",
        "nodes", "jobs", "command", "seconds", "MB"
    );
    for nodes in [5_000, 15_000, 50_000] {
        let home = Home::new();
        generate::capture(&home, nodes, nodes * 10, 1);
        for command in [&["--json"][..], &["fit", "-G1", "-t1", "--mem=1G"]] {
            let runs =
                (0..3).map(|_| time_and_memory(&home, &[&["--from", "capture"], command].concat()));
            let (seconds, memory) = runs.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            println!(
                "{nodes:>7} {:>8}  {:<22} {seconds:>8.2} {memory:>8.0}",
                nodes * 10,
                command.join(" ")
            );
        }
    }
}
