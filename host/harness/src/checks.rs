//! The named checks.

use std::collections::{HashMap, HashSet};

use firn_sandbox::contract::{Abilities, Check, Event, MAX_FETCH, Outcome, Poll, Span, Task};
use firn_sandbox::{Error, Limits, Plugin, Sensor, World, printable};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::Tape;
use crate::reading::{Reading, Subject};

const UNKNOWN_KEY: &str = "firn_conformance_unknown";
/// How deep in a response rows are looked for.
const MOST_NESTING: usize = 4;

/// What was found, or why the check did not pass.
type Finding = Result<String, Shortfall>;

enum Shortfall {
    Failed(String),
    Unchecked(String),
}

impl From<Error> for Shortfall {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Shortfall> {
    if holds { Ok(()) } else { Err(Shortfall::Failed(otherwise())) }
}

fn counted(count: usize, found: &str) -> Finding {
    match count {
        0 => Err(Shortfall::Unchecked("the source gave nothing to check this on".into())),
        _ => Ok(format!("{count} {found}")),
    }
}

fn named(name: &str, finding: Finding) -> Check {
    let (outcome, message) = match finding {
        Ok(found) => (Outcome::Ok, found),
        Err(Shortfall::Unchecked(why)) => (Outcome::Warning, why),
        Err(Shortfall::Failed(why)) => (Outcome::Failure, why),
    };
    Check { name: name.into(), outcome, message: printable(&message) }
}

/// Runs the suite on a sensor that `plugin` made from `config`. Returns the checks, and a tape of them.
pub async fn check(plugin: &Plugin, config: &Value, sensor: &Sensor, world: &World) -> (Vec<Check>, Tape) {
    let (tape, world) = Tape::record(world);
    let mut subject = Subject { sensor, world: &world, tape: &tape, survey: None };
    let mut checks = vec![
        named("imports", Ok(format!("it imports only {}", plugin.inspection().imports.join(", ")))),
        named("config-errors", config_errors(plugin, config).await),
    ];
    match connect(&mut subject).await {
        Err(shortfall) => checks.push(named("connection", Err(shortfall))),
        Ok(readings) => checks.extend([
            named("connection", Ok(format!("{} streams were read", readings.len()))),
            named("events", well_formed(&readings)),
            named("stable-ids", stable_ids(&subject, &readings).await),
            named("resume", resume(&subject, &readings).await),
            named("quiet-poll", quiet_poll(&subject).await),
            named("map-row", map_row(sensor, &readings).await),
            named("fetch", fetch(&subject, &readings).await),
        ]),
    }
    (checks, tape)
}

async fn config_errors(plugin: &Plugin, config: &Value) -> Finding {
    let mut with_unknown_key = config.clone();
    with_unknown_key[UNKNOWN_KEY] = true.into();
    for (what, bad, blamed) in [("an unknown key", with_unknown_key, UNKNOWN_KEY), ("no keys", json!({}), "")]
    {
        match plugin.configure(&bad, Limits::default()).await {
            Err(error @ Error::Config { .. }) if error.to_string().contains(blamed) => {}
            _ => {
                return Err(Shortfall::Failed(format!(
                    "a config with {what} must give a config error that names the key"
                )));
            }
        }
    }
    Ok("an unknown key and an empty config are refused".into())
}

async fn connect<'a>(subject: &mut Subject<'a>) -> Result<Vec<Reading<'a>>, Shortfall> {
    for check in subject.sensor.test(subject.world).await? {
        require(check.outcome != Outcome::Failure, || format!("{}: {}", check.name, check.message))?;
    }
    let surveyed = subject.finish(&Poll::new("", Task::Survey), None).await?;
    subject.survey = surveyed.ok_or(Shortfall::Failed("the survey does not end".into()))?.1;
    let mut readings = Vec::new();
    for stream in
        subject.sensor.streams().iter().filter(|stream| !stream.abilities.contains(Abilities::NOTICES))
    {
        readings.push(subject.read(stream).await?);
    }
    Ok(readings)
}

fn well_formed(readings: &[Reading]) -> Finding {
    let bodies: Result<Vec<_>, _> = readings.iter().flat_map(Reading::events).map(Event::parse).collect();
    counted(bodies?.len(), "events are well formed")
}

async fn stable_ids(subject: &Subject<'_>, readings: &[Reading<'_>]) -> Finding {
    let mut rows_by_id = HashMap::new();
    for reading in readings {
        let (stream, again) = (&reading.stream.name, subject.read(reading.stream).await?);
        let mut ids_by_key = HashMap::new();
        for event in reading.events().chain(again.events()) {
            let (key, id) = (&event.key, event.parse()?.entity.id.into_owned());
            let first_id = ids_by_key.entry(key).or_insert_with(|| id.clone());
            require(*first_id == id, || format!("{stream}: row {key} was {first_id}, and then {id}"))?;
            let row = rows_by_id.entry(id.clone()).or_insert((stream, key.clone()));
            require(*row == (stream, key.clone()), || format!("two rows share the id {id}"))?;
        }
        same_rows(stream, reading.events(), again.events(), "on a second reading")?;
    }
    counted(rows_by_id.len(), "rows kept their own ids and events on a second reading")
}

async fn resume(subject: &Subject<'_>, readings: &[Reading<'_>]) -> Finding {
    let mut cursors = 0;
    for reading in readings {
        // Backwards, so that a source or a sensor that remembers its place gets no help from that.
        for (number, step) in reading.steps.iter().enumerate().rev() {
            let again = subject.page(&step.poll, step.from.clone()).await?.page.events;
            same_rows(
                &reading.stream.name,
                step.events.iter(),
                again.iter(),
                &format!("on resuming at page {}", number + 1),
            )?;
            cursors += usize::from(!step.events.is_empty());
        }
        // A cursor that skips a row at each page's end does so every time. Another way of paging shows it.
        if reading.is_whole && reading.stream.abilities.contains(Abilities::LIST_KEYS) {
            let listing = Poll::new(&reading.stream.name, Task::ListKeys(Span { since: None, until: None }));
            let read: HashSet<_> = reading.events().map(|event| &event.key).collect();
            for listed in subject.page(&listing, None).await?.page.keys {
                require(read.contains(&listed.key), || {
                    format!("{}: row {} is listed, and no page has it", reading.stream.name, listed.key)
                })?;
            }
        }
    }
    counted(cursors, "cursors gave the same rows again")
}

async fn quiet_poll(subject: &Subject<'_>) -> Finding {
    for stream in subject.sensor.streams() {
        let (name, follow) = (&stream.name, Poll::new(&stream.name, Task::Follow));
        let too_long = || Shortfall::Unchecked(format!("{name} is too long to catch up with here"));
        let (mut seen, mut cursor) = (Vec::new(), None);
        // The first poll may only record a start, and the second catches up.
        for _ in 0..2 {
            let (events, next) = subject.finish(&follow, cursor).await?.ok_or_else(too_long)?;
            seen.extend(events);
            cursor = next;
        }
        let (events, _) = subject.finish(&follow, cursor).await?.ok_or_else(too_long)?;
        if let Some(event) = events.first() {
            let key = &event.key;
            return Err(match seen.iter().any(|old| old.key == *key && old.version == event.version) {
                true => Shortfall::Failed(format!("{name}: row {key} comes again in every poll")),
                false => Shortfall::Unchecked(format!("{name} is changing, so no poll was quiet")),
            });
        }
    }
    Ok("a poll after catching up emits nothing".into())
}

async fn map_row(sensor: &Sensor, readings: &[Reading<'_>]) -> Finding {
    let mut agreed = 0;
    for reading in readings {
        for step in reading.steps.iter().filter(|step| !step.events.is_empty()) {
            let mut rows = Vec::new();
            for json in step.bodies.iter().filter_map(|body| serde_json::from_slice(body).ok()) {
                find_rows(json, MOST_NESTING, &mut rows);
            }
            if rows.is_empty() {
                return Err(Shortfall::Unchecked("the responses hold no JSON list of rows to map".into()));
            }
            let results = sensor.map_rows(&reading.stream.name, &rows).await?;
            let mapped: HashSet<_> =
                results.iter().flatten().flatten().map(|event| (&event.key, &event.body)).collect();
            for event in &step.events {
                require(mapped.contains(&(&event.key, &event.body)), || {
                    format!("map-row gives no such event as poll-page for row {}", event.key)
                })?;
            }
            agreed += step.events.len();
        }
    }
    counted(agreed, "events are the same from map-row as from poll-page")
}

async fn fetch(subject: &Subject<'_>, readings: &[Reading<'_>]) -> Finding {
    let able: Vec<_> =
        readings.iter().filter(|reading| reading.stream.abilities.contains(Abilities::FETCH)).collect();
    let mut fetched = 0;
    for reading in &able {
        let (name, wanted) = (&reading.stream.name, || reading.events().take(MAX_FETCH - 1));
        let keys: HashSet<_> = wanted().map(|event| event.key.clone()).chain([UNKNOWN_KEY.into()]).collect();
        let mut asked = Vec::from_iter(keys.clone());
        asked.sort();
        let events = subject.page(&Poll::new(name, Task::Fetch(asked)), None).await?.page.events;
        let was_asked = |event: &Event| keys.contains(&event.key) && event.key != UNKNOWN_KEY;
        require(events.iter().all(was_asked), || {
            format!("{name}: a fetch gives rows that were not asked for")
        })?;
        same_rows(name, wanted(), events.iter(), "on a fetch")?;
        fetched += events.len();
    }
    if able.is_empty() {
        Ok("no stream offers it".into())
    } else {
        counted(fetched, "rows came again by key")
    }
}

/// Each of `first` is among `second`, unchanged unless its version has changed too.
fn same_rows<'e>(
    stream: &str,
    first: impl Iterator<Item = &'e Event>,
    second: impl Iterator<Item = &'e Event>,
    when: &str,
) -> Result<(), Shortfall> {
    let second: HashMap<_, _> = second.map(|event| (&event.key, event)).collect();
    for event in first {
        let same =
            second.get(&event.key).is_some_and(|again| *again == event || again.version != event.version);
        require(same, || {
            format!("{stream}: row {} is missing or different {when}; is the source changing?", event.key)
        })?;
    }
    Ok(())
}

/// The objects in the outermost lists of a response.
fn find_rows<'a>(json: &'a RawValue, depth: usize, rows: &mut Vec<&'a [u8]>) {
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json.get()) {
        rows.extend(items.iter().map(|item| item.get().as_bytes()).filter(|item| item.starts_with(b"{")));
    } else if let (Ok(members), 1..) = (serde_json::from_str::<HashMap<String, &RawValue>>(json.get()), depth)
    {
        members.into_values().for_each(|member| find_rows(member, depth - 1, rows));
    }
}
