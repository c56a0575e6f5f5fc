//! Rows as events. Decisions rest on raw values; what is shown uses labels.

mod article;
mod person;
#[cfg(test)]
mod tests;
pub mod ticket;

use std::borrow::Cow;

use firn_kit::event::{Body, Entity};
use firn_kit::{Event, Key, Op, Version};

use crate::config::Config;
use crate::kinds::{CHANGES, ID, KINDS, Kind, UPDATED};
use crate::stamp;
use crate::table_api::encode;
use crate::table_api::row::Row;

const USUAL_PROPERTIES: usize = 10;

pub enum Mapping {
    Person,
    Article,
    Ticket(&'static ticket::Ticket),
}

/// The fields that [`key`] reads.
pub fn key_fields(kind: &Kind) -> Vec<&'static str> {
    let standing: &[&str] = match kind.mapping {
        Mapping::Person => &person::STANDING,
        Mapping::Article => &article::STANDING,
        Mapping::Ticket(_) => &[],
    };
    [&[ID, UPDATED, CHANGES], standing].concat()
}

/// The fields that [`event`] reads. Each costs the instance time on every row.
pub fn event_fields(kind: &Kind) -> Vec<&'static str> {
    let content = match kind.mapping {
        Mapping::Person => person::fields(),
        Mapping::Article => article::fields(),
        Mapping::Ticket(ticket) => ticket.fields(),
    };
    [key_fields(kind), content].concat()
}

pub fn key(kind: &Kind, row: &Row, now: i64) -> Key {
    let (op, expires_at) = standing(kind, row).unwrap_or((Op::Upsert, None));
    let expired = expires_at.is_some_and(|at| at <= now);
    Key { key: row.value(ID).into_owned(), version: version(row), op: if expired { Op::Delete } else { op } }
}

pub fn event(config: &Config, kind: &'static Kind, row: &Row) -> Result<Event, String> {
    let id = row.value(ID);
    if id.is_empty() {
        return Err("the row has no sys_id".into());
    }
    let (op, expires_at) = standing(kind, row)?;
    let source = Source { config, kind, row, id: &id };
    let body = match kind.mapping {
        Mapping::Person => person::body(&source),
        Mapping::Article if op == Op::Delete => article::outline(&source),
        Mapping::Article => article::body(&source),
        Mapping::Ticket(ticket) => ticket.body(&source),
    };
    Ok(Event { expires_at, ..Event::new(id.to_string(), version(row), op, &body) })
}

/// Refuses a row that was recorded from another table, or without its raw values.
pub fn check_recorded(kind: &Kind, row: &Row) -> Result<(), String> {
    let class = row.value("sys_class_name");
    if KINDS.iter().any(|other| other.table.name == class && other.name != kind.name) {
        return Err(format!("the row is from {class}, not {}; name that table", kind.table.name));
    }
    let labelled = ["sys_class_name", "approval", "workflow_state", "state", "priority"]
        .into_iter()
        .filter(|field| !matches!((&kind.mapping, *field), (Mapping::Person, "state")))
        .find(|field| row.value(field).chars().any(char::is_uppercase));
    let updated = row.value(UPDATED);
    let local_time = (!updated.is_empty() && stamp::parse(&updated).is_none()).then_some(UPDATED);
    match row.display_only_field().or(labelled).or(local_time) {
        Some(field) => Err(format!(
            "the row has display values only (see {field}), so its ids and UTC times are unknown; record \
             it with sysparm_display_value=all"
        )),
        None => Ok(()),
    }
}

/// Whether a row belongs in the graph, and until when.
fn standing(kind: &Kind, row: &Row) -> Result<(Op, Option<i64>), String> {
    match kind.mapping {
        Mapping::Person => Ok((person::standing(row), None)),
        Mapping::Article => article::standing(row),
        Mapping::Ticket(_) => Ok((Op::Upsert, None)),
    }
}

fn version(row: &Row) -> Version {
    Version {
        changed_at: stamp::parse(&row.value(UPDATED)).unwrap_or(0),
        changes: row.value(CHANGES).parse().unwrap_or(0),
    }
}

/// A row, and where it came from.
struct Source<'a> {
    config: &'a Config,
    kind: &'static Kind,
    row: &'a Row<'a>,
    id: &'a str,
}

impl<'a> Source<'a> {
    fn entity(&self, table: &str, id: &str, r#type: &'a str, name: Cow<'a, str>) -> Entity<'a> {
        let name = if name.is_empty() { id.to_owned().into() } else { name };
        Entity::new([&self.config.id_prefix, table, ":", id].concat(), r#type, name)
    }

    /// A body that holds the row's own entity and nothing else yet.
    fn body(&self, r#type: &'a str, name: Cow<'a, str>) -> Body<'a> {
        let table = self.kind.table.name;
        let mut entity = self.entity(table, self.id, r#type, name);
        entity.properties.reserve(USUAL_PROPERTIES);
        Body {
            occurred_at: stamp::to_rfc3339(&self.row.value(UPDATED)),
            url: [&self.config.instance_url, "/", table, ".do?sys_id=", &encode(self.id)].concat(),
            ..Body::new(self.kind.signal, entity)
        }
    }

    /// The same, for a row that has a number and a short description.
    fn numbered_body(&self, r#type: &'a str) -> Body<'a> {
        let mut body = self.body(r#type, self.row.value("number"));
        let subject = self.row.value("short_description");
        if !subject.is_empty() {
            body.title = subject.clone().into();
            body.entity.set("subject", subject);
        }
        body
    }

    /// The entity that a reference field points to.
    fn reference(&self, field: &str, table: &str, r#type: &'a str) -> Option<Entity<'a>> {
        let id = self.row.value(field);
        (!id.is_empty()).then(|| self.entity(table, &id, r#type, self.row.display(field)))
    }
}
