//! The ServiceNow sensor as a component. Its logic is in `firn-servicenow`.
#![cfg(target_arch = "wasm32")]

use firn_kit::host::Imports;
use firn_kit::{Check, Error, Event, Page, Poll, Sensor, Setup};

struct ServiceNow;

impl Sensor for ServiceNow {
    fn configure(config: String) -> Result<Setup, Error> {
        firn_servicenow::configure(&config)
    }

    fn test(config: String) -> Result<Vec<Check>, Error> {
        firn_servicenow::test(&Imports, &config)
    }

    fn poll_page(config: String, poll: Poll) -> Result<Page, Error> {
        firn_servicenow::poll_page(&Imports, &config, &poll)
    }

    fn map_row(config: String, stream: String, row: Vec<u8>) -> Result<Vec<Event>, Error> {
        firn_servicenow::map_row(&config, &stream, &row)
    }
}

firn_kit::bindings::export_sensor!(ServiceNow);
