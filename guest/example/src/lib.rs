//! A sensor for a feed of notes: `GET {url}?after=N` lists the notes whose `change` is above N, in order.
#![cfg(target_arch = "wasm32")]

use firn_kit::cursor::State;
use firn_kit::event::{Body, Entity};
use firn_kit::host::{Host, Imports};
use firn_kit::{
    Abilities, Check, Error, Event, Op, Outcome, Page, Poll, Sensor, Setup, StreamInfo, Task, Version,
};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    url: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Position {
    after: u64,
}

impl State for Position {
    const VERSION: u32 = 1;
}

#[derive(Deserialize)]
struct Note {
    id: String,
    change: u64,
    text: String,
}

struct Notes;

impl Sensor for Notes {
    fn configure(config: String) -> Result<Setup, Error> {
        let stream = StreamInfo { name: "notes".into(), abilities: Abilities::empty(), since: None };
        Ok(Setup { origin: parse(&config)?.url, config, token_url: None, streams: vec![stream] })
    }

    fn test(config: String) -> Result<Vec<Check>, Error> {
        read(&parse(&config)?, 0)?;
        Ok(vec![Check { name: "notes".into(), outcome: Outcome::Ok, message: "the feed is readable".into() }])
    }

    fn poll_page(config: String, poll: Poll) -> Result<Page, Error> {
        if poll.task != Task::Follow {
            return Ok(Page::default());
        }
        let position = Position::from_cursor(Imports.cursor())?.unwrap_or_default();
        let notes = read(&parse(&config)?, position.after)?;
        if let Some(last) = notes.last() {
            Imports.set_cursor(&Position { after: last.change }.to_cursor());
        }
        Ok(Page { more: !notes.is_empty(), events: notes.iter().map(event).collect(), ..Page::default() })
    }

    fn map_row(_config: String, _stream: String, row: Vec<u8>) -> Result<Vec<Event>, Error> {
        let note = serde_json::from_slice(&row).map_err(|error| Error::SetAside(error.to_string()))?;
        Ok(vec![event(&note)])
    }
}

fn parse(config: &str) -> Result<Config, Error> {
    serde_json::from_str(config).map_err(|error| Error::bad_field("url", error.to_string()))
}

fn read(config: &Config, after: u64) -> Result<Vec<Note>, Error> {
    let response = Imports.get_json(format!("{}?after={after}", config.url))?;
    match response.status {
        200 => serde_json::from_slice(&response.body).map_err(|error| Error::Retry(error.to_string())),
        500.. => Err(Error::Retry(format!("the feed answered {}", response.status))),
        status => {
            Err(Error::Access(format!("the feed answered {status}; check url and the account's rights")))
        }
    }
}

fn event(note: &Note) -> Event {
    let entity = Entity::new(format!("notes:{}", note.id), "Note", &note.id);
    let body = Body { content: (&note.text).into(), ..Body::new("note", entity) };
    Event::new(note.id.clone(), Version { changed_at: 0, changes: note.change }, Op::Upsert, &body)
}

firn_kit::bindings::export_sensor!(Notes);
