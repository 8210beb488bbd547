//! The values of options, as sbatch reads them.

use std::ops::RangeInclusive;

use super::error::ValueError;
use crate::{
    model::{GPU, GresRequest, Mebibytes, Name, Per, TimeLimit, hostlist},
    slurm::{gres, values},
};

/// A whole number above 0.
pub fn count(value: &str) -> Result<u32, ValueError> {
    match value.parse() {
        Ok(0) | Err(_) => Err(ValueError::Count),
        Ok(count) => Ok(count),
    }
}

/// The smallest and the largest size that `--nodes` allows. Its value is `2`, `2-4`, or a list of
/// sizes such as `2,4,8` or `2-8:2`.
pub fn node_range(value: &str) -> Result<RangeInclusive<u32>, ValueError> {
    let mut smallest = u32::MAX;
    let mut largest = 0;
    for entry in value.split(',') {
        let without_step = entry.split(':').next().unwrap_or_default();
        let (low, high) = without_step
            .split_once('-')
            .unwrap_or((without_step, without_step));
        let low = node_count(low)?;
        let high = node_count(high)?;
        if low > high {
            return Err(ValueError::BackwardRange);
        }
        smallest = smallest.min(low);
        largest = largest.max(high);
    }
    Ok(smallest..=largest)
}

/// Unlike the other counts, that of nodes may have a suffix such as `k`.
fn node_count(value: &str) -> Result<u32, ValueError> {
    match values::count(value).map(u32::try_from) {
        Some(Ok(count)) if count > 0 => Ok(count),
        _ => Err(ValueError::Count),
    }
}

/// An amount of memory or disk space.
pub fn size(value: &str) -> Result<Mebibytes, ValueError> {
    // `Mebibytes` also reads fractions, spaces, `GiB` and petabytes, which sbatch refuses.
    if value.contains(['.', ' ', 'i', 'I', 'p', 'P']) {
        return Err(ValueError::Size);
    }
    value.parse().map_err(|_| ValueError::Size)
}

/// A time limit. For sbatch, 0 means no limit.
pub fn time(value: &str) -> Result<TimeLimit, ValueError> {
    match values::limit(value) {
        Some(TimeLimit::Minutes(0)) => Ok(TimeLimit::Unlimited),
        Some(limit) => Ok(limit),
        None => Err(ValueError::Time),
    }
}

/// A hostlist, or `None` if it names no node.
pub fn nodes(value: &str) -> Result<Option<Name>, ValueError> {
    if hostlist::count(value)? == 0 {
        return Ok(None);
    }
    Ok(Some(value.into()))
}

/// The `NAME[:MODEL][:COUNT]` entries of `--gres`.
pub fn gres(value: &str, per: Per) -> Result<Vec<GresRequest>, ValueError> {
    let mut asks = Vec::new();
    for entry in entries(value) {
        if !matches!(words_before_count(entry), Some(1 | 2)) {
            return Err(ValueError::Gres);
        }
        asks.extend(gres::asks(entry, per));
    }
    Ok(asks)
}

/// The `[MODEL:]COUNT` entries of `--gpus` and its kin.
pub fn gpus(value: &str, per: Per) -> Result<Vec<GresRequest>, ValueError> {
    let mut asks = Vec::new();
    for entry in entries(value) {
        if !matches!(words_before_count(entry), Some(0 | 1)) {
            return Err(ValueError::Gpus);
        }
        asks.extend(gres::asks(&format!("{GPU}:{entry}"), per));
    }
    Ok(asks)
}

fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .filter(|entry| !entry.eq_ignore_ascii_case("none"))
}

/// How many words a GRES entry has apart from its count: 2 for `gpu:a100:4` and for `gpu:a100`.
/// Returns `None` if a word or the count is malformed.
fn words_before_count(entry: &str) -> Option<usize> {
    let entry = entry
        .strip_prefix("gres:")
        .or(entry.strip_prefix("gres/"))
        .unwrap_or(entry);
    let words: Vec<&str> = entry.split([':', '=']).collect();
    if words
        .iter()
        .any(|word| word.is_empty() || word.contains([' ', '(', '/']))
    {
        return None;
    }
    let last = words.last()?;
    if values::count(last).is_some() {
        return Some(words.len() - 1);
    }
    let is_fractional_or_negative = last.parse::<f64>().is_ok();
    if is_fractional_or_negative {
        return None;
    }
    Some(words.len())
}
