//! `fit`'s verdicts on the capture of the small cluster.

use serde_json::{Value, json};

use crate::{
    cluster::{BUSY, Cluster, copy_small},
    support::{
        BINARY, Home, Ran, SMALL_CLUSTER, assert_has, entries,
        fake::{Fake, Fault, Query},
        in_project,
        running::Running,
        words,
    },
};

/// A request for which only h200-02 has room, until job 11 starts there in six hours.
const FOUR_GPUS: &str = "--gres=gpu:4 -c 32 --mem=400G";

/// Runs slurmfrag in `home` with the arguments in `line`, on a `capture` in the repository.
pub fn on_capture(home: &Home, capture: &str, line: &str) -> Ran {
    let path = in_project(capture);
    home.run_line(&format!("{line} --from '{}'", path.display()))
}

/// Runs slurmfrag with the arguments in `line`, on the small cluster.
pub fn run(line: &str) -> Ran {
    on_capture(&Home::new(), SMALL_CLUSTER, line)
}

/// `fit`'s answer on the small cluster.
pub fn fit(options: &str) -> Value {
    run(&format!("fit --json {options}")).json()
}

/// The options of each suggestion in `answer`.
fn suggestions(answer: &Value) -> Vec<&str> {
    entries(&answer["suggestions"])
        .iter()
        .map(|suggestion| suggestion["options"].as_str().unwrap())
        .collect()
}

/// A replacement in what one Slurm command prints for the small cluster.
#[derive(Clone, Copy)]
struct Edit {
    query: Query,
    old: &'static str,
    new: &'static str,
}

/// `fit`'s answer on the small cluster after these `edits`.
fn fit_after(edits: &[Edit], options: &str) -> Value {
    let fake = Fake::new();
    for edit in edits {
        fake.edit(edit.query, edit.old, edit.new);
    }
    fake.home.run_line(&format!("fit --json {options}")).json()
}

#[test]
fn each_verdict_has_its_exit_code_in_every_release() {
    for release in ["slurm-22.05", "slurm-22.05-accounting", "slurm-26.05"] {
        let capture = format!("tests/fixtures/{release}");
        for (options, verdict, code) in [
            (format!("{FOUR_GPUS} -t 5:00:00"), "now", 0),
            (format!("{FOUR_GPUS} -t 7:00:00"), "behind_queue", 1),
            ("--gres=gpu:6".into(), "later", 1),
            ("--gres=gpu:9".into(), "never", 4),
        ] {
            let ran = on_capture(&Home::new(), &capture, &format!("fit --json {options}"));
            let answer = ran.exits(code).json();
            assert_eq!(answer["verdict"], verdict, "{release} {options}");
        }
    }
}

#[test]
fn now_names_the_node_and_the_longest_limit() {
    let answer = fit(&format!("{FOUR_GPUS} -t 5:00:00"));
    assert_eq!(answer["nodes"], json!(["h200-02"]));
    assert_eq!(answer["safe_minutes"], 356);
    assert_eq!(answer["expected_start"], answer["timestamp"]);
    assert_eq!(answer["caveats"], json!([]));
    assert_eq!(answer["suggestions"], json!([]));
    let text = run(&format!("fit {FOUR_GPUS} -t 5:00:00")).stdout;
    assert_has(
        &text,
        &[
            "now in gpu: it would start on h200-02",
            "5:56:00, before job 11 (big-run)",
        ],
    );
}

#[test]
fn safe_minutes_is_the_exact_edge_of_now() {
    assert_eq!(fit(&format!("{FOUR_GPUS} -t 356"))["verdict"], "now");
    assert_eq!(
        fit(&format!("{FOUR_GPUS} -t 357"))["verdict"],
        "behind_queue"
    );
}

#[test]
fn nothing_ahead_means_no_safe_minutes() {
    let answer = fit("-p small-gpu --gres=gpu:v100:2");
    assert_eq!(answer["verdict"], "now");
    assert_eq!(answer["safe_minutes"], Value::Null);
}

#[test]
fn one_node_among_several_with_room_is_only_an_example() {
    assert_has(
        &run("fit -p cpu -t 60").stdout,
        &["it would start, for example on cpu-01"],
    );
}

#[test]
fn behind_queue_names_the_job_and_the_limit_that_slips_in() {
    let answer = fit(&format!("{FOUR_GPUS} -t 7:00:00"));
    let blocker = json!({
        "job": "11",
        "reservation": null,
        "node": "h200-02",
        "start": "2026-12-25T11:45:18+00:00",
    });
    assert_eq!(answer["limited_by"], blocker);
    assert_eq!(answer["safe_minutes"], 356);
    assert_eq!(answer["expected_start"], "2026-12-26T17:45:18+00:00");
    assert_eq!(
        suggestions(&answer),
        [
            format!("{FOUR_GPUS} -t 5:55:00"),
            "--gres=gpu:3 -c 32 --mem=400G -t 7:00:00".into()
        ]
    );
}

#[test]
fn behind_queue_gives_the_nodes_where_the_resources_are_idle() {
    let answer = fit("--gres=gpu:1");
    assert_eq!(answer["verdict"], "behind_queue");
    assert_eq!(answer["limited_by"]["node"], "h200-01");
    assert_eq!(answer["nodes"], json!(["h200-01"]));
    assert_eq!(
        fit("-N 2 --gres=gpu:1")["nodes"],
        json!(["h200-01", "h200-02"])
    );
}

#[test]
fn only_slurms_own_plan_is_called_planned() {
    assert_has(
        &run(&format!("fit {FOUR_GPUS} -t 7:00:00")).stdout,
        &["but job 11 (big-run) is planned on h200-02"],
    );
    assert_has(
        &run("fit --gres=gpu:1").stdout,
        &["but a task of job 12 (sweep) is planned by slurmfrag on h200-01"],
    );
}

#[test]
fn a_hold_a_begin_time_or_a_dependency_is_in_the_first_line() {
    for (option, condition) in [
        ("-H", "its hold is released"),
        ("--begin=now+1hour", "its begin time has come"),
        ("-d afterok:1", "its dependency is met"),
        (
            "-d afterok:1 -H",
            "its hold is released and its dependency is met",
        ),
    ] {
        let ran = run(&format!("fit {FOUR_GPUS} -t 60 {option}")).exits(0);
        let first =
            format!("now in gpu: it would start once {condition}; there is room now on h200-02");
        assert_eq!(ran.stdout.lines().next(), Some(first.as_str()));
    }
    assert_has(
        &run("fit -p gpu --gres=gpu:6 -H").exits(1).stdout,
        &[", if by then its hold is released"],
    );
}

#[test]
fn nodes_with_room_are_counted_against_those_needed() {
    assert_has(
        &run("fit -N 5 -c 60 -t 60").stdout,
        &["has room: 2 of the 5 nodes needed"],
    );
    assert_has(
        &run("fit -n 400 -t 60").stdout,
        &["has room for a part of it"],
    );
}

#[test]
fn a_suggestion_names_the_option_that_it_drops() {
    for (options, line) in [
        ("-C foo", "  -p gpu  # on a100-01, without -C\n"),
        (
            "-G 1 --exclusive -t 60",
            "  --gpus=1 -t 1:00:00  # on h200-01, without --exclusive\n",
        ),
        (
            "-w a100-04 -t 60",
            "  -t 1:00:00  # on a100-01, without -w\n",
        ),
    ] {
        assert_has(&run(&format!("fit {options}")).stdout, &[line]);
    }
    assert_eq!(
        fit("-C foo")["suggestions"],
        json!([{"options": "-p gpu", "nodes": ["a100-01"], "without": ["-C"], "costs": []}])
    );
}

#[test]
fn a_suggestion_says_when_it_gets_a_shorter_default_time() {
    let campus = "tests/fixtures/campus-22.05";
    let answer = on_capture(&Home::new(), campus, "fit --qos=debug --gpus=2");
    let lines = [
        "  --gpus=2 -t 0:30:00 --qos=debug  # on a100-03\n",
        "  -p gpu-short --gpus=2 --qos=debug  # on a100-03; gets a time limit of 0:30:00\n",
    ];
    assert_has(&answer.stdout, &lines);
}

#[test]
fn the_nodes_of_a_job_that_spreads_are_an_example() {
    for (options, summary) in [
        ("--gpus=7", "it would start, for example on h200-[01-02]"),
        ("-N 2 --gres=gpu:3", "it would start on h200-[01-02]"),
    ] {
        assert_eq!(
            fit(&format!("{options} --mem=1G -t 10"))["summary"],
            summary
        );
    }
}

#[test]
fn a_model_that_does_not_exist_is_replaced_by_one_that_starts() {
    assert_eq!(
        suggestions(&fit("--gres=gpu:h100:1")),
        ["--gres=gpu:h200:1 -t 19:55:00"]
    );
}

#[test]
fn a_missing_time_limit_is_said_to_be_the_partitions() {
    assert_has(
        &run("fit --gres=gpu:3").exits(1).stdout,
        &["Without -t, its time limit is 2-00:00:00", "-t 19:56:00"],
    );
}

#[test]
fn later_groups_the_nodes_by_what_they_lack() {
    let answer = fit("--gres=gpu:6 -t 2:00:00");
    let lacks = json!([
        {"nodes": "a100-[01-02],h200-[01-02]", "count": 4, "lacks": "needs 6 GPUs, at most 5 free"},
        {"nodes": "a100-03", "count": 1, "lacks": "needs 2 CPUs, 0 free"},
        {"nodes": "a100-04", "count": 1, "lacks": "drained"},
    ]);
    assert_eq!(answer["shortfalls"], lacks);
    assert_eq!(answer["safe_minutes"], Value::Null);
    assert_eq!(answer["expected_start"], "2026-12-25T08:45:18+00:00");
    assert_eq!(answer["nodes"], json!(["h200-02"]));
}

#[test]
fn never_names_the_limit_or_the_hardware() {
    for (options, cause) in [
        ("--gres=gpu:9", "needs 9 GPUs, the largest has 8"),
        ("--mem=2T", "needs 2048G of memory"),
        ("-p cpu -G 1", "has no GPU"),
        ("--gres=gpu:v100:1", "has no v100 GPU, only a100, h200"),
        ("--gres=gpu:h200:9", "needs 9 h200, the largest has 8"),
        ("-p gpu-short -t 61", "MaxTime of 1:00:00"),
        ("-N 7", "more than the 6 nodes"),
        ("-C arm", "no node has the feature arm"),
        ("-w cpu-01", "the partition has no node cpu-01"),
        ("-x nosuch", "there is no node nosuch"),
        ("--reservation=nosuch", "there is no reservation nosuch"),
        ("--gpus-per-task=1", "--gpus-per-task needs --ntasks"),
        ("-N 3 -G 2", "--gpus is less than the number of nodes"),
    ] {
        assert_has(
            &run(&format!("fit {options}")).exits(4).stdout,
            &["never in ", cause],
        );
    }
}

#[test]
fn what_a_suspended_job_keeps_is_not_expected_to_come_free() {
    let cluster = Cluster::one(&format!("Gres=gpu:8 GresUsed=gpu:8 {BUSY}")).with_jobs(&[
        "State=RUNNING|NodeList=n1|StartTime=2020-01-01T00:00:00|NumCPUs=8|\
         tres-per-node=gres:gpu:6",
        "State=SUSPENDED|NodeList=n1|StartTime=2020-01-01T00:00:00|tres-per-node=gres:gpu:2",
    ]);
    let start = |gres| {
        let ran = cluster.run(&["fit", "--json", "--mem=1G", gres]);
        ran.exits(1).json()["expected_start"].take()
    };
    assert!(start("--gres=gpu:6").is_string());
    assert_eq!(start("--gres=gpu:7"), Value::Null);
}

#[test]
fn a_partition_that_is_down_starts_nothing() {
    let answer = fit("-p closed -t 10");
    assert_eq!(answer["verdict"], "later");
    assert_eq!(answer["expected_start"], Value::Null);
    assert!(
        suggestions(&answer).contains(&"-p cpu -t 0:10:00"),
        "{answer:#}"
    );
}

#[test]
fn a_maintenance_to_come_bounds_the_time_limit() {
    let answer = fit("-p cpu -t 4-0");
    assert_eq!(answer["verdict"], "later");
    assert_eq!(answer["limited_by"]["reservation"], "upgrade");
    assert_eq!(suggestions(&answer), ["-p cpu -t 2-23:55:00"]);
}

#[test]
fn suggestions_change_one_thing_where_that_will_do() {
    for (options, nearest) in [
        ("--gres=gpu:6 -t 2:00:00", "--gres=gpu:4 -t 2:00:00"),
        (
            "--gres=gpu:4 --mem=1400G -t 2:00:00",
            "--gres=gpu:4 --mem=1244G -t 2:00:00",
        ),
        (
            "--gres=gpu:4 -c 90 -t 2:00:00",
            "--gres=gpu:4 -c 64 -t 2:00:00",
        ),
        (
            "--gres=gpu:a100:2 -t 2:00:00",
            "--gres=gpu:h200:2 -t 2:00:00",
        ),
        (
            "--gres=gpu:v100:1 -t 2:00:00",
            "-p small-gpu --gres=gpu:v100:1 -t 2:00:00",
        ),
        ("-G 1 --exclusive -t 2:00:00", "--gpus=1 -t 2:00:00"),
    ] {
        let answer = fit(options);
        let is_suggested = suggestions(&answer).contains(&nearest);
        assert!(is_suggested, "{options}: {answer:#}");
    }
}

#[test]
fn where_no_one_change_will_do_the_largest_and_the_longest_are_suggested() {
    assert_eq!(
        suggestions(&fit("--gres=gpu:6")),
        ["--gres=gpu:4 -t 5:55:00", "--gres=gpu:3 -t 19:55:00"]
    );
}

#[test]
fn every_suggestion_is_now_when_pasted() {
    for options in [
        "--gres=gpu:6",
        "-N 2 -n 8 -G 12 -C 'nvlink&intel'",
        "-p cpu -N 3 -c 64",
        "--mem=0 -w a100-01",
    ] {
        let answer = fit(options);
        assert!(!suggestions(&answer).is_empty(), "{options}");
        for suggestion in suggestions(&answer) {
            assert_eq!(fit(suggestion)["verdict"], "now", "{suggestion}");
        }
    }
}

#[test]
fn without_a_partition_the_default_is_judged_and_the_others_listed() {
    let answer = fit("--gres=gpu:3");
    let others: Value = entries(&answer["other_partitions"])
        .iter()
        .map(|other| json!([other["partition"], other["verdict"]]))
        .collect();
    assert_eq!(answer["partition"], "gpu");
    assert_eq!(
        others,
        json!([["gpu-short", "now"], ["small-gpu", "now"], ["cpu", "never"]])
    );
}

#[test]
fn only_the_partitions_that_are_named_are_judged() {
    assert_eq!(fit("-p gpu --gres=gpu:3")["other_partitions"], json!([]));
    assert_eq!(
        fit("-p gpu,small-gpu --gres=gpu:3")["partition"],
        "small-gpu"
    );
}

#[test]
fn cpus_come_in_whole_cores() {
    // a100-01 has two threads a core, and 64 CPUs and 200G free.
    for (options, verdict) in [
        ("-c 64", "now"),
        ("-c 65", "later"),
        ("-c 32 --threads-per-core=1", "now"),
        ("-c 33 --threads-per-core=1", "later"),
        ("-c 3 --mem-per-cpu=50G", "now"),
        ("-c 3 --mem-per-cpu=51G", "later"),
    ] {
        let answer = fit(&format!("-w a100-01 -t 60 {options}"));
        assert_eq!(answer["verdict"], verdict, "{options}");
    }
}

#[test]
fn cpus_bring_their_default_memory() {
    // The 64 free CPUs of a100-01 then need 250G, and 200G is free.
    let more_memory = Edit {
        query: Query::Config,
        old: "DefMemPerCPU            = 2000",
        new: "DefMemPerCPU            = 4000",
    };
    let answer = fit_after(&[more_memory], "-w a100-01 -t 60 -c 64");
    assert_eq!(answer["verdict"], "later");
}

#[test]
fn max_cpus_per_node_counts_the_partitions_jobs_that_already_run() {
    // Job 5 holds 32 CPUs of h200-02.
    let cap = Edit {
        query: Query::Partitions,
        old: "MaxCPUsPerNode=UNLIMITED",
        new: "MaxCPUsPerNode=40",
    };
    for (cpus, verdict) in [(8, "now"), (9, "later"), (41, "never")] {
        let answer = fit_after(&[cap], &format!("-w h200-02 -t 60 -c {cpus}"));
        assert_eq!(answer["verdict"], verdict, "{cpus}");
    }
}

#[test]
fn rules_that_differ_follow_the_clusters_release() {
    let upgrade = Edit {
        query: Query::Config,
        old: "22.05.8",
        new: "26.05.1",
    };
    let two_nodes = Edit {
        query: Query::Partitions,
        old: "MaxNodes=UNLIMITED",
        new: "MaxNodes=2",
    };
    let spare_gpu = Edit {
        query: Query::Nodes,
        old: "GresUsed=gpu:a100:8(IDX:0-7)",
        new: "GresUsed=gpu:a100:7(IDX:0-6)",
    };
    let odd_cpus = "-w a100-01 -N 1 -n 2 -c 3 --gres=gpu:1 -t 60";
    for (edit, options, in_22_05, in_26_05) in [
        (spare_gpu, odd_cpus, "later", "now"),
        (two_nodes, "-t 60 -N 1 -w h200-[01-02]", "never", "now"),
        (two_nodes, "-t 60 -n 3", "now", "never"),
        (two_nodes, "-t 60 -n 1 --ntasks-per-node=2", "now", "never"),
    ] {
        let older = fit_after(&[edit], options);
        assert_eq!(older["verdict"], in_22_05, "{options}");
        let newer = fit_after(&[edit, upgrade], options);
        assert_eq!(newer["verdict"], in_26_05, "{options}");
    }
}

#[test]
fn what_cannot_be_seen_on_this_cluster_is_a_caveat() {
    for (old, new, caveat) in [
        (
            "AccountingStorageEnforce = none",
            "AccountingStorageEnforce = associations,limits,qos",
            "qos_limits",
        ),
        (
            "PreemptMode             = OFF\nPreemptType             = preempt/none",
            "PreemptMode = REQUEUE\nPreemptType = preempt/qos",
            "preemption",
        ),
        (
            "JobSubmitPlugins        = (null)",
            "JobSubmitPlugins        = lua",
            "job_submit_plugin",
        ),
        ("priority/basic", "priority/multifactor", "priority"),
        (
            "bf_interval=5",
            "bf_interval=5,bf_max_job_test=1",
            "queue_too_deep",
        ),
    ] {
        let query = Query::Config;
        let edit = Edit { query, old, new };
        let answer = fit_after(&[edit], &format!("{FOUR_GPUS} -t 7:00:00"));
        assert_eq!(answer["caveats"], json!([caveat]));
    }
}

#[test]
fn a_hidden_queue_is_a_caveat() {
    let home = Home::new();
    // Root sees every job, so the manifest gets another viewer.
    copy_small(&home, |text| {
        text.replace("PrivateData             = none", "PrivateData = jobs")
            .replace("\"root\"", "\"games\"")
    });
    let answer = home.run_line("fit --from capture --json -t 60").json();
    assert_eq!(answer["caveats"], json!(["queue_hidden"]));
    let text = home.run_line("fit --from capture -t 60").stdout;
    assert_has(&text, &["PrivateData hides other users' jobs"]);
}

/// Runs `fit --json -p gpu` on the small cluster's node list alone.
fn fit_on_node_list(options: &str) -> Ran {
    let nodes = format!("{SMALL_CLUSTER}/nodes.txt");
    let line = format!("fit --json -p gpu {options}");
    on_capture(&Home::new(), &nodes, &line)
}

#[test]
fn a_list_of_nodes_alone_is_judged_with_what_is_missing_named() {
    let answer = fit_on_node_list(FOUR_GPUS).exits(0).json();
    assert_eq!(answer["nodes"], json!(["h200-02"]));
    let missing = [
        "queue_missing",
        "partitions_unknown",
        "config_unknown",
        "reservations_unknown",
    ];
    assert_eq!(answer["caveats"], json!(missing));
}

#[test]
fn an_unknown_default_memory_is_not_taken_for_none() {
    // Only a100-02 has five GPUs and a CPU idle, and all its memory is taken.
    let answer = fit_on_node_list("--gres=gpu:5").json();
    assert_eq!(answer["verdict"], "later");
    let no_memory = json!({"nodes": "a100-02", "count": 1, "lacks": "no memory free"});
    let shortfalls = entries(&answer["shortfalls"]);
    assert!(shortfalls.contains(&no_memory), "{answer:#}");

    let answer = fit_on_node_list("--gres=gpu:1").json();
    assert_eq!(answer["nodes"], json!(["h200-02"]));
}

#[test]
fn until_fits_waits_out_an_outage_and_returns_when_there_is_room() {
    let fake = Fake::new();
    let arguments = words("fit --until-fits --interval 1 -w a100-04 -t 60");
    let mut waiting = Running::start(fake.home.command(BINARY, &arguments));
    waiting.says("waiting; later");
    fake.fail(Query::Nodes, Fault::Down);
    waiting.says("still waiting");
    fake.edit(Query::Nodes, "State=IDLE+DRAIN", "State=IDLE");
    fake.recover();
    let ran = waiting.finish().exits(0);
    assert_has(&ran.stdout, &["now in gpu: it would start on a100-04"]);
}

#[test]
fn until_fits_gives_up_on_never_and_on_saved_output() {
    let live = Fake::new().home;
    live.run_line("fit --until-fits --gres=gpu:9").exits(4);
    run("fit --until-fits --gres=gpu:6").exits(1);
}

#[test]
fn an_unknown_reservation_is_answered_with_those_that_there_are() {
    for (name, hint) in [
        ("maint", "; did you mean `maintenance`?"),
        ("xyz", ", only maintenance"),
    ] {
        let ran = Home::new().run_line(&format!("--demo fit --reservation {name}"));
        assert_has(&ran.exits(4).stdout, &[hint]);
    }
}

#[test]
fn a_fault_of_the_request_alone_is_told_once() {
    let page = run("fit --ntasks-per-gpu=2").exits(4).stdout;
    assert_eq!(page.matches("--ntasks-per-gpu needs").count(), 1, "{page}");
}
