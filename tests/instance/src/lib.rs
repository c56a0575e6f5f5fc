//! A stand-in ServiceNow instance for tests, benchmarks and the demo.
//!
//! [`Instance`] is the model. It does no I/O, so a simulation can call [`Instance::handle`] on a
//! virtual clock; [`Server`] puts it behind HTTPS on loopback. [`Population`] says what data it starts
//! with, [`Settings`] holds its lasting troubles, and a [`Fault`] spoils one request.
//!
//! It shares no code with the connector, or the two would share their mistakes.

mod api;
mod call;
mod fault;
mod instance;
mod query;
mod records;
mod schema;
mod seed;
mod server;
mod settings;
mod store;
mod time;

pub use api::{CostModel, RateRule, Reply};
pub use call::{Call, Exchange};
pub use fault::{Breakage, Fault, HangUp};
pub use instance::Instance;
pub use records::{Record, Snapshot};
pub use seed::{Population, StampShape, fake_secrets};
pub use server::Server;
pub use settings::{
    Access, CLIENT_ID, CLIENT_SECRET, Denial, Interstitial, NoCount, PASSWORD, Settings, USERNAME,
};
pub use store::{Collation, Order};
pub use time::{Zone, parse_stamp, stamp};
