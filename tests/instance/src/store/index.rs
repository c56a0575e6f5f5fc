//! The rows of one table and its children, kept in order.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Collation, Row};

/// The orders in which rows are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// By `sys_id`.
    SysId,
    /// By `sys_updated_on` (or `sys_created_on` where there is none), then by `sys_id`.
    Stamp,
}

impl Order {
    const BOTH: [Self; 2] = [Self::SysId, Self::Stamp];

    fn compare(self, collation: Collation, left: &Row, right: &Row) -> Ordering {
        let by_stamp = match self {
            Self::SysId => Ordering::Equal,
            Self::Stamp => collation.compare(left.stamp(), right.stamp()),
        };
        by_stamp.then_with(|| collation.compare(left.sys_id(), right.sys_id()))
    }
}

/// Sorted vectors make an offset or a count a subtraction, and writes are too rare for shifting to matter.
#[derive(Clone, Default)]
pub(super) struct Index {
    sorted: [Vec<Arc<Row>>; 2],
    by_exact_id: foldhash::HashSet<Keyed>,
}

impl Index {
    pub fn rows(&self, order: Order) -> &[Arc<Row>] {
        &self.sorted[order as usize]
    }

    pub fn get(&self, sys_id: &str) -> Option<&Arc<Row>> {
        self.by_exact_id.get(sys_id).map(|keyed| &keyed.0)
    }

    pub fn insert(&mut self, row: &Arc<Row>, collation: Collation) {
        for order in Order::BOTH {
            let place = self.search(order, collation, row);
            let place = place.err().unwrap_or_else(|| panic!("the sys_id {} is taken", row.sys_id()));
            self.sorted[order as usize].insert(place, row.clone());
        }
        self.by_exact_id.insert(Keyed(row.clone()));
    }

    pub fn remove(&mut self, row: &Row, collation: Collation) {
        for order in Order::BOTH {
            let place = self.search(order, collation, row).expect("a row is in every index of its lineage");
            self.sorted[order as usize].remove(place);
        }
        self.by_exact_id.remove(row.sys_id());
    }

    fn search(&self, order: Order, collation: Collation, row: &Row) -> Result<usize, usize> {
        self.rows(order).binary_search_by(|other| order.compare(collation, other, row))
    }

    /// Indexes many rows at once. Their stamps must be well formed or empty.
    pub fn build(rows: Vec<Arc<Row>>, collation: Collation) -> Self {
        // Small keys settle nearly every comparison without chasing pointers to rows.
        let key = |row: &Row| (stamp_digits(row.stamp()), collation.prefix_key(row.sys_id()));
        let mut keyed: Vec<_> = rows.iter().map(|row| (key(row), row)).collect();
        let sorted = Order::BOTH.map(|order| {
            let used = |&(stamp, id): &(u64, u128)| (if order == Order::Stamp { stamp } else { 0 }, id);
            keyed.sort_unstable_by(|(left_key, left), (right_key, right)| {
                used(left_key).cmp(&used(right_key)).then_with(|| order.compare(collation, left, right))
            });
            keyed.iter().map(|&(_, row)| row.clone()).collect()
        });
        Self { sorted, by_exact_id: rows.into_iter().map(Keyed).collect() }
    }

    pub fn sort(&mut self, collation: Collation) {
        for order in Order::BOTH {
            self.sorted[order as usize].sort_by(|left, right| order.compare(collation, left, right));
        }
    }
}

fn stamp_digits(stamp: &str) -> u64 {
    let digits = stamp.bytes().filter(u8::is_ascii_digit).take(14);
    digits.fold(0, |number, digit| number * 10 + u64::from(digit - b'0'))
}

/// A row that hashes as its sys_id, which saves keeping a copy of the key.
#[derive(Clone)]
struct Keyed(Arc<Row>);

impl Borrow<str> for Keyed {
    fn borrow(&self) -> &str {
        self.0.sys_id()
    }
}

impl Hash for Keyed {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.sys_id().hash(hasher);
    }
}

impl PartialEq for Keyed {
    fn eq(&self, other: &Self) -> bool {
        self.0.sys_id() == other.0.sys_id()
    }
}

impl Eq for Keyed {}
