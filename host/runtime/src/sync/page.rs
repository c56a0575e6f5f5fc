//! One page: call the sensor, repeat the call if that may help, and commit.

use std::sync::atomic::Ordering;
use std::time::Duration;

use firn_sandbox::contract::{Page, Poll, Setback};
use firn_sandbox::{Error, Polled};
use tokio::time::sleep;

use super::lock;
use super::pass::{Pass, Stop};
use crate::store::{Committed, Work};

const BACKOFF_SECONDS: [u64; 3] = [1, 2, 4];
/// Beyond this many, a component that never repeats itself would fill the memory.
const MOST_WARNINGS: usize = 1000;

impl Pass {
    pub async fn page(&self, work: &Work, idle_lanes: u32) -> Result<Committed, Stop> {
        self.try_page(work, idle_lanes).await?.map_err(|bad_row| self.fail(work.stream(), bad_row))
    }

    /// The inner error is the reason why some row that was asked for cannot be read.
    pub async fn try_page(&self, work: &Work, idle_lanes: u32) -> Result<Result<Committed, String>, Stop> {
        let (shared, stream) = (&self.shared, work.stream());
        let name = stream.map_or("", |stream| &shared.ledger.streams[stream].name);
        let mut poll =
            Poll { lanes: shared.settings.max_in_flight, idle_lanes, ..Poll::new(name, work.task()) };
        let mut backoffs = BACKOFF_SECONDS.map(Duration::from_secs).into_iter();
        while self.is_working(stream) {
            let (cursors, began) = self.store(|ledger| ledger.begin(work))?;
            let error = match shared.sensor.poll_page(&shared.world, &poll, cursors).await {
                Ok(polled) => {
                    let _turn = shared.ledger.turn().await;
                    return self.commit(work, began, &polled).map(Ok);
                }
                Err(error) => error,
            };
            tracing::debug!("{}: {name}: {error}", shared.settings.name);
            poll.setback = Some(match error {
                Error::SetAside(reason) => return Ok(Err(reason)),
                Error::Retry(_) if let Some(backoff) = backoffs.next() => {
                    sleep(backoff).await;
                    Setback::Retry
                }
                Error::Stopped(_) if poll.setback != Some(Setback::Stopped) => Setback::Stopped,
                Error::Wait { duration, .. } => {
                    let mut report = lock(&self.report);
                    report.wait = report.wait.max(duration);
                    drop(report);
                    return Err(self.fail(None, error));
                }
                Error::Config { .. } | Error::Credential(_) => return Err(self.fail(None, error)),
                Error::Access(_) if let Some(index) = stream => {
                    // What was read just before access changed may have been cut short unseen.
                    self.store(|ledger| ledger.make_reconcile_due(&ledger.streams[index]))?;
                    return Err(self.fail(stream, error));
                }
                _ => return Err(self.fail(stream, error)),
            });
        }
        Err(Stop)
    }

    fn commit(&self, work: &Work, began: i64, polled: &Polled) -> Result<Committed, Stop> {
        let (shared, host_now) = (&self.shared, self.shared.world.clock.now());
        if let (Work::Survey, Some(source_time)) = (work, polled.page.source_time) {
            shared.skew.store(source_time - host_now, Ordering::Relaxed);
        }
        let committed = self.store(|ledger| ledger.commit(work, began, polled, shared.now(), host_now))?;
        self.warn(work, &polled.page);
        if let Some(stream) = work.stream() {
            let report = &mut lock(&self.report).streams[stream];
            match work {
                Work::Slice(slice) if slice.lists_keys => {
                    *report.reconciled.get_or_insert_default() += committed.tally
                }
                _ if work.is_reconciling() => {
                    *report.reconciled.get_or_insert_default() +=
                        crate::store::Tally { read: 0, ..committed.tally };
                }
                _ => report.polled += committed.tally,
            }
        }
        Ok(committed)
    }

    /// Shows each warning, and names each missing field, once.
    fn warn(&self, work: &Work, page: &Page) {
        let sensor = &self.shared.settings.name;
        let stream = work.stream().map_or("", |stream| &self.shared.ledger.streams[stream].name);
        let mut warned = lock(&self.shared.warned);
        let mut is_new =
            |text: &&String| warned.len() < MOST_WARNINGS && warned.insert(format!("{stream} {text}"));
        for warning in page.warnings.iter().filter(&mut is_new) {
            tracing::warn!("{sensor}: {warning}");
        }
        let fields: Vec<&str> = page.missing_fields.iter().filter(is_new).map(String::as_str).collect();
        if !fields.is_empty() {
            let fields = fields.join(", ");
            tracing::warn!(
                "{sensor}: {stream}: rows come without {fields}; if those fields exist, grant read on them and run `firn reconcile --full`"
            );
        }
    }
}
