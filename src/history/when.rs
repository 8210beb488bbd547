//! Times as people type them.

use jiff::civil;

use crate::model::{Time, Zone, text::excerpt};

/// Which end of a day or minute a time without its smaller units stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Start,
    End,
}

/// Reads `24h`, `3 days ago`, `yesterday`, `yesterday 22:00`, `18:30`, `2026-12-24`, a date with
/// a time, or RFC 3339. Clock times are in `zone`.
pub fn parse(text: &str, now: Time, zone: &Zone, edge: Edge) -> Result<Time, String> {
    if text
        .split(|c: char| !c.is_alphabetic())
        .any(|unit| unit == "M")
    {
        return Err(format!(
            "`{}` could be minutes or months; write m or mo",
            excerpt(text)
        ));
    }
    let lower = text.trim().to_lowercase();
    let time = match lower.as_str() {
        "now" => Some(now),
        lower => ago(lower, now)
            .or_else(|| text.trim().parse::<jiff::Timestamp>().ok().map(Time::from))
            .or_else(|| on_the_clock(lower, now, zone, edge)),
    };
    time.ok_or_else(|| {
        format!(
            "`{}` is not a time; try 24h, 7d, yesterday, 2026-12-24 or \"2026-12-24 18:00\"",
            excerpt(text)
        )
    })
}

fn ago(text: &str, now: Time) -> Option<Time> {
    let mut rest = text
        .trim_start_matches("now")
        .trim_start_matches('-')
        .trim_end_matches("ago")
        .trim();
    let mut seconds = 0.0;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let tail = tail.trim_start();
        let (unit, tail) = tail.split_at(
            tail.find(|c: char| !c.is_alphabetic())
                .unwrap_or(tail.len()),
        );
        let unit = match unit {
            "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
            "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86_400.0,
            "w" | "week" | "weeks" => 7.0 * 86_400.0,
            "mo" | "month" | "months" => 30.0 * 86_400.0,
            "y" | "year" | "years" => 365.0 * 86_400.0,
            _ => return None,
        };
        seconds += number.parse::<f64>().ok()? * unit;
        rest = tail.trim_start();
        if rest.is_empty() {
            return Some(now.plus(-seconds as i64));
        }
    }
}

fn on_the_clock(text: &str, now: Time, zone: &Zone, edge: Edge) -> Option<Time> {
    let today = zone.at(now).date();
    let date = |word: &str| match word {
        "today" => Some(today),
        "yesterday" => today.yesterday().ok(),
        _ => ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d"]
            .iter()
            .find_map(|format| {
                civil::Date::strptime(format, word)
                    .ok()
                    .filter(|date| date.year() >= 1970)
            }),
    };
    let clock = |word: &str| {
        ["%H:%M:%S", "%H:%M"]
            .iter()
            .find_map(|format| civil::Time::strptime(format, word).ok())
    };
    if let Some(date) = date(text) {
        return match edge {
            Edge::Start => zone.resolve(date.at(0, 0, 0, 0)),
            Edge::End => zone.resolve(date.at(23, 59, 59, 0)),
        };
    }
    if let Some(clock) = clock(text) {
        // The last time that the clock showed it.
        return zone
            .resolve(today.to_datetime(clock))
            .filter(|time| *time <= now)
            .or_else(|| zone.resolve(today.yesterday().ok()?.to_datetime(clock)));
    }
    let (day, time) = text.rsplit_once([' ', 't'])?;
    zone.resolve(date(day.trim())?.to_datetime(clock(time)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_type() {
        let zone = Zone::new(None, 3600);
        let now: Time = "2026-12-25T09:00:00+01:00"
            .parse::<jiff::Timestamp>()
            .unwrap()
            .into();
        let shown =
            |text, edge| parse(text, now, &zone, edge).map(|time| zone.format(time, "%d %H:%M"));
        for (text, expected) in [
            ("24h", "24 09:00"),
            ("1h30m", "25 07:30"),
            ("7 Days ago", "18 09:00"),
            ("yesterday", "24 00:00"),
            ("yesterday 22:00", "24 22:00"),
            ("22:00", "24 22:00"),
            ("2026-12-20", "20 00:00"),
            ("2026-12-20T18:05", "20 18:05"),
            ("2026-12-20T18:05:00Z", "20 19:05"),
        ] {
            assert_eq!(shown(text, Edge::Start).as_deref(), Ok(expected), "{text}");
        }
        assert_eq!(shown("2026-12-20", Edge::End).as_deref(), Ok("20 23:59"));
        for text in ["", "24", "soon", "01/02/2026", "2026-13-01", "h"] {
            assert!(shown(text, Edge::Start).is_err(), "{text}");
        }
    }
}
