//! Compares the copy with the source by keys and versions, and repairs it.

use firn_sandbox::contract::{Abilities, Span};

use super::lock;
use super::pass::{Goal, Pass, Stop};
use crate::store::Stage;

impl Pass {
    /// Starts a reconciliation of each stream that is due one, and finishes those under way.
    pub async fn reconcile(&self, goal: Goal) -> Result<(), Stop> {
        let mut streams = Vec::new();
        for stream in self.streams().into_iter().filter(|stream| self.can(*stream, Abilities::LIST_KEYS)) {
            if self.begin(stream, goal)? {
                streams.push(stream);
            }
        }
        if streams.is_empty() {
            return Ok(());
        }

        self.read_history(false).await?;
        streams.retain(|stream| self.is_working(Some(*stream)));
        for &stream in &streams {
            self.store(|ledger| match ledger.reconcile_stage(&ledger.streams[stream])? {
                Stage::Listing => ledger.begin_confirming(&ledger.streams[stream]),
                _ => Ok(()),
            })?;
        }
        self.catch_up(Vec::new()).await?;
        self.retry_set_aside().await?;

        let confirmed = matches!(goal, Goal::Reconcile(how) if how.confirm_removals);
        for stream in streams.into_iter().filter(|stream| self.is_working(Some(*stream))) {
            let removals = self.store(|ledger| {
                ledger.end_reconciling(&ledger.streams[stream], confirmed, self.shared.now())
            })?;
            *lock(&self.report).streams[stream].reconciled.get_or_insert_default() += removals;
        }
        Ok(())
    }

    /// Says whether the stream is now being reconciled.
    fn begin(&self, stream: usize, goal: Goal) -> Result<bool, Stop> {
        let interval = self.shared.settings.reconcile_interval.as_secs();
        let due = match (goal, self.store(|ledger| ledger.reconcile_stage(&ledger.streams[stream]))?) {
            (Goal::Reconcile(_), _) => true,
            (_, Stage::Listing | Stage::Confirming) => return Ok(true),
            // The source's clock may have been set back.
            (_, Stage::Idle { since }) => {
                since.is_none_or(|since| since.abs_diff(self.shared.now()) >= interval)
            }
        };
        if !due {
            return Ok(false);
        }
        let span = self.store(|ledger| ledger.planned_span(&ledger.streams[stream]))?;
        if span.is_none() && self.can(stream, Abilities::BACKFILL) {
            self.fail(
                Some(stream),
                "nothing is backfilled yet, so there is nothing to compare; run `firn sync` first",
            );
            return Ok(false);
        }
        let span = span.unwrap_or(Span { since: None, until: None });
        self.store(|ledger| ledger.begin_listing(&ledger.streams[stream], span))?;
        Ok(true)
    }
}
