//! Why a call failed.

use std::time::Duration;

use crate::contract::generated::firn::ingest::types::Error as GuestError;

const MAX_MESSAGE_CHARS: usize = 2000;
/// No source is left alone for longer, whatever it or a guest asks.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

/// Why a call failed, named for what the caller does next. Every text is safe to print.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// Fix the config.
    #[error("{field}: {message}")]
    Config {
        /// The key at fault.
        field: String,
        /// What is wrong with it.
        message: String,
    },
    /// Fix the credential.
    #[error("{0}")]
    Credential(String),
    /// Grant access to this stream.
    #[error("{0}")]
    Access(String),
    /// Leave the whole source alone for a while.
    #[error("{reason}")]
    Wait {
        /// Zero if the source gave no figure.
        duration: Duration,
        /// Why.
        reason: String,
    },
    /// Repeat the call soon, with [`Setback::Retry`](crate::contract::Setback).
    #[error("{0}")]
    Retry(String),
    /// Set the row aside, or halve the `fetch`.
    #[error("{0}")]
    SetAside(String),
    /// The guest trapped or broke a limit. Repeat once, with [`Setback::Stopped`](crate::contract::Setback).
    #[error("the component was stopped: {0}")]
    Stopped(String),
    /// The guest did what the contract forbids. Fix the component.
    #[error("the component broke its contract: {0}")]
    Contract(String),
}

impl From<GuestError> for Error {
    fn from(error: GuestError) -> Self {
        match error {
            GuestError::Config(bad) => {
                Self::Config { field: printable(&bad.field), message: printable(&bad.message) }
            }
            GuestError::Credential(why) => Self::Credential(printable(&why)),
            GuestError::Access(why) => Self::Access(printable(&why)),
            GuestError::Wait(pause) => Self::Wait {
                duration: Duration::from_secs(pause.seconds.into()).min(LONGEST_WAIT),
                reason: printable(&pause.reason),
            },
            GuestError::Retry(why) => Self::Retry(printable(&why)),
            GuestError::SetAside(why) => Self::SetAside(printable(&why)),
        }
    }
}

/// Untrusted text as one bounded line that cannot steer a terminal or forge a log entry.
pub fn printable(text: &str) -> String {
    let mut line = String::new();
    for (index, character) in text.chars().enumerate() {
        match character {
            _ if index == MAX_MESSAGE_CHARS => return line + "…",
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => line.extend(character.escape_unicode()),
            _ if character.is_control() => line.extend(character.escape_default()),
            _ => line.push(character),
        }
    }
    line
}
