//! The values of options, as sbatch reads them.

use std::ops::RangeInclusive;

use super::error::ValueError;
use crate::{
    model::{GPU, GresBinding, GresRequest, Mebibytes, Name, Per, TimeLimit, hostlist},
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

/// What `--nice` takes off the priority. Like `strtoll`, Slurm reads what is no number as 0.
pub fn nice(value: &str) -> Result<i32, ValueError> {
    if value.is_empty() {
        return Ok(100);
    }
    let after_number = value
        .trim_start_matches(['+', '-'])
        .trim_start_matches(|c: char| c.is_ascii_digit());
    let number = &value[..value.len() - after_number.len()];
    if !number.ends_with(|c: char| c.is_ascii_digit()) {
        return Ok(0);
    }
    match number.parse::<i32>() {
        Ok(nice) if nice.unsigned_abs() <= 2_147_483_645 => Ok(nice),
        _ => Err(ValueError::Nice),
    }
}

/// What `--gres-flags` says of binding. Its other flags bear only on how tasks share the job's GPUs.
pub fn gres_binding(value: &str) -> Result<Option<GresBinding>, ValueError> {
    let mut binding = None;
    for flag in value.to_lowercase().split(',') {
        let wanted = match flag {
            "enforce-binding" => GresBinding::Enforce,
            "disable-binding" => GresBinding::Disable,
            "" | "allow-task-sharing" | "multiple-tasks-per-sharing" | "one-task-per-sharing" => {
                continue;
            }
            _ => return Err(ValueError::GresFlags),
        };
        if binding.is_some_and(|earlier| earlier != wanted) {
            return Err(ValueError::GresFlags);
        }
        binding = Some(wanted);
    }
    Ok(binding)
}

/// A comma list of names without its empty items, or `None` if it has no name.
pub fn names(value: &str) -> Option<Name> {
    let list = values::list(value).join(",");
    values::present(&list).map(Name::from)
}

/// The `NAME[:MODEL][:COUNT]` entries of `--gres`.
pub fn gres(value: &str, per: Per) -> Result<Vec<GresRequest>, ValueError> {
    let mut asks = Vec::new();
    for entry in entries(value) {
        match GresEntry::parse(entry) {
            Some(entry) if matches!(entry.words.len(), 1 | 2) => asks.extend(entry.requests(per)),
            _ => return Err(ValueError::Gres),
        }
    }
    Ok(asks)
}

/// The `[MODEL:]COUNT` entries of `--gpus` and its kin.
pub fn gpus(value: &str, per: Per) -> Result<Vec<GresRequest>, ValueError> {
    let mut asks = Vec::new();
    for entry in entries(value) {
        let mut entry = GresEntry::parse(entry).ok_or(ValueError::Gpus)?;
        if entry.words.len() > 1 {
            return Err(ValueError::Gpus);
        }
        entry.words.insert(0, GPU);
        asks.extend(entry.requests(per));
    }
    Ok(asks)
}

fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .filter(|entry| !entry.eq_ignore_ascii_case("none"))
}

/// One entry of a list of generic resources, such as `gpu:a100:4`.
struct GresEntry<'a> {
    /// What comes before the count.
    words: Vec<&'a str>,
    count: u64,
}

impl<'a> GresEntry<'a> {
    fn parse(entry: &'a str) -> Option<Self> {
        let entry = entry
            .strip_prefix("gres:")
            .or(entry.strip_prefix("gres/"))
            .unwrap_or(entry);
        let mut words: Vec<&str> = entry.split([':', '=']).collect();
        if words
            .iter()
            .any(|word| word.is_empty() || word.contains([' ', '(', '/']))
        {
            return None;
        }
        let last = words.last()?;
        if let Some(count) = gres_count(last) {
            words.pop();
            return Some(Self { words, count });
        }
        let is_fractional_or_negative = last.parse::<f64>().is_ok();
        if is_fractional_or_negative {
            return None;
        }
        Some(Self { words, count: 1 })
    }

    fn requests(&self, per: Per) -> Vec<GresRequest> {
        let plain = format!("{}:{}", self.words.join(":"), self.count);
        gres::asks(&plain, per).collect()
    }
}

/// A count with a suffix of Slurm's `suffix_mult`: `G` and `GiB` are powers of 1024, `GB` of 1000.
fn gres_count(word: &str) -> Option<u64> {
    let word = word.to_lowercase();
    let suffix = word.trim_start_matches(|c: char| c.is_ascii_digit());
    let number: u64 = word[..word.len() - suffix.len()].parse().ok()?;
    let Some((prefix, rest)) = suffix.split_at_checked(1) else {
        return word.parse().ok();
    };
    let base: u64 = match rest {
        "" | "ib" => 1024,
        "b" => 1000,
        _ => return None,
    };
    let power = 1 + "kmgtp".find(prefix)?;
    number.checked_mul(base.pow(power as u32))
}
