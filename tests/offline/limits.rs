//! Input past the stated limits exits 2, under a 4 GB cap on memory.

use std::{fs::File, io::Write};

use flate2::{Compression, write::GzEncoder};

use crate::{
    cluster::{Cluster, node, on_small},
    support::{BINARY, Home, Ran},
};

/// A hostlist of far more nodes than slurmfrag accepts.
const HUGE_HOSTLIST: &str = "n[1-99999999999]";

/// Runs a line of shell under the cap on memory. In `line`, `slurmfrag` stands for the binary.
fn run_capped(home: &Home, line: &str) -> Ran {
    let line = line.replace("slurmfrag", "\"$0\"");
    let script = format!("ulimit -v 4000000 && PATH=/usr/bin:/bin && {line}");
    Ran::of(&mut home.command("/bin/sh", &["-c", &script, BINARY]))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn endless_input_is_refused() {
    let home = Home::new();
    run_capped(&home, "yes | slurmfrag --from - --json")
        .refuses(2, &["standard input", "larger than 256 MiB"]);
    run_capped(&home, "slurmfrag --demo --config /dev/zero").refuses(2, &["larger than 1 MiB"]);
}

#[test]
fn a_huge_file_is_refused() {
    let cluster = Cluster::one("");
    let nodes = File::create(cluster.home.path().join("capture/nodes.txt")).unwrap();
    nodes.set_len(5 << 30).unwrap();
    for source in ["capture", "capture/nodes.txt"] {
        run_capped(&cluster.home, &format!("slurmfrag --from {source}"))
            .refuses(2, &["nodes.txt", "past the limit"]);
    }
}

#[test]
fn a_huge_hostlist_or_array_is_refused() {
    let huge = HUGE_HOSTLIST;
    for cluster in [
        Cluster::of(&[node(huge, "")]),
        Cluster::of(&[node("n1", ""), node("a[1-9999]b[1-9999]", "")]),
        Cluster::one("").with(
            "partitions.txt",
            format!("PartitionName=main Nodes={huge} State=UP\n"),
        ),
        Cluster::one("").with(
            "reservations.txt",
            format!("ReservationName=r StartTime=1 EndTime=2 Nodes={huge}\n"),
        ),
        Cluster::one("").with_jobs(&[&format!("State=RUNNING|NodeList={huge}")]),
        Cluster::one("").with_jobs(&["Name=fine", "ArrayTaskID=0-99999999999"]),
    ] {
        run_capped(&cluster.home, "slurmfrag --from capture --json")
            .refuses(2, &["past the limit"]);
    }
}

#[test]
fn a_huge_hostlist_in_a_document_is_refused() {
    let home = Home::new();
    let document = on_small(&home, &["--json"]).stdout;
    home.write(
        "edited.json",
        document.replace("cpu-[01-02]", HUGE_HOSTLIST),
    );
    run_capped(&home, "slurmfrag --from edited.json").refuses(2, &["past the limit"]);
}

#[test]
fn a_gzip_bomb_is_refused() {
    let home = Home::new();
    let one_mib = gzip(&[b' '; 1 << 20]);
    home.write("bomb.json.gz", one_mib.repeat(8 * 1024));
    run_capped(&home, "slurmfrag --from bomb.json.gz")
        .refuses(2, &["unpacks to more than 1024 MiB"]);
}

#[test]
fn a_small_document_of_countless_objects_is_refused() {
    let home = Home::new();
    let start = gzip(br#"{"schema_version": 1, "jobs": ["#);
    let objects = gzip(&b"{},".repeat(1 << 18)).repeat(64);
    home.write("bomb.json.gz", [start, objects].concat());
    run_capped(&home, "slurmfrag --from bomb.json.gz")
        .refuses(2, &["objects, which is past the limit"]);
}

/// Empty lists, nested 400,000 deep. This is both JSON and YAML.
fn nested_lists() -> String {
    "[".repeat(400_000) + &"]".repeat(400_000)
}

#[test]
fn deeply_nested_json_is_refused() {
    let home = Home::new();
    let lists = nested_lists();
    for key in ["nodes", "scheduler", "other"] {
        home.write(
            "deep.json",
            format!(r#"{{"schema_version": 1, "{key}": {{"x": {lists}}}}}"#),
        );
        run_capped(&home, "slurmfrag --from deep.json").refuses(2, &["deep.json"]);
    }
}

#[test]
fn deeply_nested_yaml_is_refused() {
    let home = Home::new();
    home.write("deep.yaml", format!("interval: {}", nested_lists()));
    run_capped(&home, "slurmfrag --demo -c deep.yaml").refuses(2, &["nested more than 64 deep"]);
    home.write(
        "deep.yaml",
        format!("<<: {{}}\npartitions:\n{}x", "- ".repeat(100_000)),
    );
    run_capped(&home, "slurmfrag --demo -c deep.yaml").refuses(2, &["deep.yaml"]);
}

#[test]
fn yaml_aliases_that_multiply_are_refused() {
    let home = Home::new();
    // Each level lists the one before it ten times.
    let mut yaml = String::from("<<: {}\na0: &a0 [x]\n");
    for level in 1..12 {
        let aliases = vec![format!("*a{}", level - 1); 10].join(", ");
        yaml += &format!("a{level}: &a{level} [{aliases}]\n");
    }
    home.write("laughs.yaml", yaml);
    run_capped(&home, "slurmfrag --demo -c laughs.yaml").refuses(2, &["laughs.yaml"]);
}
