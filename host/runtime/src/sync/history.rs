//! Works through slices, a page of each in turn, while live polling goes on.

use std::collections::{HashMap, VecDeque};

use tokio::task::JoinSet;
use tokio::time::sleep;

use super::lock;
use super::pass::{Pass, Stop};
use crate::store::{Ledger, Slice, Work};

const MOST_SLICES: usize = 10_000;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Progress {
    pub rows_read: u64,
    /// An estimate.
    pub rows_left: u64,
}

impl Pass {
    /// With `poll_first`, live polling does not wait for its interval.
    pub async fn read_history(&self, poll_first: bool) -> Result<(), Stop> {
        let slices = self.store(Ledger::slices)?;
        if slices.is_empty() {
            return Ok(());
        }
        let keep_polling = async {
            let rest = || sleep(self.shared.settings.poll_interval.max(self.shared.world.http.rest()));
            if !poll_first {
                rest().await;
            }
            loop {
                self.round(self.streams(), &mut Vec::new()).await;
                rest().await;
            }
        };
        tokio::select! {
            biased;
            () = self.read_slices(slices.into()) => Ok(()),
            () = keep_polling => Ok(()),
        }
    }

    async fn read_slices(&self, mut waiting: VecDeque<Slice>) {
        let lanes = self.shared.settings.max_in_flight as usize;
        let mut rows_left: HashMap<_, _> = waiting.iter().map(|slice| (slice.id, slice.rows_left)).collect();
        let mut running = JoinSet::new();
        loop {
            // Those beyond the lanes wait for a turn, and take it while others' pages are mapped and stored.
            while let Some(slice) = waiting.pop_front_if(|_| running.len() < 2 * lanes) {
                let (pass, idle_lanes) = (self.clone(), lanes.saturating_sub(rows_left.len()) as u32);
                running.spawn(async move { (slice.id, pass.page(&Work::Slice(slice), idle_lanes).await) });
            }
            let Some(finished) = running.join_next().await else { return };
            let (id, outcome) =
                finished.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            let committed = outcome.unwrap_or_default();
            rows_left.remove(&id);
            rows_left.extend(committed.slices.iter().map(|slice| (slice.id, slice.rows_left)));
            if let (Some(slice), true) = (committed.slices.first(), rows_left.len() > MOST_SLICES) {
                self.fail(
                    Some(slice.stream),
                    format!("the component broke its contract: it has over {MOST_SLICES} slices open"),
                );
            }
            waiting.extend(committed.slices);

            let mut progress = lock(&self.shared.progress);
            progress.rows_read += committed.tally.read;
            progress.rows_left = rows_left.values().flatten().fold(0, |sum, rows| rows.saturating_add(sum));
        }
    }
}
