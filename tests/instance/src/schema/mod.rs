//! Tables, their fields, and inheritance.

mod path;
mod tables;

use std::sync::LazyLock;

use foldhash::HashMap;

pub(crate) use path::Path;

/// `sys_id` is the first column of every table.
pub(crate) const SYS_ID: usize = 0;

static TABLES: LazyLock<Vec<Table>> = LazyLock::new(tables::declare);

/// Raw values with their labels.
type Choices = &'static [(&'static str, &'static str)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    Integer,
    Boolean,
    Date,
    DateTime,
    ClassName,
    /// Holds the sys_id of a row of the named table.
    Reference(&'static str),
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: &'static str,
    pub kind: Kind,
    pub choices: Choices,
    pub default: &'static str,
}

/// A child's columns begin with its parent's, so a column number holds for every descendant.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    /// The position in [`Table::all`].
    pub id: usize,
    pub name: &'static str,
    pub label: &'static str,
    pub fields: Vec<Field>,
    /// The column that a reference to this table displays.
    pub title_column: usize,
    /// `sys_updated_on`, or `sys_created_on` where there is none.
    pub stamp_column: usize,
    /// The prefix and first value of `number`.
    pub numbering: Option<(&'static str, usize)>,
    parent: Option<usize>,
    columns: HashMap<&'static str, usize>,
}

impl Table {
    pub fn all() -> &'static [Table] {
        &TABLES
    }

    pub fn named(name: &str) -> Option<&'static Table> {
        TABLES.iter().find(|table| table.name == name)
    }

    /// For names that come from code, where a wrong one is a bug.
    pub fn known(name: &str) -> &'static Table {
        Self::named(name).unwrap_or_else(|| panic!("there is no table {name}"))
    }

    pub fn column(&self, field: &str) -> Option<usize> {
        self.columns.get(field).copied()
    }

    /// For names that come from code, where a wrong one is a bug.
    pub fn known_column(&self, field: &str) -> usize {
        self.column(field).unwrap_or_else(|| panic!("{} has no field {field}", self.name))
    }

    /// This table, then its parent, and so on.
    pub fn lineage(&'static self) -> impl Iterator<Item = &'static Table> {
        std::iter::successors(Some(self), |table| table.parent.map(|id| &TABLES[id]))
    }
}
