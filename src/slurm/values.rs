//! The small values that several commands print alike.

use crate::model::{
    JobDefaults, Mebibytes, MemoryRequest, Name, Time, TimeLimit, Zone,
    text::{IndexRange, index_ranges},
};

/// `None` for Slurm's placeholders.
pub fn present(value: &str) -> Option<&str> {
    (!matches!(value, "" | "(null)" | "N/A")).then_some(value)
}

/// The items of a comma-separated list.
pub fn list(value: &str) -> Vec<Name> {
    // A list that grows by itself takes room for four, and most of a node's lists are shorter.
    let mut names = Vec::with_capacity(value.bytes().filter(|&byte| byte == b',').count() + 1);
    let items = value.split(',').map(str::trim);
    names.extend(items.filter(|item| !item.is_empty()).map(Name::from));
    names
}

/// Epoch seconds, or Slurm's default `2026-01-02T03:04:05` in `zone`. The relative formats
/// (`9 Mar 08:00`) do not say enough and give `None`.
pub fn time(value: &str, zone: &Zone) -> Option<Time> {
    match value.parse::<i64>() {
        Ok(epoch) => (epoch >= 100_000_000).then(|| Time::from_epoch(epoch)),
        Err(_) if value.contains('T') => zone.resolve(value.parse().ok()?),
        Err(_) => None,
    }
}

/// `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M`, `D-H:M:S` or `UNLIMITED`, rounded up to minutes.
pub fn limit(value: &str) -> Option<TimeLimit> {
    if ["UNLIMITED", "INFINITE", "-1"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word))
    {
        return Some(TimeLimit::Unlimited);
    }
    let minutes = u32::try_from(seconds(value)?.div_ceil(60)).ok()?;
    Some(TimeLimit::Minutes(minutes))
}

/// A length of time in any of the forms of a [`limit`] but `UNLIMITED`.
pub fn seconds(value: &str) -> Option<u64> {
    let (days, clock) = match value.split_once('-') {
        Some((days, clock)) => (Some(unsigned(days)?), clock),
        None => (None, value),
    };
    let units: &[u64] = match clock.split(':').count() {
        4.. => return None,
        1 | 2 if days.is_none() => &[60, 1],
        _ => &[3600, 60, 1],
    };
    let mut seconds = days.unwrap_or(0) * 86_400;
    for (part, unit) in clock.split(':').zip(units) {
        seconds += unsigned(part)? * unit;
    }
    Some(seconds)
}

/// A number of 32 bits at most, without the `+` that Rust would accept.
fn unsigned(digits: &str) -> Option<u64> {
    if digits.starts_with('+') {
        return None;
    }
    digits.parse::<u32>().ok().map(u64::from)
}

/// A count with an optional K, M, G, T or P, in powers of 1024.
pub fn count(value: &str) -> Option<u64> {
    let digits = value.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let power = match &value[digits.len()..] {
        "" => 0,
        suffix => {
            1 + ["K", "M", "G", "T", "P"]
                .iter()
                .position(|known| suffix.eq_ignore_ascii_case(known))?
        }
    };
    digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}

/// How many indexes a list such as `0,2-3` or `1-99:7` stands for.
pub fn index_count(value: &str) -> Option<u64> {
    let mut count = 0u64;
    for range in index_ranges(value) {
        let IndexRange { first, last, step } = range?;
        count = count
            .saturating_add((last - first) / step)
            .saturating_add(1);
    }
    Some(count)
}

/// The value of `key` in a list such as `cpu=4,mem=8G,gres/gpu=1`.
pub fn keyed<'a>(list: &'a str, key: &str) -> Option<&'a str> {
    list.split(',')
        .find_map(|entry| entry.strip_prefix(key)?.strip_prefix('='))
}

/// The defaults and ceilings that partitions and the cluster print under the same keys.
pub fn job_defaults<'a>(get: impl Fn(&str) -> Option<&'a str>) -> JobDefaults {
    let memory = |key: &str| get(key)?.parse().ok().filter(|mib| *mib > 0).map(Mebibytes);
    let pair = |per_cpu, per_node| {
        memory(per_cpu)
            .map(MemoryRequest::Cpu)
            .or(memory(per_node).map(MemoryRequest::Node))
    };
    let per_gpu = |key| keyed(get("JobDefaults")?, key);
    JobDefaults {
        memory: pair("DefMemPerCPU", "DefMemPerNode"),
        max_memory: pair("MaxMemPerCPU", "MaxMemPerNode"),
        cpus_per_gpu: per_gpu("DefCpuPerGPU").and_then(|cpus| cpus.parse().ok()),
        memory_per_gpu: per_gpu("DefMemPerGPU").and_then(|memory| memory.parse().ok()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_limits_in_every_spelling() {
        for (text, minutes) in [
            ("90", 90),
            ("30:01", 31),
            ("5:00:00", 300),
            ("1-2", 1560),
            ("1-2:30", 1590),
            ("2-00:00:00", 2880),
        ] {
            assert_eq!(limit(text), Some(TimeLimit::Minutes(minutes)), "{text}");
        }
        assert_eq!(limit("unlimited"), Some(TimeLimit::Unlimited));
        for text in ["", "NOT_SET", "5h", "1:2:3:4", "-5", "1-", "4294967295-0"] {
            assert_eq!(limit(text), None, "{text}");
        }
    }

    #[test]
    fn array_indexes_are_counted_with_their_steps() {
        for (text, count) in [
            ("0-999", 1000),
            ("60-89,91-94", 34),
            ("0-98:7", 15),
            ("7", 1),
        ] {
            assert_eq!(index_count(text), Some(count), "{text}");
        }
        assert_eq!(index_count("1-9:0"), None);
    }

    #[test]
    fn times_without_a_date_are_unknown() {
        let zone = Zone::new(None, 3600);
        assert_eq!(
            time("2026-01-01T01:00:00", &zone),
            Some(Time::from_epoch(1_767_225_600))
        );
        assert_eq!(
            ["9", "08:30:00", "Unknown", "None"].map(|text| time(text, &zone)),
            [None; 4]
        );
    }
}
