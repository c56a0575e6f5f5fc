//! The conformance suite: checks that a sensor keeps the contract, against its source or a [`Tape`].

mod checks;
mod reading;
mod tape;

pub use checks::check;
pub use tape::Tape;
