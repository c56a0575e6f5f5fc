//! Calls a component's functions, each in a fresh instance and under limits.

use std::sync::Arc;

use serde_json::Value;
use url::Url;
use wasmtime::{Store, Trap, UpdateDeadline};

use crate::claims::{self, Claims};
use crate::contract::generated::Sensor as Instance;
use crate::contract::{Check, Cursor, Event, Page, Poll, StreamInfo};
use crate::http::Transport;
use crate::imports::{Call, Reach};
use crate::limits::exceeded;
use crate::ticker::TICK;
use crate::{Clock, Error, Limits, Plugin, output, printable};

/// A guest lets other tasks run after this many ticks.
const TICKS_PER_TURN: u32 = 3;
/// After this many it stops keeping other guests' large responses waiting.
const TICKS_PER_CORE: u32 = 50;

/// A component with a config that it has accepted. Clones are cheap, and may be called at once.
#[derive(Clone)]
pub struct Sensor {
    plugin: Plugin,
    limits: Limits,
    config: Arc<str>,
    claims: Arc<Claims>,
    streams: Arc<[StreamInfo]>,
}

/// All that a sensor sees of the outside.
#[derive(Clone)]
pub struct World {
    /// Usually a [`Connection`](crate::http::Connection).
    pub http: Arc<dyn Transport>,
    /// Usually [`SystemClock`](crate::SystemClock).
    pub clock: Arc<dyn Clock>,
}

/// The cursors that a call can read.
#[derive(Debug, Clone, Default)]
pub struct Cursors {
    /// This task's.
    pub own: Option<Cursor>,
    /// The one that the last `survey` left.
    pub survey: Option<Cursor>,
}

/// The result of [`Sensor::poll_page`]. Store both parts in one transaction, or neither.
#[derive(Debug)]
pub struct Polled {
    /// Read each event through [`Event::parse`].
    pub page: Page,
    /// The task's cursor from now on.
    pub cursor: Option<Cursor>,
}

impl Plugin {
    /// Has the component validate a config, and checks its claims against that config.
    pub async fn configure(&self, config: &Value, limits: Limits) -> Result<Sensor, Error> {
        claims::refuse_secrets(config)?;
        let json = config.to_string();
        let (setup, _) = self
            .call(limits, None, async |instance, store| {
                instance.firn_ingest_sensing().call_configure(store, &json).await
            })
            .await?;
        let setup = setup?;
        let claims = Claims::grant(config, &setup.origin, setup.token_url.as_deref())?;
        output::check_setup(&setup)?;
        Ok(Sensor {
            plugin: self.clone(),
            limits,
            config: setup.config.into(),
            claims: Arc::new(claims),
            streams: setup.streams.into(),
        })
    }

    async fn call<T>(
        &self,
        limits: Limits,
        reach: Option<Reach>,
        function: impl AsyncFnOnce(Instance, &mut Store<Call>) -> wasmtime::Result<T>,
    ) -> Result<(T, Option<Cursor>), Error> {
        let shared = &self.sandbox.0;
        let mut store = Store::new(&shared.engine, Call::new(limits, reach, shared.cores.clone()));
        store.limiter(|call| &mut call.memory);
        store.set_hostcall_fuel(limits.output_bytes);
        store.set_epoch_deadline(1);
        // This runs only when a tick finds guest code running, so waiting costs a call next to nothing.
        let mut ticks = 0;
        store.epoch_deadline_callback(move |mut store| {
            ticks += 1;
            if ticks % TICKS_PER_CORE == 0 {
                store.data_mut().core = None;
            }
            if TICK * ticks > limits.cpu_time {
                return Err(exceeded("cpu_time", limits.cpu_time, "").into());
            }
            Ok(match ticks % TICKS_PER_TURN {
                0 => UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())),
                _ => UpdateDeadline::Continue(1),
            })
        });

        let _ticking = shared.ticker.run();
        let run = async { function(self.linked.instantiate_async(&mut store).await?, &mut store).await };
        match tokio::time::timeout(limits.wall_time, run).await {
            Ok(Ok(result)) => Ok((result, store.into_data().staged)),
            Ok(Err(trap)) => Err(explain(&trap, limits)),
            Err(_) => Err(exceeded("wall_time", limits.wall_time, "")),
        }
    }
}

fn explain(trap: &wasmtime::Error, limits: Limits) -> Error {
    let cause = trap.root_cause().to_string();
    match (trap.downcast_ref::<Error>(), trap.downcast_ref::<Trap>()) {
        (Some(ours), _) => ours.clone(),
        (_, Some(Trap::StackOverflow)) => Error::Stopped("it overflowed its stack of 1 MiB".into()),
        // Wasmtime keeps this error's type private.
        _ if cause.contains("hostcalls") => exceeded("output_bytes", limits.output_bytes, " bytes"),
        _ => Error::Stopped(printable(&cause)),
    }
}

impl Sensor {
    /// Identifies the source. Its host and port are the only ones that the sensor can reach.
    pub fn origin(&self) -> &Url {
        &self.claims.origin
    }

    /// Where OAuth tokens are minted.
    pub fn token_url(&self) -> Option<&Url> {
        self.claims.token_url.as_ref()
    }

    /// The streams that the config enables.
    pub fn streams(&self) -> &[StreamInfo] {
        &self.streams
    }

    /// Tests the connection.
    pub async fn test(&self, world: &World) -> Result<Vec<Check>, Error> {
        let reach = self.reach(world, Cursors::default());
        let (checks, _) = (self.plugin)
            .call(self.limits, reach, async |instance, store| {
                instance.firn_ingest_sensing().call_test(store, &self.config).await
            })
            .await?;
        let tidy = |check: Check| Check {
            name: printable(&check.name),
            message: printable(&check.message),
            ..check
        };
        Ok(checks?.into_iter().take(output::MAX_ITEMS).map(tidy).collect())
    }

    /// Does one page of one task. Nothing is kept from a call that fails.
    pub async fn poll_page(&self, world: &World, poll: &Poll, cursors: Cursors) -> Result<Polled, Error> {
        let before = cursors.own.clone();
        let (page, staged) = (self.plugin)
            .call(self.limits, self.reach(world, cursors), async |instance, store| {
                instance.firn_ingest_sensing().call_poll_page(store, &self.config, poll).await
            })
            .await?;
        let mut page = page?;
        output::check_page(&mut page, &poll.task, self.streams.len(), staged.is_some() && staged != before)?;
        Ok(Polled { page, cursor: staged.or(before) })
    }

    /// Maps rows as the source serves them, with no I/O. They share one instance and one call's limits.
    pub async fn map_rows(
        &self,
        stream: &str,
        rows: &[&[u8]],
    ) -> Result<Vec<Result<Vec<Event>, Error>>, Error> {
        let map = async |instance: Instance, store: &mut Store<Call>| {
            let (mut results, mut bytes) = (Vec::with_capacity(rows.len()), 0);
            for row in rows {
                let events = instance
                    .firn_ingest_sensing()
                    .call_map_row(&mut *store, &self.config, stream, row)
                    .await?;
                bytes += events.iter().flatten().map(Event::size).sum::<usize>();
                if bytes > self.limits.output_bytes {
                    return Err(exceeded("output_bytes", self.limits.output_bytes, " bytes").into());
                }
                results.push(events.map_err(Error::from));
            }
            Ok(results)
        };
        Ok(self.plugin.call(self.limits, None, map).await?.0)
    }

    fn reach(&self, world: &World, cursors: Cursors) -> Option<Reach> {
        Some(Reach { world: world.clone(), claims: self.claims.clone(), cursors })
    }
}
