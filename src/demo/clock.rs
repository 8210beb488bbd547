//! Arithmetic on epoch seconds, and random numbers that depend only on the time.

use std::f64::consts::TAU;

use fastrand::Rng;

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// A generator that gives the same numbers whenever `stream` and `step` are the same.
pub fn seeded(stream: i64, step: i64) -> Rng {
    let seed = (stream << 40) ^ step;
    Rng::with_seed(seed.cast_unsigned()).fork()
}

/// The last time, up to `now`, of an event that happens `offset` seconds into every `period`.
pub fn latest(now: i64, period: i64, offset: i64) -> i64 {
    now - (now - offset).rem_euclid(period)
}

/// How busy the cluster's users are at `time`: from 0 at 03:00 UTC to 1 at 15:00.
pub fn daylight(time: i64) -> f64 {
    let part_of_day = (time - 3 * HOUR).rem_euclid(DAY) as f64 / DAY as f64;
    0.5 - 0.5 * (part_of_day * TAU).cos()
}
