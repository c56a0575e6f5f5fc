//! Field names and dot-walks, resolved to columns.

use super::{Field, Kind, Table};
use crate::store::{Row, Store};

/// One name of a dot-walk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub table: &'static Table,
    pub column: usize,
    /// The table that this field refers to, if it is a reference.
    pub target: Option<&'static Table>,
}

impl Step {
    pub fn field(&self) -> &'static Field {
        &self.table.fields[self.column]
    }
}

/// The way from a row to one value.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    references: Vec<Step>,
    pub last: Step,
}

impl Path {
    /// Resolves `a.b.c`. Fields that only a child of a table has are unknown.
    pub fn resolve(table: &'static Table, dotted: &str) -> Option<Self> {
        let mut steps = Vec::new();
        let mut next = Some(table);
        for name in dotted.split('.') {
            let table = next?;
            let column = table.column(name)?;
            next = match table.fields[column].kind {
                Kind::Reference(target) => Some(Table::known(target)),
                _ => None,
            };
            steps.push(Step { table, column, target: next });
        }
        Some(Self { last: steps.pop()?, references: steps })
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.references.iter().chain([&self.last])
    }

    /// The column, unless this is a dot-walk.
    pub fn own_column(&self) -> Option<usize> {
        self.references.is_empty().then_some(self.last.column)
    }

    /// The row that holds the value, unless a reference on the way is empty or dangling.
    pub fn holder<'a>(&self, store: &'a Store, row: &'a Row) -> Option<&'a Row> {
        let follow = |row: &Row, step: &Step| Some(&**store.get(step.target?, row.get(step.column))?);
        self.references.iter().try_fold(row, follow)
    }

    pub fn value<'a>(&self, store: &'a Store, row: &'a Row) -> &'a str {
        self.holder(store, row).map_or("", |holder| holder.get(self.last.column))
    }
}
