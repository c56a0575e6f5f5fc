//! What the integration user may read and ask.

use crate::schema::{Path, Table};
use crate::store::Row;
use crate::{Access, Denial, Settings};

pub(super) fn table_access(settings: &Settings, table: &'static Table) -> Access {
    table.lineage().find_map(|table| settings.access.get(table.name).copied()).unwrap_or(Access::Readable)
}

/// A row is judged by its own class, whichever table it is read through.
pub(crate) fn can_read(settings: &Settings, row: &Row) -> bool {
    table_access(settings, row.class) == Access::Readable && !settings.hidden_rows.contains(row.sys_id())
}

pub(super) fn is_field_hidden(settings: &Settings, path: &Path) -> bool {
    !settings.hidden_fields.is_empty() && rule_names(path).any(|name| settings.hidden_fields.contains(&name))
}

pub(crate) fn range_denial(settings: &Settings, path: &Path) -> Option<Denial> {
    if settings.range_denials.is_empty() {
        return None;
    }
    rule_names(path).find_map(|name| settings.range_denials.get(&name).copied())
}

/// The names of the field rules that bear on each step of a path, the most specific first.
fn rule_names(path: &Path) -> impl Iterator<Item = String> {
    path.steps().flat_map(|step| {
        [step.field().name, "*"].into_iter().flat_map(|field| {
            let tables = step.table.lineage().map(|table| table.name).chain(["*"]);
            tables.map(move |table| format!("{table}.{field}"))
        })
    })
}
