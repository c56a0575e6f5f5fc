//! All the rows of an instance.

mod collation;
mod index;
mod row;

use std::sync::Arc;

pub use collation::Collation;
use index::Index;
pub use index::Order;
pub(crate) use row::{Draft, Row, random_sys_id};

use crate::schema::Table;

/// Rows are immutable and shared, so a clone copies only pointers.
#[derive(Clone, Default)]
pub(crate) struct Store {
    /// One for each table, by its id. A row is in its own table's and in each ancestor's.
    indexes: Vec<Index>,
    collation: Collation,
    numbers_used: foldhash::HashMap<&'static str, usize>,
}

impl Store {
    /// Replaces all rows.
    pub fn load(&mut self, rows: &[Arc<Row>]) {
        let mut members = vec![Vec::new(); Table::all().len()];
        for row in rows {
            row.class.lineage().for_each(|table| members[table.id].push(row.clone()));
        }
        self.indexes = members.into_iter().map(|rows| Index::build(rows, self.collation)).collect();
    }

    pub fn rows(&self, table: &Table, order: Order) -> &[Arc<Row>] {
        self.indexes[table.id].rows(order)
    }

    pub fn get(&self, table: &Table, sys_id: &str) -> Option<&Arc<Row>> {
        self.indexes[table.id].get(sys_id)
    }

    pub fn insert(&mut self, row: &Arc<Row>) {
        for table in row.class.lineage() {
            self.indexes[table.id].insert(row, self.collation);
        }
    }

    pub fn remove(&mut self, table: &Table, sys_id: &str) -> Arc<Row> {
        let row =
            self.get(table, sys_id).unwrap_or_else(|| panic!("{} has no row {sys_id}", table.name)).clone();
        for table in row.class.lineage() {
            self.indexes[table.id].remove(&row, self.collation);
        }
        row
    }

    /// Gives a draft the next number of its series, if its table has one and the draft does not.
    pub fn assign_number(&mut self, draft: &mut Draft) {
        if let Some((prefix, first)) = draft.class.numbering
            && draft.get("number").is_empty()
        {
            let used = self.numbers_used.entry(prefix).or_default();
            draft.set("number", format!("{prefix}{:07}", first + *used));
            *used += 1;
        }
    }

    pub fn collation(&self) -> Collation {
        self.collation
    }

    pub fn set_collation(&mut self, collation: Collation) {
        if std::mem::replace(&mut self.collation, collation) != collation {
            for index in &mut self.indexes {
                index.sort(collation);
            }
        }
    }
}
