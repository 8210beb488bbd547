//! The small cluster's figures, and what sinfo and scontrol say of the same things.

use serde_json::json;
use slurmfrag::model::hostlist;

use crate::{
    rig::figures,
    support::{classes, lab::Lab, named},
};

fn assert_the_small_clusters_figures(lab: &Lab) {
    let document = |arguments: &[&str]| {
        lab.home()
            .run(&[arguments, &["--json"]].concat())
            .exits(0)
            .json()
    };
    let whole = document(&[]);
    assert_eq!(classes(&whole["summary"]["gpu"]), [60, 27, 14, 11, 8]);
    for (partition, resource, expected) in [
        ("gpu", "gpu", [48, 22, 7, 11, 8]),
        ("gpu", "cpu", [704, 280, 184, 112, 128]),
        ("gpu-short", "gpu", [48, 22, 7, 11, 8]),
        ("gpu-short", "cpu", [704, 280, 184, 112, 128]),
        ("small-gpu", "gpu", [12, 5, 7, 0, 0]),
        ("cpu", "cpu", [320, 112, 142, 0, 66]),
        ("closed", "cpu", [128, 0, 0, 0, 128]),
    ] {
        let alone = &document(&["-p", partition])["summary"];
        assert_eq!(
            classes(&alone[resource]),
            expected,
            "{resource} in {partition}"
        );
        assert_eq!(alone, &named(&whole["partitions"], partition)["summary"]);
    }
    for (part, status) in whole["sources"].as_object().unwrap() {
        assert_eq!(
            (&status["ok"], &status["skipped"]),
            (&json!(true), &json!(0)),
            "{part}"
        );
    }

    let gpu = document(&["-p", "gpu"]);
    let queue = &gpu["queue"];
    assert_eq!([&queue["running_jobs"], &queue["pending_jobs"]], [5, 23]);
    assert_eq!(
        queue["pending_resources"],
        json!({"gpus": 136, "cpus": 224, "memory_gb": 2280})
    );
    let culprits = gpu["summary"]["culprits"].as_array().unwrap().iter();
    let culprits: Vec<_> = culprits
        .map(|job| json!([job["job"], job["stranded_gpus"], job["stranded_by"]]))
        .collect();
    assert_eq!(
        culprits,
        [json!(["3", 6.0, "cpu"]), json!(["2", 5.0, "memory"])]
    );

    let metrics = lab.home().run(&["metrics"]).exits(0).stdout;
    let inherited: Vec<_> = metrics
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
    assert!(
        lab.home()
            .run(&["-p", "gpu"])
            .exits(0)
            .stdout
            .contains("7 of 26 idle GPUs are usable")
    );
    assert_eq!(
        figures(&lab.guest().run(&["--json"]).exits(0).json()),
        figures(&whole)
    );
}

#[test]
fn the_figures_hold_where_no_tres_names_a_gpu() {
    assert_the_small_clusters_figures(&Lab::up(&["small"]));
}

#[test]
fn the_figures_hold_with_accounting() {
    assert_the_small_clusters_figures(&Lab::up(&["small", "--accounting"]));
}

#[test]
fn the_python_tools_keys_say_what_sinfo_says() {
    // Backfill sets and clears PLANNED as it goes, which would race with the comparison.
    let lab = Lab::up(&["small", "--set", "SchedulerType=sched/builtin"]);
    // sinfo counts a GPU as free while shards of it are in use.
    lab.slurm(&["scancel", "--name=infer"]);
    lab.await_job("8", "State", "CANCELLED");
    lab.slurm(&[
        "scontrol",
        "update",
        "nodename=h200-01",
        "state=drain",
        "reason=firmware",
    ]);
    lab.slurm(&[
        "scontrol",
        "update",
        "nodename=cpu-03",
        "state=fail",
        "reason=fan",
    ]);
    let reserve = [
        "scontrol",
        "create",
        "reservation",
        "start=now",
        "duration=60",
        "users=root",
    ];
    lab.slurm(&[&reserve[..], &["nodes=cpu-04", "flags=maint"]].concat());
    let document = lab.home().run(&["--json"]).exits(0).json();

    let fields = "NodeList:|,StateLong:|,CPUsState:|,Memory:|,AllocMem:|,Gres:|,GresUsed:";
    let table = lab.slurm(&["sinfo", "-h", "-N", "-p", "gpu,small-gpu,cpu", "-O", fields]);
    let gpus = |gres: &str| -> u64 {
        let entries = gres.split(',').filter(|entry| entry.starts_with("gpu:"));
        entries
            .map(|gpu| {
                gpu.split('(')
                    .next()
                    .unwrap()
                    .rsplit(':')
                    .next()
                    .unwrap()
                    .parse::<u64>()
                    .unwrap()
            })
            .sum()
    };
    assert_eq!(
        table.lines().count(),
        document["nodes"].as_array().unwrap().len()
    );
    for row in table.lines() {
        let [name, state, cpus, memory, memory_used, gres, gres_used] =
            row.split('|').collect::<Vec<_>>()[..]
        else {
            panic!("sinfo printed {row}");
        };
        let cpus: Vec<u64> = cpus
            .split('/')
            .map(|count| count.parse().unwrap())
            .collect();
        let gib = |mib: &str| mib.parse::<u64>().unwrap() / 1024;
        let node = named(&document["nodes"], name);
        assert_eq!(node["state"], state, "{row}");
        for (resource, used, total) in [
            ("cpu", cpus[0], cpus[3]),
            ("memory_gb", gib(memory_used), gib(memory)),
            ("gpu", gpus(gres_used), gpus(gres)),
        ] {
            let ours = ["used", "free", "total"].map(|key| &node[resource][key]);
            assert_eq!(ours, [used, total - used, total], "{resource} of {row}");
        }
    }
}

#[test]
fn hostlists_agree_with_scontrol() {
    let lab = Lab::up(&["empty"]);
    let by_slurm = |list: &str| -> Vec<String> {
        lab.slurm(&["scontrol", "show", "hostnames", list])
            .lines()
            .map(String::from)
            .collect()
    };
    let mut random = fastrand::Rng::with_seed(1);
    let mut lists = [
        "n[8-11]",
        "n[098-101]",
        "r[1-2]n[01-02]",
        "a,b_1,n[3,1]",
        "[1-3]",
    ]
    .map(String::from)
    .to_vec();
    for _ in 0..150 {
        let mut group = || {
            let prefix = random
                .choice(["n", "gpu-", "a100_", "r2n", "x.y-"])
                .unwrap();
            let ranges = (0..random.usize(1..4)).map(|_| {
                let (first, width) = (
                    random.choice([0, 7, 95, 997]).unwrap() + random.u32(..6),
                    random.usize(1..5),
                );
                format!("{first:0width$}-{:0width$}", first + random.u32(..6))
            });
            format!("{prefix}[{}]", ranges.collect::<Vec<_>>().join(","))
        };
        lists.push(format!("{},login,{}", group(), group()));
    }
    for list in lists {
        let names = by_slurm(&list);
        assert_eq!(hostlist::expand(&list).unwrap(), names, "{list}");
        let folded = hostlist::fold(names.iter().map(String::as_str));
        let set = std::collections::BTreeSet::from_iter;
        assert_eq!(
            set(by_slurm(&folded)),
            set(names),
            "{list} folded to {folded}"
        );
    }
}
