//! Values in a query, turned into raw values.

use super::Scope;
use crate::schema::Kind;
use crate::time::{DAY, HOUR, date, parse_date, parse_stamp, stamp};

/// Why a value cannot be used.
pub(super) enum Unusable {
    /// It does not suit the field, so the term matches nothing.
    BadValue,
    /// It is a script that cannot be run, so the term is invalid.
    BadScript,
}

pub(super) fn raw_value(text: &str, kind: Kind, scope: &Scope) -> Result<String, Unusable> {
    if let Some(script) = text.strip_prefix("javascript:") {
        let write = if kind == Kind::Date { date } else { stamp };
        return run(script, scope).map(write).ok_or(Unusable::BadScript);
    }
    let raw = match kind {
        _ if text.is_empty() => Some(String::new()),
        Kind::Integer => text.parse::<i64>().ok().map(|number| number.to_string()),
        Kind::Date => parse_time(text).map(date),
        Kind::DateTime => parse_time(text).map(|local| stamp(scope.settings.query_zone.to_utc(local))),
        _ => Some(text.to_owned()),
    };
    raw.ok_or(Unusable::BadValue)
}

fn parse_time(text: &str) -> Option<i64> {
    parse_stamp(text).or_else(|| parse_date(text))
}

/// Evaluates the few `gs` calls that filters use for times, to Unix seconds.
fn run(script: &str, scope: &Scope) -> Option<i64> {
    let call = script.trim().trim_end_matches(';').strip_prefix("gs.")?.strip_suffix(')')?;
    let (function, arguments) = call.split_once('(')?;
    let arguments: Vec<&str> = arguments.split(',').map(|text| text.trim_matches([' ', '\'', '"'])).collect();
    let ago = |count: &str, unit: i64| Some(scope.now - i64::from(count.parse::<i32>().ok()?) * unit);
    match (function, arguments.as_slice()) {
        ("dateGenerate", [day, time]) => {
            let time = match *time {
                "start" => "00:00:00",
                "end" => "23:59:59",
                time => time,
            };
            Some(scope.settings.display_zone.to_utc(parse_stamp(&format!("{day} {time}"))?))
        }
        ("minutesAgo", [count]) => ago(count, 60),
        ("hoursAgo", [count]) => ago(count, HOUR),
        ("daysAgo", [count]) => ago(count, DAY),
        _ => None,
    }
}
