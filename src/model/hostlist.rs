//! Slurm's compressed lists of node names, such as `gpu[01-04,07],login`.

use std::fmt::Write;

use super::Name;

/// The most names that one list may stand for.
pub const MAX_HOSTS: u64 = 1_000_000;
const MAX_NAME_BYTES: usize = 255;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it is not a list of nodes, such as gpu[01-04,07]")]
    Malformed,
    #[error("it names more than {MAX_HOSTS} nodes, which is past the limit")]
    TooMany,
}

struct Range {
    first: u64,
    last: u64,
    /// The first number's length, which Slurm pads the others to.
    width: usize,
}

/// A name as literal text and the ranges that follow each piece of it.
type Pattern<'a> = Vec<(&'a str, Vec<Range>)>;

/// Splits at the commas and spaces that are outside brackets.
fn entries(list: &str) -> impl Iterator<Item = &str> {
    let mut inside = false;
    let is_separator = move |c: char| {
        inside = c == '[' || (inside && c != ']');
        !inside && (c == ',' || c.is_whitespace())
    };
    list.split(is_separator).filter(|entry| !entry.is_empty())
}

fn range(text: &str) -> Result<Range, Error> {
    let number = |digits: &str| match digits {
        _ if digits.is_empty() || !digits.bytes().all(|b| b.is_ascii_digit()) => {
            Err(Error::Malformed)
        }
        _ if digits.len() > 18 => Err(Error::TooMany),
        _ => digits.parse::<u64>().map_err(|_| Error::Malformed),
    };
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    let (first, last) = (number(low)?, number(high)?);
    if first > last {
        return Err(Error::Malformed);
    }
    Ok(Range {
        first,
        last,
        width: low.len(),
    })
}

fn pattern(mut entry: &str) -> Result<Pattern<'_>, Error> {
    let mut pieces = Vec::new();
    while let Some((literal, rest)) = entry.split_once('[') {
        let (ranges, rest) = rest.split_once(']').ok_or(Error::Malformed)?;
        pieces.push((
            literal,
            ranges.split(',').map(range).collect::<Result<_, _>>()?,
        ));
        entry = rest;
    }
    pieces.push((entry, Vec::new()));
    let length: usize = pieces.iter().map(|(literal, _)| literal.len() + 1).sum();
    if length > MAX_NAME_BYTES || pieces.iter().any(|(literal, _)| literal.contains(']')) {
        return Err(Error::Malformed);
    }
    Ok(pieces)
}

/// How many names `list` stands for, without building them.
pub fn count(list: &str) -> Result<u64, Error> {
    let mut total = 0u64;
    for entry in entries(list) {
        let size = |ranges: &[Range]| {
            ranges
                .iter()
                .fold(0u64, |n, r| n.saturating_add(r.last - r.first + 1))
        };
        let names = pattern(entry)?
            .iter()
            .fold(1u64, |n, (_, ranges)| n.saturating_mul(size(ranges).max(1)));
        total = total.saturating_add(names);
        if total > MAX_HOSTS {
            return Err(Error::TooMany);
        }
    }
    Ok(total)
}

fn visit(pieces: &[(&str, Vec<Range>)], name: &mut String, each: &mut dyn FnMut(&str)) {
    let Some(((literal, ranges), rest)) = pieces.split_first() else {
        return;
    };
    name.push_str(literal);
    if ranges.is_empty() {
        return each(name);
    }
    let stem = name.len();
    for &Range { first, last, width } in ranges {
        for number in first..=last {
            name.truncate(stem);
            let _ = write!(name, "{number:0width$}");
            visit(rest, name, each);
        }
    }
}

/// Calls `each` with every name in `list`, in order; with none if the list is refused.
pub fn for_each(list: &str, mut each: impl FnMut(&str)) -> Result<(), Error> {
    count(list)?;
    for entry in entries(list) {
        visit(&pattern(entry)?, &mut String::new(), &mut each);
    }
    Ok(())
}

pub fn expand(list: &str) -> Result<Vec<Name>, Error> {
    let mut names = Vec::new();
    for_each(list, |name| names.push(name.into()))?;
    Ok(names)
}

/// A name as its stem and the digits that end it.
fn split_number(name: &str) -> (&str, &str) {
    let digits = name.bytes().rev().take_while(u8::is_ascii_digit).count();
    name.split_at(name.len() - if digits > 18 { 0 } else { digits })
}

/// The shortest list that expands to `names` in their order.
pub fn fold<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut groups: Vec<(&str, Vec<(&str, &str)>)> = Vec::new();
    for (stem, digits) in names.into_iter().map(split_number) {
        let joinable =
            |runs: &[(&str, &str)]| !digits.is_empty() && runs.iter().all(|run| !run.0.is_empty());
        match groups.last_mut() {
            Some((last_stem, runs)) if *last_stem == stem && joinable(&runs[..1]) => {
                match runs.last_mut() {
                    Some((first, last)) if follows(last, first.len(), digits) => *last = digits,
                    _ => runs.push((digits, digits)),
                }
            }
            _ => groups.push((stem, vec![(digits, digits)])),
        }
    }
    let group = |(stem, runs): &(&str, Vec<(&str, &str)>)| {
        let run = |&(first, last): &(&str, &str)| {
            if first == last {
                first.into()
            } else {
                format!("{first}-{last}")
            }
        };
        match runs[..] {
            [(first, last)] if first == last => format!("{stem}{first}"),
            _ => format!(
                "{stem}[{}]",
                runs.iter().map(run).collect::<Vec<_>>().join(",")
            ),
        }
    };
    groups.iter().map(group).collect::<Vec<_>>().join(",")
}

fn follows(last: &str, width: usize, next: &str) -> bool {
    last.parse::<u64>()
        .is_ok_and(|last| format!("{:0width$}", last + 1) == next)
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
