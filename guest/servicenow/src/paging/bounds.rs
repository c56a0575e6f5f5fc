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
        if zone.slack() > 0 {
            self.order_by_id();
        }
    }

    /// Starts again in `Id` order. A mark that was reached in an order now in doubt is worth nothing.
    pub fn order_by_id(&mut self) {
        if self.order == Order::Time {
            *self = Self::new(Order::Id, self.after, self.until);
        }
    }

    /// A query ACL may drop any range term. Dropping one from an `^OR` would narrow the query unseen, so
    /// alternatives are whole `^NQ` groups: those can only widen, which [`fit`](Self::fit) notices.
    pub fn query(&self, table: &Table, zone: Zone) -> String {
        let stamp = table.stamp;
        let padding = if self.order == Order::Id { zone.slack() } else { 0 };
        let time = |operator: &str, at: i64| format!("{stamp}{operator}{}", zone.literal(at));
        let after = self.after.map(|after| time(">", after - padding));
        let until = self.until.map(|until| time("<=", until + padding));
        let from_id = self
            .mark
            .as_ref()
            .map(|mark| format!("{ID}>{}{}", if mark.inclusive { "=" } else { "" }, mark.place.id));
        let before_id = self.before_id.as_ref().map(|id| format!("{ID}<{id}"));
        // An instance may discard a group that has lost all of its terms.
        let always = Some(format!("{ID}ISNOTEMPTY"));

        let groups = match (self.order, &self.mark) {
            (Order::Time, Some(Mark { place, .. })) => {
                vec![
                    vec![Some(time("=", place.stamp)), from_id],
                    vec![Some(time(">", place.stamp)), until, always],
                ]
            }
            _ if after.is_none() && until.is_some() => vec![
                vec![from_id.clone(), before_id.clone(), until, always],
                vec![from_id, before_id, Some(format!("{stamp}ISEMPTY"))],
            ],
            _ => vec![vec![from_id, before_id, after, until]],
        };
        let join = |terms: Vec<Option<String>>| terms.into_iter().flatten().collect::<Vec<_>>().join("^");
        let filter = groups.into_iter().map(join).collect::<Vec<_>>().join("^NQ");
        let by_time = (self.order == Order::Time).then(|| format!("ORDERBY{stamp}"));
        join(vec![Some(filter).filter(|filter| !filter.is_empty()), by_time, Some(format!("ORDERBY{ID}"))])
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
            // A zone that is UTC in this season may not be in another.
            stray if stray <= HOUR.max(2 * zone.slack()) => Fit::Near,
            _ => Fit::Outside,
        }
    }
}

/// `None` where the order depends on the database's collation.
fn compare_ids(a: &str, b: &str) -> Option<Ordering> {
    if a == b {
        return Some(Ordering::Equal);
    }
    let (a, b) = a.bytes().zip(b.bytes()).find(|(a, b)| a != b)?;
    let both = |letter: fn(&u8) -> bool| [a, b].iter().all(|byte| byte.is_ascii_digit() || letter(byte));
    (both(u8::is_ascii_lowercase) || both(u8::is_ascii_uppercase)).then(|| a.cmp(&b))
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
            "sys_updated_on=1970-01-01 02:01:01^sys_id>b0\
             ^NQsys_updated_on>1970-01-01 02:01:01^sys_updated_on<=1970-01-01 02:02:00^sys_idISNOTEMPTY\
             ^ORDERBYsys_updated_on^ORDERBYsys_id"
        );
    }

    #[wasm_bindgen_test(unsupported = test)]
    fn a_span_with_no_start_includes_empty_stamps() {
        assert_eq!(
            Bounds::new(Order::Id, None, Some(0)).query(&KINDS[0].table, UTC),
            "sys_updated_on<=1970-01-01 00:00:00^sys_idISNOTEMPTY^NQsys_updated_onISEMPTY^ORDERBYsys_id"
        );
    }

    #[wasm_bindgen_test(unsupported = test)]
    fn rows_that_the_query_excludes_are_noticed() {
        for (order, id, stamp, fit) in [
            (Order::Time, "a0", Stamp::At(62), Fit::Inside),
            (Order::Time, "b1", Stamp::At(61), Fit::Inside),
            (Order::Time, "b0", Stamp::At(61), Fit::Near),
            (Order::Time, "c0", Stamp::At(60 - HOUR), Fit::Outside),
            (Order::Time, "c0", Stamp::At(121 + HOUR), Fit::Outside),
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
