//! `slurmfrag metrics`.

use std::{fs, io};

use crate::{
    cluster::{Cluster, on_small},
    support::{
        Home, assert_has, assert_lacks,
        fake::{Fake, Fault, Query},
    },
};

#[test]
fn the_inherited_gauges_keep_their_meaning() {
    let gauges = [
        "\nslurm_gpus_alloc 27\n",
        "\nslurm_gpus_idle 33\n",
        "\nslurm_gpus_total 60\n",
        "\nslurm_gpus_utilization 0.45\n",
    ];
    let ran = on_small(&Home::new(), &["metrics"]).exits(0);
    assert_has(&ran.stdout, &gauges);
}

#[test]
fn a_cluster_without_gpus_has_a_utilization_of_zero() {
    assert_has(
        &Cluster::one("").run(&["metrics"]).exits(0).stdout,
        &["\nslurm_gpus_utilization 0\n"],
    );
}

#[test]
fn the_classes_are_given_by_partition_and_model_beside_the_queue() {
    let series = [
        "slurmfrag_up 1\n",
        "slurmfrag_partition_gpus{class=\"usable\",partition=\"gpu\"} 7\n",
        "slurmfrag_partition_model_gpus{class=\"stranded\",model=\"a100\",partition=\"gpu\"} 11\n",
        "slurmfrag_partition_largest_job_gpus{partition=\"gpu\"} 4\n",
        "slurmfrag_partition_fragmentation_ratio{partition=\"gpu\"} 1\n",
        "slurmfrag_cluster_pending_jobs{reason=\"Priority\"} 20\n",
        "slurmfrag_cluster_demand_gpus 136\n",
        "slurmfrag_cluster_nodes{state=\"down\"} 1\n",
    ];
    assert_has(&on_small(&Home::new(), &["metrics"]).stdout, &series);
}

#[test]
fn series_for_each_node_and_user_are_opt_in() {
    for (flags, has_nodes, has_users) in [
        (&[][..], false, false),
        (&["--per-node"], true, false),
        (&["--per-user"], false, true),
    ] {
        let text = on_small(&Home::new(), &[&["metrics"], flags].concat()).stdout;
        assert_eq!(text.contains("node=\"a100-01\""), has_nodes, "{flags:?}");
        assert_eq!(text.contains("user=\""), has_users, "{flags:?}");
    }
}

#[test]
fn a_queue_that_is_unknown_has_no_series() {
    let fake = Fake::new();
    fake.fail(Query::Queue, Fault::Denied);
    let text = fake.home.run(&["metrics"]).exits(0).stdout;
    assert_has(
        &text,
        &[
            "slurmfrag_source_up{source=\"queue\"} 0\n",
            "slurm_gpus_alloc 27\n",
        ],
    );
    assert_lacks(&text, &["demand", "cluster_jobs", "queue_partial"]);
}

#[test]
fn the_output_file_is_replaced_whole() {
    let home = Fake::new().home;
    let path = home.write("textfiles/slurm.prom", "old");
    let earlier_reader = fs::File::open(&path).unwrap();
    let ran = home.run_line("metrics --output textfiles/slurm.prom");
    assert_eq!(ran.exits(0).stdout, "");

    let text = fs::read_to_string(&path).unwrap();
    assert_has(&text, &["slurm_gpus_alloc 27\n"]);
    assert_eq!(io::read_to_string(earlier_reader).unwrap(), "old");
}

#[test]
fn the_output_file_shows_an_outage_and_no_other_file_is_left() {
    let fake = Fake::new();
    let path = fake.home.write("textfiles/slurm.prom", "old");
    let command = "metrics --output textfiles/slurm.prom";
    fake.home.run_line(command).exits(0);
    fake.fail_all(Fault::Down);
    fake.home
        .run_line(command)
        .refuses(3, &["Unable to contact"]);

    let text = fs::read_to_string(&path).unwrap();
    assert_has(&text, &["slurmfrag_up 0\n"]);
    assert_lacks(&text, &["gpus"]);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn an_output_file_that_cannot_be_written_exits_2() {
    on_small(&Home::new(), &["metrics", "--output", "absent/slurm.prom"])
        .refuses(2, &["cannot write absent/slurm.prom"]);
}

#[test]
fn a_dash_for_the_output_file_is_standard_output() {
    let home = Home::new();
    assert_has(
        &on_small(&home, &["metrics", "-o", "-"]).exits(0).stdout,
        &["slurm_gpus_alloc 27\n"],
    );
    assert!(!home.path().join("-").exists());
}

#[test]
fn one_partitions_document_has_no_gauges_of_the_whole_cluster() {
    let home = Home::new();
    home.write("gpu.json", on_small(&home, &["-p", "gpu", "--json"]).stdout);
    let text = home.run(&["--from", "gpu.json", "metrics"]).exits(0).stdout;
    assert_has(&text, &["slurmfrag_partition_gpus"]);
    assert_lacks(&text, &["slurm_gpus_"]);
}
