//! Runs a query on the cheaper index.

use std::sync::Arc;

use super::Query;
use super::spans::{self, Span};
use crate::schema::{SYS_ID, Table};
use crate::store::{Order, Row, Store};

/// Roughly how many rows can be checked in the time it takes to check one and sort it.
const SORTING_COST: usize = 8;

/// The part of the matches that is wanted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub offset: usize,
    pub limit: usize,
    pub wants_total: bool,
}

impl Window {
    pub const EVERYTHING: Self = Self { offset: 0, limit: usize::MAX, wants_total: false };

    pub fn end(&self) -> usize {
        self.offset.saturating_add(self.limit)
    }
}

pub(crate) struct Selection<'a> {
    pub rows: Vec<&'a Row>,
    /// The number of all matches, if it was wanted.
    pub total: Option<usize>,
    /// How many rows a database would pass over to get that number, or 0 if it was not wanted.
    pub rows_counted: usize,
}

pub(crate) fn select<'a>(store: &'a Store, table: &Table, query: &Query, window: Window) -> Selection<'a> {
    let scans = [Order::SysId, Order::Stamp].map(|order| Scan::plan(store, table, query, order));
    let narrowest = scans.iter().min_by_key(|scan| scan.size).expect("there are two scans");
    let presorted = index_order(table, query).map(|(order, descending)| (&scans[order as usize], descending));
    let (rows, total) = match presorted {
        Some((scan, descending)) if scan.cost(window, narrowest.size) <= narrowest.size * SORTING_COST => {
            scan.read(store, query, window, descending)
        }
        _ => {
            let (mut rows, total) = narrowest.read(store, query, Window::EVERYTHING, false);
            rows.sort_by(|left, right| query.compare(store, left, right));
            (rows.into_iter().skip(window.offset).take(window.limit).collect(), total)
        }
    };
    let rows_counted = if window.wants_total { narrowest.size } else { 0 };
    Selection { rows, total: window.wants_total.then_some(total), rows_counted }
}

/// The index that is already in the query's order, and whether to read it backwards.
fn index_order(table: &Table, query: &Query) -> Option<(Order, bool)> {
    let keys: Vec<_> = query.sort.iter().map(|key| (key.path.own_column(), key.descending)).collect();
    let is_stamp = |column| column == Some(table.stamp_column);
    match keys[..] {
        [] => Some((Order::SysId, false)),
        [(Some(SYS_ID), descending), ..] => Some((Order::SysId, descending)),
        [(column, descending)] if is_stamp(column) => Some((Order::Stamp, descending)),
        [(column, descending), second, ..] if is_stamp(column) && second == (Some(SYS_ID), descending) => {
            Some((Order::Stamp, descending))
        }
        _ => None,
    }
}

/// The parts of one index that hold all the matches.
struct Scan<'a> {
    index: &'a [Arc<Row>],
    spans: Vec<Span>,
    size: usize,
}

impl<'a> Scan<'a> {
    fn plan(store: &'a Store, table: &Table, query: &Query, order: Order) -> Self {
        let index = store.rows(table, order);
        let spans = spans::find(query, index, order);
        Self { index, size: spans.iter().map(|span| span.range.len()).sum(), spans }
    }

    /// How many rows it takes to fill the window, if this many matches are spread evenly.
    fn cost(&self, window: Window, matches: usize) -> usize {
        let to_fill = window.end().saturating_mul(self.size / matches.max(1));
        if window.wants_total { self.size } else { self.size.min(to_fill) }
    }

    /// The rows in the window, and how many matches were passed.
    fn read(&self, store: &Store, query: &Query, window: Window, descending: bool) -> (Vec<&'a Row>, usize) {
        let nth = |n: usize, len: usize| if descending { len - 1 - n } else { n };
        let mut rows = Vec::new();
        let mut passed = 0;
        for span in (0..self.spans.len()).map(|n| &self.spans[nth(n, self.spans.len())]) {
            let run = &self.index[span.range.clone()];
            let row_at = |n: usize| &*run[nth(n, run.len())];
            if span.is_certain {
                let place = |position: usize| position.saturating_sub(passed).min(run.len());
                rows.extend((place(window.offset)..place(window.end())).map(row_at));
                passed += run.len();
                continue;
            }
            for row in (0..run.len()).map(row_at) {
                if passed >= window.end() && !window.wants_total {
                    return (rows, passed);
                }
                if query.matches(store, row) {
                    rows.extend((window.offset..window.end()).contains(&passed).then_some(row));
                    passed += 1;
                }
            }
        }
        (rows, passed)
    }
}
