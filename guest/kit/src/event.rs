//! An event's body. All free text is scrubbed and capped on its way into the JSON.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use crate::text;

/// Text that came from the source.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Text<'a>(pub Cow<'a, str>);

impl<'a, T: Into<Cow<'a, str>>> From<T> for Text<'a> {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&text::clean(&self.0))
    }
}

#[derive(Debug, Serialize)]
pub struct Body<'a> {
    pub signal: &'a str,
    /// RFC 3339. Without one, the host puts the time of reading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occurred_at: Option<String>,
    pub title: Text<'a>,
    pub content: Text<'a>,
    pub url: String,
    pub entity: Entity<'a>,
    pub related: Vec<Entity<'a>>,
    pub edges: Vec<Edge>,
}

#[derive(Debug, Serialize)]
pub struct Entity<'a> {
    pub id: String,
    pub r#type: &'a str,
    pub name: Text<'a>,
    #[serde(serialize_with = "as_map")]
    pub properties: Vec<(&'a str, Property<'a>)>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Property<'a> {
    Text(Text<'a>),
    Flag(bool),
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Edge {
    pub from: String,
    pub r#type: &'static str,
    pub to: String,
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
    /// Adds an edge, and lists its other end once however many edges lead there.
    pub fn link(&mut self, link: Link, other: Entity<'a>) {
        let (own, others) = (self.entity.id.clone(), other.id.clone());
        self.edges.push(match link {
            Link::Inward(r#type) => Edge { from: others, r#type, to: own },
            Link::Outward(r#type) => Edge { from: own, r#type, to: others },
        });
        if self.related.iter().all(|listed| listed.id != other.id) {
            self.related.push(other);
        }
    }

    pub fn to_json(&self) -> Vec<u8> {
        let mut json = Vec::with_capacity(self.content.0.len().min(text::MAX_BYTES) + 1792);
        serde_json::to_writer(&mut json, self).expect("a body is plain data");
        json.shrink_to_fit();
        json
    }
}

fn as_map<S: Serializer>(properties: &[(&str, Property)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(properties.iter().map(|(name, value)| (name, value)))
}
