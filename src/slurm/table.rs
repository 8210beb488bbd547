//! The `|`-separated rows that sacctmgr and sshare print with `-n -P`.

use super::{ParseError, Parsed, RecordError, values};
use crate::model::{Name, Pseudonyms, Tres};

/// What a column holds, as far as hiding names is concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Users,
    /// Accounts or QOS.
    Groups,
    Tres,
    NoNames,
}

/// The columns that a query asks for, by the names that `format=` takes.
pub struct Table {
    pub columns: &'static [(&'static str, Holds)],
    /// How many of them every release has. The others come last.
    pub required: usize,
}

pub struct Row<'a> {
    table: &'a Table,
    values: Vec<&'a str>,
}

impl Table {
    /// The first `count` columns, as `format=` takes them.
    pub fn format(&self, count: usize) -> String {
        let names: Vec<&str> = self
            .columns
            .iter()
            .take(count)
            .map(|column| column.0)
            .collect();
        names.join(",")
    }

    fn rows<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Row<'a>> {
        // With `-M`, sshare names the cluster first.
        let is_row = |line: &&str| !line.trim().is_empty() && !line.starts_with("CLUSTER: ");
        let lines = text.lines().filter(is_row);
        lines.map(|line| Row {
            table: self,
            values: line.split('|').map(str::trim).collect(),
        })
    }

    /// Makes a record of each row. No rows at all is an answer too.
    pub fn parse<T>(
        &self,
        text: &str,
        kind: &'static str,
        record: impl Fn(&Row) -> Result<T, RecordError>,
    ) -> Result<Parsed<T>, ParseError> {
        let mut parsed = Parsed::default();
        for row in self.rows(text) {
            let name = row.values.iter().find(|value| !value.is_empty());
            let record = row.check_length().and_then(|()| record(&row));
            parsed.push(name.unwrap_or(&""), record);
        }
        parsed.finish(text, kind, "")
    }

    pub fn hide_names(&self, text: &str, names: &mut Pseudonyms) -> String {
        let mut hidden = String::new();
        for row in self.rows(text) {
            // A row that cannot be split cannot be cleaned. A mark stays, so it still counts as skipped.
            if row.check_length().is_err() {
                hidden.push_str("?\n");
                continue;
            }
            let mut values = Vec::new();
            for (value, (_, holds)) in row.values.iter().zip(self.columns) {
                values.push(match holds {
                    Holds::Users => names.list(value, Pseudonyms::user),
                    Holds::Groups => names.list(value, Pseudonyms::group),
                    Holds::Tres => names.tres_list(value),
                    Holds::NoNames => Name::from(*value),
                });
            }
            hidden.push_str(&values.join("|"));
            hidden.push('\n');
        }
        hidden
    }
}

impl Row<'_> {
    fn check_length(&self) -> Result<(), RecordError> {
        let found = self.values.len();
        if (self.table.required..=self.table.columns.len()).contains(&found) {
            return Ok(());
        }
        Err(RecordError::FieldCount {
            found,
            expected: self.table.required,
        })
    }

    /// `None` when the value is empty, or this release lacks the column.
    pub fn get(&self, column: &str) -> Option<&str> {
        let position = self
            .table
            .columns
            .iter()
            .position(|known| known.0 == column);
        debug_assert!(position.is_some(), "{column} is not asked for");
        values::present(self.values.get(position?)?)
    }

    pub fn name(&self, column: &str) -> Option<Name> {
        self.get(column).map(Name::from)
    }

    pub fn required(&self, column: &'static str) -> Result<Name, RecordError> {
        self.name(column).ok_or(RecordError::Missing(column))
    }

    pub fn list(&self, column: &str) -> Vec<Name> {
        self.get(column).map(values::list).unwrap_or_default()
    }

    pub fn tres(&self, column: &str) -> Tres {
        self.get(column).map(Tres::parse).unwrap_or_default()
    }

    pub fn number<T: std::str::FromStr>(
        &self,
        column: &'static str,
    ) -> Result<Option<T>, RecordError> {
        self.parsed(column, "a number in range", |value| value.parse().ok())
    }

    pub fn factor(&self, column: &'static str) -> Result<Option<f64>, RecordError> {
        let finite = |value: &str| value.parse().ok().filter(|number: &f64| number.is_finite());
        self.parsed(column, "a number in range", finite)
    }

    pub fn seconds(&self, column: &'static str) -> Result<Option<u32>, RecordError> {
        self.parsed(column, "a duration", |value| {
            values::seconds(value)?.try_into().ok()
        })
    }

    pub fn minutes(&self, column: &'static str) -> Result<Option<u64>, RecordError> {
        self.parsed(column, "a duration", |value| {
            Some(values::seconds(value)?.div_ceil(60))
        })
    }

    /// A limit that cannot be read must not pass for one that is not set.
    fn parsed<T>(
        &self,
        column: &'static str,
        expected: &'static str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, RecordError> {
        let Some(value) = self.get(column).filter(|value| *value != "UNLIMITED") else {
            return Ok(None);
        };
        match parse(value) {
            Some(parsed) => Ok(Some(parsed)),
            None => Err(RecordError::Invalid {
                key: column,
                value: value.into(),
                expected,
            }),
        }
    }
}
