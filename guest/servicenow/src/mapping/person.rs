//! Users, from their own rows and from references to them.

use std::borrow::Cow;

use firn_kit::Op;
use firn_kit::event::{Body, Entity, Property};

use super::Source;
use crate::table_api::row::Row;

pub const STANDING: [&str; 1] = ["active"];
const PROPERTIES: [&str; 4] = ["email", "user_name", "title", "department"];

/// A reference to a user, and the dot-walk to that user's address.
#[derive(Clone, Copy)]
pub struct User(pub &'static str, pub &'static str);

impl User {
    pub fn fields(self) -> [&'static str; 2] {
        [self.0, self.1]
    }

    pub(super) fn entity<'a>(self, source: &Source<'a>) -> Option<Entity<'a>> {
        let mut person = source.reference(self.0, "sys_user", "Person")?;
        person.set("email", source.row.value(self.1));
        Some(person)
    }
}

pub fn fields() -> Vec<&'static str> {
    [&["name"], &PROPERTIES[..]].concat()
}

pub fn standing(row: &Row) -> Op {
    if is_active(row) { Op::Upsert } else { Op::UpsertIfKnown }
}

pub(super) fn body<'a>(source: &Source<'a>) -> Body<'a> {
    let row = source.row;
    let names = ["name", "user_name", "email"].map(|field| row.value(field));
    let name = names.into_iter().find(|name| !name.trim().is_empty()).unwrap_or(Cow::Borrowed(""));
    let mut body = source.body("Person", name);
    for field in PROPERTIES {
        body.entity.set(field, row.label(field));
    }
    body.entity.properties.extend(row.has("active").then(|| ("active", Property::Flag(is_active(row)))));
    body
}

fn is_active(row: &Row) -> bool {
    !matches!(&*row.value("active"), "false" | "0")
}
