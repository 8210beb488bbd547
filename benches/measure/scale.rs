//! Whether time and memory grow in line with the cluster, and with its partitions.

use std::time::Instant;

use crate::{
    generate::{self, Cluster},
    probe::{Cost, Process, cost_of, size_in_mb},
    support::{Home, terminal::Terminal, words},
};

/// Every partition has half of all nodes, and a waiting job names a tenth of the partitions.
const fn condo(nodes: usize, partitions: usize) -> Cluster {
    Cluster {
        nodes,
        jobs: nodes * 7,
        labs: partitions - 1,
        nodes_per_lab: nodes / 2,
        labs_per_job: partitions / 10 - 1,
    }
}

fn cheapest_of_three(measure: impl Fn() -> Cost) -> Cost {
    let runs = (0..3).map(|_| measure());
    runs.min_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds))
        .unwrap()
}

/// What the dashboard has taken when it first shows the capture.
fn cost_of_first_screen(home: &Home) -> Cost {
    let began = Instant::now();
    let terminal = Terminal::open(home, &["--from", "capture"]);
    terminal.wait_for("Queue");
    let process = Process(terminal.pid());
    Cost {
        seconds: began.elapsed().as_secs_f64(),
        cpu_seconds: process.cpu_seconds(),
        peak_mb: process.peak_mb(),
    }
}

/// Prints what each of `commands` and the first screen cost on `cluster`.
fn measure(cluster: Cluster, commands: &[&str]) {
    let home = Home::new();
    let capture = generate::capture(&home, cluster, 1);
    println!(
        "{} nodes, {} jobs, {} partitions; {:.1} MB of input",
        cluster.nodes,
        cluster.jobs,
        cluster.labs + 1,
        size_in_mb(&capture)
    );
    let print = |what: &str, cost: Cost| {
        println!(
            "  {what:<22} {:>5.2} s of CPU {:>5.0} MB",
            cost.cpu_seconds, cost.peak_mb
        );
    };
    for command in commands {
        let line = format!("--from capture {command}");
        print(command, cheapest_of_three(|| cost_of(&home, &words(&line))));
    }
    print(
        "first screen",
        cheapest_of_three(|| cost_of_first_screen(&home)),
    );
}

/// Measures generated clusters of several sizes, with one partition and with many that overlap.
pub fn run() {
    for nodes in [5_000, 50_000] {
        let cluster = Cluster::with_one_partition(nodes, nodes * 10);
        measure(cluster, &["--json", "fit -G1 -t1 --mem=1G"]);
    }
    for cluster in [condo(500, 30), condo(5_000, 300)] {
        measure(cluster, &["--json", "free", "metrics"]);
    }
}
