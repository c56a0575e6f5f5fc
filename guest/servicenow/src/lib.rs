//! Firn's ServiceNow sensor. It does I/O only through [`Host`], so it runs natively as well.
//!
//! A row travels through [`tasks`] (what to read), [`paging`] (where the next page starts),
//! [`table_api`] (the request, and what its response means) and [`mapping`] (the event).

mod checks;
mod config;
mod kinds;
mod mapping;
mod paging;
mod stamp;
mod table_api;
mod tasks;

use firn_kit::host::Host;
use firn_kit::{Check, Error, Event, Page, Poll, Setup};

use config::Config;
use table_api::row::Row;

pub fn configure(config: &str) -> Result<Setup, Error> {
    Ok(config::validate(config)?.setup())
}

pub fn test(host: &dyn Host, config: &str) -> Result<Vec<Check>, Error> {
    checks::run(host, &Config::from_normalised(config)?)
}

pub fn poll_page(host: &dyn Host, config: &str, poll: &Poll) -> Result<Page, Error> {
    tasks::run(host, &Config::from_normalised(config)?, poll)
}

pub fn map_row(config: &str, stream: &str, row: &[u8]) -> Result<Vec<Event>, Error> {
    let config = Config::from_normalised(config)?;
    let kind = kinds::find(stream).map_err(|message| Error::bad_field("table", message))?;
    let row = Row::from_json(row).map_err(Error::SetAside)?;
    mapping::check_recorded(kind, &row).map_err(Error::SetAside)?;
    Ok(vec![mapping::event(&config, kind, &row).map_err(Error::SetAside)?])
}
