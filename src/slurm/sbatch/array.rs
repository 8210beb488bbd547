//! The value of `--array`, as Slurm's `slurm_parse_array_tok` reads it.

use super::error::ValueError;
use crate::model::{
    ArrayRequest, MAX_ARRAY_TASKS,
    text::{IndexRange, index_ranges},
};

/// `MaxArraySize` cannot be set above one more than this.
const HIGHEST_INDEX: u64 = 4_000_000;

/// Reads `0-15`, `1,3,5,`, `[0-4]` or `0-99:2%4`. An empty value asks for no array.
pub fn parse(value: &str) -> Result<Option<ArrayRequest>, ValueError> {
    if value.is_empty() {
        return Ok(None);
    }
    // An index may be given twice, and makes one task.
    let mut is_listed: Vec<bool> = Vec::new();
    let mut listed_with_repeats = 0;
    for entry in value.split(',').filter(|entry| !entry.is_empty()) {
        let range = entry
            .split('%')
            .next()
            .unwrap_or_default()
            .replace(['[', ']'], "");
        let IndexRange { first, last, step } = index_ranges(&range)
            .next()
            .flatten()
            .ok_or(ValueError::Array)?;
        if last > HIGHEST_INDEX {
            return Err(ValueError::ArrayIndexTooHigh);
        }
        listed_with_repeats += (last - first) / step + 1;
        if listed_with_repeats > MAX_ARRAY_TASKS.into() || step > HIGHEST_INDEX {
            return Err(ValueError::Array);
        }
        is_listed.resize(is_listed.len().max(last as usize + 1), false);
        for index in (first..=last).step_by(step as usize) {
            is_listed[index as usize] = true;
        }
    }
    if is_listed.is_empty() {
        return Err(ValueError::Array);
    }
    Ok(Some(ArrayRequest {
        text: value.into(),
        count: is_listed.iter().filter(|listed| **listed).count() as u32,
        highest_index: is_listed.len() as u32 - 1,
        throttle: throttle(value),
    }))
}

/// The number after `%`. Slurm takes 0, or anything that is no number, as no throttle.
fn throttle(value: &str) -> Option<u32> {
    let (_, after) = value.split_once('%')?;
    let digits = after.split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok().filter(|throttle| *throttle > 0)
}
