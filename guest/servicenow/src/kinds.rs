//! The kinds of object that the sensor reads: one declaration each.

use crate::mapping::{self, Mapping};

pub const ID: &str = "sys_id";
pub const UPDATED: &str = "sys_updated_on";
pub const CHANGES: &str = "sys_mod_count";

/// What the paging engine needs to know of a table.
#[derive(Debug)]
pub struct Table {
    pub name: &'static str,
    /// The field that orders changes.
    pub stamp: &'static str,
    /// A role that can read the table, for error messages.
    pub role: &'static str,
}

pub struct Kind {
    pub name: &'static str,
    pub signal: &'static str,
    pub table: Table,
    pub mapping: Mapping,
}

const fn kind(
    name: &'static str,
    table: &'static str,
    signal: &'static str,
    role: &'static str,
    mapping: Mapping,
) -> Kind {
    Kind { name, signal, table: Table { name: table, stamp: UPDATED, role }, mapping }
}

pub static KINDS: [Kind; 6] = [
    kind("users", "sys_user", "user", "itil", Mapping::Person),
    kind("knowledge", "kb_knowledge", "kb_article", "knowledge", Mapping::Article),
    kind("incidents", "incident", "incident", "itil", Mapping::Ticket(&mapping::ticket::INCIDENT)),
    kind("problems", "problem", "problem", "itil", Mapping::Ticket(&mapping::ticket::PROBLEM)),
    kind("changes", "change_request", "change_request", "itil", Mapping::Ticket(&mapping::ticket::CHANGE)),
    kind("requests", "sc_req_item", "request_item", "itil", Mapping::Ticket(&mapping::ticket::REQUEST)),
];

/// The stream that reads the log of deleted rows.
pub const DELETES: &str = "deletes";
pub static DELETE_LOG: Table = Table { name: "sys_audit_delete", stamp: "sys_created_on", role: "admin" };

impl Kind {
    fn spellings(&self) -> [&'static str; 3] {
        [self.name, self.table.name, self.signal]
    }
}

/// Finds a kind by its own name, its table's or its signal's, in any letter case.
pub fn find(name: &str) -> Result<&'static Kind, String> {
    let name = name.trim().to_lowercase();
    KINDS.iter().find(|kind| kind.spellings().contains(&name.as_str())).ok_or_else(|| {
        let known: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
        format!(
            "unknown kind {name:?}; did you mean {:?}? The kinds are {}",
            nearest(&name, KINDS.iter().flat_map(Kind::spellings)),
            known.join(", ")
        )
    })
}

pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> &'a str {
    // Comparing costs the product of the lengths, and no name is this long.
    let typed: String = typed.chars().take(80).collect();
    names.into_iter().min_by_key(|name| strsim::damerau_levenshtein(&typed, name)).unwrap_or_default()
}
