//! Writes rows as JSON, straight into a buffer.

use super::acl::is_field_hidden;
use super::labels::Labels;
use crate::schema::{Path, Table};
use crate::store::{Row, Store};
use crate::{Call, Settings};

/// The `sysparm_display_value` modes.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Raw,
    Display,
    All,
}

struct Column {
    path: Path,
    /// `"name":`
    key: String,
    /// A reference's link up to the sys_id, if links are wanted.
    link_prefix: Option<String>,
}

pub(super) struct Renderer<'a> {
    store: &'a Store,
    settings: &'a Settings,
    labels: Labels<'a>,
    mode: Mode,
    columns: Vec<Column>,
}

impl<'a> Renderer<'a> {
    pub fn new(store: &'a Store, settings: &'a Settings, table: &'static Table, call: &Call) -> Self {
        let mut names: Vec<&str> = match call.param("sysparm_fields") {
            "" => table.fields.iter().map(|field| field.name).collect(),
            list => list.split(',').map(str::trim).collect(),
        };
        // A real instance does not keep the order asked for either.
        names.sort_unstable();
        names.dedup();
        let wants_links = !call.flag("sysparm_exclude_reference_link");
        let link_prefix = |target: &Table| {
            format!("{}{}/api/now/table/{}/", call.origin, settings.context_path, target.name)
        };
        let columns = names.into_iter().filter_map(|name| {
            let path = Path::resolve(table, name).filter(|path| !is_field_hidden(settings, path))?;
            let link_prefix = path.last.target.filter(|_| wants_links).map(link_prefix);
            Some(Column { path, key: format!("\"{name}\":"), link_prefix })
        });
        let mode = match call.param("sysparm_display_value").to_ascii_lowercase().as_str() {
            "true" => Mode::Display,
            "all" => Mode::All,
            _ => Mode::Raw,
        };
        Self { store, settings, labels: Labels::new(store, settings), mode, columns: columns.collect() }
    }

    pub fn values_per_row(&self) -> usize {
        self.columns.len()
    }

    pub fn has_only_system_fields(&self) -> bool {
        self.columns
            .iter()
            .flat_map(|column| column.path.steps())
            .all(|step| step.field().name.starts_with("sys_"))
    }

    /// Writes each row with a comma after it.
    pub fn write_rows(&self, out: &mut Vec<u8>, rows: &[&'a Row]) {
        // Neighbours in an index are scattered in memory, so waiting for them would take most of the time.
        for batch in rows.chunks(16) {
            batch.iter().for_each(|row| row.prefetch());
            batch.iter().for_each(|row| self.write_row(out, row));
        }
    }

    fn write_row(&self, out: &mut Vec<u8>, row: &'a Row) {
        out.push(b'{');
        if !self.settings.blank_rows.contains(row.sys_id()) {
            for column in &self.columns {
                out.extend_from_slice(column.key.as_bytes());
                self.write_field(out, column, row);
                out.push(b',');
            }
            drop_last_comma(out);
        }
        out.extend_from_slice(b"},");
    }

    fn write_field(&self, out: &mut Vec<u8>, column: &Column, row: &'a Row) {
        let holder = column.path.holder(self.store, row);
        let raw = holder.map_or("", |holder| holder.get(column.path.last.column));
        let link_prefix = column.link_prefix.as_deref().filter(|_| !raw.is_empty());
        let label = || holder.map_or(Some("".into()), |holder| self.labels.of(&column.path, holder));
        match (self.mode, link_prefix) {
            (Mode::Raw, None) => return write_text(out, Some(raw)),
            (Mode::Display, None) => return write_text(out, label().as_deref()),
            _ => out.push(b'{'),
        }
        // Most values display as themselves, and copying is faster than escaping again.
        let mut raw_as_written = None;
        if self.mode != Mode::Raw {
            out.extend_from_slice(b"\"display_value\":");
            let (label, start) = (label(), out.len());
            write_text(out, label.as_deref());
            raw_as_written = (label.as_deref() == Some(raw)).then_some(start..out.len());
            out.push(b',');
        }
        if let Some(prefix) = link_prefix {
            out.extend_from_slice(b"\"link\":");
            write_text(out, Some(&[prefix, raw].concat()));
            out.push(b',');
        }
        if self.mode != Mode::Display {
            out.extend_from_slice(b"\"value\":");
            match raw_as_written {
                Some(range) => out.extend_from_within(range),
                None => write_text(out, Some(raw)),
            }
        }
        drop_last_comma(out);
        out.push(b'}');
    }
}

fn write_text(out: &mut Vec<u8>, text: Option<&str>) {
    // A fold with no early exit is vectorised, and most values need no escaping.
    let is_plain = |text: &str| {
        text.bytes().fold(true, |plain, byte| plain & (byte >= b' ') & (byte != b'"') & (byte != b'\\'))
    };
    match text {
        Some(text) if is_plain(text) => {
            out.push(b'"');
            out.extend_from_slice(text.as_bytes());
            out.push(b'"');
        }
        _ => serde_json::to_writer(out, &text).expect("writing to memory cannot fail"),
    }
}

pub(super) fn drop_last_comma(out: &mut Vec<u8>) {
    out.pop_if(|byte| *byte == b',');
}
