//! A stretch of time laid along a row of cells, with labels at round times.

use crate::model::{Time, Zone};

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// The seconds that may lie between two labels.
const STEPS: [i64; 19] = [
    1,
    5,
    15,
    30,
    MINUTE,
    2 * MINUTE,
    5 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    7 * DAY,
    28 * DAY,
    364 * DAY,
];

/// The fewest cells from one label to the next.
const LABEL_ROOM: i64 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeAxis {
    pub start: Time,
    seconds: i64,
    pub width: usize,
}

/// A labelled time on the axis.
pub struct Tick {
    pub column: usize,
    pub at: Time,
    pub label: String,
}

impl TimeAxis {
    pub fn new(start: Time, seconds: i64, width: usize) -> Self {
        Self {
            start,
            seconds: seconds.max(1),
            width: width.max(1),
        }
    }

    pub fn end(self) -> Time {
        self.start.plus(self.seconds)
    }

    /// When `column` begins.
    pub fn time(self, column: usize) -> Time {
        self.start
            .plus(self.seconds * column as i64 / self.width as i64)
    }

    /// The column in which `time` falls: 0 before the start, and `width` after the end.
    pub fn column(self, time: Time) -> usize {
        let elapsed = time.since(self.start).clamp(0, self.seconds);
        (elapsed * self.width as i64 / self.seconds) as usize
    }

    /// The round times of `zone`'s clock for which there is room.
    pub fn ticks(self, zone: &Zone) -> Vec<Tick> {
        let least = self.seconds * LABEL_ROOM / self.width as i64;
        let step = STEPS
            .into_iter()
            .find(|step| *step > least)
            .unwrap_or(least);
        let on_the_clock = |time: Time| time.epoch() + i64::from(zone.offset_seconds(time));
        let mut at = self
            .start
            .plus((-on_the_clock(self.start)).rem_euclid(step));
        let mut ticks = Vec::new();
        while at < self.end() && ticks.len() < self.width {
            let pattern = if step >= 7 * DAY {
                "%-d %b"
            } else if step >= DAY {
                "%a %-d"
            } else if on_the_clock(at) % DAY == 0 {
                "%a"
            } else if step < MINUTE {
                "%H:%M:%S"
            } else {
                "%H:%M"
            };
            ticks.push(Tick {
                column: self.column(at),
                at,
                label: zone.format(at, pattern),
            });
            at = at.plus(step);
        }
        ticks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_fall_on_round_hours_of_the_local_clock() {
        let half_past_ten = Time::from_epoch(5 * HOUR);
        let axis = TimeAxis::new(half_past_ten, DAY, 48);
        let india = Zone::new(None, 19_800);
        let ticks = axis.ticks(&india);
        let labels: Vec<_> = ticks.iter().map(|it| (it.column, &*it.label)).collect();
        assert_eq!(
            labels,
            [(3, "12:00"), (15, "18:00"), (27, "Fri"), (39, "06:00")]
        );
    }
}
