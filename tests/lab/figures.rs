//! The small cluster's figures, and what sinfo and scontrol say of the same things.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};
use slurmfrag::model::hostlist;

use crate::{
    rig::figures,
    support::{Home, assert_has, classes, entries, lab::Lab, named},
};

#[test]
fn the_figures_hold_where_no_tres_names_a_gpu() {
    assert_the_small_clusters_figures(&Lab::up(&["small"]));
}

#[test]
fn the_figures_hold_with_accounting() {
    assert_the_small_clusters_figures(&Lab::up(&["small", "--accounting"]));
}

fn assert_the_small_clusters_figures(lab: &Lab) {
    let home = lab.home();
    let whole = home.document();
    assert_eq!(classes(&whole["summary"]["gpu"]), [60, 27, 14, 11, 8]);
    assert_each_partitions_classes(&home, &whole);
    assert_every_source_was_read_whole(&whole);
    assert_the_gpu_partitions_queue_and_culprits(&home);
    assert_the_inherited_metrics(&home);

    let report = home.run(&["-p", "gpu"]).exits(0);
    assert_has(&report.stdout, &["7 of 26 idle GPUs are usable"]);
    assert_eq!(figures(&lab.guest().document()), figures(&whole));
}

/// Checks each partition, asked for alone and as a part of the `whole` cluster's document.
fn assert_each_partitions_classes(home: &Home, whole: &Value) {
    for (partition, resource, expected) in [
        ("gpu", "gpu", [48, 22, 7, 11, 8]),
        ("gpu", "cpu", [704, 280, 184, 112, 128]),
        ("gpu-short", "gpu", [48, 22, 7, 11, 8]),
        ("gpu-short", "cpu", [704, 280, 184, 112, 128]),
        ("small-gpu", "gpu", [12, 5, 7, 0, 0]),
        ("cpu", "cpu", [320, 112, 142, 0, 66]),
        ("closed", "cpu", [128, 0, 0, 0, 128]),
    ] {
        let alone = &home.json(&["-p", partition])["summary"];
        let found = classes(&alone[resource]);
        assert_eq!(found, expected, "{resource} in {partition}");
        assert_eq!(alone, &named(&whole["partitions"], partition)["summary"]);
    }
}

fn assert_every_source_was_read_whole(document: &Value) {
    for (source, status) in document["sources"].as_object().unwrap() {
        assert_eq!(status["ok"], true, "{source}");
        assert_eq!(status["skipped"], 0, "{source}");
    }
}

fn assert_the_gpu_partitions_queue_and_culprits(home: &Home) {
    let gpu = home.json(&["-p", "gpu"]);
    let queue = &gpu["queue"];
    assert_eq!(queue["running_jobs"], 5);
    assert_eq!(queue["pending_jobs"], 23);
    assert_eq!(
        queue["pending_resources"],
        json!({"gpus": 136, "cpus": 224, "memory_gb": 2280})
    );
    let culprits: Value = entries(&gpu["summary"]["culprits"])
        .iter()
        .map(|job| json!([job["job"], job["stranded_gpus"], job["stranded_by"]]))
        .collect();
    assert_eq!(culprits, json!([["3", 6.0, "cpu"], ["2", 5.0, "memory"]]));
}

fn assert_the_inherited_metrics(home: &Home) {
    let metrics = home.run(&["metrics"]).exits(0).stdout;
    let inherited: Vec<&str> = metrics
        .lines()
        .filter(|line| line.starts_with("slurm_"))
        .collect();
    assert_eq!(
        inherited,
        [
            "slurm_gpus_alloc 27",
            "slurm_gpus_idle 33",
            "slurm_gpus_total 60",
            "slurm_gpus_utilization 0.45"
        ]
    );
}

#[test]
fn the_python_tools_keys_say_what_sinfo_says() {
    // Backfill sets and clears PLANNED as it goes, which would race with the comparison.
    let lab = Lab::up(&["small", "--set", "SchedulerType=sched/builtin"]);
    // sinfo counts a GPU as free while shards of it are in use.
    lab.slurm_line("scancel --name=infer");
    lab.await_job("8", "State", "CANCELLED");
    lab.slurm_line("scontrol update nodename=h200-01 state=drain reason=firmware");
    lab.slurm_line("scontrol update nodename=cpu-03 state=fail reason=fan");
    lab.slurm_line(
        "scontrol create reservation start=now duration=60 users=root nodes=cpu-04 flags=maint",
    );
    let nodes = &lab.home().document()["nodes"];

    let fields = "NodeList:|,StateLong:|,CPUsState:|,Memory:|,AllocMem:|,Gres:|,GresUsed:";
    let table = lab.slurm_line(&format!("sinfo -h -N -p gpu,small-gpu,cpu -O {fields}"));
    assert_eq!(table.lines().count(), entries(nodes).len());
    for row in table.lines() {
        assert_node_matches_sinfo(nodes, row);
    }
}

/// Checks the one of `nodes` that sinfo's `row` is about.
fn assert_node_matches_sinfo(nodes: &Value, row: &str) {
    let cells: Vec<&str> = row.split('|').collect();
    let [name, state, cpus, memory, memory_used, gres, gres_used] = cells[..] else {
        panic!("sinfo printed {row}");
    };
    // CPUsState is allocated/idle/other/total.
    let cpus: Vec<u64> = cpus.split('/').map(number).collect();
    let gib = |mib: &str| number(mib) / 1024;

    let node = named(nodes, name);
    assert_eq!(node["state"], state, "{row}");
    for (resource, used, total) in [
        ("cpu", cpus[0], cpus[3]),
        ("memory_gb", gib(memory_used), gib(memory)),
        ("gpu", gpus_in(gres_used), gpus_in(gres)),
    ] {
        let ours = ["used", "free", "total"].map(|key| &node[resource][key]);
        assert_eq!(ours, [used, total - used, total], "{resource} of {row}");
    }
}

fn number(text: &str) -> u64 {
    text.parse().unwrap()
}

/// The number of GPUs in a GRES list such as `gpu:v100:2(IDX:0-1),gpu:t4:1,shard:8`.
fn gpus_in(gres: &str) -> u64 {
    let mut gpus = 0;
    for entry in gres.split(',') {
        if entry.starts_with("gpu:") {
            let without_indexes = entry.split('(').next().unwrap();
            let (_, count) = without_indexes.rsplit_once(':').unwrap();
            gpus += number(count);
        }
    }
    gpus
}

#[test]
fn hostlists_agree_with_scontrol() {
    let lab = Lab::up(&["empty"]);
    for list in [
        "n[8-11]",
        "n[098-101]",
        "r[1-2]n[01-02]",
        "a,b_1,n[3,1]",
        "[1-3]",
    ] {
        assert_expands_and_folds_as_in_slurm(&lab, list);
    }
    let mut random = Rng::with_seed(1);
    for _ in 0..150 {
        let first = random_hostlist(&mut random);
        let second = random_hostlist(&mut random);
        assert_expands_and_folds_as_in_slurm(&lab, &format!("{first},login,{second}"));
    }
}

fn assert_expands_and_folds_as_in_slurm(lab: &Lab, list: &str) {
    let printed = lab.slurm(&["scontrol", "show", "hostnames", list]);
    let names: Vec<&str> = printed.lines().collect();
    assert_eq!(hostlist::expand(list).unwrap(), names, "{list}");

    let folded = hostlist::fold(names.iter().copied());
    let printed_again = lab.slurm(&["scontrol", "show", "hostnames", &folded]);
    assert_eq!(
        BTreeSet::from_iter(printed_again.lines()),
        BTreeSet::from_iter(names),
        "{list} folded to {folded}"
    );
}

/// A prefix with up to three ranges, many of which cross a power of ten or are padded with zeros.
fn random_hostlist(random: &mut Rng) -> String {
    let prefixes = ["n", "gpu-", "a100_", "r2n", "x.y-"];
    let prefix = random.choice(prefixes).unwrap();
    let mut ranges = Vec::new();
    for _ in 0..random.usize(1..4) {
        let first = random.choice([0, 7, 95, 997]).unwrap() + random.u32(..6);
        let width = random.usize(1..5);
        let last = first + random.u32(..6);
        ranges.push(format!("{first:0width$}-{last:0width$}"));
    }
    format!("{prefix}[{}]", ranges.join(","))
}
