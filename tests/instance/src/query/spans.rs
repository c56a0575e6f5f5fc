//! Finds the parts of an index that a query can match, by bisection.
//!
//! A term on a column that is sorted within a run of rows can be judged for the whole run from its two
//! ends. That covers any mix of `^`, `^OR` and `^NQ`, so no shape of keyset query needs its own rule.

use std::ops::Range;
use std::sync::Arc;

use super::{Clause, Group, Query, Term};
use crate::schema::SYS_ID;
use crate::store::{Order, Row};

/// A run of an index that may hold matches.
pub(super) struct Span {
    pub range: Range<usize>,
    /// Whether every row is known to match.
    pub is_certain: bool,
}

/// What can be said of a run of rows.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    AllMatch,
    NoneMatch,
    /// A term's boundary lies inside, so the halves will tell more.
    Bisect,
    /// Only looking at each row will tell.
    CheckEach,
}

pub(super) fn find(query: &Query, rows: &[Arc<Row>], order: Order) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut pending = Vec::from_iter((!rows.is_empty()).then_some(0..rows.len()));
    while let Some(range) = pending.pop() {
        match (Run { first: &rows[range.start], last: &rows[range.end - 1], order }).judge(query) {
            Verdict::NoneMatch => {}
            Verdict::Bisect => {
                let middle = range.start.midpoint(range.end);
                pending.extend([middle..range.end, range.start..middle]);
            }
            verdict => spans.push(Span { range, is_certain: verdict == Verdict::AllMatch }),
        }
    }
    spans
}

struct Run<'a> {
    first: &'a Row,
    last: &'a Row,
    order: Order,
}

impl Run<'_> {
    fn judge(&self, query: &Query) -> Verdict {
        let clause = |clause: &Clause| any(clause.iter().map(|term| self.judge_term(term)));
        let group = |group: &Group| all(group.iter().map(clause));
        any(query.groups.iter().map(group))
    }

    fn judge_term(&self, term: &Term) -> Verdict {
        let Some(column) = term.path.own_column().filter(|&column| self.is_sorted_by(column)) else {
            return Verdict::CheckEach;
        };
        let (first, last) = (self.first.get(column), self.last.get(column));
        match term.stretch(first) {
            None => Verdict::CheckEach,
            stretch if stretch != term.stretch(last) => Verdict::Bisect,
            _ if term.accepts(first) => Verdict::AllMatch,
            _ => Verdict::NoneMatch,
        }
    }

    fn is_sorted_by(&self, column: usize) -> bool {
        match self.order {
            Order::SysId => column == SYS_ID,
            Order::Stamp if column == SYS_ID => self.first.stamp() == self.last.stamp(),
            Order::Stamp => column == self.first.class.stamp_column,
        }
    }
}

fn any(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    combine(verdicts, Verdict::AllMatch, Verdict::NoneMatch)
}

fn all(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    combine(verdicts, Verdict::NoneMatch, Verdict::AllMatch)
}

fn combine(verdicts: impl Iterator<Item = Verdict>, decisive: Verdict, neutral: Verdict) -> Verdict {
    let mut combined = neutral;
    for verdict in verdicts {
        if verdict == decisive {
            return decisive;
        }
        if verdict != neutral && combined != Verdict::Bisect {
            combined = verdict;
        }
    }
    combined
}
