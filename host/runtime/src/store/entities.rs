//! Changes one stream's rows within a transaction: their records, their events and the index.

use firn_sandbox::contract::{Event, Version};
use firn_sandbox::{Body, Entity};
use rusqlite::{CachedStatement, Connection, OptionalExtension, params};
use serde::Serialize;
use serde_json::json;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::index::Indexer;
use super::{Ledger, Result, Sql, Stream};
use crate::judge::{Held, State};

/// What reads did to one stream.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Tally {
    /// Rows or keys that were read, changed or not.
    pub read: u64,
    pub added: u64,
    pub updated: u64,
    pub removed: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.read += other.read;
        self.added += other.added;
        self.updated += other.updated;
        self.removed += other.removed;
    }
}

/// An event with the work done that needs no database.
pub(super) struct Parsed<'a> {
    pub event: &'a Event,
    pub body: Body<'a>,
    pub hash: i64,
    readers: Option<String>,
}

impl<'a> Parsed<'a> {
    pub fn new(event: &'a Event) -> Result<Self, firn_sandbox::Error> {
        let readers = event.readers.as_ref().map(|readers| json!(readers).to_string());
        let seed = readers.as_ref().map_or(0, |readers| xxh3_64(readers.as_bytes()));
        Ok(Self { event, body: event.parse()?, hash: xxh3_64_with_seed(&event.body, seed) as i64, readers })
    }
}

pub(super) struct Entities<'a> {
    db: &'a Connection,
    ledger: &'a Ledger,
    stream: &'a Stream,
    tick: i64,
    now: i64,
    indexer: Indexer<'a>,
    find: CachedStatement<'a>,
    record: CachedStatement<'a>,
    append: CachedStatement<'a>,
    tally: Tally,
}

impl<'a> Entities<'a> {
    pub fn new(
        db: &'a Connection,
        ledger: &'a Ledger,
        stream: &'a Stream,
        tick: i64,
        now: i64,
    ) -> Result<Self> {
        Ok(Self {
            db,
            ledger,
            stream,
            tick,
            now,
            indexer: Indexer::new(db, ledger),
            find: db.prepare_cached(
                "SELECT state, changed_at, changes, hash, revision, seq, tick FROM entities WHERE stream = ? AND key = ?",
            )?,
            record: db.prepare_cached("INSERT OR REPLACE INTO entities VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?,
            append: db.prepare_cached("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)")?,
            tally: Tally::default(),
        })
    }

    pub fn held(&mut self, key: &str) -> Result<Option<Held>> {
        let found = self.find.query_row(params![self.stream.id, key], |row| {
            let (state, changed_at, changes, hash, revision, seq, tick): (i64, _, i64, _, _, _, _) =
                row.try_into()?;
            let state = match state {
                0 => State::Live,
                1 => State::Withheld,
                _ => State::Gone,
            };
            Ok(Held {
                state,
                version: Version { changed_at, changes: changes as u64 },
                hash,
                revision,
                seq,
                tick,
            })
        });
        Ok(found.optional()?)
    }

    pub fn upsert(&mut self, held: Option<Held>, parsed: &Parsed) -> Result<()> {
        let Parsed { event, body, hash, readers } = parsed;
        let was_live = held.is_some_and(|held| held.state == State::Live);
        *if was_live { &mut self.tally.updated } else { &mut self.tally.added } += 1;
        if let Some(seq) = held.and_then(|held| held.seq) {
            self.indexer.remove(seq, &self.body_of(seq)?)?;
        }
        let revision = held.map_or(0, |held| held.revision) + 1;
        let seq = self.append(body, event.version, revision, false, readers.as_deref())?;
        let next =
            Held { state: State::Live, version: event.version, hash: *hash, revision, seq, tick: self.tick };
        self.record(&event.key, next, event.expires_at)
    }

    /// Takes a row out of the graph, with an event if it was there.
    pub fn remove(&mut self, key: &str, held: Option<Held>, state: State, version: Version) -> Result<()> {
        let (mut revision, mut seq) = held.map_or((0, None), |held| (held.revision, held.seq));
        if let Some(last) = seq.filter(|_| held.is_some_and(|held| held.state == State::Live)) {
            let (json, readers): (String, Option<String>) =
                self.db.one("SELECT body, readers FROM events WHERE seq = ?", [last])?;
            self.indexer.remove(last, &json)?;
            let Body { signal, entity, .. } = serde_json::from_str(&json)?;
            let json = json!({"signal": signal, "entity": Entity { properties: None, ..entity }}).to_string();
            revision += 1;
            seq = self.append(
                &Body { json: &json, ..serde_json::from_str(&json)? },
                version,
                revision,
                true,
                readers.as_deref(),
            )?;
            self.tally.removed += 1;
        }
        self.record(key, Held { state, version, hash: 0, revision, seq, tick: self.tick }, None)
    }

    pub fn finish(self) -> Result<Tally> {
        self.indexer.finish()?;
        let growth = self.tally.added as i64 - self.tally.removed as i64;
        if growth != 0 {
            self.db.run("UPDATE streams SET live = live + ? WHERE id = ?", [growth, self.stream.id])?;
        }
        Ok(self.tally)
    }

    fn body_of(&self, seq: i64) -> Result<String> {
        self.db.value("SELECT body FROM events WHERE seq = ?", [seq])
    }

    fn append(
        &mut self,
        body: &Body,
        version: Version,
        revision: i64,
        is_delete: bool,
        readers: Option<&str>,
    ) -> Result<Option<i64>> {
        let id = super::log::event_id(&body.entity.id, version, revision);
        let read_at = body.occurred_at.is_none().then_some(self.now);
        let seq = self.append.insert(params![self.ledger.id, id, is_delete, read_at, readers, body.json])?;
        self.indexer.add(seq, body)?;
        Ok(Some(seq))
    }

    fn record(&mut self, key: &str, held: Held, expires_at: Option<i64>) -> Result<()> {
        let Held { state, version, hash, revision, seq, tick } = held;
        let (state, changed_at, changes) = (state as i64, version.changed_at, version.changes as i64);
        self.record.execute(params![
            self.stream.id,
            key,
            state,
            changed_at,
            changes,
            hash,
            revision,
            seq,
            tick,
            expires_at
        ])?;
        Ok(())
    }
}
