//! One request to the Table API.

pub mod response;
pub mod row;

use std::cell::Cell;
use std::time::UNIX_EPOCH;

use firn_kit::Error;
use firn_kit::host::{Failure, Host, Response};
use url::form_urlencoded::{Serializer, byte_serialize};

use crate::config::Config;
use crate::kinds::Table;
use row::Row;

/// Why a request gave no rows.
#[derive(Debug)]
pub enum Trouble {
    /// The page is too large or holds a bad row. A smaller one may work.
    Broken(String),
    /// Either that, or the instance is failing whatever is asked.
    Doubtful(String),
    NotFound,
    Stop(Error),
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::Stop(error)
    }
}

impl From<Trouble> for Error {
    fn from(trouble: Trouble) -> Self {
        match trouble {
            Trouble::Broken(why) | Trouble::Doubtful(why) => Self::Retry(why),
            Trouble::NotFound => {
                Self::Access("the instance answered 404 to a query; check that the table exists".into())
            }
            Trouble::Stop(error) => error,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub table: &'a Table,
    /// An encoded query.
    pub filter: &'a str,
    pub fields: &'a [&'a str],
    pub limit: u32,
    pub offset: u64,
    /// Whether to have the instance count every match, which costs it a scan.
    pub counted: bool,
}

impl<'a> Query<'a> {
    pub fn new(table: &'a Table, filter: &'a str, fields: &'a [&'a str], limit: u32) -> Self {
        Self { table, filter, fields, limit, offset: 0, counted: false }
    }
}

/// A response whose rows are yet to be read.
pub struct Answer<'a> {
    table: &'a Table,
    response: Response,
    /// The instance's clock as it answered.
    pub time: i64,
}

impl Answer<'_> {
    pub fn visit_rows(&self, mut visit: impl FnMut(&Row)) -> Result<(), Trouble> {
        response::visit_rows(self.table, &self.response, &mut visit)
    }

    /// All matches if the query was counted; else, on some instances, the rows scanned for this page.
    /// Both include the rows that ACLs hide.
    pub fn count(&self) -> Option<u64> {
        self.response.header("x-total-count")?.trim().parse().ok()
    }

    pub fn bytes(&self) -> usize {
        self.response.body.len()
    }

    pub fn elapsed_ms(&self) -> u32 {
        self.response.elapsed_ms
    }
}

pub struct Client<'a> {
    pub host: &'a dyn Host,
    pub config: &'a Config,
    /// How far the instance's clock is ahead of the host's, by the last response.
    skew_ms: Cell<i64>,
}

impl<'a> Client<'a> {
    pub fn new(host: &'a dyn Host, config: &'a Config, skew_ms: i64) -> Self {
        Self { host, config, skew_ms: Cell::new(skew_ms) }
    }

    pub fn skew_ms(&self) -> i64 {
        self.skew_ms.get()
    }

    /// The instance's time. It errs on the early side, by the `Date` header's rounding and transit.
    pub fn now(&self) -> i64 {
        (self.host.now_ms() + self.skew_ms.get()).div_euclid(1000)
    }

    pub fn list<'q>(&self, query: &Query<'q>) -> Result<Answer<'q>, Trouble> {
        let mut parameters = parameters(query.fields);
        parameters
            .append_pair("sysparm_query", query.filter)
            .append_pair("sysparm_limit", &query.limit.to_string())
            .append_pair("sysparm_suppress_pagination_header", "true");
        if query.offset > 0 {
            parameters.append_pair("sysparm_offset", &query.offset.to_string());
        }
        if !query.counted {
            parameters.append_pair("sysparm_no_count", "true");
        }
        self.send(query.table, &format!("?{}", parameters.finish()))
    }

    pub fn get<'q>(&self, table: &'q Table, id: &str, fields: &[&str]) -> Result<Answer<'q>, Trouble> {
        self.send(table, &format!("/{}?{}", encode(id), parameters(fields).finish()))
    }

    fn send<'q>(&self, table: &'q Table, rest: &str) -> Result<Answer<'q>, Trouble> {
        // Version 1 answers 404 when nothing matches.
        let url = format!("{}/api/now/v2/table/{}{rest}", self.config.instance_url, table.name);
        let response = self.host.get_json(url).map_err(|failure| match failure {
            Failure::TooLarge(limit) => Trouble::Broken(format!("the response is larger than {limit} bytes")),
            Failure::OutcomeUnknown(why) => Trouble::Doubtful(why),
            other => Trouble::Stop(other.into()),
        })?;
        let date = response.header("date").and_then(|date| httpdate::parse_http_date(date).ok());
        let time = match date.and_then(|date| date.duration_since(UNIX_EPOCH).ok()) {
            Some(date) => {
                self.skew_ms.set(date.as_millis() as i64 - self.host.now_ms());
                date.as_secs() as i64
            }
            None => self.now(),
        };
        Ok(Answer { table, response, time })
    }
}

/// Every request uses one display mode, in case the mode changes how a query's times are read.
fn parameters(fields: &[&str]) -> Serializer<'static, String> {
    let mut parameters = Serializer::new(String::new());
    parameters
        .append_pair("sysparm_fields", &fields.join(","))
        .append_pair("sysparm_display_value", "all")
        .append_pair("sysparm_exclude_reference_link", "true");
    parameters
}

/// Percent-encodes text for a path or a query string.
pub fn encode(text: &str) -> String {
    byte_serialize(text.as_bytes()).map(|part| if part == "+" { "%20" } else { part }).collect()
}

/// Whether a value can stand in an encoded query. A caret would end its term, and the instance runs
/// whatever follows `javascript:`.
pub fn is_quotable(value: &str) -> bool {
    !value.contains(['^', ':']) && value.trim() == value
}
