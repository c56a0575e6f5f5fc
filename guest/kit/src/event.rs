//! An event's body. All free text is scrubbed and capped on its way into the JSON.

mod json;

use std::borrow::Cow;

use crate::{Event, Op, Version};

/// Text that came from the source.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Text<'a>(pub Cow<'a, str>);

impl<'a, T: Into<Cow<'a, str>>> From<T> for Text<'a> {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

#[derive(Debug)]
pub struct Body<'a> {
    pub signal: &'a str,
    /// RFC 3339. Without one, the host puts the time of reading.
    pub occurred_at: Option<String>,
    pub title: Text<'a>,
    pub content: Text<'a>,
    pub url: String,
    pub entity: Entity<'a>,
    pub related: Vec<Entity<'a>>,
    pub edges: Vec<Edge>,
}

#[derive(Debug)]
pub struct Entity<'a> {
    pub id: String,
    pub r#type: &'a str,
    pub name: Text<'a>,
    pub properties: Vec<(&'a str, Property<'a>)>,
}

#[derive(Debug)]
pub enum Property<'a> {
    Text(Text<'a>),
    Flag(bool),
}

/// Made by [`Body::link`].
#[derive(Debug)]
pub struct Edge {
    link: Link,
    /// An index into the related entities.
    other: usize,
}

/// Which way an edge runs, seen from the event's own entity.
#[derive(Debug, Clone, Copy)]
pub enum Link {
    Inward(&'static str),
    Outward(&'static str),
}

impl<'a> Entity<'a> {
    pub fn new(id: String, r#type: &'a str, name: impl Into<Text<'a>>) -> Self {
        Self { id, r#type, name: name.into(), properties: Vec::new() }
    }

    /// Adds a property, unless its value is empty.
    pub fn set(&mut self, name: &'a str, value: impl Into<Text<'a>>) {
        let value = value.into();
        if !value.0.is_empty() {
            self.properties.push((name, Property::Text(value)));
        }
    }
}

impl<'a> Body<'a> {
    /// A body that holds its entity and nothing else yet.
    pub fn new(signal: &'a str, entity: Entity<'a>) -> Self {
        let (occurred_at, content, url, related, edges) = Default::default();
        Self { signal, occurred_at, title: entity.name.clone(), content, url, entity, related, edges }
    }

    /// Adds an edge, and lists its other end once however many edges lead there.
    pub fn link(&mut self, link: Link, other: Entity<'a>) {
        let listed = self.related.iter().position(|listed| listed.id == other.id);
        self.edges.push(Edge { link, other: listed.unwrap_or(self.related.len()) });
        if listed.is_none() {
            self.related.push(other);
        }
    }
}

impl Event {
    pub fn new(key: String, version: Version, op: Op, body: &Body) -> Self {
        Self { key, version, op, expires_at: None, readers: None, body: body.to_json() }
    }
}
