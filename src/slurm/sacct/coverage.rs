//! The last line of a history that slurmfrag wrote, which says what the history covers.

use crate::model::{Coverage, Time, Whose};

const START: &str = "# jobs that ended between ";
const WORDS: [(Whose, &str); 4] = [
    (Whose::Unknown, "unknown"),
    (Whose::Everyones, "all"),
    (Whose::EveryonesByPrivilege, "private"),
    (Whose::Own, "own"),
];

pub fn line(coverage: Coverage) -> String {
    let since = coverage.since.epoch();
    let until = coverage.until.epoch();
    let word = WORDS.iter().find(|(whose, _)| *whose == coverage.whose);
    let word = word.map_or("own", |(_, word)| word);
    format!("{START}{since} and {until}: {word}")
}

pub fn parse(line: &str) -> Option<Coverage> {
    let (times, word) = line.strip_prefix(START)?.split_once(": ")?;
    let (since, until) = times.split_once(" and ")?;
    let (whose, _) = WORDS.iter().find(|(_, known)| *known == word.trim())?;
    Some(Coverage {
        since: Time::from_epoch(since.parse().ok()?),
        until: Time::from_epoch(until.parse().ok()?),
        whose: *whose,
    })
}
