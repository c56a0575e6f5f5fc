//! Compiles components, and refuses those that are no sensor of this contract.

use std::sync::Arc;
use std::thread::available_parallelism;

use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Cache, CacheConfig, Config, Engine};

use crate::contract::generated::{Sensor, SensorPre};
use crate::contract::{PACKAGE, VERSION};
use crate::imports::Call;
use crate::printable;
use crate::ticker::Ticker;

/// The largest component that is loaded.
pub const MAX_COMPONENT_BYTES: usize = 64 << 20;
const MAX_STACK_BYTES: usize = 1 << 20;
/// More guests than this on large responses would only queue behind a store, each holding its memory.
const MAX_BUSY_GUESTS: usize = 4;
const IMPORTS: [&str; 5] = ["types", "http", "clock", "cursors", "log"];
const EXPORT: &str = "sensing";

/// Why a file cannot be run as a sensor.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(String);

/// The compiler and the state that all calls share. Make one for the process; clones are cheap.
#[derive(Clone)]
pub struct Sandbox(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub engine: Engine,
    pub ticker: Ticker,
    /// Large responses wait in the host until one of these is free.
    pub cores: Arc<Semaphore>,
    linker: Linker<Call>,
}

/// A compiled sensor component.
#[derive(Clone)]
pub struct Plugin {
    pub(crate) sandbox: Sandbox,
    pub(crate) linked: SensorPre<Call>,
    inspection: Arc<Inspection>,
}

/// What a component is, as read from its binary.
#[derive(Debug)]
pub struct Inspection {
    /// Its world, such as `firn:ingest/sensor`.
    pub world: String,
    /// The version of the contract that it was built for.
    pub version: String,
    /// The interfaces that it imports.
    pub imports: Vec<String>,
    /// Its length in bytes.
    pub size: usize,
}

/// A file's SHA-256, in lower-case hex.
pub fn digest(component: &[u8]) -> String {
    format!("{:x}", Sha256::digest(component))
}

impl Sandbox {
    /// Compiled code is kept in the user's cache folder, if there is one that can be written.
    pub fn new() -> Result<Self, LoadError> {
        let failed = |error: wasmtime::Error| LoadError(format!("the sandbox cannot start: {error:#}"));
        let mut config = Config::new();
        config
            .epoch_interruption(true)
            .max_wasm_stack(MAX_STACK_BYTES)
            .cache(Cache::new(CacheConfig::new()).ok());

        let engine = Engine::new(&config).map_err(failed)?;
        let mut linker = Linker::new(&engine);
        Sensor::add_to_linker::<_, HasSelf<_>>(&mut linker, |call| call).map_err(failed)?;
        let cores = available_parallelism().map_or(1, usize::from).min(MAX_BUSY_GUESTS);
        let ticker = Ticker::start(engine.clone()).map_err(|error| failed(error.into()))?;
        Ok(Self(Arc::new(Shared { engine, ticker, cores: Arc::new(Semaphore::new(cores)), linker })))
    }

    /// Like [`load`](Self::load), but first refuses a file whose SHA-256 is not `pinned`.
    pub fn load_pinned(&self, component: &[u8], pinned: &str) -> Result<Plugin, LoadError> {
        let found = digest(component);
        if !found.eq_ignore_ascii_case(pinned.trim().trim_start_matches("sha256:")) {
            return Err(LoadError(format!(
                "its SHA-256 digest is {found}, not the pinned {}; pin the new digest only if you trust the file",
                printable(pinned)
            )));
        }
        self.load(component)
    }

    /// Compiles a component, without running any of it. This blocks for a second or so unless the
    /// result is cached.
    pub fn load(&self, component: &[u8]) -> Result<Plugin, LoadError> {
        let size = component.len();
        let refuse = |why: &str| LoadError(printable(why));
        match component {
            _ if size > MAX_COMPONENT_BYTES => return Err(refuse("it is larger than the limit of 64 MiB")),
            [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
                return Err(refuse(
                    "it is a core module, not a component; wrap it with `wasm-tools component new`",
                ));
            }
            [0, b'a', b's', b'm', ..] => {}
            _ => return Err(refuse("it is not a WebAssembly component")),
        }
        let component = Component::from_binary(&self.0.engine, component)
            .map_err(|error| refuse(&format!("it is not a valid component: {error:#}")))?;
        let inspection = Arc::new(self.inspect(&component, size).map_err(|why| refuse(&why))?);
        let linked = (self.0.linker.instantiate_pre(&component).and_then(SensorPre::new))
            .map_err(|error| refuse(&format!("it does not fit {PACKAGE}@{VERSION}: {error:#}")))?;
        Ok(Plugin { sandbox: self.clone(), linked, inspection })
    }

    fn inspect(&self, component: &Component, size: usize) -> Result<Inspection, String> {
        let (engine, shape) = (&self.0.engine, component.component_type());
        let imports: Vec<String> = shape.imports(engine).map(|(name, _)| name.to_owned()).collect();
        let exported =
            shape.exports(engine).filter_map(|(name, _)| ours(name)).find(|(name, _)| *name == EXPORT);
        let mut versions =
            imports.iter().filter_map(|name| ours(name)).chain(exported).map(|(_, version)| version);
        let series = |version: &'_ str| version.rsplit_once('.').map(|(series, _)| series.to_owned());
        if let Some(version) = versions.find(|version| series(version) != series(VERSION)) {
            return Err(format!(
                "it was built for {PACKAGE}@{version}, and this host runs {PACKAGE}@{VERSION}; rebuild it"
            ));
        }
        if let Some(name) =
            imports.iter().find(|name| ours(name).is_none_or(|(name, _)| !IMPORTS.contains(&name)))
        {
            return Err(format!(
                "it imports {name}, and a sensor may import only {PACKAGE}; build it for wasm32-unknown-unknown"
            ));
        }
        let (_, version) =
            exported.ok_or(format!("it is no sensor: it does not export {PACKAGE}/{EXPORT}"))?;
        Ok(Inspection { world: format!("{PACKAGE}/sensor"), version: version.into(), imports, size })
    }
}

/// The interface and version in a name from our package.
fn ours(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix(PACKAGE)?.strip_prefix('/')?.split_once('@')
}

impl Plugin {
    /// What the component is.
    pub fn inspection(&self) -> &Inspection {
        &self.inspection
    }
}
