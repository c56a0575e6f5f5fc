//! Reads entities and their edges.
//!
//! People with one e-mail address are joined here, as the graph is read, because addresses change.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use firn_sandbox::{Body, Entity};
use rusqlite::Connection;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::store::index::{self, By};
use crate::store::{Result, Store};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Label {
    pub name: String,
    pub r#type: String,
    pub id: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Node {
    #[serde(flatten)]
    pub label: Label,
    pub properties: Map<String, Value>,
    #[serde(skip)]
    email: Option<String>,
    /// Known only from other rows' references to it.
    #[serde(skip)]
    stands_in: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Edge {
    pub r#type: String,
    pub from: Label,
    pub to: Label,
}

#[derive(Debug, Serialize)]
pub struct Match {
    pub entity: Node,
    /// The ids of other rows that are the same person.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub same_as: Vec<String>,
    pub edges: BTreeSet<Edge>,
}

/// Every entity with this id, or with this name or e-mail address in any letter case.
pub fn find(store: &Store, tenant: &str, text: &str) -> Result<Vec<Match>> {
    store.read(|db| {
        let mut graph = Graph { db, tenant, nodes: HashMap::new(), people: HashMap::new() };
        let text = text.trim();
        let mut found: Vec<Rc<Node>> = graph.node(text)?.into_iter().collect();
        found.extend(graph.search(By::Name, text)?);
        found.extend(graph.search(By::Email, text)?);

        let mut matches: Vec<Match> = Vec::new();
        let mut seen = BTreeSet::new();
        for node in found {
            let joined = graph.join(node)?;
            if seen.insert(joined[0].label.id.clone()) {
                matches.extend(graph.describe(&joined)?);
            }
        }
        matches.sort_by(|a, b| a.entity.label.cmp(&b.entity.label));
        Ok(matches)
    })
}

struct Graph<'a> {
    db: &'a Connection,
    tenant: &'a str,
    nodes: HashMap<String, Option<Rc<Node>>>,
    people: HashMap<String, Rc<[Rc<Node>]>>,
}

impl Node {
    fn new(entity: &Entity, stands_in: bool) -> Self {
        let label = Label {
            id: entity.id.to_string(),
            r#type: entity.r#type.to_string(),
            name: entity.name.to_string(),
        };
        // JSON can hold what Rust cannot, such as 1e999. That must not hide the entity, or its neighbours.
        let properties = entity.properties.and_then(|json| serde_json::from_str(json.get()).ok());
        Self { label, properties: properties.unwrap_or_default(), email: index::email(entity), stands_in }
    }
}

impl Graph<'_> {
    /// An entity as its own row has it, or else as others do. `None` if it is deleted or unknown.
    fn node(&mut self, id: &str) -> Result<Option<Rc<Node>>> {
        if !self.nodes.contains_key(id) {
            let node = self.load(id)?.map(Rc::new);
            self.nodes.insert(id.into(), node);
        }
        Ok(self.nodes[id].clone())
    }

    fn load(&self, id: &str) -> Result<Option<Node>> {
        for (is_delete, json) in index::events(self.db, self.tenant, By::Id, id)? {
            let body: Body = serde_json::from_str(&json)?;
            if body.entity.id == id {
                return Ok((!is_delete).then(|| Node::new(&body.entity, false)));
            }
        }
        let stand_in = index::stand_ins(self.db, self.tenant, By::Id, id)?.pop();
        stand_in.map(|json| Ok(Node::new(&serde_json::from_str(&json)?, true))).transpose()
    }

    /// The entities whose current name or address this is.
    fn search(&mut self, by: By, text: &str) -> Result<Vec<Rc<Node>>> {
        let mut ids = BTreeSet::new();
        for (_, json) in index::events(self.db, self.tenant, by, text)? {
            ids.insert(serde_json::from_str::<Body>(&json)?.entity.id.into_owned());
        }
        for json in index::stand_ins(self.db, self.tenant, by, text)? {
            ids.insert(serde_json::from_str::<Entity>(&json)?.id.into_owned());
        }
        let (text, mut nodes) = (text.to_lowercase(), Vec::new());
        for id in ids {
            nodes.extend(self.node(&id)?.filter(|node| match by {
                By::Email => node.email.as_ref() == Some(&text),
                _ => node.label.name.trim().to_lowercase() == text,
            }));
        }
        Ok(nodes)
    }

    /// All the entities that are one with this one. The first speaks for them.
    fn join(&mut self, node: Rc<Node>) -> Result<Rc<[Rc<Node>]>> {
        let Some(email) = &node.email else { return Ok([node].into()) };
        if !self.people.contains_key(email) {
            let mut people = self.search(By::Email, email)?;
            people.sort_by_key(|person| {
                (person.stands_in, person.properties.get("active") == Some(&Value::Bool(false)))
            });
            self.people.insert(email.clone(), people.into());
        }
        Ok(self.people[email].clone())
    }

    /// `None` for a stand-in that no current event mentions any more.
    fn describe(&mut self, joined: &[Rc<Node>]) -> Result<Option<Match>> {
        let (mut edges, mut exists) = (BTreeSet::new(), !joined[0].stands_in);
        for id in joined.iter().map(|node| node.label.id.as_str()) {
            let own = index::events(self.db, self.tenant, By::Id, id)?;
            for (_, json) in own.into_iter().chain(index::events(self.db, self.tenant, By::Mention, id)?) {
                let body: Body = serde_json::from_str(&json)?;
                exists |= body.related.iter().any(|related| related.id == id);
                for edge in body.edges.iter().filter(|edge| edge.from == id || edge.to == id) {
                    if let (Some(from), Some(to)) = (self.end(&body, &edge.from)?, self.end(&body, &edge.to)?)
                    {
                        edges.insert(Edge { from, r#type: edge.r#type.to_string(), to });
                    }
                }
            }
        }
        let same_as = joined[1..].iter().map(|node| node.label.id.clone()).collect();
        Ok(exists.then(|| Match { entity: Node::clone(&joined[0]), same_as, edges }))
    }

    /// One end of an edge that `body` states.
    fn end(&mut self, body: &Body, id: &str) -> Result<Option<Label>> {
        // A person may have thousands of tickets, and each has just been read.
        let Entity { id: own, r#type, name, .. } = &body.entity;
        if own == id && index::email(&body.entity).is_none() {
            return Ok(Some(Label { id: id.into(), r#type: r#type.to_string(), name: name.to_string() }));
        }
        self.node(id)?.map(|node| Ok(self.join(node)?[0].label.clone())).transpose()
    }
}
