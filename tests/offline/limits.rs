//! Input past the stated limits exits 2, under a 4 GB cap on memory.

use std::{fs::File, io::Write};

use flate2::{Compression, write::GzEncoder};

use crate::{
    cluster::{Cluster, node, on_small},
    support::{BINARY, Home, Ran},
};

/// Runs a line of shell in which `slurmfrag` is the binary.
fn capped(home: &Home, line: &str) -> Ran {
    let script = format!(
        "ulimit -v 4000000 && PATH=/usr/bin:/bin && {}",
        line.replace("slurmfrag", "\"$0\"")
    );
    Ran::of(&mut home.command("/bin/sh", &["-c", &script, BINARY]))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn endless_input() {
    let home = Home::new();
    capped(&home, "yes | slurmfrag --from - --json")
        .refuses(2, &["standard input", "larger than 256 MiB"]);
    capped(&home, "slurmfrag --demo --config /dev/zero").refuses(2, &["larger than 1 MiB"]);
}

#[test]
fn a_huge_file() {
    let cluster = Cluster::one("");
    File::create(cluster.home.path().join("capture/nodes.txt"))
        .unwrap()
        .set_len(5 << 30)
        .unwrap();
    for source in ["capture", "capture/nodes.txt"] {
        capped(&cluster.home, &format!("slurmfrag --from {source}"))
            .refuses(2, &["nodes.txt", "past the limit"]);
    }
}

#[test]
fn a_huge_hostlist_or_array() {
    let huge = "n[1-99999999999]";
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
        capped(&cluster.home, "slurmfrag --from capture --json").refuses(2, &["past the limit"]);
    }
    let home = Home::new();
    home.write(
        "edited.json",
        on_small(&home, &["--json"])
            .stdout
            .replace("cpu-[01-02]", huge),
    );
    capped(&home, "slurmfrag --from edited.json").refuses(2, &["past the limit"]);
}

#[test]
fn a_gzip_bomb() {
    let home = Home::new();
    home.write("bomb.json.gz", gzip(&[b' '; 1 << 20]).repeat(8 << 10));
    capped(&home, "slurmfrag --from bomb.json.gz").refuses(2, &["unpacks to more than 1024 MiB"]);
}

#[test]
fn a_small_document_of_countless_objects() {
    let home = Home::new();
    let start = gzip(br#"{"schema_version": 1, "jobs": ["#);
    home.write(
        "bomb.json.gz",
        [start, gzip(&b"{},".repeat(1 << 18)).repeat(64)].concat(),
    );
    capped(&home, "slurmfrag --from bomb.json.gz")
        .refuses(2, &["objects, which is past the limit"]);
}

#[test]
fn deep_nesting() {
    let home = Home::new();
    let nest = "[".repeat(400_000) + &"]".repeat(400_000);
    for key in ["nodes", "scheduler", "other"] {
        home.write(
            "deep.json",
            format!(r#"{{"schema_version": 1, "{key}": {{"x": {nest}}}}}"#),
        );
        capped(&home, "slurmfrag --from deep.json").refuses(2, &["deep.json"]);
    }
    home.write("deep.yaml", format!("interval: {nest}"));
    capped(&home, "slurmfrag --demo -c deep.yaml").refuses(2, &["nested more than 64 deep"]);
    home.write(
        "deep.yaml",
        format!("<<: {{}}\npartitions:\n{}x", "- ".repeat(100_000)),
    );
    capped(&home, "slurmfrag --demo -c deep.yaml").refuses(2, &["deep.yaml"]);
}

#[test]
fn yaml_aliases_that_multiply() {
    let home = Home::new();
    let level = |level: u32| {
        format!(
            "a{level}: &a{level} [{}]\n",
            vec![format!("*a{}", level - 1); 10].join(", ")
        )
    };
    home.write(
        "laughs.yaml",
        format!(
            "<<: {{}}\na0: &a0 [x]\n{}",
            (1..12).map(level).collect::<String>()
        ),
    );
    capped(&home, "slurmfrag --demo -c laughs.yaml").refuses(2, &["laughs.yaml"]);
}
