//! The demo's scheduler statistics as `sdiag` prints them.

use std::f64::consts::TAU;

use super::{DAY, HOUR, USER, cluster::last_restart, daylight, job::Job, latest, seeded};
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

/// The events between two times, at a rate that swings around `per_second` but never stops.
fn count(per_second: f64, from: i64, to: i64) -> u64 {
    let swing = |at: i64, period: i64, depth: f64| {
        depth * period as f64 / TAU * (at.rem_euclid(period) as f64 / period as f64 * TAU).sin()
    };
    // Busiest at 15:00, with ripples that differ from counter to counter.
    let ripple = 200 + (per_second * 1000.0) as i64 % 170;
    let lead = |at| {
        swing(at - 15 * HOUR, DAY, 0.4) + swing(at, 23 * ripple, 0.15) + swing(at, ripple, 0.25)
    };
    (per_second * ((to - from) as f64 + lead(to) - lead(from))) as u64
}

fn rpc_table(rows: &[Rpc], width: usize, digits: usize, now: i64) -> String {
    let line = |&(name, id, rate, each): &Rpc| {
        let count = 1 + count(rate, last_restart(now), now);
        format!(
            "\t{name:<width$}({id:>digits$}) count:{count:<6} ave_time:{each:<6} total_time:{}\n",
            count * each
        )
    };
    rows.iter().map(line).collect()
}

/// `Fri Dec 25 03:03:12 2026 (1798167792)`: sdiag ignores `SLURM_TIME_FORMAT`.
fn date(epoch: i64) -> String {
    format!(
        "{} ({epoch})",
        Zone::default().format(Time::from_epoch(epoch), "%a %b %d %H:%M:%S %Y")
    )
}

pub fn print(jobs: &[Job], now: i64) -> String {
    let midnight = latest(now, DAY, 0);
    let (elapsed, today) = ((now - midnight) as u64, |rate| count(rate, midnight, now));
    let waiting = || jobs.iter().filter(|job| job.reason.is_some());
    let pending: u32 = waiting()
        .map(|job| job.array.as_ref().map_or(1, |array| array.tasks))
        .sum();
    let rows = waiting().count();

    let (main_end, main_depth) = (1 + today(0.19), today(0.004));
    let (bf_end, bf_changed) = (1 + elapsed / 30 - elapsed / 690, elapsed / 690);
    let bf_when = latest(now, 30, 0);
    let cycle = |mean: u64, at: i64| {
        (mean as f64 * (0.5 + 0.5 * daylight(at) + 0.6 * seeded(-1, at).f64())) as u64
    };
    let (main_mean, bf_mean) = (2300 + elapsed / 200, 84_000 + elapsed / 5);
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

Jobs submitted: {submitted}
Jobs started:   {started}
Jobs completed: {completed}
Jobs canceled:  {canceled}
Jobs failed:    {failed}

Job states ts:  {at}
Jobs pending:   {pending}
Jobs running:   {running}

Main schedule statistics (microseconds):
\tLast cycle:   {main_last}
\tMax cycle:    {main_max}
\tTotal cycles: {main_cycles}
\tMean cycle:   {main_mean}
\tMean depth cycle:  17
{per_minute}\tLast queue length: {rows}

Main scheduler exit:
\tEnd of job queue:{main_end:2}
\tHit default_queue_depth:{main_depth:2}
\tHit sched_max_job_start: 0
\tBlocked on licenses: 0
\tHit max_rpc_cnt: 0
\tTimeout (max_sched_time): 0

Backfilling stats
\tTotal backfilled jobs (since last slurm start): {backfilled_ever}
\tTotal backfilled jobs (since last stats cycle start): {backfilled}
\tTotal backfilled heterogeneous job components: 0
\tTotal cycles: {bf_cycles}
\tLast cycle when: {bf_date}
\tLast cycle: {bf_last}
\tMax cycle:  {bf_max}
\tMean cycle: {bf_mean}
\tLast depth cycle: {rows}
\tLast depth cycle (try sched): {tried}
\tDepth Mean: 17
\tDepth Mean (try depth): 12
\tLast queue length: {rows}
\tQueue length mean: 17
\tLast table size: {table}
\tMean table size: 14

Backfill exit
\tEnd of job queue:{bf_end:2}
\tHit bf_max_job_start: 0
\tHit bf_max_job_test: 0
\tSystem state changed:{bf_changed:2}
\tHit table size limit (bf_node_space_size): 0
\tTimeout (bf_max_time): 0

Latency for 1000 calls to gettimeofday(): 24 microseconds

Remote Procedure Call statistics by message type
{types}
Remote Procedure Call statistics by user
{users}
Pending RPC statistics
\tNo pending RPCs
",
        at = date(now),
        since = date(midnight),
        threads = rng.u32(2..=6),
        agents = now / 20 % 2,
        agent_threads = now / 20 % 2 * 3,
        dbd = rng.u32(0..=2),
        submitted = today(0.5),
        started = today(0.5) * 96 / 100,
        completed = today(0.5) * 92 / 100,
        canceled = today(0.02),
        failed = today(0.0005),
        running = jobs.len() - rows,
        main_last = cycle(main_mean, latest(now, 5, 0)),
        main_max = 9000 + elapsed / 3600 * 1370,
        main_cycles = main_end + main_depth,
        per_minute = match elapsed / 60 {
            0 => String::new(),
            minutes => format!(
                "\tCycles per minute: {}\n",
                (main_end + main_depth) / minutes
            ),
        },
        backfilled_ever = count(0.17, last_restart(now).min(midnight), now),
        backfilled = today(0.17),
        bf_cycles = bf_end + bf_changed,
        bf_date = date(bf_when),
        bf_last = cycle(bf_mean, bf_when),
        bf_max = 190_000 + elapsed / 3600 * 9100,
        tried = rows.saturating_sub(5),
        table = rows.saturating_sub(3),
        types = rpc_table(&RPC_TYPES, 40, 5, now),
        users = rpc_table(&RPC_USERS, 16, 8, now),
    )
}
