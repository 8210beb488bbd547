//! Times as people type them.

use jiff::civil;

use crate::model::{Time, Zone, text::excerpt};

const DAY_SECONDS: f64 = 86_400.0;
const DATE_FORMATS: [&str; 3] = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d"];
const CLOCK_FORMATS: [&str; 2] = ["%H:%M:%S", "%H:%M"];

/// Which end of the day a date without a time stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Start,
    End,
}

/// Why typed text is not a time. Each variant holds the start of that text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("`{0}` could be minutes or months; write m or mo")]
    AmbiguousUnit(String),
    #[error("`{0}` is not a time; try 24h, 7d, yesterday, 2026-12-24 or \"2026-12-24 18:00\"")]
    NotATime(String),
}

/// Reads `24h`, `3 days ago`, `yesterday`, `yesterday 22:00`, `18:30`, `2026-12-24`, a date with
/// a time, or RFC 3339. Clock times are in `zone`.
pub fn parse(text: &str, now: Time, zone: &Zone, edge: Edge) -> Result<Time, Error> {
    let mut words = text.split(|c: char| !c.is_alphabetic());
    if words.any(|word| word == "M") {
        return Err(Error::AmbiguousUnit(excerpt(text)));
    }
    let lower = text.trim().to_lowercase();
    if lower == "now" {
        return Ok(now);
    }
    if let Some(seconds) = seconds_ago(&lower) {
        return Ok(now.plus(-seconds as i64));
    }
    if let Ok(timestamp) = text.trim().parse::<jiff::Timestamp>() {
        return Ok(timestamp.into());
    }
    local_time(&lower, now, zone, edge).ok_or_else(|| Error::NotATime(excerpt(text)))
}

/// The length of `1h30m`, `3 days ago` or `now-2h`.
fn seconds_ago(text: &str) -> Option<f64> {
    let mut rest = text
        .trim_start_matches("now")
        .trim_start_matches('-')
        .trim_end_matches("ago")
        .trim();
    let mut seconds = 0.0;
    loop {
        let number = take_while(&mut rest, |c| c.is_ascii_digit() || c == '.');
        let unit = take_while(&mut rest, char::is_alphabetic);
        seconds += number.parse::<f64>().ok()? * seconds_in(unit)?;
        if rest.is_empty() {
            return Some(seconds);
        }
    }
}

/// Takes from the start of `rest` the characters that pass `test`, and drops the spaces after them.
fn take_while<'a>(rest: &mut &'a str, test: impl Fn(char) -> bool) -> &'a str {
    let end = rest.find(|c| !test(c)).unwrap_or(rest.len());
    let (taken, after) = rest.split_at(end);
    *rest = after.trim_start();
    taken
}

fn seconds_in(unit: &str) -> Option<f64> {
    match unit {
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hr" | "hrs" | "hour" | "hours" => Some(3600.0),
        "d" | "day" | "days" => Some(DAY_SECONDS),
        "w" | "week" | "weeks" => Some(7.0 * DAY_SECONDS),
        "mo" | "month" | "months" => Some(30.0 * DAY_SECONDS),
        "y" | "year" | "years" => Some(365.0 * DAY_SECONDS),
        _ => None,
    }
}

/// Reads a date, a time of day, or both.
fn local_time(text: &str, now: Time, zone: &Zone, edge: Edge) -> Option<Time> {
    let today = zone.at(now).date();
    if let Some(date) = parse_date(text, today) {
        return match edge {
            Edge::Start => zone.resolve(date.at(0, 0, 0, 0)),
            Edge::End => zone.resolve(date.at(23, 59, 59, 0)),
        };
    }
    if let Some(clock) = parse_clock(text) {
        // A time of day alone means the last time that the clock showed it.
        return match zone.resolve(today.to_datetime(clock)) {
            Some(time) if time <= now => Some(time),
            _ => zone.resolve(today.yesterday().ok()?.to_datetime(clock)),
        };
    }
    let (date, clock) = text.rsplit_once([' ', 't'])?;
    let date = parse_date(date.trim(), today)?;
    zone.resolve(date.to_datetime(parse_clock(clock)?))
}

fn parse_date(word: &str, today: civil::Date) -> Option<civil::Date> {
    match word {
        "today" => return Some(today),
        "yesterday" => return today.yesterday().ok(),
        _ => {}
    }
    for format in DATE_FORMATS {
        if let Ok(date) = civil::Date::strptime(format, word)
            && date.year() >= 1970
        {
            return Some(date);
        }
    }
    None
}

fn parse_clock(word: &str) -> Option<civil::Time> {
    CLOCK_FORMATS
        .iter()
        .find_map(|format| civil::Time::strptime(format, word).ok())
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
