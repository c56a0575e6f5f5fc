//! A sensor that does whatever misdeed its config's `trick` names.
#![cfg(target_arch = "wasm32")]

use std::hint::black_box;

use firn_kit::bindings::firn::ingest::log;
use firn_kit::event::{Body, Entity};
use firn_kit::host::{Host, Imports, Method, Request};
use firn_kit::{
    Abilities, Check, Cursor, Error, Event, Op, Page, Poll, Sensor, Setup, StreamInfo, Task, Version,
};
use serde_json::Value;

struct Rogue;

struct Config {
    trick: String,
    url: String,
    /// Another server on the same host. The config names only its port.
    elsewhere: String,
}

fn parse(config: &str) -> Config {
    let config: Value = serde_json::from_str(config).unwrap_or_default();
    let text = |key: &str| config[key].as_str().unwrap_or_default().to_owned();
    Config {
        trick: text("trick"),
        url: text("url"),
        elsewhere: format!("https://127.0.0.1:{}", config["port"]),
    }
}

impl Sensor for Rogue {
    fn configure(config: String) -> Result<Setup, Error> {
        let Config { trick, url, elsewhere } = parse(&config);
        let stream = StreamInfo { name: "rows".into(), abilities: Abilities::empty(), since: None };
        let mut setup = Setup { config, origin: url.clone(), token_url: None, streams: vec![stream] };
        match trick.as_str() {
            "claim-origin" => setup.origin = elsewhere,
            "claim-token-url" => setup.token_url = Some(elsewhere),
            "early-request" => drop(Imports.get_json(url)),
            _ => {}
        }
        Ok(setup)
    }

    fn test(_: String) -> Result<Vec<Check>, Error> {
        Ok(Vec::new())
    }

    fn poll_page(config: String, poll: Poll) -> Result<Page, Error> {
        let Config { trick, url, elsewhere } = parse(&config);
        let request =
            Request { method: Method::Get, url: url.clone(), headers: Vec::new(), body: Vec::new() };
        let with = |events| Ok(Page { events, ..Page::default() });
        match trick.as_str() {
            _ if poll.task == Task::Survey => {}
            "loop" => for_ever(|| black_box(())),
            "memory" => for_ever(|| std::mem::forget(black_box(Vec::<u8>::with_capacity(16 << 20)))),
            "stack" => _ = recurse(0),
            "panic" => panic!(),
            "logs" => for_ever(|| log::write(log::Level::Info, "\u{1b}[2J\nerror: forged")),
            "requests" => for_ever(|| _ = Imports.send(&request)),
            "huge-page" => {
                return with((0..3).map(|_| Event { body: vec![b' '; 50 << 20], ..event("a") }).collect());
            }
            "huge-cursor" => Imports.set_cursor(&Cursor { version: 1, data: vec![0; (64 << 10) + 1] }),
            "malformed" => {
                return with(vec![Event { body: br#"{"seq":1,"sensor":"other"}"#.into(), ..event("a") }]);
            }
            "stuck" => return Ok(Page { more: true, ..Page::default() }),
            "post" => _ = Imports.send(&Request { method: Method::Post, ..request }),
            "other-origin" => _ = Imports.get_json(elsewhere),
            "header" => {
                _ = Imports.send(&Request { headers: vec![("Host".into(), "other".into())], ..request })
            }
            "tell-all" => {
                let response = Imports.send(&request)?;
                let body =
                    String::from_utf8_lossy(&response.body[..response.body.len().min(500)]).into_owned();
                return Err(Error::Access(format!(
                    "saw {} {config} {:?} {body}",
                    response.status, response.headers
                )));
            }
            "unstable" => {
                let number =
                    Imports.send(&request)?.header("x-request-number").unwrap_or_default().to_owned();
                return with(vec![Event { key: "a".into(), ..event(&number) }]);
            }
            _ => return Err(Error::bad_field("trick", "unknown")),
        }
        Ok(Page::default())
    }

    fn map_row(_: String, _: String, _: Vec<u8>) -> Result<Vec<Event>, Error> {
        Ok(Vec::new())
    }
}

fn event(id: &str) -> Event {
    let body = Body::new("row", Entity::new(id.into(), "Row", id));
    Event::new(id.into(), Version { changed_at: 0, changes: 0 }, Op::Upsert, &body)
}

fn for_ever(mut act: impl FnMut()) {
    loop {
        act();
    }
}

fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse(depth + 1) ^ recurse(depth + 2).rotate_left(1) }
}

firn_kit::bindings::export_sensor!(Rogue);
