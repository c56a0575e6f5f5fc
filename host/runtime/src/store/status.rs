//! Where each sensor stands. Nothing here scans rows, so it is quick at any size.

use rusqlite::Connection;

use super::{Ledger, Result, Sql, Store, unpack};
use crate::Since;
use crate::since::BEGINNING;

const SET_ASIDE_SHOWN: i64 = 20;

#[derive(Debug, Clone)]
pub struct SensorStatus {
    pub source: String,
    /// By the host's clock, like `not_before` and a stream's `caught_up_at`.
    pub polled_at: Option<i64>,
    pub not_before: Option<i64>,
    pub last_error: Option<String>,
    pub streams: Vec<StreamStatus>,
}

#[derive(Debug, Clone)]
pub struct StreamStatus {
    pub name: String,
    pub enabled: bool,
    /// False for a stream that only gives notices.
    pub has_rows: bool,
    pub cursor: Option<firn_sandbox::contract::Cursor>,
    pub caught_up_at: Option<i64>,
    /// `All`, or `At` a time by the source's clock.
    pub covered: Option<Since>,
    pub backfilling: bool,
    pub entities: i64,
    pub reconciled_at: Option<i64>,
    /// Rows that the last reconciliation found gone, and kept because they were most of the stream.
    pub removals_refused: i64,
    pub set_aside_count: i64,
    /// The first few.
    pub set_aside: Vec<SetAside>,
}

#[derive(Debug, Clone, serde::Serialize)]
pub struct SetAside {
    pub key: String,
    pub reason: String,
}

impl Store {
    /// `None` for a sensor that has never run.
    pub fn status(&self, tenant: &str, sensor: &str) -> Result<Option<SensorStatus>> {
        self.read(|db| {
            let found: Vec<(i64,)> =
                db.all("SELECT id FROM sensors WHERE tenant = ? AND name = ?", [tenant, sensor])?;
            found.first().map(|(id,)| sensor_status(db, *id)).transpose()
        })
    }
}

impl Ledger {
    pub fn status(&self) -> Result<SensorStatus> {
        self.store.read(|db| sensor_status(db, self.id))
    }
}

fn sensor_status(db: &Connection, id: i64) -> Result<SensorStatus> {
    let (source, polled_at, not_before, last_error) =
        db.one("SELECT source, polled_at, not_before, last_error FROM sensors WHERE id = ?", [id])?;
    let streams: Vec<(i64,)> = db.all("SELECT id FROM streams WHERE sensor = ? ORDER BY id", [id])?;
    let streams = streams.into_iter().map(|(id,)| stream_status(db, id)).collect::<Result<_>>()?;
    Ok(SensorStatus { source, polled_at, not_before, last_error, streams })
}

fn stream_status(db: &Connection, id: i64) -> Result<StreamStatus> {
    let sql = "SELECT name, enabled, has_rows, cursor, caught_up_at, covered_since, covered_since IS NOT planned_since,
                      live, reconciled_at, removals_refused,
                      (SELECT count(*) FROM doubts WHERE stream = ?1 AND set_aside IS NOT NULL)
               FROM streams WHERE id = ?1";
    let (
        name,
        enabled,
        has_rows,
        cursor,
        caught_up_at,
        covered,
        backfilling,
        entities,
        reconciled_at,
        removals_refused,
        set_aside_count,
    ) = db.one::<(_, _, _, _, _, Option<i64>, _, _, _, _, _)>(sql, [id])?;
    let set_aside = "SELECT key, set_aside FROM doubts WHERE stream = ? AND set_aside IS NOT NULL LIMIT ?";
    let set_aside =
        db.all(set_aside, [id, SET_ASIDE_SHOWN])?.into_iter().map(|(key, reason)| SetAside { key, reason });
    Ok(StreamStatus {
        name,
        enabled,
        has_rows,
        cursor: unpack(cursor),
        caught_up_at,
        covered: covered.map(|since| if since == BEGINNING { Since::All } else { Since::At(since) }),
        backfilling,
        entities,
        reconciled_at,
        removals_refused,
        set_aside_count,
        set_aside: set_aside.collect(),
    })
}
