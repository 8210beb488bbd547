//! An advance reservation.

use std::collections::BTreeMap;

use jiff::{Span, civil::Weekday};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Name, Time, Zone, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reservation {
    pub name: Name,
    /// `null` when the time was printed in a form that names no year or day.
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub active: bool,
    /// A hostlist.
    pub nodes: Option<Name>,
    /// For a reservation of single cores: each node and how many.
    #[serde(skip_serializing_if = "is_default")]
    pub cores: Vec<(Name, u32)>,
    /// The GPUs that it sets aside beside single cores, over all its nodes.
    #[serde(skip_serializing_if = "is_default")]
    pub gpus: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub partition: Option<Name>,
    pub flags: Vec<Name>,
    /// A leading `-` shuts that name out.
    pub users: Vec<Name>,
    pub accounts: Vec<Name>,
    pub groups: Vec<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub qos: Vec<Name>,
    /// `AllowedPartitions`: the only partitions whose jobs may use it.
    #[serde(skip_serializing_if = "is_default")]
    pub allowed_partitions: Vec<Name>,
    /// Each license that it sets aside, and how many.
    #[serde(skip_serializing_if = "is_default")]
    pub licenses: BTreeMap<Name, u64>,
}

/// One of the periods in which a reservation is active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrence {
    pub start: Time,
    pub end: Time,
}

impl Reservation {
    /// Whether `Flags` lists `flag`, as scontrol spells it: `MAINT`, for example.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|set| set == flag)
    }

    /// Whether it always starts the same time from now. It then never begins, and only keeps jobs
    /// that are longer than that time off its nodes.
    pub fn floats(&self) -> bool {
        self.has_flag("TIME_FLOAT")
    }

    /// Whether it covers only some cores of its nodes.
    pub fn is_of_cores(&self) -> bool {
        !self.cores.is_empty()
    }

    /// Whether its jobs may use nodes that `other` reserves too. This follows `job_test_resv`.
    pub fn overrides(&self, other: &Self) -> bool {
        self.name == other.name
            || self.has_flag("MAINT")
            || (self.has_flag("OVERLAP") && !other.has_flag("MAINT"))
    }

    /// The period that Slurm shows, followed by all its repeats. Days are those of `zone`.
    pub fn occurrences(&self, zone: &Zone) -> impl Iterator<Item = Occurrence> {
        let shown = self.start.zip(self.end);
        let first = shown.map(|(start, end)| Occurrence { start, end });
        std::iter::successors(first, |last| self.repeat_after(*last, zone))
    }

    /// Follows `_advance_resv_time`, which goes by the day on which `last` ends.
    fn repeat_after(&self, last: Occurrence, zone: &Zone) -> Option<Occurrence> {
        if self.floats() {
            return None;
        }
        let step = if self.has_flag("HOURLY") {
            Span::new().hours(1)
        } else {
            Span::new().days(self.days_to_next(zone.at(last.end).weekday())?)
        };
        let advance = |time| zone.resolve(zone.at(time).datetime().checked_add(step).ok()?);
        let next = Occurrence {
            start: advance(last.start)?,
            end: advance(last.end)?,
        };
        (next.end > last.end).then_some(next)
    }

    /// `None` unless it repeats by the day.
    fn days_to_next(&self, today: Weekday) -> Option<i8> {
        if self.has_flag("DAILY") {
            Some(1)
        } else if self.has_flag("WEEKDAY") {
            Some(match today {
                Weekday::Friday => 3,
                Weekday::Saturday => 2,
                _ => 1,
            })
        } else if self.has_flag("WEEKEND") {
            Some(match today {
                Weekday::Saturday => 1,
                _ => today.until(Weekday::Saturday),
            })
        } else if self.has_flag("WEEKLY") {
            Some(7)
        } else {
            None
        }
    }
}
