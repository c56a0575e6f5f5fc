//! `firn.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, Result};
use firn_runtime::Store;
use firn_sandbox::Limits;
use firn_sandbox::http::{Credential, Network};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::exit::misuse;

/// The command line serves one tenant.
pub const TENANT: &str = "default";
const MOST_IN_FLIGHT: u32 = 64;
const LONGEST_DURATION: Duration = Duration::from_secs(10 * 366 * 24 * 3600);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    store: Option<String>,
    #[serde(default)]
    sensors: BTreeMap<String, SensorConfig>,
    /// Relative paths start from the config file's folder.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SensorConfig {
    pub sensor_type: String,
    pub sha256: Option<String>,
    // Read by hand, since a parser's error would repeat a secret that was pasted here.
    credential: Option<toml::Value>,
    pub poll_interval: Option<Span>,
    pub reconcile_interval: Option<Span>,
    #[serde(default, deserialize_with = "in_flight")]
    pub max_in_flight: Option<u32>,
    #[serde(default)]
    pub network: NetworkConfig,
    #[serde(default)]
    limits: LimitsConfig,
    #[serde(default)]
    config: toml::Table,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NetworkConfig {
    allow_private: bool,
    ca_file: Option<PathBuf>,
    proxy: Option<String>,
    connect_timeout: Option<Span>,
    timeout: Option<Span>,
    max_response_bytes: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct LimitsConfig {
    memory: Option<usize>,
    cpu_time: Option<Span>,
    wall_time: Option<Span>,
    requests: Option<u32>,
    log_bytes: Option<usize>,
    output_bytes: Option<usize>,
}

/// A length of time, above zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span(pub Duration);

/// Where a secret is kept.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum CredentialSource {
    Env(String),
    File(PathBuf),
    None,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let shown = path.display();
        let text = fs::read_to_string(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                misuse(format!("there is no {shown}; run `firn init` to write one, or pass --config PATH"))
            }
            _ => misuse(format!("cannot read {shown}: {error}")),
        })?;
        let config: Self = toml::from_str(&text).map_err(|error| {
            // The parser's own report quotes the line, which may hold a secret.
            let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
            let line = before.rsplit('\n').next().unwrap_or_default();
            let key = line.split_once('=').map(|(key, _)| format!(", {}", key.trim())).unwrap_or_default();
            misuse(format!("{shown}, line {}{key}: {}", before.matches('\n').count() + 1, error.message()))
        })?;
        Ok(Self { folder: path.parent().unwrap_or(path).into(), ..config })
    }

    /// The sensor with this name, or with no name every sensor.
    pub fn select(&self, name: Option<&str>) -> Result<Vec<(&str, &SensorConfig)>> {
        let all = self.sensors.iter().map(|(name, sensor)| (name.as_str(), sensor));
        let chosen: Vec<_> = all.filter(|(found, _)| name.is_none_or(|name| name == *found)).collect();
        if !chosen.is_empty() {
            return Ok(chosen);
        }
        let name = name.unwrap_or_default();
        Err(misuse(match self.sensors.keys().min_by_key(|known| strsim::damerau_levenshtein(name, known)) {
            Some(nearest) => format!("the config has no sensor named {name:?}; did you mean {nearest:?}?"),
            None => {
                "the config has no sensor; add a [sensors.NAME] table, as in the file that `firn init` writes"
                    .into()
            }
        }))
    }

    pub fn open_store(&self) -> Result<Store> {
        let path = self.store_path()?;
        Store::open(&path).with_context(|| path.display().to_string())
    }

    /// For commands that only read, and so should not create a store.
    pub fn existing_store(&self) -> Result<Option<Store>> {
        self.store_path()?.exists().then(|| self.open_store()).transpose()
    }

    fn store_path(&self) -> Result<PathBuf> {
        match self.store.as_deref().unwrap_or("firn.db") {
            store if store.contains("://") || store.trim().is_empty() => {
                Err(misuse("store: must be the path of a SQLite file"))
            }
            // The leading folder keeps SQLite from reading `:memory:` or `file:` as anything but a name.
            store => Ok(Path::new(".").join(&self.folder).join(store)),
        }
    }
}

impl SensorConfig {
    /// The keys that go to the component.
    pub fn guest_config(&self) -> serde_json::Value {
        to_json(&toml::Value::Table(self.config.clone()))
    }

    pub fn limits(&self) -> Limits {
        let (given, default) = (&self.limits, Limits::default());
        Limits {
            memory: given.memory.unwrap_or(default.memory),
            cpu_time: Span::or(given.cpu_time, default.cpu_time),
            wall_time: Span::or(given.wall_time, default.wall_time),
            requests: given.requests.unwrap_or(default.requests),
            log_bytes: given.log_bytes.unwrap_or(default.log_bytes),
            output_bytes: given.output_bytes.unwrap_or(default.output_bytes),
        }
    }

    pub fn credential_source(&self, folder: &Path) -> Result<CredentialSource> {
        let given = self.credential.as_ref();
        let only = |key| given?.as_table().filter(|table| table.len() == 1)?.get(key)?.as_str();
        let is_name =
            |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && !name.is_empty();
        match (only("env").filter(is_name), only("file").filter(|path| !path.contains('{'))) {
            (Some(name), _) => Ok(CredentialSource::Env(name.into())),
            (_, Some(path)) => Ok(CredentialSource::File(folder.join(path))),
            _ if given.and_then(toml::Value::as_str) == Some("none") => Ok(CredentialSource::None),
            _ => Err(misuse(
                "credential: must say where the secret is kept, as { env = \"NAME\" } or { file = \"PATH\" }, or be \"none\"",
            )),
        }
    }
}

impl CredentialSource {
    pub fn read(&self) -> Result<Credential> {
        let (place, json) = match self {
            Self::None => return Ok(Credential::NONE),
            Self::Env(name) => {
                let example = r#"{"username": "…", "password": "…"}"#;
                (
                    format!("${name}"),
                    env::var(name).map_err(|_| format!("is not set; export it as JSON, such as '{example}'")),
                )
            }
            Self::File(path) => (
                path.display().to_string(),
                fs::read_to_string(path).map_err(|error| format!("cannot be read: {error}")),
            ),
        };
        json.and_then(|json| Credential::from_json(&json))
            .map_err(|why| misuse(format!("the credential in {place} {why}")))
    }
}

impl NetworkConfig {
    pub fn resolve(&self, folder: &Path) -> Result<Network> {
        let default = Network::default();
        let read = |path: &PathBuf| {
            fs::read(folder.join(path))
                .map_err(|error| misuse(format!("network.ca_file: cannot read {}: {error}", path.display())))
        };
        Ok(Network {
            allow_private: self.allow_private,
            ca_pem: self.ca_file.as_ref().map(read).transpose()?,
            proxy: self.proxy.clone(),
            connect_timeout: Span::or(self.connect_timeout, default.connect_timeout),
            timeout: Span::or(self.timeout, default.timeout),
            max_response_bytes: self.max_response_bytes.unwrap_or(default.max_response_bytes),
            ..default
        })
    }
}

impl Span {
    pub fn or(given: Option<Self>, default: Duration) -> Duration {
        given.map_or(default, |span| span.0)
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer).unwrap_or_default();
        let duration = humantime::parse_duration(&text.trim().to_lowercase()).ok();
        let usable = duration.filter(|duration| !duration.is_zero() && *duration <= LONGEST_DURATION);
        usable.map(Self).ok_or_else(|| {
            Error::custom("must be a duration above zero, with its unit, such as \"60s\" or \"5m\"")
        })
    }
}

fn in_flight<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    match u32::deserialize(deserializer) {
        Ok(requests @ 1..=MOST_IN_FLIGHT) => Ok(Some(requests)),
        _ => Err(Error::custom(format!("must be a number from 1 to {MOST_IN_FLIGHT}"))),
    }
}

/// Serde would turn a TOML date into a table.
fn to_json(value: &toml::Value) -> serde_json::Value {
    match value {
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.iter().map(to_json).collect(),
        toml::Value::Table(table) => table.iter().map(|(key, value)| (key.clone(), to_json(value))).collect(),
        plain => serde_json::json!(plain),
    }
}
