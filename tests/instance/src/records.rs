//! Reading and changing rows directly, as the instance's other users would.
//!
//! These calls serve tests, so they panic on a table, field or row that does not exist.

use std::fmt;
use std::sync::Arc;

use crate::api::{Labels, can_read};
use crate::query::{self, Window};
use crate::schema::{Path, Table};
use crate::store::{Draft, Row, Store, random_sys_id};
use crate::{Collation, Instance, Order, Settings, stamp};

/// One version of a row.
#[derive(Clone)]
pub struct Record(Arc<Row>);

impl Record {
    /// The row's sys_id.
    pub fn sys_id(&self) -> &str {
        self.0.sys_id()
    }

    /// The row's own table, which may be a child of the one it was read from.
    pub fn class(&self) -> &'static str {
        self.0.class.name
    }

    /// The raw value of one of the row's own fields.
    pub fn value(&self, field: &str) -> &str {
        self.0.get(self.0.class.known_column(field))
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = self.0.class.fields.iter().map(|field| (field.name, self.value(field.name)));
        formatter.debug_map().entries(values.filter(|(_, value)| !value.is_empty())).finish()
    }
}

/// Every row of an instance at one moment.
#[derive(Clone)]
pub struct Snapshot(Store);

impl Instance {
    /// Adds a row and returns its sys_id. `values` may set any field, `sys_id` and the stamps included;
    /// the rest get their defaults, a fresh sys_id and number, and the present time.
    pub fn insert(&self, table: &str, values: &[(&str, &str)]) -> String {
        let mut draft = Draft::new(Table::known(table));
        let now = stamp(self.now());
        draft.set("sys_id", random_sys_id(&mut self.state.rng.lock()));
        draft.set("sys_created_on", &now).set_if_present("sys_updated_on", &now).set_all(values);
        let mut store = self.state.store.write();
        store.assign_number(&mut draft);
        let row = draft.to_row();
        store.insert(&row);
        row.sys_id().to_owned()
    }

    /// Edits a row, stamps it with the present time, and raises its `sys_mod_count`.
    pub fn update(&self, table: &str, sys_id: &str, values: &[(&str, &str)]) {
        self.update_at(table, sys_id, values, self.now());
    }

    /// Like [`update`](Self::update) with a given stamp. One in the past is a late commit.
    pub fn update_at(&self, table: &str, sys_id: &str, values: &[(&str, &str)], unix_seconds: i64) {
        self.edit(table, sys_id, |draft| {
            let count = draft.get("sys_mod_count").parse().unwrap_or(0u64) + 1;
            draft.set("sys_mod_count", count.to_string()).set("sys_updated_on", stamp(unix_seconds));
            draft.set_all(values);
        });
    }

    /// Edits a row and leaves its stamp and `sys_mod_count` alone, unless `values` names them.
    pub fn update_silently(&self, table: &str, sys_id: &str, values: &[(&str, &str)]) {
        self.edit(table, sys_id, |draft| draft.set_all(values));
    }

    fn edit(&self, table: &str, sys_id: &str, change: impl FnOnce(&mut Draft)) {
        let mut store = self.state.store.write();
        let mut draft = Draft::from(&*store.remove(Table::known(table), sys_id));
        change(&mut draft);
        store.insert(&draft.to_row());
    }

    /// Deletes a row and records that in `sys_audit_delete`.
    pub fn delete(&self, table: &str, sys_id: &str) -> Record {
        self.delete_at(table, sys_id, self.now())
    }

    /// Like [`delete`](Self::delete), with a given stamp on the audit row.
    pub fn delete_at(&self, table: &str, sys_id: &str, unix_seconds: i64) -> Record {
        let record = self.delete_unaudited(table, sys_id);
        let audit = [
            ("tablename", record.class()),
            ("documentkey", record.sys_id()),
            ("display_value", record.0.title()),
            ("sys_created_on", &stamp(unix_seconds)),
        ];
        self.insert("sys_audit_delete", &audit);
        record
    }

    /// Deletes a row and leaves no trace.
    pub fn delete_unaudited(&self, table: &str, sys_id: &str) -> Record {
        Record(self.state.store.write().remove(Table::known(table), sys_id))
    }

    /// Puts a deleted row back as it was, with its old stamp and count. Its audit row stays.
    pub fn restore(&self, record: &Record) {
        self.state.store.write().insert(&record.0);
    }

    /// Copies all the data, `sys_audit_delete` included.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.state.store.read().clone())
    }

    /// Overwrites all the data, as a clone does. The snapshot may be another instance's.
    pub fn restore_snapshot(&self, snapshot: &Snapshot) {
        let mut store = self.state.store.write();
        let collation = store.collation();
        store.clone_from(&snapshot.0);
        store.set_collation(collation);
    }

    /// Changes how text, and so sys_ids, are sorted and compared.
    pub fn set_collation(&self, collation: Collation) {
        self.state.store.write().set_collation(collation);
    }

    /// A row, if it exists, whether or not it is hidden.
    pub fn record(&self, table: &str, sys_id: &str) -> Option<Record> {
        self.state.store.read().get(Table::known(table), sys_id).cloned().map(Record)
    }

    /// The raw value of a field or dot-walk, if the row exists.
    pub fn value(&self, table: &str, sys_id: &str, field: &str) -> Option<String> {
        self.read_field(table, sys_id, field, |store, path, row| path.value(store, row).to_owned())
    }

    /// The display value of a field or dot-walk, if the row exists.
    pub fn display_value(&self, table: &str, sys_id: &str, field: &str) -> Option<String> {
        let settings = self.settings();
        self.read_field(table, sys_id, field, |store, path, row| {
            let labels = Labels::new(store, &settings);
            let label = path.holder(store, row).and_then(|holder| labels.of(path, holder));
            label.unwrap_or_default().into_owned()
        })
    }

    fn read_field(
        &self,
        table: &str,
        sys_id: &str,
        field: &str,
        read: impl FnOnce(&Store, &Path, &Row) -> String,
    ) -> Option<String> {
        let store = self.state.store.read();
        let row = store.get(Table::known(table), sys_id)?;
        let path = Path::resolve(row.class, field).unwrap_or_else(|| panic!("{table} has no field {field}"));
        Some(read(&store, &path, row))
    }

    /// The sys_ids of all rows of a table and its children, hidden ones included.
    pub fn ids(&self, table: &str, order: Order) -> Vec<String> {
        let store = self.state.store.read();
        store.rows(Table::known(table), order).iter().map(|row| row.sys_id().to_owned()).collect()
    }

    /// The sys_ids that table and row ACLs let through, in sys_id order. Blank and poisoned rows count.
    pub fn readable_ids(&self, table: &str) -> Vec<String> {
        let settings = self.settings();
        let store = self.state.store.read();
        let rows = store.rows(Table::known(table), Order::SysId).iter();
        rows.filter(|row| can_read(&settings, row)).map(|row| row.sys_id().to_owned()).collect()
    }

    /// The sys_ids that an encoded query matches, with times read as UTC and no ACL applied.
    pub fn find(&self, table: &str, encoded_query: &str) -> Vec<String> {
        let (table, now) = (Table::known(table), self.now());
        let store = self.state.store.read();
        let settings = Settings::default();
        let scope = query::Scope { table, settings: &settings, collation: store.collation(), now };
        let query = query::parse(encoded_query, &scope).expect("default settings refuse no query");
        let selection = query::select(&store, table, &query, Window::EVERYTHING);
        selection.rows.iter().map(|row| row.sys_id().to_owned()).collect()
    }
}
