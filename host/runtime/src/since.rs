//! Where history starts.

use std::str::FromStr;
use std::time::Duration;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

/// Stands for "from the beginning" wherever a start is a number.
pub(crate) const BEGINNING: i64 = i64::MIN;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Since {
    All,
    Ago(Duration),
    At(i64),
}

impl Since {
    pub const DEFAULT: Self = Self::Ago(Duration::from_secs(72 * 3600));

    pub(crate) fn resolve(self, now: i64) -> i64 {
        let start = match self {
            Self::All => BEGINNING,
            Self::Ago(ago) => now.saturating_sub_unsigned(ago.as_secs()),
            Self::At(time) => time.min(now),
        };
        if start < 0 { BEGINNING } else { start }
    }
}

impl FromStr for Since {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        // `M` is months and `m` is minutes, so the text as typed comes first.
        let ago =
            humantime::parse_duration(text).or_else(|_| humantime::parse_duration(&text.to_lowercase()));
        ago.ok().map(Self::Ago).or_else(|| instant(text).map(Self::At)).ok_or_else(|| {
            "must be a duration such as 72h or 30d, a UTC date with the year first such as 2026-01-31, or all".into()
        })
    }
}

fn instant(text: &str) -> Option<i64> {
    // Without the year first, 01/02/03 could be any of three dates.
    if !text.get(..4)?.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    if let Ok(time) = DateTime::parse_from_rfc3339(text) {
        return Some(time.timestamp());
    }
    let text = text.replace(['/', '.'], "-").replace('T', " ");
    let date = NaiveDate::parse_from_str(&text, "%Y-%m-%d").map(|date| date.and_time(NaiveTime::MIN));
    let time = date
        .or_else(|_| NaiveDateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S"))
        .or_else(|_| NaiveDateTime::parse_from_str(&text, "%Y-%m-%d %H:%M"));
    Some(time.ok()?.and_utc().timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn starts_are_read_as_people_type_them() {
        const DAY: i64 = 86_400;
        for (text, start) in [
            (" ALL ", BEGINNING),
            ("72H", 7 * DAY),
            ("2 days", 8 * DAY),
            ("1000y", BEGINNING),
            ("1970-01-02", DAY),
            ("1970/1/2", DAY),
            ("1970-01-02 00:01", DAY + 60),
            ("1970-01-02T01:00:00+01:00", DAY),
            ("2999-01-01", 10 * DAY),
        ] {
            assert_eq!(text.parse::<Since>().unwrap().resolve(10 * DAY), start, "{text}");
        }
        for text in ["", "72", "01/02/2024", "01-02-03", "2024-02-30", "yesterday"] {
            assert!(text.parse::<Since>().is_err(), "{text}");
        }
    }
}
