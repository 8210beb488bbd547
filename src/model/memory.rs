//! Amounts of memory, in Slurm's unit.

use std::{fmt, iter::Sum, ops, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
        Self(gib.saturating_mul(1024))
    }

    /// Whole GiB, rounded down.
    pub const fn gib(self) -> u64 {
        self.0 / 1024
    }

    /// The exact amount as sbatch takes it: `400G` or `4000M`.
    pub fn exact(self) -> String {
        match self.0 {
            0 => "0".into(),
            mib if mib % 1024 == 0 => format!("{}G", mib / 1024),
            mib => format!("{mib}M"),
        }
    }
}

/// A rounded figure for people. It rounds down, so it never promises memory that is not there.
/// `{:#}` rounds to the nearest, for amounts that are not on offer.
impl fmt::Display for Mebibytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 < 1024 {
            let unit = if self.0 == 0 { "" } else { "M" };
            return f.pad(&format!("{}{unit}", self.0));
        }
        let (size, unit) = match self.0 {
            mib if mib < 2 << 20 => (1 << 10, 'G'),
            mib if mib < 1 << 30 => (1 << 20, 'T'),
            _ => (1 << 30, 'P'),
        };
        let shown = self
            .0
            .saturating_add(if f.alternate() { size / 20 } else { 0 });
        let (whole, tenth) = (shown / size, shown % size * 10 / size);
        if whole >= if unit == 'G' { 10 } else { 100 } || tenth == 0 {
            f.pad(&format!("{whole}{unit}"))
        } else {
            f.pad(&format!("{whole}.{tenth}{unit}"))
        }
    }
}

/// Reads `4000`, `125.50G`, `4 GiB` or `512mb`. A bare number is MiB; units are powers of 1024.
impl FromStr for Mebibytes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || format!("`{text}` is not an amount of memory, such as 4G or 512M");
        let text = text.trim();
        let digits = text
            .bytes()
            .take_while(|b| b.is_ascii_digit() || *b == b'.')
            .count();
        let (number, unit) = text.split_at(digits);
        let mut unit = unit.trim_start().bytes().map(|b| b.to_ascii_uppercase());
        let scale = match unit.next() {
            Some(b'K') => 1.0 / 1024.0,
            Some(b'M') | None => 1.0,
            Some(b'G') => 1024.0,
            Some(b'T') => 1024.0 * 1024.0,
            Some(b'P') => 1024.0 * 1024.0 * 1024.0,
            Some(_) => return Err(wrong()),
        };
        let tail = (unit.next(), unit.next(), unit.next());
        if !matches!(
            tail,
            (None, ..) | (Some(b'B'), None, _) | (Some(b'I'), Some(b'B'), None)
        ) {
            return Err(wrong());
        }
        let mib = (number.parse::<f64>().map_err(|_| wrong())? * scale).ceil();
        if mib > (1u64 << 50) as f64 {
            Err(wrong())
        } else {
            Ok(Self(mib as u64))
        }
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
