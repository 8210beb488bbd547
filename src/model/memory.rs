//! Amounts of memory, in Slurm's unit.

use std::{fmt, iter::Sum, ops, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const GIB: u64 = 1 << 10;
const TIB: u64 = 1 << 20;
const PIB: u64 = 1 << 30;

/// The largest amount that text may stand for.
const MAX_PARSED: u64 = 1 << 50;

/// Memory in MiB. Arithmetic saturates, so no input makes it wrap or go negative.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(transparent)]
pub struct Mebibytes(pub u64);

impl Mebibytes {
    pub const ZERO: Self = Self(0);

    pub const fn from_gib(gib: u64) -> Self {
        Self(gib.saturating_mul(GIB))
    }

    /// Whole GiB, rounded down.
    pub const fn gib(self) -> u64 {
        self.0 / GIB
    }

    /// The exact amount as sbatch takes it: `400G` or `4000M`.
    pub fn exact(self) -> String {
        match self.0 {
            0 => "0".into(),
            mib if mib % GIB == 0 => format!("{}G", mib / GIB),
            mib => format!("{mib}M"),
        }
    }
}

/// A rounded figure for people. It rounds down, so it never promises memory that is not there.
/// `{:#}` rounds to the nearest, for amounts that are not on offer.
impl fmt::Display for Mebibytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit_size, unit) = match self.0 {
            0 => return f.pad("0"),
            mib if mib < GIB => return f.pad(&format!("{mib}M")),
            // Nodes are known by sizes such as 1500G, so T starts at 2T.
            mib if mib < 2 * TIB => (GIB, 'G'),
            mib if mib < PIB => (TIB, 'T'),
            _ => (PIB, 'P'),
        };
        let mut mib = self.0;
        if f.alternate() {
            let half_a_tenth = unit_size / 20;
            mib = mib.saturating_add(half_a_tenth);
        }
        let whole = mib / unit_size;
        let tenths = mib % unit_size * 10 / unit_size;
        let show_tenths_below = if unit_size == GIB { 10 } else { 100 };
        if tenths > 0 && whole < show_tenths_below {
            f.pad(&format!("{whole}.{tenths}{unit}"))
        } else {
            f.pad(&format!("{whole}{unit}"))
        }
    }
}

/// Text that is not an amount of memory.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not an amount of memory, such as 4G or 512M")]
pub struct ParseMemoryError {
    text: String,
}

/// Reads `4000`, `125.50G`, `4 GiB` or `512mb`. A bare number is MiB; units are powers of 1024.
impl FromStr for Mebibytes {
    type Err = ParseMemoryError;

    fn from_str(text: &str) -> Result<Self, ParseMemoryError> {
        parse_amount(text.trim()).ok_or_else(|| ParseMemoryError { text: text.into() })
    }
}

fn parse_amount(text: &str) -> Option<Mebibytes> {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number: f64 = text[..text.len() - unit.len()].parse().ok()?;
    let mib = (number * mebibytes_in(unit.trim_start())?).ceil();
    if mib > MAX_PARSED as f64 {
        return None;
    }
    Some(Mebibytes(mib as u64))
}

/// How many MiB one `unit` is. `G`, `GB` and `GiB` are the same, in any letter case.
fn mebibytes_in(unit: &str) -> Option<f64> {
    if unit.is_empty() {
        return Some(1.0);
    }
    let (prefix, suffix) = unit.split_at_checked(1)?;
    if !["", "B", "iB"]
        .iter()
        .any(|known| suffix.eq_ignore_ascii_case(known))
    {
        return None;
    }
    match prefix {
        "K" | "k" => Some(1.0 / 1024.0),
        "M" | "m" => Some(1.0),
        "G" | "g" => Some(GIB as f64),
        "T" | "t" => Some(TIB as f64),
        "P" | "p" => Some(PIB as f64),
        _ => None,
    }
}

impl ops::Add for Mebibytes {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl ops::AddAssign for Mebibytes {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl ops::Sub for Mebibytes {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl ops::Mul<u64> for Mebibytes {
    type Output = Self;
    fn mul(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count))
    }
}

impl Sum for Mebibytes {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, ops::Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_slurms_and_peoples_spellings() {
        for (text, mib) in [
            ("0", 0),
            ("4000", 4000),
            ("125.50G", 128_512),
            ("4 GiB", 4096),
            ("512mb", 512),
            ("1K", 1),
        ] {
            assert_eq!(text.parse(), Ok(Mebibytes(mib)), "{text}");
        }
        for text in ["", "G", "-1", "4X", "4GG", "1e9", "99999999999999999999T"] {
            assert!(text.parse::<Mebibytes>().is_err(), "{text}");
        }
    }

    #[test]
    fn shown_amounts_round_down() {
        let shown =
            [0, 512, 4000, 1_024_000, 1_536_000, 7_168_000].map(|mib| Mebibytes(mib).to_string());
        assert_eq!(shown, ["0", "512M", "3.9G", "1000G", "1500G", "6.8T"]);
    }
}
