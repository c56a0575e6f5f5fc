//! An event's body, checked against the contract.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::contract::Event;
use crate::{Error, printable};

const MAX_BODY_BYTES: usize = 4 << 20;
const MAX_RELATED: usize = 1000;

/// An event's JSON, borrowed. The text members are left as JSON, since a host seldom reads them.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "wit/types.wit describes each member")]
pub struct Body<'a> {
    #[serde(borrow)]
    pub signal: Cow<'a, str>,
    #[serde(default, deserialize_with = "never_null")]
    pub occurred_at: Option<&'a str>,
    pub title: Option<&'a RawValue>,
    pub content: Option<&'a RawValue>,
    pub url: Option<&'a RawValue>,
    pub entity: Entity<'a>,
    #[serde(default)]
    pub related: Vec<Entity<'a>>,
    #[serde(default)]
    pub edges: Vec<Edge<'a>>,
    /// The whole body: one JSON object, on one line, that starts with `{`.
    #[serde(skip)]
    pub json: &'a str,
}

/// A node of the graph.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "wit/types.wit describes each member")]
pub struct Entity<'a> {
    #[serde(borrow)]
    pub id: Cow<'a, str>,
    #[serde(borrow)]
    pub r#type: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    /// A JSON object.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub properties: Option<&'a RawValue>,
}

/// A typed link between two entities' ids.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "wit/types.wit describes each member")]
pub struct Edge<'a> {
    #[serde(borrow)]
    pub from: Cow<'a, str>,
    #[serde(borrow)]
    pub r#type: Cow<'a, str>,
    #[serde(borrow)]
    pub to: Cow<'a, str>,
}

/// A host adds the member when it is absent, and beside a null it would stand twice.
fn never_null<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Option<&'a str>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

impl Event {
    /// The body, once it is known to be what the contract describes. Until then it is a guest's bytes.
    pub fn parse(&self) -> Result<Body<'_>, Error> {
        let malformed = |why: &dyn ToString| {
            Error::Contract(format!("an event is malformed: {}", printable(&why.to_string())))
        };
        if self.body.len() > MAX_BODY_BYTES {
            return Err(malformed(&"it is larger than 4 MiB"));
        }
        let json = str::from_utf8(&self.body).map_err(|error| malformed(&error))?;
        let body = Body { json, ..serde_json::from_str(json).map_err(|error| malformed(&error))? };
        body.check().map_err(|why| malformed(&why))?;
        Ok(body)
    }
}

impl Body<'_> {
    fn check(&self) -> Result<(), &'static str> {
        if !self.json.starts_with('{') || memchr::memchr2(b'\n', b'\r', self.json.as_bytes()).is_some() {
            return Err("it is not one object on one line");
        }
        if self.related.len().max(self.edges.len()) > MAX_RELATED {
            return Err("it has more than 1,000 related entities or edges");
        }
        if ![self.title, self.content, self.url].iter().flatten().all(|text| text.get().starts_with('"')) {
            return Err("its title, content or url is not text");
        }
        let entities = || [&self.entity].into_iter().chain(&self.related);
        if entities().any(|entity| {
            entity.id.is_empty() || entity.properties.is_some_and(|json| !json.get().starts_with('{'))
        }) {
            return Err("an entity has no id, or properties that are not an object");
        }
        let listed = |id: &str| entities().any(|entity| entity.id == id);
        if !self.edges.iter().all(|edge| listed(&edge.from) && listed(&edge.to)) {
            return Err("an edge leads to an entity that it does not list");
        }
        Ok(())
    }
}
