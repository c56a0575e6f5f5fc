//! Catches up with a source: follows each stream, looks back, and fetches the rows in doubt.

use firn_sandbox::contract::{Abilities, MAX_FETCH, Span};
use futures_util::future::join_all;
use futures_util::stream::iter;
use futures_util::{FutureExt, StreamExt};
use tokio::time::Instant;

use super::pass::{Pass, Stop};
use crate::store::{Doubt, Work};

/// The pages that one stream gets for each task in a round, so that a busy one starves no other.
const BUDGET: usize = 10;
/// Each is an instance of the component, with a memory limit of its own.
const STREAMS_AT_ONCE: usize = 8;

impl Pass {
    /// Goes round until no stream has more.
    pub async fn catch_up(&self, mut to_look_back: Vec<usize>) -> Result<(), Stop> {
        let (mut busy, mut last_full_round) = (self.streams(), Instant::now());
        while !busy.is_empty() {
            if last_full_round.elapsed() >= self.shared.settings.poll_interval {
                (busy, last_full_round) = (self.streams(), Instant::now());
            }
            busy = self.round(busy, &mut to_look_back).await;
        }
        if self.is_working(None) { Ok(()) } else { Err(Stop) }
    }

    /// Gives each of `streams` its budget, and returns those that have more.
    pub async fn round(&self, streams: Vec<usize>, to_look_back: &mut Vec<usize>) -> Vec<usize> {
        let polls: Vec<_> = (streams.iter().map(|&stream| (stream, to_look_back.contains(&stream))))
            .map(|(stream, look_back)| self.poll(stream, look_back).map(move |more| (stream, more)))
            .collect();
        let outcomes: Vec<_> = iter(polls).buffer_unordered(STREAMS_AT_ONCE).collect().await;
        let mut busy = Vec::new();
        for (stream, more) in outcomes {
            match more {
                Ok(true) => busy.push(stream),
                _ => to_look_back.retain(|owing| *owing != stream),
            }
        }
        // Only now is no page in flight that could bring a row which a notice says is gone.
        for stream in self.streams() {
            if matches!(self.fetch_doubts(stream).await, Ok(true)) && !busy.contains(&stream) {
                busy.push(stream);
            }
        }
        busy
    }

    pub async fn retry_set_aside(&self) -> Result<(), Stop> {
        for stream in self.streams() {
            if self.store(|ledger| ledger.retry_set_aside(&ledger.streams[stream]))? {
                while let Ok(true) = self.fetch_doubts(stream).await {}
            }
        }
        Ok(())
    }

    async fn poll(&self, stream: usize, look_back: bool) -> Result<bool, Stop> {
        let follows = !(look_back && self.can(stream, Abilities::NOTICES));
        if follows && self.pages(Work::Follow(stream)).await? {
            return Ok(true);
        }
        if !look_back {
            return Ok(false);
        }
        let span = self.store(|ledger| ledger.planned_span(&ledger.streams[stream]))?;
        self.pages(Work::LookBack(stream, span.unwrap_or(Span { since: None, until: None }))).await
    }

    async fn pages(&self, work: Work) -> Result<bool, Stop> {
        for _ in 0..BUDGET {
            if !self.page(&work, 0).await?.more {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Says whether there may be more to fetch.
    async fn fetch_doubts(&self, stream: usize) -> Result<bool, Stop> {
        if !self.can(stream, Abilities::FETCH) {
            return Ok(false);
        }
        let lanes = self.shared.settings.max_in_flight as usize;
        let due = || {
            self.store(|ledger| {
                ledger.due_doubts(&ledger.streams[stream], self.shared.now(), lanes * MAX_FETCH)
            })
        };
        for _ in 0..BUDGET {
            let doubts = due()?;
            if doubts.is_empty() {
                return Ok(false);
            }
            let batches: Vec<_> =
                doubts.chunks(MAX_FETCH).map(|batch| self.fetch(stream, batch.to_vec())).collect();
            join_all(batches).await.into_iter().collect::<Result<(), Stop>>()?;
        }
        Ok(true)
    }

    /// Halves a batch that holds a bad row, until that row is alone.
    async fn fetch(&self, stream: usize, batch: Vec<Doubt>) -> Result<(), Stop> {
        let mut batches = vec![batch];
        while let Some(mut batch) = batches.pop() {
            let Err(reason) = self.try_page(&Work::Fetch(stream, batch.clone()), 0).await? else { continue };
            if let [doubt] = &batch[..] {
                self.store(|ledger| ledger.set_aside(&ledger.streams[stream], &doubt.key, &reason))?;
            } else {
                let second_half = batch.split_off(batch.len() / 2);
                batches.extend([second_half, batch]);
            }
        }
        Ok(())
    }
}
