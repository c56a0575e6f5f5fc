//! What every Firn component needs: the contract's bindings, event bodies, scrubbing and text.

pub mod bindings;
pub mod cursor;
pub mod event;
pub mod host;
pub mod scrub;
pub mod text;

pub use bindings::exports::firn::ingest::sensing::Guest as Sensor;
pub use bindings::firn::ingest::types::*;

impl Error {
    /// Blames one key of the config.
    pub fn bad_field(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self::Config(BadField { field: field.into(), message: message.into() })
    }
}

#[expect(clippy::derivable_impls, reason = "the struct is generated")]
impl Default for Page {
    fn default() -> Self {
        Self {
            events: Vec::new(),
            keys: Vec::new(),
            notices: Vec::new(),
            set_aside: Vec::new(),
            slices: Vec::new(),
            more: false,
            postponed: false,
            rows_left: None,
            source_time: None,
            missing_fields: Vec::new(),
            warnings: Vec::new(),
        }
    }
}
