//! Stamps as the instance stores them, and time zones.

use chrono::{DateTime, Datelike, NaiveDateTime, Timelike};

pub(crate) const HOUR: i64 = 3600;
pub(crate) const DAY: i64 = 24 * HOUR;

/// Writes Unix seconds as a raw value, such as `2024-02-29 15:09:08`.
pub fn stamp(unix_seconds: i64) -> String {
    // Seeding writes millions of these, and a format string is several times slower.
    let time = civil(unix_seconds);
    let year = time.year().unsigned_abs();
    let pairs = [year / 100, year, time.month(), time.day(), time.hour(), time.minute(), time.second()];
    let mut text = String::with_capacity(19);
    for (separator, pair) in ["", "", "-", "-", " ", ":", ":"].into_iter().zip(pairs) {
        text.push_str(separator);
        text.extend([pair / 10 % 10, pair % 10].map(|digit| char::from(b'0' + digit as u8)));
    }
    text
}

/// Reads a raw value, such as `2024-02-29 15:09:08`, as Unix seconds.
pub fn parse_stamp(text: &str) -> Option<i64> {
    let time = NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S").ok()?;
    Some(time.and_utc().timestamp())
}

/// Reads a bare date as its first second.
pub(crate) fn parse_date(text: &str) -> Option<i64> {
    parse_stamp(&format!("{text} 00:00:00"))
}

/// The date part of a stamp.
pub(crate) fn date(unix_seconds: i64) -> String {
    stamp(unix_seconds)[..10].to_owned()
}

pub(crate) fn civil(unix_seconds: i64) -> NaiveDateTime {
    DateTime::from_timestamp(unix_seconds, 0).unwrap_or_default().naive_utc()
}

/// A time zone: an offset from UTC, which may change at given instants. The default is UTC.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Zone {
    first_offset: i64,
    /// `(instant, offset from then on)`, earliest first.
    changes: Vec<(i64, i64)>,
}

impl Zone {
    /// A zone this many seconds east of UTC.
    pub fn fixed(offset_seconds: i64) -> Self {
        Self { first_offset: offset_seconds, changes: Vec::new() }
    }

    /// Adds a daylight-saving change. A local time that then occurs twice is read as the later one.
    pub fn changing_at(mut self, unix_seconds: i64, offset_seconds: i64) -> Self {
        self.changes.push((unix_seconds, offset_seconds));
        self.changes.sort_unstable();
        self
    }

    pub(crate) fn to_local(&self, utc: i64) -> i64 {
        utc + self.latest_offset(|instant, _| instant <= utc)
    }

    pub(crate) fn to_utc(&self, local: i64) -> i64 {
        local - self.latest_offset(|instant, offset| instant + offset <= local)
    }

    fn latest_offset(&self, has_begun: impl Fn(i64, i64) -> bool) -> i64 {
        let change = self.changes.iter().rfind(|&&(instant, offset)| has_begun(instant, offset));
        change.map_or(self.first_offset, |&(_, offset)| offset)
    }
}
