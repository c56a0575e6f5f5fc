//! The event log as users read it: one JSON line an event.

use std::collections::HashMap;
use std::io::Write;

use firn_sandbox::contract::{Event, Op, Version};
use serde_json::json;

use super::{Result, Sql, Store};
use crate::time::rfc3339;

/// A reader takes this much at a time, so that a slow one holds no snapshot open.
const BATCH_BYTES: usize = 1 << 20;

/// The revision keeps ids apart when a version comes twice, as it does when a row is restored.
pub(super) fn event_id(entity: &str, version: Version, revision: i64) -> String {
    format!("{entity}:{}:{revision}", version.changes)
}

struct Line<'a> {
    seq: i64,
    id: &'a str,
    /// As JSON, like `readers` and `body`.
    sensor: &'a str,
    is_delete: bool,
    read_at: Option<i64>,
    readers: Option<&'a str>,
    body: &'a [u8],
}

impl Line<'_> {
    fn write(&self, out: &mut Vec<u8>) {
        let op = if self.is_delete { "delete" } else { "upsert" };
        // Writing to memory cannot fail.
        let _ = write!(out, r#"{{"seq":{},"id":"#, self.seq);
        let _ = serde_json::to_writer(&mut *out, self.id);
        let _ = write!(out, r#","sensor":{},"op":"{op}","#, self.sensor);
        if let Some(read_at) = self.read_at {
            let _ = write!(out, r#""occurred_at":"{}","#, rfc3339(read_at));
        }
        if let Some(readers) = self.readers {
            let _ = write!(out, r#""readers":{readers},"#);
        }
        out.extend_from_slice(self.body.get(1..).unwrap_or_default());
        out.push(b'\n');
    }
}

impl Store {
    /// Appends the next batch of a tenant's events to `out`. Returns the last `seq` that it passed, which is
    /// `after` itself at the end of the log.
    pub fn read_log(&self, tenant: &str, after: i64, out: &mut Vec<u8>) -> Result<i64> {
        self.read(|db| {
            let sensors: Vec<(i64, String)> = db.all("SELECT id, json_quote(name) FROM sensors WHERE tenant = ?", [tenant])?;
            let sensors: HashMap<_, _> = sensors.into_iter().collect();
            let mut statement = db.prepare_cached(
                "SELECT seq, sensor, id, is_delete, read_at, readers, body FROM events WHERE seq > ? ORDER BY seq",
            )?;
            let (mut rows, mut seq, full) = (statement.query([after])?, after, out.len() + BATCH_BYTES);
            while let Some(row) = rows.next()?.filter(|_| out.len() < full) {
                seq = row.get(0)?;
                let Some(sensor) = sensors.get(&row.get(1)?) else { continue };
                let mistyped = rusqlite::Error::from;
                let line = Line {
                    seq,
                    sensor,
                    id: row.get_ref(2)?.as_str().map_err(mistyped)?,
                    is_delete: row.get(3)?,
                    read_at: row.get(4)?,
                    readers: row.get_ref(5)?.as_str_or_null().map_err(mistyped)?,
                    body: row.get_ref(6)?.as_bytes().map_err(mistyped)?,
                };
                line.write(out);
            }
            Ok(seq)
        })
    }

    /// Appends the line that an empty store would log for an event, if it would log one.
    pub fn preview(
        sensor: &str,
        seq: i64,
        event: &Event,
        now: i64,
        out: &mut Vec<u8>,
    ) -> Result<bool, firn_sandbox::Error> {
        let body = event.parse()?;
        if event.op != Op::Upsert || event.expires_at.is_some_and(|at| at <= now) {
            return Ok(false);
        }
        let readers = event.readers.as_ref().map(|readers| json!(readers).to_string());
        let line = Line {
            seq,
            id: &event_id(&body.entity.id, event.version, 1),
            sensor: &json!(sensor).to_string(),
            is_delete: false,
            read_at: body.occurred_at.is_none().then_some(now),
            readers: readers.as_deref(),
            body: &event.body,
        };
        line.write(out);
        Ok(true)
    }
}
