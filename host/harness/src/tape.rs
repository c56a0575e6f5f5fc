//! Records HTTP exchanges, and replays them with no network.
//!
//! A tape holds what the component saw and nothing more, so it has no credential, token or cookie.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering};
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
    /// The clock starts here, and moves only when it is read, so that a replay asks for the same URLs.
    now_ms: i64,
    exchanges: Vec<Exchange>,
}

#[derive(Serialize, Deserialize)]
struct Exchange {
    url: String,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Response { status: u16, headers: Vec<(String, String)>, body: Content, elapsed_ms: u32 },
    TooLarge(u64),
    OutcomeUnknown(String),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Bytes(Vec<u8>),
}

struct Stepping(AtomicI64);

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
        (tape, World { http, clock: Arc::new(Stepping(now_ms.into())) })
    }

    /// A world that answers each URL as it was answered, in order, and then repeats its last answer.
    pub fn replay(&self) -> World {
        let http = Arc::new(Player { tape: self.clone(), asked: Mutex::default() });
        World { http, clock: Arc::new(Stepping(lock(&self.0).now_ms.into())) }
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
        let body = |exchange: &Exchange| Some(exchange.answer.clone().play().ok()?.body);
        lock(&self.0).exchanges[first..].iter().filter_map(body).collect()
    }
}

impl Answer {
    /// `None` for a failure that says nothing of the source, and that no sensor can work around.
    fn of(outcome: Result<Response, Failure>) -> Option<Self> {
        match outcome {
            Ok(Response { status, headers, body, elapsed_ms }) => {
                let body = String::from_utf8(body)
                    .map_or_else(|error| Content::Bytes(error.into_bytes()), Content::Text);
                Some(Self::Response { status, headers, body, elapsed_ms })
            }
            Err(Failure::TooLarge(limit)) => Some(Self::TooLarge(limit)),
            Err(Failure::OutcomeUnknown(why)) => Some(Self::OutcomeUnknown(why)),
            Err(_) => None,
        }
    }

    fn play(self) -> Result<Response, Failure> {
        match self {
            Self::Response { status, headers, body, elapsed_ms } => {
                let body = match body {
                    Content::Text(text) => text.into_bytes(),
                    Content::Bytes(bytes) => bytes,
                };
                Ok(Response { status, headers, body, elapsed_ms })
            }
            Self::TooLarge(limit) => Err(Failure::TooLarge(limit)),
            Self::OutcomeUnknown(why) => Err(Failure::OutcomeUnknown(why)),
        }
    }
}

impl Clock for Stepping {
    fn now_ms(&self) -> i64 {
        self.0.fetch_add(1, Ordering::Relaxed)
    }
}

impl Transport for Recorder {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, Failure>> {
        Box::pin(async move {
            let url = request.url.clone();
            let outcome = self.source.send(request).await;
            lock(&self.tape.0)
                .exchanges
                .extend(Answer::of(outcome.clone()).map(|answer| Exchange { url, answer }));
            outcome
        })
    }
}

impl Transport for Player {
    fn send(&self, Request { url, .. }: Request) -> Pending<'_, Result<Response, Failure>> {
        let times = *lock(&self.asked).entry(url.clone()).and_modify(|times| *times += 1).or_insert(1);
        let recording = lock(&self.tape.0);
        let found = recording.exchanges.iter().filter(|exchange| exchange.url == url).take(times).last();
        let unrecorded = || Err(Failure::Denied(format!("record again: the tape has no answer to {url}")));
        Box::pin(std::future::ready(found.map_or_else(unrecorded, |exchange| exchange.answer.clone().play())))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
