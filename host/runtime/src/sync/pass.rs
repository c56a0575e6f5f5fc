//! One pass over a sensor's streams, from survey to report.

use std::sync::{Arc, Mutex};

use firn_sandbox::contract::Abilities;

use super::report::{Report, StreamReport};
use super::{History, Reconcile, Shared, lock};
use crate::store::{Ledger, StoreError, Work};

#[derive(Clone, Copy)]
pub enum Goal {
    Sync { history: History, look_back: bool },
    Reconcile(Reconcile),
}

/// The work was not done. The report says why.
pub struct Stop;

#[derive(Clone)]
pub struct Pass {
    pub shared: Arc<Shared>,
    pub report: Arc<Mutex<Report>>,
}

impl Pass {
    pub async fn run(shared: &Arc<Shared>, goal: Goal) -> Report {
        let streams = shared
            .ledger
            .streams
            .iter()
            .map(|stream| StreamReport { name: stream.name.clone(), ..Default::default() });
        let report = Arc::new(Mutex::new(Report { streams: streams.collect(), ..Report::default() }));
        let pass = Self { shared: shared.clone(), report };
        shared.world.http.begin_poll();
        let _ = pass.pursue(goal).await;
        let _ = pass.conclude();
        lock(&pass.report).clone()
    }

    async fn pursue(&self, goal: Goal) -> Result<(), Stop> {
        let looks_back = !matches!(goal, Goal::Sync { look_back: false, .. });
        if looks_back {
            while self.page(&Work::Survey, 0).await?.more {}
            self.store(Ledger::resume_postponed)?;
        }
        let mut to_look_back = Vec::new();
        for stream in self.streams() {
            if self.start(stream).await? && looks_back && self.can(stream, Abilities::LOOK_BACK) {
                to_look_back.push(stream);
            }
        }
        match goal {
            Goal::Sync { history, .. } => self.plan_backfills(history)?,
            Goal::Reconcile(Reconcile { full: true, .. }) => {
                self.store(|ledger| {
                    ledger.streams.iter().try_for_each(|stream| ledger.plan_rereading(stream))
                })?;
            }
            Goal::Reconcile(_) => {}
        }
        self.read_history(!to_look_back.is_empty()).await?;
        self.catch_up(to_look_back).await?;
        if looks_back {
            self.retry_set_aside().await?;
        }
        self.reconcile(goal).await
    }

    /// Fixes where following begins before any history is read, so that no row falls between the two.
    /// Says whether the stream had begun already; a new one has nothing to look back on.
    async fn start(&self, stream: usize) -> Result<bool, Stop> {
        let had_started = self.store(|ledger| ledger.has_started(&ledger.streams[stream]))?;
        if !had_started && self.can(stream, Abilities::BACKFILL | Abilities::NOTICES) {
            let _ = self.page(&Work::Follow(stream), 0).await;
        }
        Ok(had_started)
    }

    fn plan_backfills(&self, history: History) -> Result<(), Stop> {
        let now = self.shared.now();
        for stream in self.streams().into_iter().filter(|stream| self.can(*stream, Abilities::BACKFILL)) {
            let own = self.shared.starts[stream].map(|own| own.resolve(now));
            let since = match history {
                History::Default(since) => own.unwrap_or(since.resolve(now)),
                History::AtLeast(since) => since.resolve(now).min(own.unwrap_or(i64::MAX)),
            };
            self.store(|ledger| ledger.plan_backfill(&ledger.streams[stream], since, now))?;
        }
        Ok(())
    }

    fn conclude(&self) -> Result<(), Stop> {
        let status = self.store(Ledger::status)?;
        let mut report = lock(&self.report);
        for stream in &mut report.streams {
            stream.status = status.streams.iter().find(|status| status.name == stream.name).cloned();
        }
        let now = self.shared.world.clock.now();
        let not_before = (!report.wait.is_zero()).then(|| now + 1 + report.wait.as_secs() as i64);
        let error =
            report.halted.clone().or_else(|| report.streams.iter().find_map(|stream| stream.failure.clone()));
        drop(report);
        self.store(|ledger| ledger.note_poll(now, not_before, error.as_deref()))
    }

    /// The streams that can still be worked on in this pass.
    pub fn streams(&self) -> Vec<usize> {
        (0..self.shared.ledger.streams.len()).filter(|stream| self.is_working(Some(*stream))).collect()
    }

    pub fn is_working(&self, stream: Option<usize>) -> bool {
        let report = lock(&self.report);
        report.halted.is_none() && stream.is_none_or(|stream| report.streams[stream].failure.is_none())
    }

    /// Whether a stream has any of these abilities.
    pub fn can(&self, stream: usize, abilities: Abilities) -> bool {
        self.shared.ledger.streams[stream].abilities.intersects(abilities)
    }

    /// Ends the work on one stream, or with `None` on all.
    pub fn fail(&self, stream: Option<usize>, why: impl ToString) -> Stop {
        let report = &mut *lock(&self.report);
        let failure = stream.map_or(&mut report.halted, |stream| &mut report.streams[stream].failure);
        failure.get_or_insert_with(|| why.to_string());
        Stop
    }

    /// Uses the store. If that fails, so does the pass.
    pub fn store<T>(&self, access: impl FnOnce(&Ledger) -> Result<T, StoreError>) -> Result<T, Stop> {
        access(&self.shared.ledger).map_err(|error| self.fail(None, error))
    }
}
