//! The one paging engine. Every task that reads a range of a table does so through a [`Walk`].

pub mod bounds;
pub mod pace;
pub mod reader;
pub mod split;
pub mod walk;

/// The Table API's own default, and so a limit that every instance honours.
pub const MAX_LIMIT: u32 = 10_000;
