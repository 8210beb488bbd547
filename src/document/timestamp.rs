//! Reads a document's `timestamp`.

use jiff::fmt::temporal::Pieces;

use super::read_error::ReadError;
use crate::model::{Time, Zone};

/// A time, and the zone of the clock that showed it.
pub struct Timestamp {
    pub time: Time,
    pub zone: Zone,
}

impl Timestamp {
    /// Reads RFC 3339. A time without an offset is taken to be in this machine's zone.
    pub fn parse(text: &str, zone_name: Option<&str>) -> Result<Self, ReadError> {
        Self::try_parse(text, zone_name).ok_or_else(|| ReadError::Timestamp(text.into()))
    }

    fn try_parse(text: &str, zone_name: Option<&str>) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        let clock = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        let Some(offset) = pieces.to_numeric_offset() else {
            let zone = Zone::local();
            let time = zone.resolve(clock)?;
            return Some(Self { time, zone });
        };
        Some(Self {
            time: offset.to_timestamp(clock).ok()?.into(),
            zone: Zone::new(zone_name, offset.seconds()),
        })
    }
}
