//! One sensor's right to write to the store, and its own records there.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::sync::Mutex;

use firn_sandbox::contract::{Abilities, StreamInfo};
use rusqlite::params;

use super::index::StandInCache;
use super::{Result, Sql, Store, StoreError};

pub struct Ledger {
    pub(super) store: Store,
    pub(super) id: i64,
    pub(super) tenant: String,
    pub(super) stand_ins: Mutex<StandInCache>,
    pub streams: Vec<Stream>,
    // The system releases it however the process ends.
    _lock: Option<File>,
}

pub struct Stream {
    pub(super) id: i64,
    pub name: String,
    pub abilities: Abilities,
}

impl Store {
    /// Registers a sensor, and keeps every other process from polling it.
    pub(crate) fn claim(
        &self,
        tenant: &str,
        name: &str,
        source: &str,
        streams: &[StreamInfo],
    ) -> Result<Ledger> {
        let (id, lock, streams) = self.write(|db| {
            let known = "INSERT INTO sensors (tenant, name, source) VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
            db.run(known, [tenant, name, source])?;
            let (id, stored): (i64, String) =
                db.one("SELECT id, source FROM sensors WHERE tenant = ? AND name = ?", [tenant, name])?;
            let lock = self.locks.as_deref().map(|folder| lock(folder, id)).transpose()?;
            if stored != source {
                // A mistyped address that never gave a row can simply be corrected.
                let used = "SELECT EXISTS (SELECT 1 FROM entities WHERE stream IN (SELECT id FROM streams WHERE sensor = ?))";
                if db.value(used, [id])? {
                    return Err(StoreError::OtherSource { stored, configured: source.into() });
                }
                for table in ["slices", "doubts", "listed"] {
                    db.run(&format!("DELETE FROM {table} WHERE stream IN (SELECT id FROM streams WHERE sensor = ?)"), [id])?;
                }
                db.run("DELETE FROM streams WHERE sensor = ?", [id])?;
                db.run("UPDATE sensors SET source = ?, survey = NULL, not_before = NULL WHERE id = ?", params![source, id])?;
            }

            db.run("UPDATE streams SET enabled = 0 WHERE sensor = ?", [id])?;
            let enable = |StreamInfo { name, abilities, .. }: &StreamInfo| {
                let sql = "INSERT INTO streams (sensor, name, has_rows) VALUES (?, ?, ?)
                           ON CONFLICT DO UPDATE SET enabled = 1 RETURNING id";
                let id = db.value(sql, params![id, name, !abilities.contains(Abilities::NOTICES)])?;
                Ok(Stream { id, name: name.clone(), abilities: *abilities })
            };
            Ok((id, lock, streams.iter().map(enable).collect::<Result<_>>()?))
        })?;
        Ok(Ledger {
            store: self.clone(),
            id,
            tenant: tenant.into(),
            stand_ins: Mutex::default(),
            streams,
            _lock: lock,
        })
    }
}

fn lock(folder: &Path, sensor: i64) -> Result<File> {
    let failed = |cause| StoreError::Lock { path: folder.into(), cause };
    let file = fs::create_dir_all(folder)
        .and_then(|()| File::create(folder.join(sensor.to_string())))
        .map_err(failed)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(StoreError::Busy),
        Err(TryLockError::Error(cause)) => Err(failed(cause)),
    }
}

impl Ledger {
    /// Waits until no other page is being committed to the store.
    pub async fn turn(&self) -> impl Sized {
        self.store.turn.lock().await
    }

    pub fn has_started(&self, stream: &Stream) -> Result<bool> {
        self.store.read(|db| db.value("SELECT cursor IS NOT NULL FROM streams WHERE id = ?", [stream.id]))
    }

    /// The time, by the host's clock, before which the source asked to be left alone.
    pub fn not_before(&self) -> Result<Option<i64>> {
        self.store.read(|db| db.value("SELECT not_before FROM sensors WHERE id = ?", [self.id]))
    }

    pub fn note_poll(&self, at: i64, not_before: Option<i64>, error: Option<&str>) -> Result<()> {
        let sql = "UPDATE sensors SET polled_at = ?, not_before = ?, last_error = ? WHERE id = ?";
        self.store.write(|db| db.run(sql, params![at, not_before, error, self.id]).map(drop))
    }
}
