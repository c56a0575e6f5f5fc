//! The operator's config, checked and normalised.

mod instance_url;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use firn_kit::{Abilities, Error, Setup, StreamInfo};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::kinds::{self, DELETES, KINDS, Kind};
use crate::paging::MAX_LIMIT;
use crate::stamp::DAY;

const KEYS: [&str; 6] =
    ["instance_url", "enabled_objects", "disabled_signals", "hold_back", "page_size", "since"];
const DEFAULT_HOLD_BACK: i64 = 60;

#[derive(Debug, Serialize, Deserialize)]
pub struct Config {
    /// The instance's root, with any context path and no trailing slash.
    pub instance_url: String,
    /// What every entity id starts with. It holds the host, with its port unless that is 443.
    pub id_prefix: String,
    kinds: Vec<String>,
    /// In seconds.
    pub hold_back: i64,
    pub page_size: Option<u32>,
    since: BTreeMap<String, String>,
}

pub fn validate(json: &str) -> Result<Config, Error> {
    let given: Map<String, Value> =
        serde_json::from_str(json).map_err(|_| Error::bad_field("config", "must be a table of keys"))?;
    if let Some(key) = given.keys().find(|key| !KEYS.contains(&key.as_str())) {
        let nearest = kinds::nearest(&key.to_lowercase(), KEYS);
        let message = format!("unknown key; did you mean {nearest:?}? The keys are {}", KEYS.join(", "));
        return Err(Error::bad_field(key, message));
    }

    let root =
        field(&given, "instance_url", |value| instance_url::normalise(value.as_str().unwrap_or_default()))?;
    let enabled = field(&given, "enabled_objects", kind_names)?;
    let disabled = field(&given, "disabled_signals", kind_names)?;
    let kinds: Vec<String> = KINDS
        .iter()
        .filter(|kind| (enabled.is_empty() || enabled.contains(&kind.name)) && !disabled.contains(&kind.name))
        .map(|kind| kind.name.to_owned())
        .collect();
    if kinds.is_empty() {
        return Err(Error::bad_field("disabled_signals", "switches off every enabled kind; leave one on"));
    }
    Ok(Config {
        instance_url: root.url,
        id_prefix: format!("servicenow:{}:", root.authority),
        kinds,
        hold_back: field(&given, "hold_back", hold_back)?,
        page_size: field(&given, "page_size", page_size)?,
        since: field(&given, "since", starts)?,
    })
}

impl Config {
    pub fn from_normalised(json: &str) -> Result<Self, Error> {
        serde_json::from_str(json)
            .map_err(|_| Error::bad_field("config", "must be the one that configure returned"))
    }

    pub fn kinds(&self) -> impl Iterator<Item = &'static Kind> {
        KINDS.iter().filter(|kind| self.kinds.iter().any(|name| name == kind.name))
    }

    pub fn setup(&self) -> Setup {
        let abilities = Abilities::BACKFILL | Abilities::LOOK_BACK | Abilities::LIST_KEYS | Abilities::FETCH;
        let tables = self.kinds().map(|kind| StreamInfo {
            name: kind.name.into(),
            abilities,
            since: self.since.get(kind.name).cloned(),
        });
        let deletes = StreamInfo {
            name: DELETES.into(),
            abilities: Abilities::NOTICES | Abilities::LOOK_BACK,
            since: None,
        };
        Setup {
            config: serde_json::to_string(self).expect("a config is plain data"),
            origin: self.instance_url.clone(),
            token_url: Some(format!("{}/oauth_token.do", self.instance_url)),
            streams: tables.chain([deletes]).collect(),
        }
    }
}

/// Reads one key, which is null when absent, and blames it for any failure.
fn field<T>(
    given: &Map<String, Value>,
    key: &str,
    read: impl FnOnce(&Value) -> Result<T, String>,
) -> Result<T, Error> {
    read(given.get(key).unwrap_or(&Value::Null)).map_err(|message| Error::bad_field(key, message))
}

fn kind_names(value: &Value) -> Result<Vec<&'static str>, String> {
    let texts = match value {
        Value::Null => Some(Vec::new()),
        Value::Array(items) => items.iter().map(Value::as_str).collect(),
        _ => value.as_str().map(|text| vec![text]),
    };
    texts
        .ok_or("must be a list of names, or text such as \"users, incidents\"")?
        .iter()
        .flat_map(|text| text.split(|c: char| c == ',' || c == ';' || c.is_whitespace()))
        .filter(|name| !name.is_empty())
        .map(|name| Ok(kinds::find(name)?.name))
        .collect()
}

fn hold_back(value: &Value) -> Result<i64, String> {
    if value.is_null() {
        return Ok(DEFAULT_HOLD_BACK);
    }
    value
        .as_str()
        .and_then(|text| humantime::parse_duration(&text.trim().to_lowercase()).ok())
        .and_then(|duration| i64::try_from(duration.as_secs()).ok())
        .filter(|seconds| *seconds <= DAY)
        .ok_or_else(|| "must be a duration of at most a day, with its unit, such as \"60s\" or \"0s\"".into())
}

fn page_size(value: &Value) -> Result<Option<u32>, String> {
    if value.is_null() {
        return Ok(None);
    }
    let rows = value.as_u64().or_else(|| value.as_str()?.trim().parse().ok());
    match rows.and_then(|rows| u32::try_from(rows).ok()) {
        Some(rows @ 1..=MAX_LIMIT) => Ok(Some(rows)),
        _ => Err(format!("must be a number of rows from 1 to {MAX_LIMIT}")),
    }
}

fn starts(value: &Value) -> Result<BTreeMap<String, String>, String> {
    const EXPECTED: &str =
        "must give a start for each kind, such as { users = \"all\", incidents = \"30d\" }";
    match value {
        Value::Null => Ok(BTreeMap::new()),
        Value::Object(starts) => starts
            .iter()
            .map(|(kind, start)| Ok((kinds::find(kind)?.name.into(), start.as_str().ok_or(EXPECTED)?.into())))
            .collect(),
        _ => Err(EXPECTED.into()),
    }
}
