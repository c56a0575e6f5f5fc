//! The event log, the graph and the cursors, in SQLite. `schema.sql` describes the tables.

mod commit;
mod doubts;
mod entities;
pub(crate) mod index;
mod ledger;
mod log;
mod reconcile;
mod slices;
mod status;

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use firn_sandbox::contract::Cursor;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use tokio::runtime::{Handle, RuntimeFlavor};

pub(crate) use commit::{Committed, Work};
pub(crate) use doubts::Doubt;
pub use entities::Tally;
pub(crate) use ledger::{Ledger, Stream};
pub(crate) use reconcile::Stage;
pub(crate) use slices::Slice;
pub use status::{SensorStatus, SetAside, StreamStatus};

/// Each script takes a store from one format version to the next.
const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];
/// "Firn" in ASCII, so that another program's database is never taken for a store.
const APPLICATION_ID: i32 = 0x4669_726e;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the store failed: {0}; {remedy}", remedy = remedy(.0))]
    Database(#[from] rusqlite::Error),
    #[error("cannot lock the sensor in {}: {cause}", path.display())]
    Lock { path: PathBuf, cause: std::io::Error },
    #[error("the store is another program's database; choose another path")]
    Foreign,
    #[error("the store has format version {0}, from a later release; upgrade Firn")]
    TooNew(usize),
    #[error("the store is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
    #[error("another process is already polling this sensor; wait for it, or stop it")]
    Busy,
    #[error(
        "this sensor's cursors belong to {stored}, not {configured}; restore the address, or give the sensor \
         a new name to sync the other source"
    )]
    OtherSource { stored: String, configured: String },
}

fn remedy(error: &rusqlite::Error) -> &'static str {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            "nothing is lost: check the disk, free some space and run again"
        }
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) => {
            "check that its folder exists and can be written"
        }
        Some(ErrorCode::NotADatabase) => "choose another path",
        _ => "what was committed is kept",
    }
}

/// Clones share one connection.
#[derive(Clone)]
pub struct Store {
    connection: Arc<Mutex<Connection>>,
    /// Tasks queue here to commit, so that waiting takes no thread each.
    turn: Arc<tokio::sync::Mutex<()>>,
    /// The folder of lock files. A store in memory needs none.
    locks: Option<PathBuf>,
}

impl Store {
    /// Creates the file if need be, and brings its format up to date.
    pub fn open(path: &Path) -> Result<Self> {
        // It will hold every ticket. If it cannot be made, SQLite says why.
        let _ = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
        let connection = Connection::open(path)?;
        // SQLite resolves links, so every path to one store gives one folder.
        let locks =
            connection.path().filter(|path| !path.is_empty()).map(|path| format!("{path}-locks").into());
        Self::prepare(connection, locks)
    }

    pub fn in_memory() -> Result<Self> {
        Self::prepare(Connection::open_in_memory()?, None)
    }

    fn prepare(mut connection: Connection, locks: Option<PathBuf>) -> Result<Self> {
        connection.busy_timeout(Duration::from_secs(60))?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.set_transaction_behavior(TransactionBehavior::Immediate);
        connection.execute_batch(
            "PRAGMA page_size = 16384; PRAGMA synchronous = FULL; PRAGMA cache_size = -16384;
             PRAGMA journal_size_limit = 67108864; PRAGMA temp_store = MEMORY;",
        )?;
        if format_version(&connection)? < MIGRATIONS.len() {
            let transaction = connection.transaction()?;
            // Another process may have migrated it while this one waited for the lock.
            for script in &MIGRATIONS[format_version(&transaction)?..] {
                transaction.execute_batch(script)?;
            }
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
            transaction.commit()?;
        }
        enter_wal_mode(&connection)?;
        Ok(Self { connection: Arc::new(Mutex::new(connection)), turn: Arc::default(), locks })
    }

    /// Reads from one snapshot.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, read)
    }

    /// Writes all or nothing, durably.
    fn write<T>(&self, write: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, write)
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let run = || {
            let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
            let transaction = connection.transaction_with_behavior(behavior)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
            Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(run),
            _ => run(),
        }
    }
}

fn format_version(connection: &Connection) -> Result<usize> {
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    let (application, version, objects): (i32, u32, i64) =
        connection.query_row(sql, [], |row| row.try_into())?;
    match version as usize {
        _ if application != APPLICATION_ID && objects > 0 => Err(StoreError::Foreign),
        version if version > MIGRATIONS.len() => Err(StoreError::TooNew(version)),
        version => Ok(version),
    }
}

/// SQLite does not wait for the lock that this takes, and two processes may create a store together.
fn enter_wal_mode(connection: &Connection) -> Result<()> {
    let enter = || connection.pragma_update(None, "journal_mode", "wal");
    for _ in 0..100 {
        match enter() {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                std::thread::sleep(Duration::from_millis(20));
            }
            outcome => return Ok(outcome?),
        }
    }
    Ok(enter()?)
}

/// Short forms for cached statements.
trait Sql {
    fn run(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<usize>;

    /// Every row, each as a tuple.
    fn all<T>(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<Vec<T>>
    where
        T: for<'r> TryFrom<&'r rusqlite::Row<'r>, Error = rusqlite::Error>;

    fn one<T>(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<T>
    where
        T: for<'r> TryFrom<&'r rusqlite::Row<'r>, Error = rusqlite::Error>,
    {
        Ok(self.all(sql, parameters)?.pop().ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    fn value<T: rusqlite::types::FromSql>(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<T> {
        self.one::<(T,)>(sql, parameters).map(|(value,)| value)
    }
}

impl Sql for Connection {
    fn run(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(parameters)?)
    }

    fn all<T>(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<Vec<T>>
    where
        T: for<'r> TryFrom<&'r rusqlite::Row<'r>, Error = rusqlite::Error>,
    {
        Ok(self
            .prepare_cached(sql)?
            .query_map(parameters, |row| row.try_into())?
            .collect::<Result<_, _>>()?)
    }
}

fn pack(cursor: &Cursor) -> Vec<u8> {
    [&cursor.version.to_be_bytes(), &cursor.data[..]].concat()
}

fn unpack(blob: Option<Vec<u8>>) -> Option<Cursor> {
    let (version, data) = blob.as_deref()?.split_first_chunk()?;
    Some(Cursor { version: u32::from_be_bytes(*version), data: data.into() })
}
