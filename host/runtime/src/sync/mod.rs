//! Decides which task a sensor does next.
//!
//! A run is made of passes. A [pass](pass) surveys the source, reads [history](history) that is not yet
//! covered, [catches up](live), and [reconciles](reconcile) when that is due. Every page is a
//! transaction, so a pass can be dropped at any point.

mod history;
mod live;
mod page;
mod pass;
mod reconcile;
mod report;

use std::collections::HashSet;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use firn_sandbox::{Sensor, World};
use tokio::time::{Instant, sleep, sleep_until};

pub use history::Progress;
use pass::{Goal, Pass};
pub use report::{Report, StreamReport};

use crate::store::{Ledger, StoreError};
use crate::{Since, Store};

/// At the usual interval, looking back then adds less than a fifth to the requests of quiet polls.
const LOOK_BACK_INTERVAL: Duration = Duration::from_secs(6 * 60);

#[derive(Debug, Clone)]
pub struct Settings {
    pub tenant: String,
    pub name: String,
    /// Requests that the sensor's connection allows at once.
    pub max_in_flight: u32,
    pub poll_interval: Duration,
    pub reconcile_interval: Duration,
}

impl Settings {
    pub fn new(tenant: &str, name: &str) -> Self {
        Self {
            tenant: tenant.into(),
            name: name.into(),
            max_in_flight: 4,
            poll_interval: Duration::from_secs(60),
            reconcile_interval: Duration::from_secs(24 * 3600),
        }
    }
}

/// How far back to read.
#[derive(Debug, Clone, Copy)]
pub enum History {
    /// For streams with no start of their own.
    Default(Since),
    /// For every stream, unless its own start is earlier.
    AtLeast(Since),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Reconcile {
    /// Allows it to remove most of a stream.
    pub confirm_removals: bool,
    /// Reads every row whole first, which finds the changes that leave a version as it was.
    pub full: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("since.{stream}: {message}")]
    Since { stream: String, message: String },
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Keeps one sensor's copy up to date. While it lives, no other process can poll that sensor.
#[derive(Clone)]
pub struct Syncer(Arc<Shared>);

struct Shared {
    sensor: Sensor,
    world: World,
    ledger: Ledger,
    settings: Settings,
    /// Each stream's own start.
    starts: Vec<Option<Since>>,
    /// Seconds by which the source's clock is ahead of the host's.
    skew: AtomicI64,
    progress: Mutex<Progress>,
    warned: Mutex<HashSet<String>>,
}

impl Syncer {
    pub fn open(store: &Store, settings: Settings, sensor: Sensor, world: World) -> Result<Self, OpenError> {
        let starts = sensor.streams().iter().map(|stream| {
            let start = stream.since.as_deref().map(str::parse).transpose();
            start.map_err(|message| OpenError::Since { stream: stream.name.clone(), message })
        });
        let starts = starts.collect::<Result<_, _>>()?;
        let ledger =
            store.claim(&settings.tenant, &settings.name, sensor.origin().as_str(), sensor.streams())?;
        let (skew, progress, warned) = Default::default();
        Ok(Self(Arc::new(Shared { sensor, world, ledger, settings, starts, skew, progress, warned })))
    }

    pub fn name(&self) -> &str {
        &self.0.settings.name
    }

    /// How far the history that is being read has come.
    pub fn progress(&self) -> Progress {
        *lock(&self.0.progress)
    }

    /// Backfills what is not yet covered, and catches up.
    pub async fn sync(&self, history: History) -> Report {
        Pass::run(&self.0, Goal::Sync { history, look_back: true }).await
    }

    /// Catches up, then compares the copy with the source and repairs it.
    pub async fn reconcile(&self, how: Reconcile) -> Report {
        Pass::run(&self.0, Goal::Reconcile(how)).await
    }

    /// Syncs, and then polls until it is dropped.
    pub async fn follow(&self, history: History, mut on_poll: impl FnMut(Report)) -> ! {
        let Shared { ledger, world, settings, .. } = &*self.0;
        let asked_to_wait = ledger.not_before().ok().flatten().map(|at| at - world.clock.now());
        if let Some(seconds @ 1..) = asked_to_wait {
            tracing::info!("{}: waiting {seconds} s more, as the source asked", settings.name);
            sleep(Duration::from_secs(seconds.unsigned_abs())).await;
        }
        let mut next_look_back = Instant::now();
        loop {
            let started = Instant::now();
            let look_back = started >= next_look_back;
            let report = Pass::run(&self.0, Goal::Sync { history, look_back }).await;
            if look_back && report.halted.is_none() {
                next_look_back = started + LOOK_BACK_INTERVAL;
            }
            let rested = Instant::now() + report.wait.max(world.http.rest());
            on_poll(report);
            sleep_until(rested.max(started + settings.poll_interval)).await;
        }
    }
}

impl Shared {
    /// The source's time.
    fn now(&self) -> i64 {
        self.world.clock.now() + self.skew.load(Ordering::Relaxed)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
