//! `SLURMFRAG_DEMO_TIME`, which makes the demo show the same cluster on every run.

use std::{env, ops::Range};

use super::failure::Failure;
use crate::{
    history::when::{self, Edge},
    model::Zone,
    source::{now, start_clock_at},
};

const VARIABLE: &str = "SLURMFRAG_DEMO_TIME";
/// The demo derives its job ids from the time, and is tested on these years.
const YEARS: Range<i16> = 2000..2100;

/// Starts the clock at the time in the variable, if it is set.
pub fn set_clock() -> Result<(), Failure> {
    let text = env::var_os(VARIABLE).unwrap_or_default();
    if text.is_empty() {
        return Ok(());
    }
    let zone = Zone::local();
    let time = when::parse(&text.to_string_lossy(), now(), &zone, Edge::Start)
        .map_err(|cause| Failure::usage(format!("{VARIABLE}: {cause}")))?;
    if !YEARS.contains(&zone.at(time).year()) {
        let Range { start, end } = YEARS;
        return Err(Failure::usage(format!(
            "{VARIABLE}: the time must be between the years {start} and {end}"
        )));
    }
    start_clock_at(time);
    Ok(())
}
