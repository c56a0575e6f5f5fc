//! Turns the config's sensors into running ones, sharing what they have in common.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::hash::Hash;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use firn_runtime::store::StoreError;
use firn_runtime::sync::{OpenError, Settings};
use firn_runtime::{Store, Syncer};
use firn_sandbox::http::{Connection, Lanes, Wire};
use firn_sandbox::{Error, MAX_COMPONENT_BYTES, Plugin, Sandbox, Sensor, SystemClock, World};

use crate::config::{Config, CredentialSource, NetworkConfig, SensorConfig, Span, TENANT};
use crate::exit::{self, Exit, misuse};

/// A sensor that is ready to make requests.
pub struct Member {
    pub settings: Settings,
    pub sensor: Sensor,
    pub world: World,
}

pub struct Fleet<'a> {
    config: &'a Config,
    sandbox: Sandbox,
    plugins: HashMap<(&'a str, Option<&'a str>), Plugin>,
    wires: HashMap<&'a NetworkConfig, Arc<Wire>>,
    lanes: HashMap<String, Arc<Lanes>>,
    /// By origin, token URL and account.
    connections: HashMap<(String, Option<String>, CredentialSource), Arc<Connection>>,
    /// The worst that has happened to any sensor. One's failure stops no other.
    pub exit: Exit,
}

impl<'a> Fleet<'a> {
    pub fn new(config: &'a Config) -> Result<Self> {
        let (plugins, wires, lanes, connections) = Default::default();
        Ok(Self {
            config,
            sandbox: Sandbox::new()?,
            plugins,
            wires,
            lanes,
            connections,
            exit: Exit::Complete,
        })
    }

    pub fn plugin(&mut self, given: &'a SensorConfig) -> Result<Plugin> {
        let (sandbox, folder) = (&self.sandbox, &self.config.folder);
        let (sensor_type, pinned) = (given.sensor_type.as_str(), given.sha256.as_deref());
        shared(&mut self.plugins, (sensor_type, pinned), || {
            let component = read_component(folder, sensor_type).context("sensor_type")?;
            let loaded = pinned
                .map_or_else(|| sandbox.load(&component), |pinned| sandbox.load_pinned(&component, pinned));
            loaded.map_err(|error| misuse(format!("cannot load {sensor_type}: {error}")))
        })
    }

    /// Needs no credential and no network.
    pub async fn configure(&mut self, given: &'a SensorConfig) -> Result<Sensor> {
        let plugin = self.plugin(given)?;
        plugin.configure(&given.guest_config(), given.limits()).await.map_err(|error| match error {
            Error::Config { .. } => misuse(format!("config.{error}")),
            _ => misuse(error),
        })
    }

    /// The chosen sensors that can run. The others' errors are shown.
    pub async fn connect(&mut self, name: Option<&str>) -> Result<Vec<Member>> {
        let mut configured = Vec::new();
        for (name, given) in self.config.select(name)? {
            let sensor = self.configure(given).await;
            configured.extend(self.keep(name, sensor).map(|sensor| (settings(name, given), given, sensor)));
        }
        // The first sensor on an origin sets its limit for all, so the strictest must come first.
        configured.sort_by_key(|(settings, ..)| settings.max_in_flight);
        let mut members = Vec::new();
        for (settings, given, sensor) in configured {
            let world = self.world(given, &sensor, settings.max_in_flight);
            members.extend(self.keep(&settings.name, world).map(|world| Member { settings, sensor, world }));
        }
        members.sort_by(|a, b| a.settings.name.cmp(&b.settings.name));
        Ok(members)
    }

    /// Like [`connect`](Self::connect), and claims each sensor in the store.
    pub async fn open(&mut self, name: Option<&str>) -> Result<Vec<Syncer>> {
        let members = self.connect(name).await?;
        let Some(store) = (!members.is_empty()).then(|| self.config.open_store()).transpose()? else {
            return Ok(Vec::new());
        };
        let open = |member: Member| self.keep(&member.settings.name.clone(), member.open(&store));
        Ok(members.into_iter().filter_map(open).collect())
    }

    pub fn world(&mut self, given: &'a SensorConfig, sensor: &Sensor, max_in_flight: u32) -> Result<World> {
        let folder = &self.config.folder;
        let (origin, source) =
            (sensor.origin().origin().ascii_serialization(), given.credential_source(folder)?);
        let wire = shared(&mut self.wires, &given.network, || {
            Ok(Arc::new(
                Wire::new(given.network.resolve(folder)?).map_err(|why| misuse(format!("network.{why}")))?,
            ))
        })?;
        let lanes = shared(&mut self.lanes, origin.clone(), || Ok(Arc::new(Lanes::new(max_in_flight))))?;
        let account = (origin, sensor.token_url().map(ToString::to_string), source.clone());
        let connection = shared(&mut self.connections, account, || {
            let connection = Connection::new(wire.clone(), lanes, source.read()?, sensor.token_url());
            Ok(Arc::new(connection.reloading(move || source.read().ok())))
        })?;
        Ok(World { http: Arc::new(connection.through(wire)), clock: Arc::new(SystemClock) })
    }

    fn keep<T>(&mut self, name: &str, outcome: Result<T>) -> Option<T> {
        outcome
            .context(name.to_owned())
            .inspect_err(|error| self.exit = self.exit.max(exit::report(error)))
            .ok()
    }
}

impl Member {
    pub fn open(self, store: &Store) -> Result<Syncer> {
        Syncer::open(store, self.settings, self.sensor, self.world).map_err(|error| match error {
            OpenError::Since { .. } => misuse(format!("config.{error}")),
            OpenError::Store(StoreError::OtherSource { .. }) => misuse(error),
            _ => error.into(),
        })
    }
}

/// A built-in component by its name, or any other by its path.
pub fn read_component(folder: &Path, name: &str) -> Result<Vec<u8>> {
    let mut component = firn_builtin::sensor(name).unwrap_or_default().to_vec();
    if component.is_empty() {
        // One byte over is enough for the sandbox to refuse it.
        let read = File::open(folder.join(name))
            .and_then(|file| file.take(MAX_COMPONENT_BYTES as u64 + 1).read_to_end(&mut component));
        read.map_err(|error| {
            misuse(format!("{name:?} is not \"servicenow\" or the path of a component ({error})"))
        })?;
    }
    Ok(component)
}

fn settings(name: &str, given: &SensorConfig) -> Settings {
    let default = Settings::new(TENANT, name);
    Settings {
        max_in_flight: given.max_in_flight.unwrap_or(default.max_in_flight),
        poll_interval: Span::or(given.poll_interval, default.poll_interval),
        reconcile_interval: Span::or(given.reconcile_interval, default.reconcile_interval),
        ..default
    }
}

fn shared<K: Eq + Hash, V: Clone>(
    known: &mut HashMap<K, V>,
    key: K,
    make: impl FnOnce() -> Result<V>,
) -> Result<V> {
    Ok(match known.entry(key) {
        Entry::Occupied(entry) => entry.get().clone(),
        Entry::Vacant(entry) => entry.insert(make()?).clone(),
    })
}
