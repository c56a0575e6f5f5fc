//! History that is still to be read, and how far back each stream is covered.

use firn_sandbox::contract::{self, Span};
use rusqlite::{Connection, params};

use super::{Ledger, Result, Sql, Stream, pack};
use crate::since::BEGINNING;

#[derive(Debug, Clone, Copy)]
pub struct Slice {
    pub id: i64,
    /// An index into the ledger's streams.
    pub stream: usize,
    pub lists_keys: bool,
    pub span: Span,
    pub rows_left: Option<u64>,
}

impl Ledger {
    /// Adds a slice for the history from `since` that no earlier one was for.
    pub fn plan_backfill(&self, stream: &Stream, since: i64, now: i64) -> Result<()> {
        let planned: Option<i64> =
            self.store.read(|db| db.value("SELECT planned_since FROM streams WHERE id = ?", [stream.id]))?;
        if planned.is_some_and(|planned| planned <= since) {
            return Ok(());
        }
        self.store.write(|db| {
            // A fresh copy needs no reconciling until a day has passed.
            let sql = "UPDATE streams SET planned_since = ?, reconciled_at = iif(planned_since IS NULL, ?, reconciled_at) WHERE id = ?";
            db.run(sql, [since, now, stream.id])?;
            let widen_unstarted = "UPDATE slices SET since = ?
                                   WHERE stream = ? AND since = ? AND until IS NULL AND cursor IS NULL AND NOT lists_keys";
            if db.run(widen_unstarted, params![span_from(since).since, stream.id, planned])? > 0 {
                return Ok(());
            }
            add(db, stream, false, Span { until: planned.map(|planned| planned - 1), ..span_from(since) }, None).map(drop)
        })
    }

    /// The history that has been, or is being, backfilled.
    pub fn planned_span(&self, stream: &Stream) -> Result<Option<Span>> {
        let sql = "SELECT planned_since FROM streams WHERE id = ?";
        Ok(self.store.read(|db| db.value::<Option<i64>>(sql, [stream.id]))?.map(span_from))
    }

    /// Adds a slice for all the history that is planned, so that every row is read again.
    pub fn plan_rereading(&self, stream: &Stream) -> Result<()> {
        let Some(span) = self.planned_span(stream)? else { return Ok(()) };
        self.store.write(|db| add(db, stream, false, span, None).map(drop))
    }

    pub fn resume_postponed(&self) -> Result<()> {
        let sql = "UPDATE slices SET postponed = 0 WHERE postponed AND stream IN (SELECT id FROM streams WHERE sensor = ?)";
        self.store.write(|db| db.run(sql, [self.id]).map(drop))
    }

    pub fn slices(&self) -> Result<Vec<Slice>> {
        let sql = "SELECT slices.id, stream, lists_keys, since, until, rows_left
                   FROM streams JOIN slices ON stream = streams.id WHERE sensor = ? AND NOT postponed ORDER BY slices.id";
        let rows: Vec<(i64, i64, bool, _, _, Option<i64>)> = self.store.read(|db| db.all(sql, [self.id]))?;
        let enabled = rows.into_iter().filter_map(|(id, stream, lists_keys, since, until, rows_left)| {
            let stream = self.streams.iter().position(|enabled| enabled.id == stream)?;
            Some(Slice {
                id,
                stream,
                lists_keys,
                span: Span { since, until },
                rows_left: rows_left.map(i64::unsigned_abs),
            })
        });
        Ok(enabled.collect())
    }
}

fn span_from(since: i64) -> Span {
    Span { since: (since != BEGINNING).then_some(since), until: None }
}

pub(super) fn add(
    db: &Connection,
    stream: &Stream,
    lists_keys: bool,
    span: Span,
    part: Option<&contract::Slice>,
) -> Result<i64> {
    let sql =
        "INSERT INTO slices (stream, lists_keys, since, until, cursor, rows_left) VALUES (?, ?, ?, ?, ?, ?)";
    let (cursor, rows) = (part.map(|part| pack(&part.cursor)), part.and_then(|part| estimate(part.rows)));
    db.run(sql, params![stream.id, lists_keys, span.since, span.until, cursor, rows])?;
    Ok(db.last_insert_rowid())
}

/// Stores a slice's progress. Returns the slices that go on from it, itself included.
pub(super) fn advance(
    db: &Connection,
    stream: &Stream,
    slice: Slice,
    page: &contract::Page,
    cursor: Option<Vec<u8>>,
) -> Result<Vec<Slice>> {
    let mut onward = Vec::new();
    if page.postponed {
        db.run("UPDATE slices SET cursor = NULL, rows_left = NULL, postponed = 1 WHERE id = ?", [slice.id])?;
    } else if page.more {
        db.run(
            "UPDATE slices SET cursor = ?, rows_left = ? WHERE id = ?",
            params![cursor, estimate(page.rows_left), slice.id],
        )?;
        onward.push(Slice { rows_left: page.rows_left, ..slice });
    } else {
        db.run("DELETE FROM slices WHERE id = ?", [slice.id])?;
    }
    for part in &page.slices {
        let id = add(db, stream, slice.lists_keys, slice.span, Some(part))?;
        onward.push(Slice { id, rows_left: part.rows, ..slice });
    }
    if onward.is_empty() {
        let sql = "UPDATE streams SET covered_since = planned_since
                   WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM slices WHERE stream = ?1 AND NOT lists_keys)";
        db.run(sql, [stream.id])?;
    }
    Ok(onward)
}

pub(super) fn is_backfilling(db: &Connection, stream: &Stream) -> Result<bool> {
    db.value(
        "SELECT EXISTS (SELECT 1 FROM slices WHERE stream = ? AND NOT lists_keys AND NOT postponed)",
        [stream.id],
    )
}

fn estimate(rows: Option<u64>) -> Option<i64> {
    rows.map(|rows| rows.min(u32::MAX.into()) as i64)
}
