//! Cursors as versioned JSON.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Cursor, Error};

/// State that a sensor keeps in a cursor.
pub trait State: Serialize + DeserializeOwned {
    /// Raise this when an older release could misread the new form.
    const VERSION: u32;

    fn to_cursor(&self) -> Cursor {
        Cursor { version: Self::VERSION, data: serde_json::to_vec(self).expect("cursor state is plain data") }
    }

    fn from_cursor(cursor: Option<Cursor>) -> Result<Option<Self>, Error> {
        let Some(Cursor { version, data }) = cursor else { return Ok(None) };
        let unreadable = |why: String| {
            Error::Access(format!(
                "the stored cursor is unreadable ({why}); use the release that wrote it, or give the \
                 sensor a new name to start afresh"
            ))
        };
        if version != Self::VERSION {
            return Err(unreadable(format!("it has version {version}, not {}", Self::VERSION)));
        }
        serde_json::from_slice(&data).map(Some).map_err(|error| unreadable(error.to_string()))
    }
}
