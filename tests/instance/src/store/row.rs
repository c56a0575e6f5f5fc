//! Rows: packed for keeping, unpacked for editing.

use std::sync::Arc;

use fastrand::Rng;

use crate::schema::{Kind, SYS_ID, Table};

/// A row's raw values, end to end in one string so that a million rows fit in memory.
pub(crate) struct Row {
    pub class: &'static Table,
    text: Box<str>,
    ends: Box<[u32]>,
}

impl Row {
    pub fn get(&self, column: usize) -> &str {
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[column] as usize]
    }

    pub fn sys_id(&self) -> &str {
        self.get(SYS_ID)
    }

    pub fn stamp(&self) -> &str {
        self.get(self.class.stamp_column)
    }

    /// Touches each cache line of the row. Done for several rows together, the misses overlap.
    pub fn prefetch(&self) {
        let ends = self.ends.iter().step_by(16).copied();
        let text = self.text.as_bytes().iter().step_by(64).map(|&byte| u32::from(byte));
        std::hint::black_box(ends.chain(text).fold(0, |all, part| all ^ part));
    }

    /// What a reference to this row displays.
    pub fn title(&self) -> &str {
        self.get(self.class.title_column)
    }
}

/// A row that is being written.
pub(crate) struct Draft {
    pub class: &'static Table,
    values: Vec<String>,
}

impl Draft {
    pub fn new(class: &'static Table) -> Self {
        let mut draft = Self { class, values: Vec::new() };
        draft.reset(class);
        draft
    }

    /// Starts again from the defaults of `class`, keeping the buffers.
    pub fn reset(&mut self, class: &'static Table) {
        self.class = class;
        self.values.resize(class.fields.len(), String::new());
        for (value, field) in self.values.iter_mut().zip(&class.fields) {
            if field.kind == Kind::ClassName { class.name } else { field.default }.clone_into(value);
        }
    }

    pub fn get(&self, field: &str) -> &str {
        &self.values[self.class.known_column(field)]
    }

    pub fn set(&mut self, field: &str, value: impl AsRef<str>) -> &mut Self {
        value.as_ref().clone_into(&mut self.values[self.class.known_column(field)]);
        self
    }

    pub fn set_if_present(&mut self, field: &str, value: impl AsRef<str>) -> &mut Self {
        if self.class.column(field).is_some() { self.set(field, value) } else { self }
    }

    pub fn set_all(&mut self, values: &[(&str, &str)]) {
        for (field, value) in values {
            self.set(field, value);
        }
    }

    pub fn to_row(&self) -> Arc<Row> {
        let mut end = 0;
        let ends = self.values.iter().map(|value| {
            end += value.len();
            u32::try_from(end).expect("a row is smaller than 4 GiB")
        });
        Arc::new(Row { class: self.class, ends: ends.collect(), text: self.values.concat().into() })
    }
}

impl From<&Row> for Draft {
    fn from(row: &Row) -> Self {
        let values = (0..row.class.fields.len()).map(|column| row.get(column).to_owned());
        Self { class: row.class, values: values.collect() }
    }
}

pub(crate) fn random_sys_id(rng: &mut Rng) -> String {
    format!("{:032x}", rng.u128(..))
}
