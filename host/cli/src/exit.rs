//! Exit codes, and which failures lead to each.

use std::io;
use std::process::ExitCode;

use crate::console;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Complete = 0,
    Incomplete = 1,
    Misuse = 2,
}

impl Exit {
    pub fn complete_if(complete: bool) -> Self {
        if complete { Self::Complete } else { Self::Incomplete }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        (exit as u8).into()
    }
}

/// A fault in the command line, the config or a credential's shape.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Misuse(String);

pub fn misuse(message: impl ToString) -> anyhow::Error {
    Misuse(message.to_string()).into()
}

/// Shows an error, and gives its exit code.
pub fn report(error: &anyhow::Error) -> Exit {
    // The reader has all that it wants, as with `firn events | head`.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return Exit::Complete;
    }
    console::error(format_args!("{error:#}"));
    if error.is::<Misuse>() { Exit::Misuse } else { Exit::Incomplete }
}
