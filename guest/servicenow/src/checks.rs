//! The connection test.

use firn_kit::host::Host;
use firn_kit::{Check, Error, Outcome};

use crate::config::Config;
use crate::kinds::{DELETE_LOG, DELETES, Kind, Table};
use crate::paging::MAX_LIMIT;
use crate::paging::bounds::{Bounds, Mark, Order, Zone};
use crate::paging::reader::{Beyond, Harvest, Reader, Window};
use crate::stamp::HOUR;
use crate::table_api::{Client, Trouble};
use crate::tasks::survey::{self, Survey};

enum Sight {
    Readable {
        missing_fields: Vec<String>,
    },
    Empty,
    Hidden,
    /// No rows, and no count to tell why.
    Unclear,
}

pub fn run(host: &dyn Host, config: &Config) -> Result<Vec<Check>, Error> {
    let client = Client::new(host, config, 0);
    let survey = survey::take(&client, Survey::default())?;
    let mut checks = Vec::new();
    for kind in config.kinds() {
        checks.push(check_kind(&survey.reader(&client, &kind.table, 1), kind)?);
    }
    checks.push(check_delete_log(&survey.reader(&client, &DELETE_LOG, 1))?);
    checks.push(describe_time(&survey));
    Ok(checks)
}

fn check_kind(reader: &Reader, kind: &'static Kind) -> Result<Check, Error> {
    let Table { name, role, .. } = kind.table;
    let grant = format!("give the account the {role} role, or a read ACL on the table");
    let (outcome, message) = match look(reader, Harvest::Events(kind)) {
        Ok(Sight::Readable { missing_fields }) if missing_fields.is_empty() => {
            (Outcome::Ok, format!("the {name} table is readable"))
        }
        Ok(Sight::Readable { missing_fields }) => (
            Outcome::Warning,
            format!(
                "{name} rows come without {}; if those fields exist, grant read on them",
                missing_fields.join(", ")
            ),
        ),
        Ok(Sight::Empty) => (Outcome::Ok, format!("the {name} table is empty")),
        Ok(Sight::Hidden) => {
            (Outcome::Failure, format!("cannot read the {name} table: its rows are hidden; {grant}"))
        }
        Ok(Sight::Unclear) => {
            (Outcome::Warning, format!("the {name} table is empty or hidden; if it has rows, {grant}"))
        }
        Err(Error::Access(why)) => (Outcome::Failure, why),
        Err(Error::Retry(why)) => {
            (Outcome::Failure, format!("cannot read the {name} table: {why}; try again"))
        }
        Err(error) => return Err(error),
    };
    Ok(Check { name: kind.name.into(), outcome, message })
}

fn check_delete_log(reader: &Reader) -> Result<Check, Error> {
    let name = DELETE_LOG.name;
    let wait =
        "deletes will wait for reconciliation, which runs daily; grant read on it to see them each poll";
    let (outcome, message) = match look(reader, Harvest::Notices) {
        Ok(Sight::Readable { missing_fields }) if missing_fields.is_empty() => {
            (Outcome::Ok, format!("the {name} table is readable"))
        }
        Ok(Sight::Empty | Sight::Unclear) => {
            (Outcome::Warning, format!("the {name} table shows no rows; if it is hidden, {wait}"))
        }
        Ok(_) | Err(Error::Access(_) | Error::Retry(_)) => {
            (Outcome::Warning, format!("the {name} table is closed to this account, so {wait}"))
        }
        Err(error) => return Err(error),
    };
    Ok(Check { name: DELETES.into(), outcome, message })
}

fn look(reader: &Reader, harvest: Harvest) -> Result<Sight, Error> {
    let everything = Bounds::new(Order::Id, None, None);
    let mut window = Window { limit: 20, offset: 0, counted: false };
    let mut sample = reader.read(&everything, Harvest::Places, window)?;
    if sample.first.is_none() {
        window = Window { limit: MAX_LIMIT, counted: true, ..window };
        sample = reader.read(&everything, Harvest::Places, window)?;
    }
    let Some(first) = sample.first else {
        return Ok(match (sample.matched, sample.beyond) {
            (true, _) => Sight::Hidden,
            (false, Beyond::Untold) => Sight::Unclear,
            (false, _) => Sight::Empty,
        });
    };

    // Read as a sync does, so that a query ACL or a field ACL shows now.
    let newest = sample.page.keys.iter().map(|key| key.version.changed_at).max().unwrap_or(first.stamp);
    let by_time = Bounds::new(Order::Time, Some(newest - 1), None);
    let by_id =
        |inclusive| Bounds { mark: Some(Mark { place: first.clone(), inclusive }), ..everything.clone() };
    let window = Window { limit: 5, offset: 0, counted: false };
    reader.read(&by_time, Harvest::Places, window)?;
    reader.read(&by_id(false), Harvest::Places, window)?;
    match reader.read(&by_id(true), harvest, window) {
        Ok(reading) => Ok(Sight::Readable { missing_fields: reading.page.missing_fields }),
        // A sync sets a bad row aside and goes on.
        Err(Trouble::Broken(_)) => Ok(Sight::Readable { missing_fields: Vec::new() }),
        Err(trouble) => Err(trouble.into()),
    }
}

fn describe_time(survey: &Survey) -> Check {
    let zone = match survey.zone {
        Zone::Offset(0) => "reads query times as UTC".into(),
        Zone::Offset(offset) => {
            format!("reads query times at UTC{:+}, which Firn corrects for", offset as f64 / HOUR as f64)
        }
        Zone::Unknown => {
            "has no row yet to show how it reads query times, so Firn allows for any zone".into()
        }
    };
    let clock = match survey.skew_ms / 1000 {
        -5..=5 => String::new(),
        skew => format!("; its clock is {skew:+} s from this machine's, and Firn goes by the instance's"),
    };
    Check { name: "time".into(), outcome: Outcome::Ok, message: format!("the instance {zone}{clock}") }
}
