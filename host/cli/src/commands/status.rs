//! `firn status`.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use firn_runtime::Since;
use firn_runtime::store::{SensorStatus, StreamStatus};
use firn_runtime::time::rfc3339;
use firn_sandbox::{Clock, SystemClock, printable};
use serde_json::{Value, json};

use crate::config::{Config, TENANT};
use crate::console;
use crate::exit::Exit;

pub fn run(config: &Config, name: Option<&str>, as_json: bool) -> Result<Exit> {
    let (store, now) = (config.existing_store()?, SystemClock.now());
    let mut out = io::stdout().lock();
    for (name, _) in config.select(name)? {
        match store.as_ref().map(|store| store.status(TENANT, name)).transpose()?.flatten() {
            status if as_json => writeln!(out, "{}", to_json(name, status.as_ref(), now))?,
            Some(status) => print(&mut out, name, &status, now)?,
            None => writeln!(out, "{}  never synced; run `firn sync`", printable(name))?,
        }
    }
    Ok(Exit::Complete)
}

/// How far back a stream's history is complete.
pub fn coverage(stream: &StreamStatus) -> String {
    let covered = match stream.covered {
        Some(Since::At(since)) => format!("since {}", rfc3339(since)),
        Some(_) => "all history".into(),
        None => "no history".into(),
    };
    if stream.backfilling { covered + " (backfill unfinished)" } else { covered }
}

fn print(out: &mut dyn Write, name: &str, status: &SensorStatus, now: i64) -> io::Result<()> {
    let time = |time: Option<i64>| time.map_or("never".into(), rfc3339);
    writeln!(out, "{}  {}  last poll {}", printable(name), status.source, time(status.polled_at))?;
    let mut rows = vec![
        ["kind", "rows", "set aside", "cursor caught up at", "lag", "covered"].map(String::from).to_vec(),
    ];
    for stream in &status.streams {
        let lag = lag(stream, now)
            .map(|seconds| humantime::format_duration(Duration::from_secs(seconds)).to_string());
        let of_rows = |text: String| if stream.has_rows { text } else { "-".into() };
        rows.push(vec![
            if stream.enabled { stream.name.clone() } else { format!("{} (off)", stream.name) },
            of_rows(stream.entities.to_string()),
            of_rows(stream.set_aside_count.to_string()),
            time(stream.caught_up_at),
            lag.unwrap_or("-".into()),
            of_rows(coverage(stream)),
        ]);
    }
    console::table(out, &rows)?;
    let waiting = status
        .not_before
        .filter(|at| *at > now)
        .map(|at| format!("the source asked for a pause until {}", rfc3339(at)));
    let last_error = status.last_error.iter().map(|error| format!("last error: {error}"));
    for line in status.streams.iter().flat_map(StreamStatus::problems).chain(waiting).chain(last_error) {
        writeln!(out, "  {}", printable(&line))?;
    }
    Ok(())
}

fn to_json(name: &str, status: Option<&SensorStatus>, now: i64) -> Value {
    let stream = |stream: &StreamStatus| {
        json!({
            "name": stream.name,
            "enabled": stream.enabled,
            "rows": stream.entities,
            "cursor": stream.cursor.as_ref().map(|cursor| String::from_utf8_lossy(&cursor.data)),
            "caught_up_at": stream.caught_up_at.map(rfc3339),
            "lag_seconds": lag(stream, now),
            "covered_since": stream.covered.map(|since| if let Since::At(at) = since { rfc3339(at) } else { "all".into() }),
            "backfilling": stream.backfilling,
            "reconciled_at": stream.reconciled_at.map(rfc3339),
            "removals_refused": stream.removals_refused,
            "set_aside_count": stream.set_aside_count,
            "set_aside": stream.set_aside,
        })
    };
    json!({
        "sensor": name,
        "source": status.map(|status| &status.source),
        "polled_at": status.and_then(|status| status.polled_at).map(rfc3339),
        "last_error": status.and_then(|status| status.last_error.as_ref()),
        "streams": status.iter().flat_map(|status| &status.streams).map(stream).collect::<Vec<_>>(),
    })
}

fn lag(stream: &StreamStatus, now: i64) -> Option<u64> {
    stream.caught_up_at.map(|at| (now - at).max(0).unsigned_abs())
}
