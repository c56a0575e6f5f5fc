//! The state of one call, and the imports that a guest reaches it through.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::claims::Claims;
use crate::contract::generated::firn::ingest::{clock, cursors, http, log, types};
use crate::contract::{Cursor, Failure, Request, Response};
use crate::limits::{Memory, exceeded};
use crate::{Cursors, Error, Limits, World, output, printable};

/// A response this long waits for a free core before it enters a guest.
const LARGE_RESPONSE_BYTES: usize = 256 << 10;
/// What an empty log line counts for.
const LOG_LINE_BYTES: usize = 32;

pub struct Call {
    pub memory: Memory,
    pub staged: Option<Cursor>,
    limits: Limits,
    reach: Option<Reach>,
    requests: u32,
    log_bytes: usize,
    cores: Arc<Semaphore>,
    pub core: Option<OwnedSemaphorePermit>,
}

/// What `test` and `poll-page` have and the pure functions lack.
pub struct Reach {
    pub world: World,
    pub claims: Arc<Claims>,
    pub cursors: Cursors,
}

impl Call {
    pub fn new(limits: Limits, reach: Option<Reach>, cores: Arc<Semaphore>) -> Self {
        let memory = Memory::new(limits.memory);
        Self { memory, staged: None, limits, reach, requests: 0, log_bytes: 0, cores, core: None }
    }

    fn reach(&self) -> Result<&Reach, Error> {
        self.reach
            .as_ref()
            .ok_or_else(|| Error::Contract("configure and map-row have no HTTP, clock or cursors".into()))
    }
}

impl types::Host for Call {}

impl http::Host for Call {
    async fn send(&mut self, request: Request) -> wasmtime::Result<Result<Response, Failure>> {
        self.requests += 1;
        if self.requests > self.limits.requests {
            return Err(exceeded("requests", self.limits.requests, " in one call").into());
        }
        self.core = None;
        let reach = self.reach()?;
        let request = reach.claims.admit(request).map_err(Error::Contract)?;
        let outcome = reach.world.http.clone().send(request).await;
        if outcome.as_ref().is_ok_and(|response| response.body.len() >= LARGE_RESPONSE_BYTES) {
            self.core = Some(self.cores.clone().acquire_owned().await?);
        }
        Ok(outcome)
    }
}

impl clock::Host for Call {
    fn now_ms(&mut self) -> wasmtime::Result<i64> {
        Ok(self.reach()?.world.clock.now_ms())
    }
}

impl cursors::Host for Call {
    fn get(&mut self) -> wasmtime::Result<Option<Cursor>> {
        Ok(self.reach()?.cursors.own.clone())
    }

    fn set(&mut self, cursor: Cursor) -> wasmtime::Result<()> {
        self.reach()?;
        output::check_cursor(&cursor)?;
        self.staged = Some(cursor);
        Ok(())
    }

    fn survey(&mut self) -> wasmtime::Result<Option<Cursor>> {
        Ok(self.reach()?.cursors.survey.clone())
    }
}

impl log::Host for Call {
    fn write(&mut self, level: log::Level, message: String) -> wasmtime::Result<()> {
        self.log_bytes += message.len().max(LOG_LINE_BYTES);
        if self.log_bytes > self.limits.log_bytes {
            return Err(exceeded("log_bytes", self.limits.log_bytes, " bytes").into());
        }
        let origin = self.reach.as_ref().map(|reach| format!(" for {}", reach.claims.origin.authority()));
        let message = format!("the component{} says: {}", origin.unwrap_or_default(), printable(&message));
        match level {
            log::Level::Debug => tracing::debug!("{message}"),
            log::Level::Info => tracing::info!("{message}"),
            log::Level::Warn => tracing::warn!("{message}"),
        }
        Ok(())
    }
}
