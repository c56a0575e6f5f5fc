//! The host's imports behind a trait, so that a sensor's logic also runs natively.

use crate::bindings::firn::ingest::{clock, cursors, http};
use crate::{Cursor, Error};

pub use http::{Failure, Method, Request, Response};

/// Everything that a sensor can ask of its host. `wit/imports.wit` describes each call.
pub trait Host {
    fn send(&self, request: &Request) -> Result<Response, Failure>;
    fn now_ms(&self) -> i64;
    fn cursor(&self) -> Option<Cursor>;
    fn set_cursor(&self, cursor: &Cursor);
    fn survey_cursor(&self) -> Option<Cursor>;

    fn get_json(&self, url: String) -> Result<Response, Failure> {
        let headers = vec![("accept".into(), "application/json".into())];
        self.send(&Request { method: Method::Get, url, headers, body: Vec::new() })
    }
}

/// The real host. It works only inside a component.
pub struct Imports;

impl Host for Imports {
    fn send(&self, request: &Request) -> Result<Response, Failure> {
        http::send(request)
    }

    fn now_ms(&self) -> i64 {
        clock::now_ms()
    }

    fn cursor(&self) -> Option<Cursor> {
        cursors::get()
    }

    fn set_cursor(&self, cursor: &Cursor) {
        cursors::set(cursor);
    }

    fn survey_cursor(&self) -> Option<Cursor> {
        cursors::survey()
    }
}

impl Response {
    /// The first header with this lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found == name).map(|(_, value)| value.as_str())
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Denied(why) => Self::Access(why),
            Failure::NotSent(why) | Failure::OutcomeUnknown(why) => Self::Retry(why),
            Failure::TooLarge(limit) => Self::Access(format!("a response is larger than {limit} bytes")),
            Failure::Credential(why) => Self::Credential(why),
            Failure::Wait(pause) => Self::Wait(pause),
        }
    }
}
