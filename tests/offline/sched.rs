//! `slurmfrag sched`, and the rates between polls.

use std::collections::BTreeMap;

use slurmfrag::{
    analysis::{
        concerns::{self, Backlog, Concern},
        rates::Recent,
    },
    model::{SchedulerStats, Zone},
    slurm::queries::sdiag,
};

use crate::support::{
    Home, Ran, assert_has,
    fake::{Fake, Query},
    words,
};

/// sdiag's output, with a different value on nearly every line.
const SDIAG: &str = "\
sdiag output at Mon Jun 01 12:00:00 2026 (1780315200)
Data since      Mon Jun 01 00:00:00 2026 (1780272000)
Server thread count:  1
Agent queue size:     2
DBD Agent queue size: 3
Jobs submitted: 4
Jobs started:   5
Jobs completed: 6
Jobs canceled:  7
Jobs failed:    8
Main schedule statistics (microseconds):
\tLast cycle:   9
\tMax cycle:    10
\tTotal cycles: 11
\tMean cycle:   12
\tMean depth cycle:  13
\tCycles per minute: 14
\tLast queue length: 15
Main scheduler exit:
\tEnd of job queue:1234
Backfilling stats (WARNING: data obtained in the middle of backfilling execution.)
\tTotal backfilled jobs (since last slurm start): 16
\tTotal backfilled jobs (since last stats cycle start): 17
\tTotal cycles: 18
\tLast cycle: 19
\tMax cycle:  20
\tLast queue length: 21
\tMean cycle: 22
\tDepth Mean: 23
\tDepth Mean (try depth): 24
\tQueue length mean: 25
\tLast depth cycle: 26
\tLast depth cycle (try sched): 27
Backfill exit
\tEnd of job queue: 18
\tHit bf_max_job_test: 0
Remote Procedure Call statistics by message type
\tREQUEST_NODE_INFO     ( 2007) count:100    ave_time:7  total_time:700 queued:0 cycle_last:1 cycle_max:2 dropped:0
Remote Procedure Call statistics by user
\troot            (       0) count:50     ave_time:2    total_time:100
\tslurm           (     401) count:10     ave_time:2    total_time:20
\tann.lee         (    1000) count:30     ave_time:10   total_time:300
\ta-very-long-user-name(    1001) count:10     ave_time:30   total_time:300
Pending RPC statistics
\tREQUEST_TERMINATE_JOB  ( 6011) count:3
\tREQUEST_PING           ( 1008) count:1
Pending RPCs
\t 1: REQUEST_TERMINATE_JOB  n[1-3]
";

/// The keys that other sdiag collectors use, in the order of their values in `SDIAG`: 1, 2, 3 and so on.
const COLLECTOR_KEYS: &str = "server_thread_count agent_queue_size dbd_agent_queue_size jobs_submitted jobs_started \
    jobs_completed jobs_canceled jobs_failed main_last_cycle main_max_cycle main_total_cycles main_mean_cycle \
    main_mean_depth_cycle main_cycles_per_minute main_last_queue_length bf_total_jobs_since_slurm_start \
    bf_total_jobs_since_cycle_start bf_total_cycles bf_last_cycle bf_max_cycle bf_queue_length bf_mean_cycle \
    bf_depth_mean bf_depth_mean_try bf_queue_length_mean bf_last_depth_cycle bf_last_depth_cycle_try";

/// Runs `sched` on a capture in which sdiag printed `sdiag`.
fn sched(sdiag: &str, flags: &[&str]) -> Ran {
    let home = Home::new();
    home.write("capture/sdiag.txt", sdiag);
    home.run(&[&["--from", "capture", "sched"], flags].concat())
        .exits(0)
}

/// The value that each key must have for `SDIAG`.
fn expected_values() -> BTreeMap<&'static str, u64> {
    let mut values = BTreeMap::from_iter(words(COLLECTOR_KEYS).into_iter().zip(1..));
    values.extend([
        ("main_exit_end_of_job_queue", 1234),
        ("rpc_type_REQUEST_NODE_INFO-count", 100),
        ("rpc_type_REQUEST_NODE_INFO-ave_time", 7),
        ("rpc_type_REQUEST_NODE_INFO-total_time", 700),
        ("rpc_user_root_count", 50),
        ("rpc_user_ann_lee_total_time", 300),
        ("rpc_user_a-very-long-user-name_ave_time", 30),
        ("rpc_user_users_count", 40),
        ("rpc_user_users_total_time", 600),
        ("rpc_user_users_ave_time", 15),
        ("rpc_pending_REQUEST_TERMINATE_JOB", 3),
        ("rpc_pending_global", 4),
    ]);
    values
}

#[test]
fn json_has_the_collectors_keys_at_its_top_level() {
    let stats = sched(SDIAG, &["--json"]).json();
    for (key, value) in expected_values() {
        assert_eq!(stats[key], value, "{key}");
    }
}

#[test]
fn graphite_has_the_same_keys_at_sdiags_own_time_and_no_dot_in_any() {
    let lines = sched(SDIAG, &["--graphite", "hpc.lab"]).stdout;
    for (key, value) in expected_values() {
        let line = format!("hpc.lab.slurmctld.stats.{key} {value} 1780315200\n");
        assert_has(&lines, &[&line]);
    }
    for line in lines.lines() {
        assert_eq!(line.matches('.').count(), 4, "{line}");
        assert_eq!(line.split(' ').count(), 3, "{line}");
    }
}

#[test]
fn a_saved_file_is_shown_at_sdiags_own_time_with_no_warning() {
    let home = Home::new();
    home.write("saved.txt", SDIAG);
    let ran = home.run(&["--from", "saved.txt", "sched"]).exits(0);
    assert_has(&ran.stdout, &["scheduler · 2026-06-01 12:00:00"]);
    assert_eq!(ran.stderr, "");
}

#[test]
fn a_mean_over_no_cycles_is_absent() {
    let no_cycles = SDIAG.replace("Total cycles: 18", "Total cycles: 0");
    let stats = sched(&no_cycles, &["--json"]).json();
    for key in [
        "bf_mean_cycle",
        "bf_depth_mean",
        "bf_depth_mean_try",
        "bf_queue_length_mean",
    ] {
        assert_eq!(stats.get(key), None, "{key}");
    }
    assert_eq!(stats["bf_total_cycles"], 0);
    assert_eq!(stats["main_mean_cycle"], 12);
}

#[test]
fn a_live_query_is_timed_and_asks_for_nothing_else() {
    let fake = Fake::new();
    let stats = fake.home.json(&["sched"]);
    assert!(stats["stats_get_time"].as_f64().unwrap() > 0.0);
    assert_has(
        &fake.home.run(&["sched", "--graphite", "x"]).stdout,
        &["x.slurmctld.stats.stats_get_time "],
    );
    assert!(fake.calls(Query::Nodes).is_empty());
}

#[test]
fn a_backfill_that_never_reaches_the_end_of_the_queue_is_put_in_words() {
    assert_has(&sched(SDIAG, &[]).stdout, &["Nothing looks unhealthy"]);
    let cut_short = SDIAG
        .replace("queue: 18", "queue: 0")
        .replace("bf_max_job_test: 0", "bf_max_job_test: 18");
    assert_has(
        &sched(&cut_short, &[]).stdout,
        &["end of the queue in 0 of 18 cycles", "bf_max_job_test"],
    );
}

/// `SDIAG` as parsed this many `minutes` later, with `old` replaced by `new`.
fn stats_after(minutes: u64, old: &str, new: &str) -> SchedulerStats {
    let time = 1_780_315_200 + 60 * minutes;
    let text = SDIAG
        .replace("1780315200", &time.to_string())
        .replace(old, new);
    sdiag::parse(&text, &Zone::default()).unwrap()
}

#[test]
fn rates_are_taken_between_polls_and_never_across_a_reset() {
    let mut recent = Recent::default();
    // The count falls at minute 3, as it does when someone resets sdiag's counters.
    for (minutes, count, expected) in [
        (0, 100, None),
        (2, 160, Some(30.0)),
        (3, 5, None),
        (4, 15, Some(10.0)),
    ] {
        recent.record(&stats_after(
            minutes,
            "count:100",
            &format!("count:{count}"),
        ));
        let per_minute = recent.rates().map(|rates| rates.rpc_types[0].per_minute);
        assert_eq!(per_minute, expected, "at minute {minutes}");
    }
}

#[test]
fn a_growing_agent_queue_is_a_concern() {
    let polls = [
        stats_after(0, "size:     2", "size: 10"),
        stats_after(1, "size:     2", "size: 20"),
        stats_after(2, "size:     2", "size: 30"),
        stats_after(3, "size:     2", "size: 40"),
    ];
    let mut recent = Recent::default();
    for stats in &polls {
        recent.record(stats);
    }
    let expected = Concern::AgentQueue(Backlog {
        size: 40,
        is_growing: true,
    });
    assert_eq!(concerns::find(&polls[3], &recent), [expected]);
}
