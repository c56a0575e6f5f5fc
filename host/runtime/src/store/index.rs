//! Finds current events by the entities in them. The graph has no tables of its own: an edge exists for
//! as long as the event that states it is current.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::PoisonError;

use firn_sandbox::{Body, Entity};
use rusqlite::{Connection, params};
use serde::Deserialize;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Ledger, Result, Sql};

const MOST_CACHED_STAND_INS: usize = 200_000;

/// The ways to find an event or a stand-in. Terms are stored, so changing how one is made needs a migration.
#[derive(Clone, Copy)]
pub enum By {
    Id = 1,
    Name = 2,
    Email = 3,
    /// An id among an event's related entities.
    Mention = 4,
}

/// A hash of each stand-in as last written, by the hash of its id. Most rows repeat the same few people.
pub type StandInCache = HashMap<u64, u64>;

/// Fifty bits. Terms can collide, so a reader checks what it finds.
fn term(tenant: &str, by: By, text: &str) -> i64 {
    let text = match by {
        By::Name | By::Email => Cow::Owned(text.trim().to_lowercase()),
        By::Id | By::Mention => Cow::Borrowed(text),
    };
    (xxh3_64_with_seed(text.as_bytes(), xxh3_64(tenant.as_bytes()) ^ by as u64) >> 14) as i64
}

fn push_word(words: &mut String, term: i64) {
    words.extend(
        (0..10).map(|digit| {
            char::from(b"0123456789abcdefghijklmnopqrstuv"[(term >> (5 * digit)) as usize & 31])
        }),
    );
    words.push(' ');
}

fn words(tenant: &str, body: &Body) -> String {
    let mut words = String::with_capacity(11 * (3 + body.related.len()));
    push_word(&mut words, term(tenant, By::Id, &body.entity.id));
    push_word(&mut words, term(tenant, By::Name, &body.entity.name));
    if let Some(email) = email(&body.entity) {
        push_word(&mut words, term(tenant, By::Email, &email));
    }
    for related in &body.related {
        push_word(&mut words, term(tenant, By::Mention, &related.id));
    }
    words
}

/// The address by which a person is joined to others.
pub fn email(entity: &Entity) -> Option<String> {
    #[derive(Deserialize)]
    struct Properties {
        email: String,
    }
    let properties = entity.properties.filter(|_| entity.r#type == "Person")?;
    let email = serde_json::from_str::<Properties>(properties.get()).ok()?.email.trim().to_lowercase();
    // Placeholders such as `n/a` would join strangers.
    email.contains('@').then_some(email)
}

pub(super) struct Indexer<'a> {
    db: &'a Connection,
    ledger: &'a Ledger,
    removed: Vec<(i64, String)>,
    added: Vec<(i64, String)>,
}

impl<'a> Indexer<'a> {
    pub fn new(db: &'a Connection, ledger: &'a Ledger) -> Self {
        Self { db, ledger, removed: Vec::new(), added: Vec::new() }
    }

    pub fn add(&mut self, seq: i64, body: &Body) -> Result<()> {
        let tenant = &self.ledger.tenant;
        self.added.push((seq, words(tenant, body)));
        let mut cache = self.ledger.stand_ins.lock().unwrap_or_else(PoisonError::into_inner);
        if cache.len() > MOST_CACHED_STAND_INS {
            cache.clear();
        }
        for related in &body.related {
            let parts = [&*related.r#type, &related.name, related.properties.map_or("", |json| json.get())];
            let hash = parts.iter().fold(0, |hash, part| xxh3_64_with_seed(part.as_bytes(), hash));
            if cache.insert(xxh3_64(related.id.as_bytes()), hash) != Some(hash) {
                let email = email(related).map(|email| term(tenant, By::Email, &email));
                let (name, json) = (term(tenant, By::Name, &related.name), serde_json::to_string(related)?);
                let sql = "INSERT INTO stand_ins VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
                           SET name_term = ?3, email_term = ?4, json = ?5 WHERE json <> ?5";
                self.db.run(sql, params![tenant, related.id, name, email, json])?;
            }
        }
        Ok(())
    }

    pub fn remove(&mut self, seq: i64, body: &str) -> Result<()> {
        match self.added.binary_search_by_key(&seq, |(added, _)| *added) {
            Ok(unwritten) => drop(self.added.remove(unwritten)),
            Err(_) => self.removed.push((seq, words(&self.ledger.tenant, &serde_json::from_str(body)?))),
        }
        Ok(())
    }

    /// Writes all terms together and in order, since anything else makes SQLite flush a batch early.
    pub fn finish(mut self) -> Result<()> {
        self.removed.sort_unstable();
        for (sql, entries) in [
            ("INSERT INTO terms (terms, rowid, words) VALUES ('delete', ?, ?)", self.removed),
            ("INSERT INTO terms (rowid, words) VALUES (?, ?)", self.added),
        ] {
            let mut statement = self.db.prepare_cached(sql)?;
            for (seq, words) in entries {
                statement.execute(params![seq, words])?;
            }
        }
        Ok(())
    }
}

/// The tenant's current events that may match, newest first: whether each is a delete, and its body.
pub fn events(db: &Connection, tenant: &str, by: By, text: &str) -> Result<Vec<(bool, String)>> {
    let mut word = String::new();
    push_word(&mut word, term(tenant, by, text));
    let sql = "SELECT is_delete, body FROM terms(?) CROSS JOIN events ON seq = terms.rowid
               CROSS JOIN sensors ON sensors.id = sensor WHERE tenant = ? ORDER BY terms.rowid DESC";
    db.all(sql, [&word, tenant])
}

/// The tenant's stand-ins that may match, each as an entity's JSON.
pub fn stand_ins(db: &Connection, tenant: &str, by: By, text: &str) -> Result<Vec<String>> {
    let term = term(tenant, by, text);
    let rows: Vec<(String,)> = match by {
        By::Id | By::Mention => {
            db.all("SELECT json FROM stand_ins WHERE id = ? AND tenant = ?", [text, tenant])
        }
        By::Name => {
            db.all("SELECT json FROM stand_ins WHERE name_term = ? AND +tenant = ?", params![term, tenant])
        }
        By::Email => {
            db.all("SELECT json FROM stand_ins WHERE email_term = ? AND +tenant = ?", params![term, tenant])
        }
    }?;
    Ok(rows.into_iter().map(|(json,)| json).collect())
}
