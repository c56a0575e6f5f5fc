//! Reads one page within given bounds, checks each row against them, and harvests it.

use firn_kit::{BadRow, Error, Key, Notice, Op, Page, Version};

use super::MAX_LIMIT;
use super::bounds::{Bounds, Fit, Mark, Order, Place, Stamp, Zone};
use super::pace::Sizes;
use crate::config::Config;
use crate::kinds::{ID, KINDS, Kind, Table};
use crate::table_api::response::query_acl;
use crate::table_api::row::Row;
use crate::table_api::{Client, Query, Trouble, is_quotable};
use crate::{mapping, stamp};

/// A stamp further ahead of the instance's clock than this is wrong, rather than young.
pub const CLOCK_TOLERANCE: i64 = 5;

/// Whole rows in a first page, before their size is known.
const FIRST_PAGE: u32 = 250;

/// What to make of each row.
#[derive(Clone, Copy)]
pub enum Harvest {
    Events(&'static Kind),
    Keys(&'static Kind),
    Notices,
    /// Keys with their stamps alone: the least that can be asked, and so readable when nothing else is.
    Places,
}

impl Harvest {
    pub fn fields(self, table: &Table) -> Vec<&'static str> {
        match self {
            Self::Events(kind) => mapping::event_fields(kind),
            Self::Keys(kind) => mapping::key_fields(kind),
            Self::Notices => vec![ID, table.stamp, "tablename", "documentkey"],
            Self::Places => vec![ID, table.stamp],
        }
    }

    pub fn gather(self, config: &Config, row: &Row, stamp: Stamp, now: i64, page: &mut Page) {
        let key = || row.value(ID).into_owned();
        match self {
            Self::Events(kind) => match mapping::event(config, kind, row) {
                Ok(event) => page.events.push(event),
                Err(reason) => page.set_aside.push(BadRow { key: key(), reason }),
            },
            Self::Keys(kind) => page.keys.push(mapping::key(kind, row, now)),
            Self::Notices => {
                // The log names a row's own class, which may be a child of any of our tables.
                let class = row.value("tablename");
                let kind = KINDS.iter().find(|kind| kind.table.name == class);
                let key = row.value("documentkey").into_owned();
                if !key.is_empty() && kind.is_none_or(|kind| config.kinds().any(|on| on.name == kind.name)) {
                    page.notices.push(Notice { stream: kind.map(|kind| kind.name.into()), key });
                }
            }
            Self::Places => {
                let changed_at = if let Stamp::At(at) = stamp { at } else { 0 };
                page.keys.push(Key {
                    key: key(),
                    version: Version { changed_at, changes: 0 },
                    op: Op::Upsert,
                });
            }
        }
    }
}

pub struct Reader<'a> {
    pub client: &'a Client<'a>,
    pub table: &'static Table,
    pub zone: Zone,
    /// Whether an uncounted request still says how many rows it scanned.
    pub reports_scanned: bool,
    /// How many requests the host allows at once.
    pub lanes: u32,
}

#[derive(Clone, Copy)]
pub struct Window {
    pub limit: u32,
    pub offset: u64,
    pub counted: bool,
}

/// What the response's count says of the rows after this page, hidden ones included.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Beyond {
    Nothing,
    Rows(u64),
    Perhaps,
    #[default]
    Untold,
}

#[derive(Default)]
pub struct Reading {
    pub page: Page,
    /// The first and last rows that a query can resume from.
    pub first: Option<Place>,
    pub last: Option<Place>,
    pub rows: u32,
    pub beyond: Beyond,
    /// Whether any row matched, readable or not.
    pub matched: bool,
    /// Some rows came without the stamp that orders them.
    pub unstamped: bool,
    /// Some rows were too young, and were left for a later poll.
    pub held_back: bool,
    /// In `Time` order, some rows were a little out of bounds or out of order.
    pub drifted: bool,
    /// The instance's clock as it answered.
    pub time: i64,
    pub bytes: usize,
    pub elapsed_ms: u32,
}

impl Reader<'_> {
    pub fn sizes(&self, harvest: Harvest) -> Sizes {
        let first = if let Harvest::Events(_) = harvest { FIRST_PAGE } else { MAX_LIMIT / 2 };
        let pin = self.client.config.page_size;
        Sizes {
            first: pin.unwrap_or(first),
            most: pin.unwrap_or(MAX_LIMIT),
            pinned: pin.is_some(),
            lanes: self.lanes,
        }
    }

    pub fn read(&self, bounds: &Bounds, harvest: Harvest, window: Window) -> Result<Reading, Trouble> {
        let Window { limit, offset, counted } = window;
        let (filter, fields) = (bounds.query(self.table, self.zone), harvest.fields(self.table));
        let answer = self.client.list(&Query {
            table: self.table,
            filter: &filter,
            fields: &fields,
            limit,
            offset,
            counted,
        })?;

        let (time, bytes, elapsed_ms) = (answer.time, answer.bytes(), answer.elapsed_ms());
        let mut reading = Reading { time, bytes, elapsed_ms, ..Reading::default() };
        let mut ahead = bounds.clone();
        let mut refusal = None;
        answer.visit_rows(|row| {
            if refusal.is_none() {
                reading.rows += 1;
                note_missing(row, &fields, &mut reading.page);
                refusal = self.take(row, harvest, bounds, &mut ahead, &mut reading).err();
            }
        })?;
        if let Some(error) = refusal {
            return Err(error.into());
        }

        reading.last = reading.first.as_ref().and(ahead.mark).map(|mark| mark.place);
        let count = answer.count().filter(|count| *count >= reading.rows.into());
        reading.matched = reading.rows > 0 || count.is_some_and(|count| count > 0);
        reading.beyond = match count.filter(|_| counted || self.reports_scanned) {
            None => Beyond::Untold,
            Some(scanned) if !counted && scanned == u64::from(limit) => Beyond::Perhaps,
            // A count of rows scanned that is below the limit reads just like a total.
            Some(total) => match total.saturating_sub(offset + u64::from(limit)) {
                0 => Beyond::Nothing,
                rows => Beyond::Rows(rows),
            },
        };
        Ok(reading)
    }

    fn take(
        &self,
        row: &Row,
        harvest: Harvest,
        asked: &Bounds,
        ahead: &mut Bounds,
        reading: &mut Reading,
    ) -> Result<(), Error> {
        let Some(id) = identify(self.table, row, &mut reading.page)? else { return Ok(()) };
        let stamp = stamp_of(self.table, row);
        let config = self.client.config;
        let young = reading.time - config.hold_back + 1..=reading.time + CLOCK_TOLERANCE;
        // Where the order of ids is unknown, meeting the starting row again is the only sign of a loop.
        let start = asked.mark.as_ref().filter(|mark| !mark.inclusive && mark.place.id == id);
        let fit = match (start, asked.order, stamp) {
            (Some(_), Order::Id, _) => Fit::Outside,
            (Some(start), Order::Time, Stamp::At(at)) if at == start.place.stamp => Fit::Near,
            _ => ahead.fit(&id, stamp, self.zone),
        };
        match (fit, stamp) {
            (Fit::Outside, _) => {
                return Err(query_acl(self.table, "the instance ignored the range or order asked for"));
            }
            (Fit::Near, _) if ahead.order == Order::Time => reading.drifted = true,
            (Fit::Near, _) if self.zone.slack() > 0 => {}
            // With no padding, the next span's query is shifted just as far, and will not bring this row.
            (Fit::Near, _) => harvest.gather(config, row, stamp, reading.time, &mut reading.page),
            (Fit::Inside, Stamp::At(at)) if young.contains(&at) && !matches!(harvest, Harvest::Places) => {
                reading.held_back = true;
            }
            (Fit::Inside, _) => harvest.gather(config, row, stamp, reading.time, &mut reading.page),
        }

        let stamp = match (stamp, ahead.order) {
            (Stamp::At(at), _) => at,
            (_, Order::Id) => 0,
            (_, Order::Time) => {
                reading.unstamped = true;
                return Ok(());
            }
        };
        if is_quotable(&id) {
            let place = Place { stamp, id: id.into_owned() };
            reading.first.get_or_insert_with(|| place.clone());
            ahead.mark = Some(Mark { place, inclusive: false });
        }
        Ok(())
    }
}

/// A row's sys_id; `None` for a row whose every field is hidden, which is as good as a hidden row.
pub fn identify<'r>(
    table: &Table,
    row: &'r Row,
    page: &mut Page,
) -> Result<Option<std::borrow::Cow<'r, str>>, Error> {
    let (id, name) = (row.value(ID), table.name);
    if !id.is_empty() {
        return Ok(Some(id));
    }
    if row.len() > 0 {
        return Err(Error::Access(format!(
            "rows of the {name} table come without sys_id; grant read on {name}.sys_id"
        )));
    }
    if page.warnings.is_empty() {
        page.warnings.push(format!(
            "a field ACL hides every field of some {name} rows, sys_id too, so they are left out"
        ));
    }
    Ok(None)
}

pub fn stamp_of(table: &Table, row: &Row) -> Stamp {
    let text = row.value(table.stamp);
    match stamp::parse(&text) {
        Some(at) => Stamp::At(at),
        None if text.is_empty() && row.has(table.stamp) => Stamp::Empty,
        None => Stamp::Unreadable,
    }
}

pub fn note_missing(row: &Row, fields: &[&str], page: &mut Page) {
    if row.len() == 0 || row.len() >= fields.len() {
        return;
    }
    for field in fields {
        // A dot-walk from an empty reference has nothing to give.
        let expected =
            || field.rsplit_once('.').is_none_or(|(reference, _)| !row.value(reference).is_empty());
        if !page.missing_fields.iter().any(|named| named == field) && !row.has(field) && expected() {
            page.missing_fields.push((*field).into());
        }
    }
}
