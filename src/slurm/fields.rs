//! The `Key=value` records that scontrol prints, on one line or on several.

use super::{RecordError, values};
use crate::model::{Name, hostlist};

/// Keys whose text is whatever an administrator typed. They follow all that is counted.
pub const FREE_TEXT: [&str; 3] = ["Reason", "Comment", "Extra"];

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

/// A word of the form `Key=value`.
pub struct Pair<'a> {
    /// Where the word starts in its record.
    pub offset: usize,
    pub key: &'a str,
    pub value: &'a str,
}

/// The words of `record` that are `Key=value`.
pub fn pairs(record: &str) -> impl Iterator<Item = Pair<'_>> {
    record.split_ascii_whitespace().filter_map(move |word| {
        let equals = word.bytes().position(|byte| byte == b'=')?;
        Some(Pair {
            offset: word.as_ptr().addr() - record.as_ptr().addr(),
            key: &word[..equals],
            value: &word[equals + 1..],
        })
    })
}

/// A record's values by key. The first of a key wins, since free text may repeat it.
pub struct Fields<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Fields<'a> {
    pub fn empty() -> Self {
        Self(Vec::with_capacity(48))
    }

    /// The fields of a record whose only free text is a closing comment.
    pub fn of(record: &'a str) -> Self {
        let mut fields = Self::empty();
        for pair in pairs(record).take_while(|pair| pair.key != "Comment") {
            fields.push(&pair);
        }
        fields
    }

    pub fn push(&mut self, pair: &Pair<'a>) {
        self.0.push((pair.key, pair.value));
    }

    /// The value as printed, placeholders included.
    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .find(|(known, _)| *known == key)
            .map(|(_, value)| *value)
    }

    /// Each key with its value, in the order printed.
    pub fn all(&self) -> &[(&'a str, &'a str)] {
        &self.0
    }

    /// The value, unless it is a placeholder such as `(null)`.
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

    pub fn required(&self, key: &'static str) -> Result<&'a str, RecordError> {
        match self.raw(key) {
            None | Some("") => Err(RecordError::Missing(key)),
            Some(value) => Ok(value),
        }
    }

    pub fn required_number<T: std::str::FromStr>(
        &self,
        key: &'static str,
    ) -> Result<T, RecordError> {
        let value = self.required(key)?;
        value.parse().map_err(|_| RecordError::Invalid {
            key,
            value: value.into(),
            expected: "a number in range",
        })
    }
}

/// `ann` of `ann(1001)`.
pub fn without_id(value: &str) -> &str {
    value.split_once('(').map_or(value, |(name, _)| name)
}

/// Checks a list of nodes without expanding it.
pub fn checked_hostlist(value: Option<&str>) -> Result<Option<Name>, RecordError> {
    let Some(list) = value else { return Ok(None) };
    match hostlist::count(list) {
        Ok(_) => Ok(Some(list.into())),
        Err(error) => Err(RecordError::Hostlist {
            list: list.into(),
            error,
        }),
    }
}
