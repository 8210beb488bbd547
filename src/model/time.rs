//! Moments, time limits and the cluster's time zone.

use std::{borrow::Cow, fmt};

use jiff::{
    Timestamp, ZonedDateTime,
    tz::{Offset, TimeZone},
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Name;

/// Seconds since 1970, at most the start of year 9999. In JSON it is RFC 3339 text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// Later than anything that happens.
    pub const NEVER: Self = Self(253_370_764_800);

    /// A value outside the range of a `Time` becomes the nearest one inside it.
    pub fn from_epoch(seconds: i64) -> Self {
        Self(seconds.clamp(0, Self::NEVER.0))
    }

    pub const fn epoch(self) -> i64 {
        self.0
    }

    /// The moment `seconds` later, or earlier if `seconds` is negative.
    pub fn plus(self, seconds: i64) -> Self {
        Self::from_epoch(self.0.saturating_add(seconds))
    }

    /// Seconds from `earlier` to this moment; negative when this one comes first.
    pub const fn since(self, earlier: Self) -> i64 {
        self.0 - earlier.0
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_second(self.0).unwrap_or_default()
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self::from_epoch(timestamp.as_second())
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // `+00:00` rather than `Z`, which Python's `fromisoformat` refuses before 3.11.
        serializer.collect_str(&self.timestamp().display_with_offset(Offset::UTC))
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Timestamp::deserialize(deserializer).map(Self::from)
    }
}

impl JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date-time"})
    }
}

/// A time limit in minutes, Slurm's own resolution. In JSON, a number or `"unlimited"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TimeLimit {
    Minutes(u32),
    Unlimited,
}

impl TimeLimit {
    /// When a job with this limit that starts at `start` is ended.
    pub fn end(self, start: Time) -> Time {
        match self {
            Self::Minutes(minutes) => start.plus(i64::from(minutes) * 60),
            Self::Unlimited => Time::NEVER,
        }
    }
}

/// Prints the limit as sbatch takes it: `5:00:00`, `2-00:00:00` or `UNLIMITED`.
impl fmt::Display for TimeLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Minutes(total) = *self else {
            return f.write_str("UNLIMITED");
        };
        let days = total / (24 * 60);
        let hours = total / 60 % 24;
        let minutes = total % 60;
        if days == 0 {
            write!(f, "{hours}:{minutes:02}:00")
        } else {
            write!(f, "{days}-{hours:02}:{minutes:02}:00")
        }
    }
}

impl Serialize for TimeLimit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Minutes(minutes) => serializer.serialize_u32(minutes),
            Self::Unlimited => serializer.serialize_str("unlimited"),
        }
    }
}

impl<'de> Deserialize<'de> for TimeLimit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Written {
            Minutes(u32),
            Word(Name),
        }
        match Written::deserialize(deserializer)? {
            Written::Minutes(minutes) => Ok(Self::Minutes(minutes)),
            Written::Word(word) if word == "unlimited" => Ok(Self::Unlimited),
            Written::Word(_) => Err(de::Error::custom(
                "a time limit is minutes or \"unlimited\"",
            )),
        }
    }
}

impl JsonSchema for TimeLimit {
    fn schema_name() -> Cow<'static, str> {
        "Limit".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"description": "Minutes", "anyOf": [{"type": "integer"}, {"const": "unlimited"}]})
    }
}

/// The time zone of the host that ran the Slurm commands.
#[derive(Clone, Debug, PartialEq)]
pub struct Zone(TimeZone);

impl Default for Zone {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

impl Zone {
    /// The time zone of this machine.
    pub fn local() -> Self {
        Self(TimeZone::system())
    }

    /// The zone called `name` if this machine knows it, else a fixed offset from UTC.
    pub fn new(name: Option<&str>, offset_seconds: i32) -> Self {
        if let Some(name) = name
            && let Ok(zone) = TimeZone::get(name)
        {
            return Self(zone);
        }
        let offset = Offset::from_seconds(offset_seconds).unwrap_or(Offset::UTC);
        Self(TimeZone::fixed(offset))
    }

    /// The zone's IANA name, such as `Europe/Zurich`. A fixed offset has none.
    pub fn name(&self) -> Option<&str> {
        self.0.iana_name()
    }

    /// How far this zone's clocks are ahead of UTC at `time`.
    pub fn offset_seconds(&self, time: Time) -> i32 {
        self.0.to_offset(time.timestamp()).seconds()
    }

    /// What calendars and clocks in this zone show at `time`.
    pub fn at(&self, time: Time) -> ZonedDateTime {
        time.timestamp().to_zoned_datetime(self.0.clone())
    }

    /// The moment at which clocks in this zone show `clock`.
    pub fn resolve(&self, clock: jiff::civil::DateTime) -> Option<Time> {
        self.0.to_timestamp(clock).ok().map(Time::from)
    }

    /// `time` as RFC 3339 text, with this zone's offset.
    pub fn rfc3339(&self, time: Time) -> String {
        let timestamp = time.timestamp();
        timestamp
            .display_with_offset(self.0.to_offset(timestamp))
            .to_string()
    }

    /// `time` in this zone, written by a `strftime` pattern.
    pub fn format(&self, time: Time, pattern: &str) -> String {
        self.at(time).strftime(pattern).to_string()
    }
}
