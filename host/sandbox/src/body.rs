//! An event's body, checked against the contract.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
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
    #[serde(deserialize_with = "object")]
    pub entity: Entity<'a>,
    #[serde(default, deserialize_with = "objects")]
    pub related: Vec<Entity<'a>>,
    #[serde(default, deserialize_with = "objects")]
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

/// Serde would also read a struct from a list of its values.
struct Object<T>(T);

impl<'a, T: Deserialize<'a>> Deserialize<'a> for Object<T> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members<T>(PhantomData<T>);
        impl<'a, T: Deserialize<'a>> Visitor<'a> for Members<T> {
            type Value = T;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'a>>(self, members: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(members))
            }
        }
        deserializer.deserialize_map(Members(PhantomData)).map(Self)
    }
}

fn object<'a, T: Deserialize<'a>, D: Deserializer<'a>>(deserializer: D) -> Result<T, D::Error> {
    Object::deserialize(deserializer).map(|Object(value)| value)
}

fn objects<'a, T: Deserialize<'a>, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.into_iter().map(|Object(value)| value).collect())
}

impl Event {
    /// Roughly the memory that it takes.
    pub(crate) fn size(&self) -> usize {
        let readers = self.readers.iter().flatten().map(|reader| size_of::<String>() + reader.len());
        size_of::<Self>() + self.key.len() + self.body.len() + readers.sum::<usize>()
    }

    /// The body, once it is known to be what the contract describes. Until then it is a guest's bytes.
    pub fn parse(&self) -> Result<Body<'_>, Error> {
        let malformed = |why: &dyn ToString| {
            Error::Contract(format!("an event is malformed: {}", printable(&why.to_string())))
        };
        if self.size() > MAX_BODY_BYTES {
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
        if self.occurred_at.is_some_and(|time| chrono::DateTime::parse_from_rfc3339(time).is_err()) {
            return Err("its occurred_at is not an RFC 3339 time");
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

#[cfg(test)]
mod tests {
    use crate::contract::{Event, Op, Version};

    #[test]
    fn only_the_contracts_shape_is_accepted() {
        let parses = |members: &str, readers| {
            let body =
                format!(r#"{{"signal":"s","entity":{{"id":"a","type":"T","name":"n"}}{members}}}"#).into();
            let version = Version { changed_at: 0, changes: 0 };
            Event { key: "a".into(), version, op: Op::Upsert, expires_at: None, readers, body }
                .parse()
                .is_ok()
        };
        assert!(parses(
            r#","occurred_at":"2026-03-04T05:06:07Z","edges":[{"from":"a","type":"E","to":"a"}]"#,
            None
        ));
        assert!(!parses("", Some(vec!["r".repeat(4 << 20)])));
        for members in [
            r#","seq":1"#,
            "\n",
            r#","title":1"#,
            r#","occurred_at":null"#,
            r#","occurred_at":"today""#,
            r#","related":[["b","T","n",null]]"#,
            r#","related":[{"id":"b","type":"T","name":"n","properties":[]}]"#,
            r#","edges":[{"from":"a","type":"E","to":"b"}]"#,
        ] {
            assert!(!parses(members, None), "{members}");
        }
    }
}
