//! Every kind of job that users submit, and what they have in their environment.

use serde_json::{Value, json};

use crate::{
    rig::{figures, job},
    support::{classes, entries, eventually, lab::Lab, named, wait_until, words},
};

/// An idle lab without accounting, and one with it. Only the second names GPUs in a job's TRES.
const BOTH_SETUPS: [&[&str]; 2] = [&["empty"], &["empty", "--accounting"]];

fn document(lab: &Lab) -> Value {
    lab.home().document()
}

#[test]
fn a_hostile_job_name_is_counted_once_and_shown_as_harmless_text() {
    let lab = Lab::up(&["empty"]);
    let name = "left|right\n99|gpu|RUNNING\x1b[31mred\x1b]0;title\x07";
    let id = lab.start(&["-J", name, "-w", "a100-01", "--gres=gpu:1", "--mem=1000G"]);
    let document = document(&lab);
    assert_eq!(entries(&document["jobs"]).len(), 1);
    assert_eq!(document["jobs"][0]["name"], name);
    assert_eq!(document["queue"]["running_jobs"], 1);
    assert_eq!(document["sources"]["queue"]["skipped"], 0);

    let has_whole_name = |line: &str| line.contains("left|right") && line.contains("red");
    for command in ["jobs", &format!("why {id}")] {
        let text = lab.home().run_line(command).stdout;
        assert!(!text.contains(['\x1b', '\x07']), "{text:?}");
        assert!(text.lines().any(has_whole_name), "{text}");
    }
}

#[test]
fn the_users_environment_changes_no_figure() {
    let lab = Lab::up(&["small"]);
    let home = lab
        .home()
        .with("SQUEUE_USERS", "games")
        .with("SQUEUE_STATES", "RUNNING")
        .with("SQUEUE_PARTITION", "cpu")
        .with("SQUEUE_ARRAY", "1")
        .with("SQUEUE_PRIORITY", "1")
        .with("SQUEUE_FORMAT", "%i")
        .with("SQUEUE_FORMAT2", "JobID")
        .with("SINFO_PARTITION", "cpu")
        .with("SCONTROL_FEDERATION", "1")
        .with("SLURM_CLUSTERS", "elsewhere")
        .with("SLURM_TIME_FORMAT", "relative")
        .with("SLURM_BITSTR_LEN", "2")
        .with("LC_ALL", "C");
    let plain = document(&lab);
    let with_variables = home.document();
    assert_eq!(figures(&with_variables), figures(&plain));
    let start = with_variables["jobs"][0]["start"].as_str().unwrap();
    assert_eq!(start, plain["jobs"][0]["start"]);
}

#[test]
fn every_spelling_of_a_gpu_request_counts_while_it_waits_and_while_it_runs() {
    let requests = [
        ("--gres=gpu", 1),
        ("--gres=gpu:h200:2 -N2", 4),
        ("--gpus=3", 3),
        ("--gpus=a100:10 -N2", 10),
        ("--gpus-per-node=2 -N2", 4),
        ("--gpus-per-task=1 -n3", 3),
        ("--gpus-per-task=a100:2 -n2 -c4", 4),
        (
            "--gpus-per-socket=1 --sockets-per-node=2 -p small-gpu -w mixed-01 -n2",
            2,
        ),
    ];
    for setup in BOTH_SETUPS {
        let lab = Lab::up(setup);
        let ids = requests.map(|(options, _)| lab.submit(&words(&format!("--hold {options}"))));
        let held = document(&lab);
        lab.slurm(&["scontrol", "release", &ids.join(",")]);
        for id in &ids {
            lab.await_job(id, "State", "RUNNING");
        }
        let running = document(&lab);

        for (id, (options, gpus)) in ids.iter().zip(requests) {
            let case = format!("{options} on {setup:?}");
            assert_eq!(job(&held, id)["gpus"], gpus, "held {case}");
            assert_eq!(job(&running, id)["gpus"], gpus, "running {case}");
        }
        let by_reason = &held["queue"]["pending_by_reason"];
        assert_eq!(by_reason["JobHeldUser"]["gpus"], 31);
        assert_eq!(running["summary"]["gpu"]["used"], 31);
    }
}

#[test]
fn an_exclusive_job_holds_the_gpus_that_its_node_has_in_use() {
    for setup in BOTH_SETUPS {
        let lab = Lab::up(setup);
        let id = lab.start(&words("--exclusive -w h200-01 --gres=gpu:1"));
        let document = document(&lab);
        let node = named(&document["nodes"], "h200-01");
        assert_eq!(classes(&node["gpu"]), [8, 8, 0, 0, 0]);
        assert_eq!(job(&document, &id)["gpus"], 8, "{setup:?}");
    }
}

#[test]
fn every_task_of_an_array_is_counted() {
    let lab = Lab::up(&["empty"]);
    let squares: Vec<String> = (1..=200_u32).map(|n| (n * n).to_string()).collect();
    let arrays = [
        ("0-98:7", 15),
        ("4-10%2", 7),
        ("1,3,5-9", 7),
        ("0-99999", 100_000),
        (&squares.join(","), 200),
    ];
    let ids =
        arrays.map(|(indexes, _)| lab.submit(&["--hold", "--gres=gpu:2", "--array", indexes]));
    let held = document(&lab);
    for (id, (indexes, count)) in ids.iter().zip(arrays) {
        assert_eq!(job(&held, id)["count"], count, "{indexes}");
    }
    let queue = &held["queue"];
    assert_eq!(queue["pending_jobs"], 100_229);
    assert_eq!(queue["pending_by_reason"]["JobHeldUser"]["gpus"], 200_458);

    let two_at_a_time = &ids[1];
    lab.slurm(&["scontrol", "release", two_at_a_time]);
    let queue = eventually("two tasks to run", || {
        let queue = document(&lab)["queue"].take();
        (queue["running_jobs"] == 2).then_some(queue)
    });
    assert_eq!(queue["pending_jobs"], 100_227);
}

#[test]
fn a_job_in_several_partitions_counts_once_in_each_and_once_in_the_cluster() {
    let lab = Lab::up(&["empty"]);
    lab.start(&words("-N4 --gres=gpu:a100:8"));
    let id = lab.submit(&words(
        "-p gpu,gpu-short -t 30 --gres=gpu:a100:3 -c 4 --mem=10G",
    ));
    // Slurm words the reason Resources as a sentence here, and the job is demand all the same.
    wait_until("a reason", || {
        lab.slurm_line(&format!("squeue -h -j {id} -o %r")) != "None"
    });
    let document = document(&lab);
    let queue_of = |partition| &named(&document["partitions"], partition)["queue"];
    for queue in [&document["queue"], queue_of("gpu"), queue_of("gpu-short")] {
        assert_eq!(queue["pending_jobs"], 1);
        assert_eq!(
            queue["pending_resources"],
            json!({"gpus": 3, "cpus": 4, "memory_gb": 10})
        );
    }
    assert_eq!(queue_of("cpu")["pending_jobs"], 0);
}

#[test]
fn each_part_of_a_heterogeneous_job_counts_in_its_own_partition() {
    let lab = Lab::up(&["empty"]);
    let id = lab.start(&words(
        "-p gpu --gres=gpu:2 -c 8 --mem=8G : -p cpu -c 20 --mem=4G",
    ));
    let document = document(&lab);
    for (offset, partition, gpus, cpus) in [(0, "gpu", 2, 8), (1, "cpu", 0, 20)] {
        let part = job(&document, &format!("{id}+{offset}"));
        assert_eq!(part["partition"], partition);
        assert_eq!(part["gpus"], gpus);
        assert_eq!(part["cpus"], cpus);
        let partition = named(&document["partitions"], partition);
        assert_eq!(partition["queue"]["running_jobs"], 1);
        assert_eq!(partition["summary"]["cpu"]["used"], cpus);
    }
}

#[test]
fn a_reservation_closes_its_nodes_only_while_it_is_active() {
    let lab = Lab::up(&["empty"]);
    for options in [
        "reservation=course start=now nodes=a100-[01-02]",
        "reservation=upgrade start=now+1day nodes=h200-01 flags=maint",
    ] {
        lab.slurm_line(&format!(
            "scontrol create duration=120 users=games {options}"
        ));
    }
    lab.start(&words("--uid=games --reservation=course --gres=gpu:3"));
    let document = document(&lab);
    assert_eq!(classes(&document["summary"]["gpu"]), [60, 3, 44, 0, 13]);
    assert_eq!(named(&document["reservations"], "course")["active"], true);
    assert_eq!(named(&document["reservations"], "upgrade")["active"], false);
}

#[test]
fn an_administrators_free_text_invents_no_node_and_no_figure() {
    let lab = Lab::up(&["empty"]);
    let reason = "bad CPUAlloc=99 State=IDLE | ticket=7";
    lab.slurm(&[
        "scontrol",
        "update",
        "nodename=a100-01",
        "state=drain",
        &format!("reason={reason}"),
    ]);
    lab.slurm(&[
        "scontrol",
        "update",
        "nodename=a100-02",
        "comment=see\nNodeName=fake CPUTot=1 GresUsed=gpu:8",
    ]);
    let document = document(&lab);
    assert_eq!(entries(&document["nodes"]).len(), 14);
    assert_eq!(named(&document["nodes"], "a100-01")["reason"], reason);
    assert_eq!(classes(&document["summary"]["gpu"]), [60, 0, 52, 0, 8]);
    assert_eq!(document["summary"]["cpu"]["used"], 0);
}
