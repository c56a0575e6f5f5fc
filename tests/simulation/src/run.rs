//! One seed, from the first sync to the final check.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use firn_instance::{CLIENT_ID, CLIENT_SECRET, Instance, PASSWORD, USERNAME};
use firn_runtime::sync::{History, Reconcile, Report, Settings};
use firn_runtime::{Since, Store, Syncer};
use firn_sandbox::http::{Connection, Credential, Lanes};
use firn_sandbox::{Limits, Plugin, Sensor, World};
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use crate::edits::Editor;
use crate::scenario::{self, HOUR, Scenario, one_in, pick};
use crate::wire::{DirectWire, VirtualClock};
use crate::{oracle, troubles};

/// 2026-03-04 00:00:00 UTC.
const MIDNIGHT: i64 = 1_772_582_400;
const NEVER: Duration = Duration::from_hours(24 * 3650);
/// A run without faults that takes longer than this is going round in circles.
const PATIENCE: Duration = Duration::from_hours(12);

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct Totals {
    pub requests: u64,
    pub edits: u64,
    pub crashes: u64,
    pub events: u64,
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.edits += other.edits;
        self.crashes += other.crashes;
        self.events += other.events;
    }
}

struct Simulation {
    rng: Rng,
    scenario: Scenario,
    instance: Instance,
    editor: Arc<Mutex<Editor>>,
    wire: Arc<DirectWire>,
    clock: VirtualClock,
    sensor: Sensor,
    store: Store,
}

pub async fn simulate(plugin: &Plugin, seed: u64, trace: bool) -> Result<Totals> {
    let mut rng = Rng::with_seed(seed);
    // Many seeds cross midnight, when articles expire.
    let clock = VirtualClock {
        start_ms: (MIDNIGHT - rng.i64(0..3 * HOUR)) * 1000 + rng.i64(0..1000),
        started: Instant::now(),
    };
    let (scenario, instance) = scenario::build(&mut rng, clock, trace);
    if trace {
        let settings = instance.settings();
        println!("{scenario:?}\nquery zone {:?}, counts {:?}", settings.query_zone, settings.no_count);
    }
    let mut simulation = Simulation {
        editor: Arc::new(Mutex::new(Editor::new(rng.fork(), &scenario, &instance, trace))),
        wire: Arc::new(DirectWire {
            instance: instance.clone(),
            rng: rng.fork().into(),
            requests: 0.into(),
            trace,
        }),
        sensor: plugin.configure(&scenario.config, Limits::default()).await?,
        store: Store::in_memory()?,
        rng,
        scenario,
        instance,
        clock,
    };

    let mut crashes = 0;
    for _ in 0..simulation.rng.usize(1..6) {
        crashes += u64::from(simulation.troubled_run().await?);
    }
    simulation.recover().await?;
    let events = oracle::check(&simulation.scenario, &simulation.instance, &simulation.store)?;
    let edits = simulation.editor.lock().unwrap().edits;
    Ok(Totals { requests: simulation.wire.requests.load(Ordering::Relaxed), edits, crashes, events })
}

impl Simulation {
    /// A new process: only the store is left of the last.
    fn start(&self) -> Result<Syncer> {
        let secret = match self.scenario.oauth {
            true => json!({"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}),
            false => json!({"username": USERNAME, "password": PASSWORD}),
        };
        let credential = Credential::from_json(&secret.to_string()).map_err(anyhow::Error::msg)?;
        let lanes = Arc::new(Lanes::new(self.scenario.lanes));
        let http = Arc::new(Connection::new(self.wire.clone(), lanes, credential, self.sensor.token_url()));
        let settings = Settings {
            max_in_flight: self.scenario.lanes,
            poll_interval: Duration::from_secs(20),
            reconcile_interval: if self.scenario.polling_only { NEVER } else { Duration::from_mins(40) },
            ..Settings::new(oracle::TENANT, "acme")
        };
        Ok(Syncer::open(
            &self.store,
            settings,
            self.sensor.clone(),
            World { http, clock: Arc::new(self.clock) },
        )?)
    }

    /// Says whether the run crashed.
    async fn troubled_run(&mut self) -> Result<bool> {
        let syncer = self.start()?;
        let (rng, instance) = (&mut self.rng, &self.instance);
        troubles::begin(rng, instance, &self.scenario.tables);
        let (editor, edit_rate, fault_rate) =
            (self.editor.clone(), pick(rng, &[0.0, 0.03, 0.1]), pick(rng, &[0.0, 0.05, 0.25]));
        instance.set_hook(move |instance, call| {
            let mut editor = editor.lock().unwrap();
            // The edits have an end, as a slow reader would otherwise never catch up.
            if editor.rng.f64() < edit_rate && editor.edits < 400 {
                editor.edit(instance);
            }
            (editor.rng.f64() < fault_rate && call.table.is_some()).then(|| troubles::fault(&mut editor.rng))
        });

        let narrow = one_in(rng, 3).then_some(Since::Ago(Duration::from_mins(30)));
        let history = History::Default(narrow.unwrap_or(self.scenario.since));
        let longest = pick(rng, &[3, 20, 120, 900]);
        let (command, crash_after) = (rng.u32(..5), Duration::from_millis(rng.u64(..longest * 1000)));
        let trace = |report: Report| {
            if self.wire.trace {
                println!("pass ended: {:?}", report.problems());
            }
        };
        let work = async {
            match command {
                0 if !self.scenario.polling_only => trace(syncer.reconcile(Reconcile::default()).await),
                0..=2 => trace(syncer.sync(history).await),
                _ => syncer.follow(history, trace).await,
            }
        };
        let crashed = timeout(crash_after, work).await.is_err();
        troubles::end(instance);
        instance.clear_hook();
        if self.wire.trace {
            println!("run {command} ended, crashed: {crashed}");
        }

        for _ in 0..rng.usize(..4) {
            sleep(Duration::from_secs(pick(rng, &[0, 1, 30, 1200]))).await;
            self.editor.lock().unwrap().edit(instance);
        }
        if one_in(rng, 12) {
            instance.configure(|settings| settings.query_zone = scenario::zone(rng, instance.now()));
        }
        Ok(crashed)
    }

    async fn recover(&self) -> Result<()> {
        // Past the hold-back, and past the stamps that were only a little ahead.
        sleep(Duration::from_mins(2)).await;
        let syncer = self.start()?;
        let mut report = timeout(PATIENCE, syncer.sync(History::Default(self.scenario.since)))
            .await
            .context("the last sync never ends")?;
        if !self.scenario.polling_only {
            report = timeout(PATIENCE, syncer.reconcile(Reconcile { confirm_removals: true, full: false }))
                .await
                .context("the last reconciliation never ends")?;
        }
        ensure!(report.problems().is_empty(), "with no faults left, Firn reports {:?}", report.problems());
        Ok(())
    }
}
