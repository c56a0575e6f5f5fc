//! Records HTTP exchanges, and replays them with no network.
//!
//! A tape holds what the component saw and nothing more, so it has no credential, token or cookie.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use firn_sandbox::contract::{Failure, Request, Response};
use firn_sandbox::http::{Pending, Transport};
use firn_sandbox::{Clock, World};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

/// Clones share one recording.
#[derive(Clone)]
pub struct Tape(Arc<Mutex<Recording>>);

#[derive(Serialize, Deserialize)]
struct Recording {
    format: u32,
    /// The clock stands still at this time, so that a replay asks for the same URLs.
    now_ms: i64,
    exchanges: Vec<Exchange>,
}

#[derive(Serialize, Deserialize)]
struct Exchange {
    url: String,
    status: u16,
    headers: Vec<(String, String)>,
    body: Content,
    elapsed_ms: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Bytes(Vec<u8>),
}

struct Stopped(i64);

struct Recorder {
    tape: Tape,
    source: Arc<dyn Transport>,
}

struct Player {
    tape: Tape,
    /// How often each URL has been asked for.
    asked: Mutex<HashMap<String, usize>>,
}

impl Tape {
    /// An empty tape, and a world like `live` that fills it.
    pub fn record(live: &World) -> (Self, World) {
        let now_ms = live.clock.now_ms();
        let tape = Self(Arc::new(Mutex::new(Recording { format: FORMAT, now_ms, exchanges: Vec::new() })));
        let http = Arc::new(Recorder { tape: tape.clone(), source: live.http.clone() });
        (tape, World { http, clock: Arc::new(Stopped(now_ms)) })
    }

    /// A world that answers each URL as it was answered, in order, and then repeats its last answer.
    pub fn replay(&self) -> World {
        let http = Arc::new(Player { tape: self.clone(), asked: Mutex::default() });
        World { http, clock: Arc::new(Stopped(lock(&self.0).now_ms)) }
    }

    pub fn from_json(json: &[u8]) -> Result<Self, String> {
        match serde_json::from_slice::<Recording>(json) {
            Ok(recording) if recording.format == FORMAT => Ok(Self(Arc::new(Mutex::new(recording)))),
            Ok(recording) => Err(format!("it has format {}, not {FORMAT}", recording.format)),
            Err(error) => Err(format!("it is not a recording (line {})", error.line())),
        }
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(&*lock(&self.0)).expect("a recording is plain data")
    }

    pub(crate) fn len(&self) -> usize {
        lock(&self.0).exchanges.len()
    }

    /// The bodies of the exchanges from this one on.
    pub(crate) fn bodies_from(&self, first: usize) -> Vec<Vec<u8>> {
        lock(&self.0).exchanges[first..].iter().map(|exchange| exchange.body.to_vec()).collect()
    }
}

impl Content {
    fn to_vec(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.as_bytes().to_vec(),
            Self::Bytes(bytes) => bytes.clone(),
        }
    }
}

impl Clock for Stopped {
    fn now_ms(&self) -> i64 {
        self.0
    }
}

impl Transport for Recorder {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, Failure>> {
        Box::pin(async move {
            let url = request.url.clone();
            let response = self.source.send(request).await?;
            let Response { status, headers, body, elapsed_ms } = response.clone();
            let body = String::from_utf8(body)
                .map_or_else(|error| Content::Bytes(error.into_bytes()), Content::Text);
            lock(&self.tape.0).exchanges.push(Exchange { url, status, headers, body, elapsed_ms });
            Ok(response)
        })
    }
}

impl Transport for Player {
    fn send(&self, Request { url, .. }: Request) -> Pending<'_, Result<Response, Failure>> {
        let times = *lock(&self.asked).entry(url.clone()).and_modify(|times| *times += 1).or_insert(1);
        let recording = lock(&self.tape.0);
        let found = recording.exchanges.iter().filter(|exchange| exchange.url == url).take(times).last();
        let response = found.map(|Exchange { status, headers, body, elapsed_ms, .. }| Response {
            status: *status,
            headers: headers.clone(),
            body: body.to_vec(),
            elapsed_ms: *elapsed_ms,
        });
        Box::pin(std::future::ready(
            response.ok_or_else(|| Failure::Denied(format!("record again: the tape has no answer to {url}"))),
        ))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
