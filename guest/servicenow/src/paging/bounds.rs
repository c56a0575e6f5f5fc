//! The rows that a walk has still to read: as a query, and as a check on what comes back.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::kinds::{ID, Table};
use crate::stamp::{self, HOUR};

/// How the instance reads a time in a query.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Zone {
    /// As local time, this many seconds ahead of UTC.
    Offset(i64),
    /// No row was there to measure with.
    #[default]
    Unknown,
}

impl Zone {
    pub fn literal(self, time: i64) -> String {
        stamp::format(time + if let Self::Offset(offset) = self { offset } else { 0 })
    }

    /// How far from its meaning a literal may land. Local zones change with the seasons.
    pub fn slack(self) -> i64 {
        match self {
            Self::Offset(0) => 0,
            Self::Offset(_) => HOUR,
            Self::Unknown => 14 * HOUR,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Order {
    /// By stamp, then sys_id. It suits a short span of a large table.
    Time,
    /// By sys_id. No edit moves a row in this order, and it needs no exact times.
    Id,
}

/// A row's place in either order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub stamp: i64,
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub place: Place,
    /// Whether the row at this place is still to be read.
    pub inclusive: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub order: Order,
    /// Stamps are greater than this. Without it, rows with an empty stamp are included.
    pub after: Option<i64>,
    /// Stamps are at most this.
    pub until: Option<i64>,
    /// How far the walk has come.
    pub mark: Option<Mark>,
    /// Ids are less than this, in `Id` order.
    pub before_id: Option<String>,
}

/// A row's stamp, as it came.
#[derive(Debug, Clone, Copy)]
pub enum Stamp {
    At(i64),
    Empty,
    /// Hidden by a field ACL, or no date.
    Unreadable,
}

#[derive(Debug, PartialEq)]
pub enum Fit {
    Inside,
    /// Outside the span, by no more than the zone explains.
    Near,
    /// The instance did not apply the query.
    Outside,
}

impl Bounds {
    pub fn new(order: Order, after: Option<i64>, until: Option<i64>) -> Self {
        Self { order, after, until, mark: None, before_id: None }
    }

    /// Changes to `Id` order if times are inexact, since only that order can be padded.
    pub fn allow_for(&mut self, zone: Zone) {
        if zone.slack() > 0 && self.order == Order::Time {
            *self = Self::new(
                Order::Id,
                self.mark.as_ref().map(|mark| mark.place.stamp - 1).or(self.after),
                self.until,
            );
        }
    }

    pub fn query(&self, table: &Table, zone: Zone) -> String {
        let stamp = table.stamp;
        let padding = if self.order == Order::Id { zone.slack() } else { 0 };
        let (after, until) = (self.after.map(|at| at - padding), self.until.map(|at| at + padding));
        let mut terms = Vec::new();
        let id_term =
            |mark: &Mark| format!("{ID}>{}{}", if mark.inclusive { "=" } else { "" }, mark.place.id);
        match (self.order, &self.mark) {
            (Order::Time, Some(mark)) => {
                // `^OR` binds tighter than `^`: at or after that second, and either after it or past that id.
                let second = zone.literal(mark.place.stamp);
                terms.push(format!("{stamp}>={second}^{stamp}>{second}^OR{}", id_term(mark)));
            }
            (_, mark) => {
                terms.extend(mark.as_ref().map(id_term));
                terms.extend(after.map(|after| format!("{stamp}>{}", zone.literal(after))));
            }
        }
        if let Some(until) = until {
            let or_empty = if after.is_none() { format!("^OR{stamp}ISEMPTY") } else { String::new() };
            terms.push(format!("{stamp}<={}{or_empty}", zone.literal(until)));
        }
        terms.extend(self.before_id.as_ref().map(|id| format!("{ID}<{id}")));
        if self.order == Order::Time {
            terms.push(format!("ORDERBY{stamp}"));
        }
        terms.push(format!("ORDERBY{ID}"));
        terms.join("^")
    }

    /// Checks a returned row. Move the mark past each in turn, and this checks their order too.
    pub fn fit(&self, id: &str, stamp: Stamp, zone: Zone) -> Fit {
        let behind_mark = |mark: &Mark| match compare_ids(id, &mark.place.id) {
            Some(Ordering::Less) => true,
            Some(Ordering::Equal) => !mark.inclusive,
            _ => false,
        };
        let past_end = |end: &String| compare_ids(id, end).is_some_and(Ordering::is_ge);
        if self.order == Order::Id
            && (self.mark.iter().any(behind_mark) || self.before_id.iter().any(past_end))
        {
            return Fit::Outside;
        }
        let at = match stamp {
            Stamp::At(at) => at,
            Stamp::Empty if self.after.is_some() => return Fit::Outside,
            Stamp::Empty | Stamp::Unreadable => return Fit::Inside,
        };
        let early = match (self.order, &self.mark) {
            (Order::Time, Some(mark)) if at == mark.place.stamp => i64::from(behind_mark(mark)),
            (Order::Time, Some(mark)) => mark.place.stamp - at,
            _ => self.after.map_or(0, |after| after + 1 - at),
        };
        match early.max(self.until.map_or(0, |until| at - until)) {
            ..=0 => Fit::Inside,
            stray if stray <= 2 * zone.slack() => Fit::Near,
            _ => Fit::Outside,
        }
    }
}

/// `None` where the order depends on the database's collation.
fn compare_ids(a: &str, b: &str) -> Option<Ordering> {
    if a == b {
        return Some(Ordering::Equal);
    }
    let plain = |byte: u8| byte.is_ascii_digit() || byte.is_ascii_lowercase();
    let (a, b) = a.bytes().zip(b.bytes()).find(|&(a, b)| a != b || !plain(a))?;
    (plain(a) && plain(b)).then(|| a.cmp(&b))
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;
    use crate::kinds::KINDS;

    const UTC: Zone = Zone::Offset(0);

    fn marked(order: Order) -> Bounds {
        let mark = Mark { place: Place { stamp: 61, id: "b0".into() }, inclusive: false };
        Bounds { mark: Some(mark), ..Bounds::new(order, Some(0), Some(120)) }
    }

    #[wasm_bindgen_test(unsupported = test)]
    fn a_query_resumes_within_a_second() {
        assert_eq!(
            marked(Order::Time).query(&KINDS[0].table, Zone::Offset(2 * HOUR)),
            "sys_updated_on>=1970-01-01 02:01:01^sys_updated_on>1970-01-01 02:01:01^ORsys_id>b0\
             ^sys_updated_on<=1970-01-01 02:02:00^ORDERBYsys_updated_on^ORDERBYsys_id"
        );
    }

    #[wasm_bindgen_test(unsupported = test)]
    fn a_span_with_no_start_includes_empty_stamps() {
        assert_eq!(
            Bounds::new(Order::Id, None, Some(0)).query(&KINDS[0].table, UTC),
            "sys_updated_on<=1970-01-01 00:00:00^ORsys_updated_onISEMPTY^ORDERBYsys_id"
        );
    }

    #[wasm_bindgen_test(unsupported = test)]
    fn rows_that_the_query_excludes_are_noticed() {
        for (order, id, stamp, fit) in [
            (Order::Time, "a0", Stamp::At(62), Fit::Inside),
            (Order::Time, "b1", Stamp::At(61), Fit::Inside),
            (Order::Time, "b0", Stamp::At(61), Fit::Outside),
            (Order::Time, "c0", Stamp::At(60), Fit::Outside),
            (Order::Time, "c0", Stamp::At(121), Fit::Outside),
            (Order::Time, "c0", Stamp::Empty, Fit::Outside),
            (Order::Id, "c0", Stamp::At(1), Fit::Inside),
            (Order::Id, "a0", Stamp::At(62), Fit::Outside),
            (Order::Id, "_x", Stamp::At(62), Fit::Inside),
            (Order::Id, "Default view", Stamp::At(62), Fit::Inside),
        ] {
            assert_eq!(marked(order).fit(id, stamp, UTC), fit, "{order:?} {id} {stamp:?}");
        }
        assert_eq!(marked(Order::Id).fit("c0", Stamp::At(-HOUR), Zone::Offset(HOUR)), Fit::Near);
    }
}
