//! One condition on one field.

use std::cmp::Ordering;
use std::ops::Bound;

use crate::Collation;
use crate::schema::{Kind, Path};

/// The order of one field's values. Empty values come first.
#[derive(Clone, Copy, Debug)]
pub(super) enum Comparer {
    Numeric,
    Text(Collation),
}

impl Comparer {
    pub fn of(path: &Path, collation: Collation) -> Self {
        if path.last.field().kind == Kind::Integer { Self::Numeric } else { Self::Text(collation) }
    }

    pub fn compare(self, left: &str, right: &str) -> Ordering {
        match self {
            Self::Numeric => left.parse::<i64>().ok().cmp(&right.parse().ok()),
            Self::Text(collation) => collation.compare(left, right),
        }
    }
}

/// What every operator comes down to. Lists are sorted, and text to look for is in lower case.
#[derive(Debug)]
pub(super) enum Test {
    OneOf(Vec<String>),
    NoneOf(Vec<String>),
    Within(Bound<String>, Bound<String>),
    StartsWith(String),
    EndsWith(String),
    Contains(String),
    Lacks(String),
}

impl Test {
    pub const NEVER: Self = Self::OneOf(Vec::new());
}

#[derive(Debug)]
pub(super) struct Term {
    pub path: Path,
    pub comparer: Comparer,
    pub test: Test,
}

impl Term {
    pub fn accepts(&self, value: &str) -> bool {
        match &self.test {
            Test::OneOf(list) => self.search(list, value).is_ok(),
            Test::NoneOf(list) => self.search(list, value).is_err(),
            Test::Within(low, high) => {
                !value.is_empty()
                    && self.is_inside(value, low, Ordering::Greater)
                    && self.is_inside(value, high, Ordering::Less)
            }
            Test::StartsWith(text) => value.to_ascii_lowercase().starts_with(text),
            Test::EndsWith(text) => value.to_ascii_lowercase().ends_with(text),
            Test::Contains(text) => value.to_ascii_lowercase().contains(text),
            Test::Lacks(text) => !value.to_ascii_lowercase().contains(text),
        }
    }

    /// Numbers the stretches into which the operands cut the field's order. The term says the same of all
    /// values in one stretch. `None` if the term has nothing to do with order.
    pub fn stretch(&self, value: &str) -> Option<usize> {
        match (&self.test, self.comparer) {
            (Test::OneOf(list) | Test::NoneOf(list), _) => {
                Some(self.search(list, value).map_or_else(|gap| 2 * gap, |item| 2 * item + 1))
            }
            (Test::Within(..), _) if value.is_empty() => Some(0),
            (Test::Within(low, high), _) => {
                let past_low = self.is_inside(value, low, Ordering::Greater);
                let past_high = !self.is_inside(value, high, Ordering::Less);
                Some(1 + usize::from(past_low) + usize::from(past_high))
            }
            (Test::StartsWith(text), Comparer::Text(collation)) => {
                let head = &value.as_bytes()[..value.len().min(text.len())];
                Some((collation.compare(head, text) as isize + 1) as usize)
            }
            _ => None,
        }
    }

    fn search(&self, list: &[String], value: &str) -> Result<usize, usize> {
        list.binary_search_by(|item| self.comparer.compare(item, value))
    }

    fn is_inside(&self, value: &str, bound: &Bound<String>, inner_side: Ordering) -> bool {
        match bound {
            Bound::Unbounded => true,
            Bound::Included(edge) => self.comparer.compare(value, edge) != inner_side.reverse(),
            Bound::Excluded(edge) => self.comparer.compare(value, edge) == inner_side,
        }
    }
}
