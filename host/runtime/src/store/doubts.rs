//! The queue of rows to fetch by key.

use rusqlite::{Connection, params};

use super::{Ledger, Result, Sql, Stream, slices};

/// The source has a version that the copy lacks.
pub(super) const CHANGED: i64 = 1;
/// There is word that the row is gone, so its absence removes it.
pub(super) const REMOVABLE: i64 = 2;
/// The fetch is part of a reconciliation.
pub(super) const RECONCILING: i64 = 4;

#[derive(Debug, Clone)]
pub struct Doubt {
    pub key: String,
    pub(super) causes: i64,
}

pub(super) fn raise(db: &Connection, stream: &Stream, key: &str, causes: i64, tick: i64) -> Result<()> {
    let sql = "INSERT INTO doubts (stream, key, causes, tick, due) VALUES (?, ?, ?, ?, 1)
               ON CONFLICT DO UPDATE SET causes = causes | excluded.causes, tick = excluded.tick, due = 1";
    db.run(sql, params![stream.id, key, causes, tick]).map(drop)
}

pub(super) fn set_aside(db: &Connection, stream: &Stream, key: &str, reason: &str, tick: i64) -> Result<()> {
    let sql = "INSERT INTO doubts (stream, key, causes, tick, set_aside, due) VALUES (?, ?, ?, ?, ?, 0)
               ON CONFLICT DO UPDATE SET causes = causes | excluded.causes, tick = excluded.tick,
                                         set_aside = excluded.set_aside, due = 0";
    db.run(sql, params![stream.id, key, CHANGED, tick, reason]).map(drop)
}

/// A read settles only the doubts that were raised before it began.
pub(super) fn settle(db: &Connection, stream: &Stream, key: &str, began: i64) -> Result<()> {
    db.run("DELETE FROM doubts WHERE stream = ? AND key = ? AND tick <= ?", params![stream.id, key, began])
        .map(drop)
}

impl Ledger {
    /// Up to `most` rows to fetch now. Call it only while no `follow` or `fetch` is in flight.
    pub fn due_doubts(&self, stream: &Stream, now: i64, most: usize) -> Result<Vec<Doubt>> {
        const IS_LIVE: &str = "EXISTS (SELECT 1 FROM entities WHERE entities.stream = doubts.stream
                                       AND entities.key = doubts.key AND state = 0)";
        let rows: Vec<(String, i64)> = self.store.write(|db| {
            let expired = "INSERT INTO doubts (stream, key, causes, tick, due)
                           SELECT stream, key, ?, tick, 1 FROM entities INDEXED BY expiring
                           WHERE stream = ? AND expires_at <= ? ON CONFLICT DO NOTHING";
            db.run(expired, [REMOVABLE, stream.id, now])?;
            // A notice of an unknown row waits while a slow page of history could still bring that row.
            if !slices::is_backfilling(db, stream)? {
                db.run(&format!("DELETE FROM doubts WHERE stream = ? AND causes = ? AND NOT {IS_LIVE}"), [stream.id, REMOVABLE])?;
            }
            let due = format!("SELECT key, causes FROM doubts WHERE stream = ? AND due AND (causes <> ? OR {IS_LIVE}) LIMIT ?");
            db.all(&due, [stream.id, REMOVABLE, most as i64])
        })?;
        Ok(rows.into_iter().map(|(key, causes)| Doubt { key, causes }).collect())
    }

    /// Makes the rows that were set aside due again. Says whether there are any.
    pub fn retry_set_aside(&self, stream: &Stream) -> Result<bool> {
        self.store.write(|db| {
            Ok(db.run("UPDATE doubts SET due = 1 WHERE stream = ? AND NOT due", [stream.id])? > 0)
        })
    }

    pub fn set_aside(&self, stream: &Stream, key: &str, reason: &str) -> Result<()> {
        self.store.write(|db| set_aside(db, stream, key, reason, self.next_tick(db)?))
    }
}
