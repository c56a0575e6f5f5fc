//! ServiceNow's raw date-times, `2026-10-28 15:09:08` in UTC, as seconds since 1970.

use chrono::{DateTime, NaiveDate};

pub const HOUR: i64 = 3600;
pub const DAY: i64 = 24 * HOUR;

pub fn parse(text: &str) -> Option<i64> {
    // chrono's format parser would cost as much as the rest of a row's mapping.
    let [_, _, _, _, b'-', _, _, b'-', _, _, b' ', _, _, b':', _, _, b':', _, _] = text.as_bytes() else {
        return None;
    };
    let number = |at: usize, digits: usize| {
        text.as_bytes()[at..at + digits]
            .iter()
            .try_fold(0, |sum, &digit| Some(sum * 10 + char::from(digit).to_digit(10)?))
    };
    let date = NaiveDate::from_ymd_opt(number(0, 4)? as i32, number(5, 2)?, number(8, 2)?)?;
    Some(date.and_hms_opt(number(11, 2)?, number(14, 2)?, number(17, 2)?)?.and_utc().timestamp())
}

/// The first second after a raw date, `2026-10-28`.
pub fn end_of_day(date: &str) -> Option<i64> {
    Some(parse(&format!("{} 00:00:00", date.get(..10)?))? + DAY)
}

pub fn format(seconds: i64) -> String {
    DateTime::from_timestamp(seconds, 0).unwrap_or_default().naive_utc().to_string()
}

pub fn to_rfc3339(text: &str) -> Option<String> {
    parse(text).map(|_| [&text[..10], "T", &text[11..], "Z"].concat())
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test(unsupported = test)]
    fn every_stamp_survives_a_round_trip() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let seconds = rng.i64(-2_000_000_000..250_000_000_000);
            assert_eq!(parse(&format(seconds)), Some(seconds));
        }
    }

    #[wasm_bindgen_test(unsupported = test)]
    fn only_raw_stamps_are_read() {
        assert_eq!(to_rfc3339("2024-02-29 13:09:46").as_deref(), Some("2024-02-29T13:09:46Z"));
        for text in
            ["", "29.02.2024 15:09:46", "2023-02-29 00:00:00", "0000-00-00 00:00:00", "2é4-02-29 13:09:46"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
        assert_eq!(end_of_day("2024-02-29"), parse("2024-03-01 00:00:00"));
    }
}
