//! `firn events`.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use firn_runtime::Store;

use crate::config::{Config, TENANT};
use crate::exit::Exit;

const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);

pub fn print(config: &Config, mut after: i64) -> Result<Exit> {
    if let Some(store) = config.existing_store()? {
        let mut batch = Vec::new();
        while print_batch(&store, &mut after, &mut batch)? {}
    }
    Ok(Exit::Complete)
}

pub async fn follow(config: &Config, mut after: i64) -> Result<Exit> {
    let (store, mut batch) = (config.open_store()?, Vec::new());
    loop {
        if print_batch(&store, &mut after, &mut batch)? {
            tokio::task::yield_now().await;
        } else {
            tokio::time::sleep(FOLLOW_INTERVAL).await;
        }
    }
}

/// Says whether the log had anything after `after`.
fn print_batch(store: &Store, after: &mut i64, batch: &mut Vec<u8>) -> Result<bool> {
    batch.clear();
    let last = store.read_log(TENANT, *after, batch)?;
    io::stdout().write_all(batch)?;
    Ok(std::mem::replace(after, last) != last)
}
