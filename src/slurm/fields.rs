//! The `Key=value` records that scontrol prints, on one line or on several.

use super::{Unreadable, values};
use crate::model::{Name, hostlist, text::excerpt};

/// Splits `text` before every line that starts with `first_key`. What precedes the first, such as
/// a shell prompt, is dropped.
pub fn records<'a>(text: &'a str, first_key: &'a str) -> impl Iterator<Item = &'a str> {
    let starts_a_line = |at: &usize| {
        let before = text[..*at].trim_end_matches([' ', '\t', '\u{feff}']);
        before.is_empty() || before.ends_with('\n')
    };
    let mut starts = memchr::memmem::find_iter(text.as_bytes(), first_key)
        .filter(starts_a_line)
        .peekable();
    std::iter::from_fn(move || {
        let start = starts.next()?;
        Some(&text[start..starts.peek().copied().unwrap_or(text.len())])
    })
}

/// The words of `record` that are `Key=value`, with the offset of each.
pub fn pairs(record: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    record.split_ascii_whitespace().filter_map(move |word| {
        let at = word.bytes().position(|b| b == b'=')?;
        Some((
            word.as_ptr().addr() - record.as_ptr().addr(),
            &word[..at],
            &word[at + 1..],
        ))
    })
}

/// A record's values by key. The first of a key wins, since free text may repeat it.
pub struct Fields<'a>(Vec<(&'a str, &'a str)>);

impl<'a> FromIterator<(&'a str, &'a str)> for Fields<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        let mut fields = Vec::with_capacity(48);
        fields.extend(pairs);
        Self(fields)
    }
}

impl<'a> Fields<'a> {
    /// The fields of a record whose only free text is a closing comment.
    pub fn of(record: &'a str) -> Self {
        pairs(record)
            .map(|(_, key, value)| (key, value))
            .take_while(|(key, _)| *key != "Comment")
            .collect()
    }

    /// As printed, placeholders included.
    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .find(|(known, _)| *known == key)
            .map(|(_, value)| *value)
    }

    pub fn all(&self) -> &[(&'a str, &'a str)] {
        &self.0
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.raw(key).and_then(values::present)
    }

    pub fn is_yes(&self, key: &str) -> bool {
        self.raw(key) == Some("YES")
    }

    pub fn list(&self, key: &str) -> Vec<Name> {
        self.get(key).map(values::list).unwrap_or_default()
    }

    /// `None` when the key is missing or holds no number, such as `UNLIMITED`.
    pub fn number<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.raw(key)?.parse().ok()
    }

    pub fn required(&self, key: &str) -> Result<&'a str, String> {
        self.raw(key)
            .filter(|value| !value.is_empty())
            .ok_or_else(|| format!("it has no {key}"))
    }

    pub fn required_number<T: std::str::FromStr>(&self, key: &str) -> Result<T, String> {
        let value = self.required(key)?;
        value
            .parse()
            .map_err(|_| format!("{key}={} is not a number in range", excerpt(value)))
    }
}

/// Checks a list of nodes without expanding it.
pub fn checked_hostlist(value: Option<&str>) -> Result<Option<Name>, Unreadable> {
    let Some(list) = value else { return Ok(None) };
    match hostlist::count(list) {
        Ok(_) => Ok(Some(list.into())),
        Err(error @ hostlist::Error::TooMany) => Err(Unreadable::PastLimit(format!(
            "`{}`: {error}",
            excerpt(list)
        ))),
        Err(error) => Err(format!("`{}`: {error}", excerpt(list)).into()),
    }
}
