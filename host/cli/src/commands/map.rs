//! `firn map`.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use firn_runtime::Store;
use firn_sandbox::{Clock, Error, SystemClock};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::config::Config;
use crate::console;
use crate::exit::{Exit, misuse};
use crate::fleet::Fleet;

/// Rows that share one instance of the component, and so one call's limits.
const BATCH_ROWS: usize = 500;

pub async fn run(config: &Config, name: &str, table: &str, file: &Path) -> Result<Exit> {
    let (name, given) = config.select(Some(name))?[0];
    let sensor = Fleet::new(config)?.configure(given).await?;
    let text = if file == "-" { io::read_to_string(io::stdin()) } else { std::fs::read_to_string(file) };
    let text = text.map_err(|error| misuse(format!("cannot read {}: {error}", file.display())))?;
    let rows =
        rows(text.trim_start_matches('\u{feff}')).map_err(|error| anyhow!("{}: {error}", file.display()))?;

    let (mut seq, mut silent, mut refused, now) = (0, 0, 0, SystemClock.now());
    for (batch, rows) in rows.chunks(BATCH_ROWS).enumerate() {
        let mut lines = Vec::new();
        for (index, outcome) in sensor.map_rows(table, rows).await?.into_iter().enumerate() {
            let before = seq;
            let printed = outcome.and_then(|events| {
                events.iter().try_for_each(|event| {
                    Store::preview(name, seq + 1, event, now, &mut lines)
                        .map(|logged| seq += i64::from(logged))
                })
            });
            match printed {
                Ok(()) => silent += usize::from(seq == before),
                Err(error @ Error::Config { .. }) => return Err(misuse(error)),
                Err(error) => {
                    console::error(format_args!("row {}: {error}", batch * BATCH_ROWS + index + 1));
                    refused += 1;
                }
            }
        }
        io::stdout().write_all(&lines)?;
    }
    console::note(format_args!(
        "{} rows: {seq} events, {silent} rows that emit nothing, {refused} refused",
        rows.len()
    ));
    Ok(Exit::complete_if(refused == 0))
}

/// The rows in any run of JSON values, each a response, a list of rows or a row.
fn rows(text: &str) -> Result<Vec<&[u8]>> {
    #[derive(Deserialize)]
    struct Response<'a> {
        #[serde(borrow, alias = "records")]
        result: Option<&'a RawValue>,
        error: Option<&'a RawValue>,
    }
    let mut rows = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let mut value =
            value.map_err(|error| anyhow!("it is not whole JSON ({error}); record it again"))?.get();
        if value.starts_with('{') {
            match serde_json::from_str(value)? {
                Response { error: Some(error), .. } if error.get().starts_with('{') => {
                    bail!(
                        "it records a failure, not a whole page: {}",
                        error.get().split_whitespace().collect::<Vec<_>>().join(" ")
                    );
                }
                Response { result: Some(result), .. } if result.get().starts_with(['[', '{']) => {
                    value = result.get()
                }
                _ => {}
            }
        }
        if value.starts_with('[') {
            rows.extend(
                serde_json::from_str::<Vec<&RawValue>>(value)?.into_iter().map(|row| row.get().as_bytes()),
            );
        } else {
            rows.push(value.as_bytes());
        }
    }
    Ok(rows)
}
