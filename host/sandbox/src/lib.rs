//! Loads a Firn component and runs it with guarded HTTP, a clock and cursors, and nothing else.
//!
//! 1. Make one [`Sandbox`] for the process, and [`load`](Sandbox::load) a component into a [`Plugin`].
//! 2. [`configure`](Plugin::configure) it into a [`Sensor`].
//! 3. Give the sensor an [`http::Connection`], which holds the credential where no guest can see it.
//! 4. Call [`poll_page`](Sensor::poll_page), and store each page together with its cursor.
//!
//! The caller owns storage and schedules. `examples/embed.rs` is a whole runtime in one file, and `wit/`
//! gives the order of tasks. Calls need a Tokio runtime with its timer on.

#![warn(missing_docs)]

mod body;
mod claims;
mod clock;
pub mod contract;
mod engine;
mod error;
pub mod http;
mod imports;
mod limits;
mod output;
mod sensor;
mod ticker;

pub use body::{Body, Edge, Entity};
pub use clock::{Clock, SystemClock};
pub use engine::{Inspection, LoadError, MAX_COMPONENT_BYTES, Plugin, Sandbox, digest};
pub use error::{Error, printable};
pub use limits::Limits;
pub use sensor::{Cursors, Polled, Sensor, World};
