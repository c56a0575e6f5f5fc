//! The durable stages of a reconciliation: list keys, confirm what was not listed, remove.

use firn_sandbox::contract::Span;
use rusqlite::params;

use super::doubts::{CHANGED, RECONCILING};
use super::entities::{Entities, Tally};
use super::{Ledger, Result, Sql, Stream, slices};
use crate::judge::{State, is_mass_removal};

const REMOVALS_PER_COMMIT: i64 = 5000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    Idle { since: Option<i64> },
    Listing,
    Confirming,
}

impl Ledger {
    pub fn reconcile_stage(&self, stream: &Stream) -> Result<Stage> {
        let sql = "SELECT reconcile_stage, reconciled_at FROM streams WHERE id = ?";
        Ok(match self.store.read(|db| db.one(sql, [stream.id]))? {
            (0, since) => Stage::Idle { since },
            (1, _) => Stage::Listing,
            _ => Stage::Confirming,
        })
    }

    pub fn make_reconcile_due(&self, stream: &Stream) -> Result<()> {
        let sql = "UPDATE streams SET reconciled_at = NULL WHERE id = ? AND reconciled_at IS NOT NULL";
        self.store.write(|db| db.run(sql, [stream.id]).map(drop))
    }

    /// Starts afresh, dropping any reconciliation that was under way.
    pub fn begin_listing(&self, stream: &Stream, span: Span) -> Result<()> {
        self.store.write(|db| {
            db.run("DELETE FROM slices WHERE stream = ? AND lists_keys", [stream.id])?;
            db.run("DELETE FROM listed WHERE stream = ?", [stream.id])?;
            db.run("DELETE FROM vanished WHERE stream = ?", [stream.id])?;
            db.run(
                "UPDATE streams SET reconcile_stage = 1, live_at_listing = live WHERE id = ?",
                [stream.id],
            )?;
            slices::add(db, stream, true, span, None).map(drop)
        })
    }

    /// Puts in doubt each row that the finished listing lacks. A listing alone removes nothing.
    pub fn begin_confirming(&self, stream: &Stream) -> Result<()> {
        self.store.write(|db| {
            let sql = "INSERT INTO doubts (stream, key, causes, tick, due)
                       SELECT stream, key, ?2, ?3, 1 FROM entities WHERE stream = ?1 AND state = 0
                       AND NOT EXISTS (SELECT 1 FROM listed WHERE listed.stream = ?1 AND listed.key = entities.key)
                       ON CONFLICT DO UPDATE SET causes = causes | ?2, tick = ?3, due = 1";
            db.run(sql, [stream.id, CHANGED | RECONCILING, self.next_tick(db)?])?;
            db.run("DELETE FROM listed WHERE stream = ?", [stream.id])?;
            db.run("UPDATE streams SET reconcile_stage = 2 WHERE id = ?", [stream.id]).map(drop)
        })
    }

    /// Removes the rows that were confirmed absent, unless they are most of the stream.
    pub fn end_reconciling(&self, stream: &Stream, confirmed: bool, now: i64) -> Result<Tally> {
        let counts = "SELECT (SELECT count(*) FROM vanished WHERE stream = ?1), live_at_listing FROM streams WHERE id = ?1";
        let (vanished, live) = self.store.read(|db| db.one(counts, [stream.id]))?;
        let refused = if !confirmed && is_mass_removal(vanished, live) { vanished } else { 0 };
        let mut tally = Tally::default();
        for _ in (0..vanished - refused).step_by(REMOVALS_PER_COMMIT as usize) {
            tally += self.remove_vanished(stream, now)?;
        }
        self.store.write(|db| {
            db.run("DELETE FROM vanished WHERE stream = ?", [stream.id])?;
            let sql = "UPDATE streams SET reconcile_stage = 0, reconciled_at = ?, removals_refused = ? WHERE id = ?";
            db.run(sql, [now, refused, stream.id])
        })?;
        Ok(tally)
    }

    fn remove_vanished(&self, stream: &Stream, now: i64) -> Result<Tally> {
        self.store.write(|db| {
            let mut entities = Entities::new(db, self, stream, self.next_tick(db)?, now)?;
            let sql = "SELECT key, tick FROM vanished WHERE stream = ? LIMIT ?";
            for (key, tick) in db.all::<(String, i64)>(sql, [stream.id, REMOVALS_PER_COMMIT])? {
                // A row that has changed since it was missed is back.
                if let Some(held) = entities.held(&key)?.filter(|held| held.tick < tick) {
                    entities.remove(&key, Some(held), State::Gone, held.version)?;
                }
                db.run("DELETE FROM vanished WHERE stream = ? AND key = ?", params![stream.id, key])?;
            }
            entities.finish()
        })
    }
}
