//! The types of `wit/`, where each is described.

#[allow(missing_docs, unsafe_code)]
pub(crate) mod generated {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "sensor",
        imports: { "firn:ingest/http.send": async | trappable, default: trappable },
        exports: { default: async },
        additional_derives: [PartialEq],
    });
}

pub use generated::firn::ingest::http::{Failure, Method, Request, Response};
pub use generated::firn::ingest::types::{
    Abilities, BadRow, Check, Cursor, Event, Key, Notice, Op, Outcome, Page, Pause, Poll, Setback, Setup,
    Slice, Span, StreamInfo, Task, Version,
};

/// The WIT package that this host implements.
pub const PACKAGE: &str = "firn:ingest";
/// Its version. A component may use any other with the same first two numbers.
pub const VERSION: &str = "0.1.0";
/// The most keys that one `fetch` is given.
pub const MAX_FETCH: usize = 100;

impl Version {
    /// Neither part is greater than the other's, and one is less.
    pub fn is_older_than(self, other: Self) -> bool {
        self != other && self.changed_at <= other.changed_at && self.changes <= other.changes
    }
}

impl Poll {
    /// A first try at a task, for a host that makes one request at a time.
    pub fn new(stream: &str, task: Task) -> Self {
        Self { stream: stream.into(), task, lanes: 1, idle_lanes: 0, setback: None }
    }
}
