//! A whole ingestion runtime: loads a sensor, keeps its cursors in a JSON file, and prints its events.
//!
//! ```text
//! CREDENTIAL='{"username": "…", "password": "…"}' embed SENSOR.wasm CONFIG_JSON CURSORS.json [CA.pem]
//! ```
//!
//! Giving a CA file also allows private addresses.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::{env, fs};

use firn_sandbox::contract::{Abilities, Cursor, Poll, Span, Task};
use firn_sandbox::http::{Connection, Credential, Lanes, Network, Wire};
use firn_sandbox::{Cursors, Limits, Sandbox, Sensor, SystemClock, World};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Runtime {
    sensor: Sensor,
    world: World,
    file: String,
    /// For each task, the cursors that it has still to go on from.
    cursors: BTreeMap<String, Vec<(u32, Vec<u8>)>>,
}

#[tokio::main]
async fn main() -> Result {
    let arguments: Vec<String> = env::args().collect();
    let [_, component, config, file, ca_file @ ..] = &arguments[..] else {
        return Err("see the usage in embed.rs".into());
    };

    let plugin = Sandbox::new()?.load(&fs::read(component)?)?;
    let sensor = plugin.configure(&serde_json::from_str(config)?, Limits::default()).await?;
    let ca_pem = ca_file.first().map(fs::read).transpose()?;
    let wire = Wire::new(Network { allow_private: ca_pem.is_some(), ca_pem, ..Network::default() })?;
    let credential = Credential::from_json(&env::var("CREDENTIAL")?)?;
    let http = Connection::new(Arc::new(wire), Arc::new(Lanes::new(1)), credential, sensor.token_url());
    let world = World { http: Arc::new(http), clock: Arc::new(SystemClock) };

    let cursors = if fs::exists(file)? { serde_json::from_slice(&fs::read(file)?)? } else { BTreeMap::new() };
    let mut runtime = Runtime { sensor: sensor.clone(), world, file: file.clone(), cursors };
    runtime.run("survey", Poll::new("", Task::Survey)).await?;
    for stream in sensor.streams() {
        let name = &stream.name;
        runtime.run(&format!("follow {name}"), Poll::new(name, Task::Follow)).await?;
        if stream.abilities.contains(Abilities::BACKFILL) {
            let everything = Span { since: None, until: None };
            runtime.run(&format!("backfill {name}"), Poll::new(name, Task::Backfill(everything))).await?;
        }
    }
    Ok(())
}

impl Runtime {
    async fn run(&mut self, task: &str, poll: Poll) -> Result {
        // A backfill ends when no slice is left. The other tasks keep their cursor for the next run.
        let is_sliced = matches!(poll.task, Task::Backfill(_));
        while self.cursors.get(task).is_none_or(|left| !left.is_empty()) {
            let cursors = Cursors { own: self.cursor(task), survey: self.cursor("survey") };
            let polled = self.sensor.poll_page(&self.world, &poll, cursors).await?;
            for event in &polled.page.events {
                println!("{}", event.parse()?.json);
            }

            // The cursor is saved after its events are out, so a crash repeats a page and loses none.
            let next = polled.cursor.filter(|_| polled.page.more || !is_sliced);
            let slices = polled.page.slices.into_iter().map(|slice| slice.cursor);
            let left = self.cursors.entry(task.into()).or_default();
            left.pop();
            left.extend(slices.chain(next).map(|cursor| (cursor.version, cursor.data)));
            self.cursors.retain(|name, left| name.starts_with("backfill") || !left.is_empty());
            fs::write(format!("{}.new", self.file), serde_json::to_vec(&self.cursors)?)?;
            fs::rename(format!("{}.new", self.file), &self.file)?;
            if !is_sliced && !polled.page.more {
                break;
            }
        }
        Ok(())
    }

    fn cursor(&self, task: &str) -> Option<Cursor> {
        let (version, data) = self.cursors.get(task)?.last()?.clone();
        Some(Cursor { version, data })
    }
}
