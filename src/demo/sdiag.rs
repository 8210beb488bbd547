//! The demo's scheduler statistics as `sdiag` prints them.

use std::f64::consts::TAU;

use super::{
    clock::{DAY, HOUR, daylight, latest, seeded},
    cluster::{USER, last_restart},
    job::Job,
};
use crate::model::{Time, Zone};

/// Name, number, calls per second and microseconds per call. Both tables add up to the same rate.
type Rpc = (&'static str, u32, f64, u64);

const RPC_TYPES: [Rpc; 9] = [
    ("REQUEST_PARTITION_INFO", 2009, 2.1, 140),
    ("REQUEST_JOB_INFO", 2003, 1.3, 2900),
    ("REQUEST_NODE_INFO", 2007, 0.8, 870),
    ("REQUEST_JOB_INFO_SINGLE", 2021, 0.7, 310),
    ("MESSAGE_EPILOG_COMPLETE", 6012, 0.5, 190),
    ("REQUEST_COMPLETE_BATCH_SCRIPT", 5018, 0.45, 520),
    ("REQUEST_SUBMIT_BATCH_JOB", 4003, 0.4, 1750),
    ("REQUEST_STATS_INFO", 2035, 0.1, 95),
    ("MESSAGE_NODE_REGISTRATION_STATUS", 1002, 0.05, 280),
];
const RPC_USERS: [Rpc; 7] = [
    ("gecko", 20417, 2.2, 1350),
    ("root", 0, 1.7, 390),
    ("lynx", 20233, 1.1, 1100),
    ("koala", 20561, 0.6, 980),
    (USER, 20600, 0.45, 910),
    ("marten", 20128, 0.25, 830),
    ("otter", 20342, 0.1, 760),
];

/// How many events happen between two times, at a rate that swings around `per_second`. The rate
/// never reaches 0, so the count never falls as `to` moves on.
fn count(per_second: f64, from: i64, to: i64) -> u64 {
    let seconds = (to - from) as f64 + lead(per_second, to) - lead(per_second, from);
    (per_second * seconds) as u64
}

/// How many seconds a counter is ahead at `time` of one that rises evenly. It rises fastest at
/// 15:00, with ripples whose length differs from counter to counter.
fn lead(per_second: f64, time: i64) -> f64 {
    let ripple = 200 + (per_second * 1000.0) as i64 % 170;
    wave(time - 15 * HOUR, DAY, 0.4) + wave(time, 23 * ripple, 0.15) + wave(time, ripple, 0.25)
}

/// A sine wave whose steepest slope is `slope`.
fn wave(time: i64, period: i64, slope: f64) -> f64 {
    let angle = time.rem_euclid(period) as f64 / period as f64 * TAU;
    slope * period as f64 / TAU * angle.sin()
}

/// How many microseconds the scheduler's cycle at `time` took, where the average is `mean`.
fn cycle_length(mean: u64, time: i64) -> u64 {
    let factor = 0.5 + 0.5 * daylight(time) + 0.6 * seeded(-1, time).f64();
    (mean as f64 * factor) as u64
}

fn rpc_table(rows: &[Rpc], name_width: usize, id_width: usize, now: i64) -> String {
    let mut table = String::new();
    for &(name, id, rate, each) in rows {
        let calls = 1 + count(rate, last_restart(now), now);
        let total = calls * each;
        table += &format!(
            "\t{name:<name_width$}({id:>id_width$}) count:{calls:<6} ave_time:{each:<6} total_time:{total}\n"
        );
    }
    table
}

/// `Fri Dec 25 03:03:12 2026 (1798167792)`: sdiag ignores `SLURM_TIME_FORMAT`.
fn date(epoch: i64) -> String {
    format!(
        "{} ({epoch})",
        Zone::default().format(Time::from_epoch(epoch), "%a %b %d %H:%M:%S %Y")
    )
}

/// All that `sdiag` prints at `now`, when the queue holds `jobs`.
pub fn print(jobs: &[Job], now: i64) -> String {
    let waiting_rows = jobs.iter().filter(|job| !job.is_running()).count();
    let sections = [
        header(now),
        job_counts(jobs, now),
        main_scheduler(waiting_rows, now),
        backfill(waiting_rows, now),
        rpcs(now),
    ];
    sections.concat()
}

/// Slurm resets most of its counters at midnight UTC.
fn midnight(now: i64) -> i64 {
    latest(now, DAY, 0)
}

fn count_today(per_second: f64, now: i64) -> u64 {
    count(per_second, midnight(now), now)
}

fn header(now: i64) -> String {
    let mut rng = seeded(-2, now / 5);
    format!(
        "*******************************************************
sdiag output at {at}
Data since      {since}
*******************************************************
Server thread count:  {threads}
RPC queue enabled:    0
Agent queue size:     0
Agent count:          {agents}
Agent thread count:   {agent_threads}
DBD Agent queue size: {dbd}

",
        at = date(now),
        since = date(midnight(now)),
        threads = rng.u32(2..=6),
        agents = now / 20 % 2,
        agent_threads = now / 20 % 2 * 3,
        dbd = rng.u32(0..=2),
    )
}

fn job_counts(jobs: &[Job], now: i64) -> String {
    let submitted = count_today(0.5, now);
    let waiting = jobs.iter().filter(|job| !job.is_running());
    let pending: u32 = waiting.map(Job::task_count).sum();
    format!(
        "Jobs submitted: {submitted}
Jobs started:   {started}
Jobs completed: {completed}
Jobs canceled:  {canceled}
Jobs failed:    {failed}

Job states ts:  {at}
Jobs pending:   {pending}
Jobs running:   {running}

",
        started = submitted * 96 / 100,
        completed = submitted * 92 / 100,
        canceled = count_today(0.02, now),
        failed = count_today(0.0005, now),
        at = date(now),
        running = jobs.iter().filter(|job| job.is_running()).count(),
    )
}

fn main_scheduler(waiting_rows: usize, now: i64) -> String {
    let elapsed = (now - midnight(now)) as u64;
    let reached_end = 1 + count_today(0.19, now);
    let hit_depth = count_today(0.004, now);
    let cycles = reached_end + hit_depth;
    let mean = 2300 + elapsed / 200;
    let per_minute = match elapsed / 60 {
        0 => String::new(),
        minutes => format!("\tCycles per minute: {}\n", cycles / minutes),
    };
    format!(
        "Main schedule statistics (microseconds):
\tLast cycle:   {last}
\tMax cycle:    {max}
\tTotal cycles: {cycles}
\tMean cycle:   {mean}
\tMean depth cycle:  17
{per_minute}\tLast queue length: {waiting_rows}

Main scheduler exit:
\tEnd of job queue:{reached_end:2}
\tHit default_queue_depth:{hit_depth:2}
\tHit sched_max_job_start: 0
\tBlocked on licenses: 0
\tHit max_rpc_cnt: 0
\tTimeout (max_sched_time): 0

",
        last = cycle_length(mean, latest(now, 5, 0)),
        max = 9000 + elapsed / 3600 * 1370,
    )
}

fn backfill(waiting_rows: usize, now: i64) -> String {
    let elapsed = (now - midnight(now)) as u64;
    let cycles = 1 + elapsed / 30;
    let interrupted = elapsed / 690;
    let reached_end = cycles - interrupted;
    let last_cycle_at = latest(now, 30, 0);
    let mean = 84_000 + elapsed / 5;
    format!(
        "Backfilling stats
\tTotal backfilled jobs (since last slurm start): {backfilled_ever}
\tTotal backfilled jobs (since last stats cycle start): {backfilled}
\tTotal backfilled heterogeneous job components: 0
\tTotal cycles: {cycles}
\tLast cycle when: {when}
\tLast cycle: {last}
\tMax cycle:  {max}
\tMean cycle: {mean}
\tLast depth cycle: {waiting_rows}
\tLast depth cycle (try sched): {tried}
\tDepth Mean: 17
\tDepth Mean (try depth): 12
\tLast queue length: {waiting_rows}
\tQueue length mean: 17
\tLast table size: {table}
\tMean table size: 14

Backfill exit
\tEnd of job queue:{reached_end:2}
\tHit bf_max_job_start: 0
\tHit bf_max_job_test: 0
\tSystem state changed:{interrupted:2}
\tHit table size limit (bf_node_space_size): 0
\tTimeout (bf_max_time): 0

",
        backfilled_ever = count(0.17, last_restart(now).min(midnight(now)), now),
        backfilled = count_today(0.17, now),
        when = date(last_cycle_at),
        last = cycle_length(mean, last_cycle_at),
        max = 190_000 + elapsed / 3600 * 9100,
        tried = waiting_rows.saturating_sub(5),
        table = waiting_rows.saturating_sub(3),
    )
}

fn rpcs(now: i64) -> String {
    format!(
        "Latency for 1000 calls to gettimeofday(): 24 microseconds

Remote Procedure Call statistics by message type
{types}
Remote Procedure Call statistics by user
{users}
Pending RPC statistics
\tNo pending RPCs
",
        types = rpc_table(&RPC_TYPES, 40, 5, now),
        users = rpc_table(&RPC_USERS, 16, 8, now),
    )
}
