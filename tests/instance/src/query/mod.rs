//! Encoded queries: their meaning, their syntax, and their use of the indexes.

mod literal;
mod parse;
mod select;
mod spans;
mod term;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

pub(crate) use parse::{Scope, parse};
pub(crate) use select::{Window, select};
use term::{Comparer, Term};

use crate::schema::Path;
use crate::store::{Row, Store};

/// Terms joined by `^OR`.
type Clause = Vec<Term>;
/// Clauses joined by `^`.
type Group = Vec<Clause>;

#[derive(Debug)]
pub(crate) struct Query {
    /// Joined by `^NQ`. An empty group matches every row, and no groups match none.
    groups: Vec<Group>,
    sort: Vec<SortKey>,
}

#[derive(Debug)]
struct SortKey {
    path: Path,
    comparer: Comparer,
    descending: bool,
}

impl Query {
    fn matches(&self, store: &Store, row: &Row) -> bool {
        let holds = |clause: &Clause| clause.iter().any(|term| term.accepts(term.path.value(store, row)));
        self.groups.iter().any(|group| group.iter().all(holds))
    }

    /// Ties fall to `sys_id` in the direction of the last key, as when a database reads an index.
    fn compare(&self, store: &Store, left: &Row, right: &Row) -> Ordering {
        let directed = |order: Ordering, descending| if descending { order.reverse() } else { order };
        let mut by_keys = self.sort.iter().map(|key| {
            let order = key.comparer.compare(key.path.value(store, left), key.path.value(store, right));
            directed(order, key.descending)
        });
        by_keys.find(|order| order.is_ne()).unwrap_or_else(|| {
            let order = store.collation().compare(left.sys_id(), right.sys_id());
            directed(order, self.sort.last().is_some_and(|key| key.descending))
        })
    }
}
