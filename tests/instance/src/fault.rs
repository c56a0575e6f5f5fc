//! Ways to spoil one request.

use std::time::Duration;

use bytes::Bytes;
use http::Response;

use crate::Interstitial;

/// What happens to one request in place of its proper answer.
#[derive(Clone, Debug)]
pub enum Fault {
    /// 202 with no body.
    Accepted,
    /// 200 with the body `null`.
    Null,
    /// 200 with the body `[]`.
    BareArray,
    /// Any status, with an error envelope.
    Status {
        /// The HTTP status.
        status: u16,
        /// Seconds for the `Retry-After` header.
        retry_after: Option<u64>,
    },
    /// 302 to this location.
    Redirect(String),
    /// A web page under a 200.
    Page(Interstitial),
    /// Exactly this response, with `Date` added if it has none.
    Canned(Response<Bytes>),
    /// The rows are read, and the response breaks half-way through them.
    Break(Breakage),
    /// The request is served, and the connection is cut.
    HangUp(HangUp),
    /// The rows are read, and the response is then held back, so that it can be stale on arrival.
    Delay(Duration),
}

/// How a response breaks part of the way through its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breakage {
    /// 200 and valid JSON: some rows, a stray `""`, and a "Transaction cancelled" error.
    StrayString,
    /// 200 and JSON that stops short, with no message.
    CutOff,
    /// 500 with a "Transaction cancelled" error.
    Cancelled500,
    /// 500 with an error that explains nothing.
    Plain500,
    /// The connection is cut in the middle of the body.
    HangUp,
}

/// When the connection is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HangUp {
    /// Nothing is sent.
    BeforeHead,
    /// The head and half of the body are sent.
    MidBody,
}
