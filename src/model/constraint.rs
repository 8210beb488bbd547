//! Feature expressions, as `--constraint` takes them.

use super::Name;

const MAX_DEPTH: usize = 16;
const OPERATORS: [char; 7] = ['&', ',', '|', '(', ')', '[', ']'];

/// Slurm has no precedence between `&` and `|`: it folds terms from left to right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    terms: Vec<(Join, Term)>,
    /// Counts (`a*2`) and brackets (`[a|b]`) bind the job's nodes together, not each node alone.
    spans_nodes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Join {
    And,
    Or,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Term {
    Feature(Name),
    Group(Constraint),
}

impl Constraint {
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = text.trim();
        let mut constraint = Self::sequence(&mut rest, 0, text.contains('*'))?;
        constraint.spans_nodes = text.contains(['*', '[']);
        rest.is_empty().then_some(constraint)
    }

    /// With counts, `a*2&b*1` asks for some nodes of each kind, so any of them may serve.
    fn sequence(rest: &mut &str, depth: usize, counted: bool) -> Option<Self> {
        let (mut terms, mut join) = (Vec::new(), Join::And);
        loop {
            let term = match rest.chars().next()? {
                open @ ('(' | '[') if depth < MAX_DEPTH => {
                    *rest = &rest[1..];
                    let group = Self::sequence(rest, depth + 1, counted && open == '[')?;
                    *rest = rest.strip_prefix(if open == '(' { ')' } else { ']' })?;
                    if let Some(count) = rest.strip_prefix('*') {
                        *rest = count.trim_start_matches(|c: char| c.is_ascii_digit());
                    }
                    Term::Group(group)
                }
                _ => {
                    let (word, tail) = rest.split_at(rest.find(OPERATORS).unwrap_or(rest.len()));
                    let name = word
                        .split('*')
                        .next()
                        .filter(|name| !name.is_empty() && !name.contains(' '))?;
                    *rest = tail;
                    Term::Feature(name.into())
                }
            };
            terms.push((join, term));
            join = match rest.chars().next() {
                Some('&' | ',') if !counted => Join::And,
                Some('&' | ',' | '|') => Join::Or,
                _ => {
                    return Some(Self {
                        terms,
                        spans_nodes: false,
                    });
                }
            };
            *rest = &rest[1..];
        }
    }

    pub fn holds(&self, features: &[Name]) -> bool {
        self.terms.iter().fold(true, |so_far, (join, term)| {
            let holds = match term {
                Term::Feature(name) => features.contains(name),
                Term::Group(group) => group.holds(features),
            };
            if *join == Join::And {
                so_far && holds
            } else {
                so_far || holds
            }
        })
    }

    pub fn spans_nodes(&self) -> bool {
        self.spans_nodes
    }

    /// Every feature that the expression names.
    pub fn features(&self) -> Vec<&Name> {
        self.terms
            .iter()
            .flat_map(|(_, term)| match term {
                Term::Feature(name) => vec![name],
                Term::Group(group) => group.features(),
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folds_from_left_to_right() {
        let holds = |text| {
            Constraint::parse(text)
                .unwrap()
                .holds(&["nvlink".into(), "amd".into()])
        };
        assert!(
            holds("nvlink&amd")
                && holds("intel|amd")
                && holds("nvlink,(intel|amd)")
                && holds("[amd*1&intel*1]")
        );
        assert!(!holds("nvlink&intel") && !holds("amd|nvlink&intel"));
    }

    #[test]
    fn refuses_broken_expressions() {
        for text in ["", "a&", "(a", "a)", "a||b", "a b", &"(".repeat(10_000)] {
            assert_eq!(Constraint::parse(text), None, "{text}");
        }
    }
}
