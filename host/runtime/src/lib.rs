//! Runs sensors, and keeps their event log, graph and cursors.
//!
//! A [`Syncer`] decides which task to give a sensor next, and commits each page to the [`Store`]. The
//! [`graph`] is read from the store's current events.

pub mod graph;
mod judge;
mod since;
pub mod store;
pub mod sync;
pub mod time;

pub use since::Since;
pub use store::Store;
pub use sync::Syncer;
