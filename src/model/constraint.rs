//! Feature expressions, as `--constraint` takes them.

use super::Name;

/// How deeply groups may be nested.
const MAX_DEPTH: usize = 16;
const OPERATORS: [char; 7] = ['&', ',', '|', '(', ')', '[', ']'];

/// A parsed feature expression, such as `nvlink&(amd|intel)`.
///
/// Slurm gives `&` no precedence over `|`: it combines the terms from left to right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    terms: Vec<Term>,
    spans_nodes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Term {
    /// How this term combines with the result of the terms before it.
    operator: Operator,
    operand: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    And,
    Or,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Operand {
    Feature(Name),
    /// The terms inside a pair of parentheses or brackets.
    Group(Vec<Term>),
}

impl Constraint {
    /// Returns `None` if `text` is not a well-formed expression.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parser = Parser { rest: text.trim() };
        let terms = parser.terms(0, text.contains('*'))?;
        if !parser.rest.is_empty() {
            return None;
        }
        Some(Self {
            terms,
            spans_nodes: text.contains(['*', '[']),
        })
    }

    /// Whether a node that has `features` may serve a job with this constraint.
    pub fn holds(&self, features: &[Name]) -> bool {
        evaluate(&self.terms, features)
    }

    /// Whether the expression has counts (`a*2`) or brackets (`[a|b]`). Those apply to the job's
    /// nodes together, so [`Self::holds`], which sees one node, cannot check them.
    pub fn spans_nodes(&self) -> bool {
        self.spans_nodes
    }

    /// Every feature that the expression names.
    pub fn features(&self) -> Vec<&Name> {
        features_in(&self.terms)
    }
}

fn evaluate(terms: &[Term], features: &[Name]) -> bool {
    let mut result = true;
    for term in terms {
        let holds = match &term.operand {
            Operand::Feature(name) => features.contains(name),
            Operand::Group(terms) => evaluate(terms, features),
        };
        result = match term.operator {
            Operator::And => result && holds,
            Operator::Or => result || holds,
        };
    }
    result
}

fn features_in(terms: &[Term]) -> Vec<&Name> {
    let mut names = Vec::new();
    for term in terms {
        match &term.operand {
            Operand::Feature(name) => names.push(name),
            Operand::Group(terms) => names.extend(features_in(terms)),
        }
    }
    names
}

struct Parser<'a> {
    /// The part of the expression that has not been read yet.
    rest: &'a str,
}

impl Parser<'_> {
    /// Skips `symbol` if it comes next, and says whether it did.
    fn skip(&mut self, symbol: char) -> bool {
        let Some(rest) = self.rest.strip_prefix(symbol) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// Reads terms up to the end of the text or of the enclosing group.
    ///
    /// In an expression that has counts, `a*2&b*1` asks for some nodes of each kind. A node of
    /// either kind may then serve, so `&` is read as `|`.
    fn terms(&mut self, depth: usize, has_counts: bool) -> Option<Vec<Term>> {
        let mut terms = Vec::new();
        let mut operator = Operator::And;
        loop {
            let operand = self.operand(depth, has_counts)?;
            terms.push(Term { operator, operand });
            if self.skip('|') {
                operator = Operator::Or;
            } else if self.skip('&') || self.skip(',') {
                operator = if has_counts {
                    Operator::Or
                } else {
                    Operator::And
                };
            } else {
                return Some(terms);
            }
        }
    }

    fn operand(&mut self, depth: usize, has_counts: bool) -> Option<Operand> {
        if self.skip('(') {
            // One node must have all that is in parentheses, even where they carry a count.
            self.group(')', depth + 1, false)
        } else if self.skip('[') {
            self.group(']', depth + 1, has_counts)
        } else {
            self.feature()
        }
    }

    /// Reads a group's terms, its `closing` symbol, and the count that may follow.
    fn group(&mut self, closing: char, depth: usize, has_counts: bool) -> Option<Operand> {
        if depth > MAX_DEPTH {
            return None;
        }
        let terms = self.terms(depth, has_counts)?;
        if !self.skip(closing) {
            return None;
        }
        if self.skip('*') {
            self.rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        }
        Some(Operand::Group(terms))
    }

    /// Reads a feature's name and the count that may follow.
    fn feature(&mut self) -> Option<Operand> {
        let end = self.rest.find(OPERATORS).unwrap_or(self.rest.len());
        let name = self.rest[..end].split('*').next()?;
        if name.is_empty() || name.contains(' ') {
            return None;
        }
        self.rest = &self.rest[end..];
        Some(Operand::Feature(name.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folds_from_left_to_right() {
        let features = ["nvlink".into(), "amd".into()];
        for (text, expected) in [
            ("nvlink&amd", true),
            ("intel|amd", true),
            ("nvlink,(intel|amd)", true),
            ("[amd*1&intel*1]", true),
            ("nvlink&intel", false),
            ("amd|nvlink&intel", false),
        ] {
            let constraint = Constraint::parse(text).unwrap();
            assert_eq!(constraint.holds(&features), expected, "{text}");
        }
    }

    #[test]
    fn refuses_broken_expressions() {
        for text in ["", "a&", "(a", "a)", "a||b", "a b", &"(".repeat(10_000)] {
            assert_eq!(Constraint::parse(text), None, "{text}");
        }
    }
}
