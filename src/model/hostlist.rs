//! Slurm's compressed lists of node names, such as `gpu[01-04,07],login`.

use std::fmt::{self, Write};

use super::Name;

/// The most names that one list may stand for.
pub const MAX_HOSTS: u64 = 1_000_000;
const MAX_NAME_BYTES: usize = 255;
/// A number of this many digits, plus one, always fits in a `u64`.
const MAX_DIGITS: usize = 18;

/// Why a list was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it is not a list of nodes, such as gpu[01-04,07]")]
    Malformed,
    #[error("it names more than {MAX_HOSTS} nodes, which is past the limit")]
    TooMany,
}

/// The numbers of `01-04`.
struct Range {
    first: u64,
    last: u64,
    /// The length of the first number as written. Slurm pads the others to it with zeros.
    width: usize,
}

/// Literal text and the bracket that follows it. `r[1-2]n[1,3].ib` has three segments. The last
/// segment of a name never has a bracket.
struct Segment<'a> {
    literal: &'a str,
    ranges: Vec<Range>,
}

impl Segment<'_> {
    /// How many different texts this segment stands for.
    fn count(&self) -> u64 {
        let sizes = self.ranges.iter().map(|range| range.last - range.first + 1);
        sizes.fold(0, u64::saturating_add).max(1)
    }
}

/// Splits `list` at the commas and spaces that are outside brackets.
fn entries(list: &str) -> impl Iterator<Item = &str> {
    let mut in_brackets = false;
    let is_separator = move |c: char| {
        match c {
            '[' => in_brackets = true,
            ']' => in_brackets = false,
            _ => {}
        }
        !in_brackets && (c == ',' || c.is_whitespace())
    };
    list.split(is_separator).filter(|entry| !entry.is_empty())
}

fn parse_number(digits: &str) -> Result<u64, Error> {
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Error::Malformed);
    }
    if digits.len() > MAX_DIGITS {
        return Err(Error::TooMany);
    }
    digits.parse().map_err(|_| Error::Malformed)
}

fn parse_range(text: &str) -> Result<Range, Error> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    let range = Range {
        first: parse_number(low)?,
        last: parse_number(high)?,
        width: low.len(),
    };
    if range.first > range.last {
        return Err(Error::Malformed);
    }
    Ok(range)
}

fn parse_entry(entry: &str) -> Result<Vec<Segment<'_>>, Error> {
    let mut segments = Vec::new();
    let mut rest = entry;
    while let Some((literal, after_opening)) = rest.split_once('[') {
        let (inside, after_closing) = after_opening.split_once(']').ok_or(Error::Malformed)?;
        let ranges = inside
            .split(',')
            .map(parse_range)
            .collect::<Result<_, _>>()?;
        segments.push(Segment { literal, ranges });
        rest = after_closing;
    }
    segments.push(Segment {
        literal: rest,
        ranges: Vec::new(),
    });

    let length: usize = segments
        .iter()
        .map(|segment| segment.literal.len() + 1)
        .sum();
    let has_stray_bracket = segments.iter().any(|segment| segment.literal.contains(']'));
    if length > MAX_NAME_BYTES || has_stray_bracket {
        return Err(Error::Malformed);
    }
    Ok(segments)
}

/// How many names `list` stands for, without building them.
pub fn count(list: &str) -> Result<u64, Error> {
    let mut total = 0u64;
    for entry in entries(list) {
        let segments = parse_entry(entry)?;
        let names = segments
            .iter()
            .map(Segment::count)
            .fold(1, u64::saturating_mul);
        total = total.saturating_add(names);
        if total > MAX_HOSTS {
            return Err(Error::TooMany);
        }
    }
    Ok(total)
}

/// Calls `each` with every name that starts with `name` and goes on as `segments` say.
fn visit(segments: &[Segment], name: &mut String, each: &mut dyn FnMut(&str)) {
    let Some((segment, later_segments)) = segments.split_first() else {
        return;
    };
    name.push_str(segment.literal);
    if segment.ranges.is_empty() {
        each(name);
        return;
    }
    let stem_length = name.len();
    for &Range { first, last, width } in &segment.ranges {
        for number in first..=last {
            name.truncate(stem_length);
            // Writing to a string cannot fail.
            let _ = write!(name, "{number:0width$}");
            visit(later_segments, name, each);
        }
    }
}

/// Calls `each` with every name in `list`, in order. If the list is refused, it is never called.
pub fn for_each(list: &str, mut each: impl FnMut(&str)) -> Result<(), Error> {
    count(list)?;
    for entry in entries(list) {
        visit(&parse_entry(entry)?, &mut String::new(), &mut each);
    }
    Ok(())
}

/// Every name in `list`, in order.
pub fn expand(list: &str) -> Result<Vec<Name>, Error> {
    let mut names = Vec::new();
    for_each(list, |name| names.push(name.into()))?;
    Ok(names)
}

/// The shortest list that expands to `names` in their order.
pub fn fold<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut groups: Vec<Group> = Vec::new();
    for name in names {
        let (stem, digits) = split_number(name);
        match groups.last_mut() {
            Some(group) if group.accepts(stem, digits) => group.push(digits),
            _ => groups.push(Group {
                stem,
                runs: vec![Run::single(digits)],
            }),
        }
    }
    let entries: Vec<String> = groups.iter().map(Group::to_string).collect();
    entries.join(",")
}

/// Splits a name into its stem and the digits that end it.
fn split_number(name: &str) -> (&str, &str) {
    let digits = name.bytes().rev().take_while(u8::is_ascii_digit).count();
    if digits > MAX_DIGITS {
        return (name, "");
    }
    name.split_at(name.len() - digits)
}

/// Neighbouring names that differ only in their last number: one entry of a folded list.
struct Group<'a> {
    stem: &'a str,
    runs: Vec<Run<'a>>,
}

impl<'a> Group<'a> {
    /// Whether the name that is `stem` followed by `digits` can join this group.
    fn accepts(&self, stem: &str, digits: &str) -> bool {
        let is_numbered = self.runs.first().is_some_and(|run| !run.first.is_empty());
        self.stem == stem && is_numbered && !digits.is_empty()
    }

    fn push(&mut self, digits: &'a str) {
        match self.runs.last_mut() {
            Some(run) if run.continues_with(digits) => run.last = digits,
            _ => self.runs.push(Run::single(digits)),
        }
    }
}

impl fmt::Display for Group<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [run] = &self.runs[..]
            && run.first == run.last
        {
            return write!(f, "{}{run}", self.stem);
        }
        let runs: Vec<String> = self.runs.iter().map(Run::to_string).collect();
        write!(f, "{}[{}]", self.stem, runs.join(","))
    }
}

/// Consecutive numbers, as they are written in the names.
struct Run<'a> {
    first: &'a str,
    last: &'a str,
}

impl<'a> Run<'a> {
    fn single(digits: &'a str) -> Self {
        Self {
            first: digits,
            last: digits,
        }
    }

    /// Whether `digits` is the next number, padded as Slurm would pad it in this run.
    fn continues_with(&self, digits: &str) -> bool {
        let Ok(last) = self.last.parse::<u64>() else {
            return false;
        };
        let width = self.first.len();
        format!("{:0width$}", last + 1) == digits
    }
}

impl fmt::Display for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.first == self.last {
            f.write_str(self.first)
        } else {
            write!(f, "{}-{}", self.first, self.last)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_keep_their_padding() {
        assert_eq!(
            expand("n[08-10,9-10],a_b").unwrap(),
            ["n08", "n09", "n10", "n9", "n10", "a_b"]
        );
        assert_eq!(
            expand("r[1-2]n[1,3].ib").unwrap(),
            ["r1n1.ib", "r1n3.ib", "r2n1.ib", "r2n3.ib"]
        );
    }

    #[test]
    fn folds_runs_and_leaves_single_names() {
        let names = [
            "a100-01", "a100-02", "a100-04", "login", "login", "n9", "n10", "x1",
        ];
        assert_eq!(fold(names), "a100-[01-02,04],login,login,n[9-10],x1");
    }

    #[test]
    fn refuses_broken_and_huge_lists() {
        for list in ["n[1-", "n[3-1]", "n[]", "n]", "n[a-b]", "n[[1]]"] {
            assert_eq!(count(list), Err(Error::Malformed), "{list}");
        }
        for list in [
            "n[1-99999999999]",
            "a[1-2000]b[1-2000]",
            "n[1-99999999999999999999999]",
        ] {
            assert_eq!(count(list), Err(Error::TooMany), "{list}");
        }
    }
}
