//! What a Table API response means.

use std::fmt;

use firn_kit::host::Response;
use firn_kit::{Error, Pause};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::Trouble;
use super::row::Row;
use crate::kinds::Table;

#[derive(Default, Deserialize)]
struct Complaint {
    message: Option<String>,
    detail: Option<String>,
}

impl fmt::Display for Complaint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let parts: Vec<_> = [&self.message, &self.detail].into_iter().flatten().map(String::as_str).collect();
        let text: String = firn_kit::scrub::scrub(&parts.join(": ")).chars().take(300).collect();
        formatter.write_str(if text.is_empty() { "no reason given" } else { &text })
    }
}

/// Hands each row to `visit`. After an error, whatever was visited must be discarded.
pub fn visit_rows(table: &Table, response: &Response, visit: &mut dyn FnMut(&Row)) -> Result<(), Trouble> {
    if response.status != 200 {
        return Err(refusal(table, response));
    }
    match response.body.trim_ascii_start().first() {
        Some(b'{') => {}
        Some(b'<') => return Err(web_page(&response.body).into()),
        _ => return Err(no_result()),
    }
    let damaged =
        |error: &dyn fmt::Display| Trouble::Broken(format!("the page is cut off or damaged ({error})"));
    let text = str::from_utf8(&response.body).map_err(|error| damaged(&error))?;
    let mut parser = serde_json::Deserializer::from_str(text);
    let envelope =
        parser.deserialize_map(EnvelopeVisitor(visit)).and_then(|found| parser.end().map(|()| found));
    match envelope {
        Ok(Envelope::Whole) => Ok(()),
        Ok(Envelope::Empty) => Err(no_result()),
        Ok(Envelope::Failed(complaint)) => Err(Trouble::Broken(complaint.to_string())),
        Err(_) if was_cancelled(response) => Err(cancelled()),
        Err(error) => {
            Err(Trouble::Broken(format!("the page is cut off or damaged (at byte {})", error.column())))
        }
    }
}

fn no_result() -> Trouble {
    Error::Retry("the instance answered 200 with no result".into()).into()
}

fn cancelled() -> Trouble {
    Trouble::Broken("the instance cancelled the transaction".into())
}

fn was_cancelled(response: &Response) -> bool {
    memchr::memmem::rfind(&response.body, b"Transaction cancelled").is_some()
}

fn refusal(table: &Table, response: &Response) -> Trouble {
    #[derive(Deserialize)]
    struct Failure {
        error: Complaint,
    }
    let complaint = serde_json::from_slice::<Failure>(&response.body).map(|failure| failure.error);
    let from_the_api = complaint.is_ok();
    let (status, complaint) = (response.status, complaint.unwrap_or_default().to_string());
    let Table { name, role, .. } = table;
    let cannot_read = |remedy: &str| {
        Error::Access(format!("cannot read the {name} table ({status} {complaint}); {remedy}"))
    };
    Trouble::Stop(match status {
        500.. if was_cancelled(response) => return cancelled(),
        404 if from_the_api => return Trouble::NotFound,
        429 | 503 => {
            unavailable(format!("the instance is unavailable ({status} {complaint}); try again later"))
        }
        408 | 500.. => return Trouble::Doubtful(format!("the instance answered {status} ({complaint})")),
        ..300 => Error::Retry(format!("the instance answered {status} and dropped the request")),
        300..400 => Error::Credential(format!(
            "the instance redirects to {:?}, which Firn does not follow; check instance_url, and that \
             single sign-on leaves the REST API open to this account",
            response.header("location").and_then(|url| url.split('?').next()).unwrap_or_default()
        )),
        403 if complaint.contains("query") => query_acl(table, &format!("403 {complaint}")),
        403 => cannot_read(&format!("give the account the {role} role, or a read ACL on the table")),
        400 if complaint.contains("Invalid table") => cannot_read("leave it out of enabled_objects"),
        _ => cannot_read("check that instance_url is the instance's root"),
    })
}

pub fn query_acl(table: &Table, evidence: &str) -> Error {
    let Table { name, stamp, .. } = table;
    Error::Access(format!(
        "cannot read the {name} table in order ({evidence}); a query ACL is in the way: grant the account \
         query_range and query_match on {name}.{stamp} and {name}.sys_id"
    ))
}

fn unavailable(reason: String) -> Error {
    Error::Wait(Pause { seconds: 0, reason })
}

fn web_page(html: &[u8]) -> Error {
    let html = String::from_utf8_lossy(html).to_lowercase();
    if html.contains("hibernat") {
        unavailable("the instance is hibernating; wake it from the developer portal".into())
    } else if ["login", "log in", "sign in", "password", "saml"].iter().any(|word| html.contains(word)) {
        Error::Credential(
            "the instance answered with a login page, not data; check instance_url, and that single \
             sign-on leaves the REST API open to this account"
                .into(),
        )
    } else {
        unavailable("the instance answered with an HTML page, not data; check instance_url".into())
    }
}

enum Envelope {
    Whole,
    Empty,
    Failed(Complaint),
}

struct EnvelopeVisitor<'v>(&'v mut dyn FnMut(&Row));

impl<'de> Visitor<'de> for EnvelopeVisitor<'_> {
    type Value = Envelope;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a response")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Envelope, A::Error> {
        let (mut whole, mut complaint) = (false, None);
        while let Some(member) = members.next_key::<&str>()? {
            match member {
                "result" => whole = members.next_value_seed(Rows(&mut *self.0))?,
                "error" => complaint = members.next_value()?,
                _ => drop(members.next_value::<IgnoredAny>()?),
            }
        }
        Ok(complaint.map_or(if whole { Envelope::Whole } else { Envelope::Empty }, Envelope::Failed))
    }
}

/// A list of rows or one row; false for a null.
struct Rows<'v>(&'v mut dyn FnMut(&Row));

impl<'de> DeserializeSeed<'de> for Rows<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Rows<'_> {
    type Value = bool;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("rows")
    }

    fn visit_unit<E>(self) -> Result<bool, E> {
        Ok(false)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<bool, A::Error> {
        let mut row = Row::default();
        while rows.next_element_seed(&mut row)?.is_some() {
            self.0(&row);
        }
        Ok(true)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<bool, A::Error> {
        let mut row = Row::default();
        (&mut row).visit_map(fields)?;
        self.0(&row);
        Ok(true)
    }
}
