//! A node's generic resources, in every form that Slurm prints, and a site's own patterns.

use serde_json::Value;

use crate::{
    cluster::{BUSY, Cluster, node},
    support::{assert_has, assert_lacks, classes},
};

/// Checks that a busy node with these `keys` has `total` GPUs, of which `used` are in use
/// and the rest usable.
#[track_caller]
fn assert_gpus(keys: &str, total: u64, used: u64) {
    let node = Cluster::one(&format!("{BUSY} {keys}")).first_node();
    let expected = [total, used, total - used, 0, 0];
    assert_eq!(classes(&node["gpu"]), expected, "{keys}");
}

#[test]
fn commas_and_colons_inside_parentheses_split_nothing() {
    assert_gpus("Gres=gpu:8(S:0-3) GresUsed=gpu:0", 8, 0);
    assert_gpus("Gres=gpu:k80:4(S:0,1) GresUsed=gpu:k80:2(IDX:0,3)", 4, 2);
    assert_gpus("Gres=gpu:a100:4(S:0-1) GresUsed=gpu:a100:0(IDX:N/A)", 4, 0);
}

#[test]
fn untyped_gpus_read_alike_on_every_release() {
    assert_gpus("Gres=gpu:4(S:0-1) GresUsed=gpu:(null):4(IDX:0-3)", 4, 4);
    assert_gpus("Gres=gpu:4 GresUsed=gpu:2(IDX:0-1)", 4, 2);
    assert_gpus("Gres=gpu GresUsed=gpu:1", 1, 1);
    assert_gpus("Gres=(null) GresUsed=gpu:0", 0, 0);
    assert_gpus("Gres=(null)", 0, 0);
}

#[test]
fn every_type_and_mig_slice_counts_whatever_its_name() {
    assert_gpus(
        "Gres=gpu:old:2,gpu:new:2 GresUsed=gpu:old:2(IDX:0-1),gpu:new:1(IDX:3)",
        4,
        3,
    );
    assert_gpus(
        "Gres=gpu:acme_h200_4g.71gb:2,gpu:1g.5gb:7 \
         GresUsed=gpu:acme_h200_4g.71gb:1(IDX:0),gpu:1g.5gb:0(IDX:N/A)",
        9,
        1,
    );
    assert_gpus("Gres=gpu:2080ti:4 GresUsed=gpu:2080ti:1(IDX:0)", 4, 1);
    assert_gpus("Gres=gpu:4090:2 GresUsed=gpu:4090:1(IDX:0)", 2, 1);
    assert_gpus(
        "Gres=gpu:t4:2(S:0),gpu:t4:2(S:1) GresUsed=gpu:t4:3(IDX:0-2)",
        4,
        3,
    );
}

#[test]
fn other_resources_are_no_gpus() {
    assert_gpus(
        "Gres=gpumem:no_consume:24G,gpu:t4:2,lic:1K GresUsed=gpumem:0,gpu:t4:1(IDX:0),lic:5",
        2,
        1,
    );
}

#[test]
fn the_count_is_trusted_over_an_index_list_that_was_cut() {
    assert_gpus("Gres=gpu:m:56 GresUsed=gpu:m:28(IDX:0,2,4,6,8,1)", 56, 28);
}

#[test]
fn a_gpu_with_a_shard_or_an_mps_share_in_use_is_used() {
    assert_gpus("Gres=gpu:4,shard:16 GresUsed=gpu:0,shard:1", 4, 1);
    assert_gpus(
        "Gres=gpu:l:2,shard:l:8 GresUsed=gpu:l:0(IDX:N/A),shard:l:1(IDX:0)",
        2,
        1,
    );
    assert_gpus(
        "Gres=gpu:l:3,shard:l:12 GresUsed=gpu:l:0(IDX:N/A),shard:l:3(2/4,1/4,0/4)",
        3,
        2,
    );
    assert_gpus(
        "Gres=gpu:l:3,shard:l:12 GresUsed=gpu:l:1(IDX:0),shard:l:1(-/4,1/4,0/4)",
        3,
        2,
    );
    assert_gpus(
        "Gres=gpu:2,mps:200 GresUsed=gpu:0,mps:50(50/100,0/100)",
        2,
        1,
    );
}

#[test]
fn use_comes_from_gres_used_and_else_from_the_tres() {
    assert_gpus(
        "Gres=gpu:h100:8 GresUsed=gpu:h100:5(IDX:0-4) CfgTRES=cpu=64 AllocTRES=cpu=8",
        8,
        5,
    );
    assert_gpus(
        "Gres=gpu:a:4 CfgTRES=gres/gpu=4,gres/gpu:a=4 AllocTRES=cpu=8,gres/gpu=2,gres/gpu:a=2",
        4,
        2,
    );
    assert_gpus(
        "Gres=gpu:a:4 CfgTRES=gres/gpu:a=4 AllocTRES=cpu=8,gres/gpu:a=3",
        4,
        3,
    );
    assert_gpus("Gres=gpu:a:4 CfgTRES=gres/gpu=4 AllocTRES=cpu=8", 4, 0);
}

#[test]
fn with_neither_source_a_busy_nodes_use_is_unknown_and_never_zero() {
    // The second record ends before its AllocTRES, as a careless paste does.
    for keys in [
        "Gres=gpu:8 CfgTRES=cpu=64 AllocTRES=cpu=8",
        "Gres=gpu:8 CfgTRES=cpu=64,gres/gpu=8",
    ] {
        let cluster = Cluster::of(&[
            node("busy", &format!("{BUSY} {keys}")),
            node("idle", "Gres=gpu:2"),
        ]);
        let document = cluster.document();
        let busy = &document["nodes"][0]["gpu"];
        let sum = &document["summary"]["gpu"];
        assert_eq!(busy["used"], Value::Null);
        assert_eq!(busy["free"], Value::Null);
        assert_eq!(busy["unknown"], 8);
        assert_eq!(classes(sum), [10, 0, 2, 0, 0]);
        assert_eq!(sum["unknown"], 8);
        assert_has(
            &cluster.run(&[]).stdout,
            &["at least 2 of 2 idle GPUs", "the use of 8 is unknown"],
        );
        assert_lacks(&cluster.run(&["metrics"]).stdout, &["slurm_gpus_idle"]);
    }
}

#[test]
fn a_site_can_count_dcus_as_its_gpus() {
    let keys = format!("{BUSY} Gres=dcu:4(S:0-1),dcumem:64 GresUsed=dcu:1(IDX:0),dcumem:0");
    let cluster = Cluster::one(&keys).with_jobs(&["tres-per-node=gres/dcu:2"]);
    assert_eq!(cluster.document()["summary"]["gpu"]["total"], 0);
    let document = cluster
        .configured(r"gres_patterns: {gpu: {pattern: 'dcu:(\d+)'}}")
        .document();
    assert_eq!(classes(&document["summary"]["gpu"]), [4, 1, 3, 0, 0]);
    assert_eq!(document["queue"]["pending_resources"]["gpus"], 2);
}

#[test]
fn the_stock_pattern_and_one_that_matches_in_part_leave_the_built_in_grammar() {
    for pattern in [r"gpu[^:]*:(\d+)", r"gpu:(\d+)", r"(\d+)ti"] {
        let cluster = Cluster::one("Gres=gpumem:24,gpu:2080ti:4")
            .configured(&format!("gres_patterns: {{gpu: {{pattern: '{pattern}'}}}}"));
        assert_eq!(cluster.first_node()["gpu"]["total"], 4, "{pattern}");
    }
}

#[test]
fn a_partitions_own_pattern_holds_on_its_nodes_only() {
    let cluster = Cluster::of(&[
        node("n1", "Gres=npu:8 Partitions=ai"),
        node("n2", "Gres=npu:8"),
    ])
    .configured(
        r"partitions: {ai: {resource_type: gpu, gres: {pattern: 'npu:(\d+)', display_name: NPU}}}",
    );
    assert_eq!(cluster.document()["summary"]["gpu"]["total"], 8);
    assert_has(&cluster.run(&["-p", "ai"]).stdout, &["NPU: 0/8 used"]);
}

#[test]
fn a_further_name_gets_its_own_bars_and_figures() {
    let keys = format!("{BUSY} Gres=fpga:u250:4,gpu:1 GresUsed=fpga:u250:1,gpu:0");
    let cluster = Cluster::one(&keys).configured(
        "gres_patterns:\n  fpga:\n    display_name: FPGA\n    used_symbol: F\n    free_symbol: f\n",
    );
    let document = cluster.document();
    assert_eq!(classes(&document["summary"]["fpga"]), [4, 1, 3, 0, 0]);
    assert_eq!(classes(&document["nodes"][0]["fpga"]), [4, 1, 3, 0, 0]);
    assert_eq!(document["summary"]["gpu"]["total"], 1);
    assert_has(
        &cluster.run(&[]).stdout,
        &["FPGA: 1/4 used", "FFFFFfffffffffffffff"],
    );
}

#[test]
fn patterns_for_cpu_and_mem_only_style_those_panes() {
    let yaml = r"
gres_patterns:
  cpu: {pattern: 'cpu[^:]*:(\d+)', display_name: Cores}
  mem: {pattern: 'mem[^:]*:(\d+)'}";
    let cluster = Cluster::one("Gres=cpufreq:3,memdisk:9").configured(yaml);
    assert_has(
        &cluster.run(&[]).stdout,
        &["Cores: 0/64 used", "Memory: 0/500 GiB used"],
    );
}

#[test]
fn a_node_with_only_a_suspended_job_is_busy_so_its_unreported_gpu_use_is_unknown() {
    let node = Cluster::one("Gres=gpu:8 AllocMem=1024").first_node();
    assert_eq!(node["gpu"]["unknown"], 8);
}
