//! Reads a span of history, whole rows or keys, in slices that the host runs at once.

use firn_kit::cursor::State;
use firn_kit::{Error, Page, Poll, Slice, Span};
use serde::{Deserialize, Serialize};

use crate::paging::bounds::{Bounds, Order};
use crate::paging::pace::Pace;
use crate::paging::reader::{Beyond, Harvest, Reader, Reading, Window};
use crate::paging::split;
use crate::paging::walk::{Step, Walk};
use crate::table_api::Trouble;

const SAMPLE_ROWS: u32 = 500;
/// A span that holds less of its table than this is cheaper to read through the time index.
const NARROW_SHARE: f64 = 0.1;
/// A part with fewer rows costs more in round trips than it saves.
const LEAST_PART: u32 = 500;
/// A part cut from a running slice holds at most this many pages, in case its ids are bunched.
const MOST_PAGES_IN_PART: u32 = 4;

#[derive(Debug, Serialize, Deserialize)]
struct Part {
    walk: Walk,
    /// See [`split::density`].
    density: Option<f64>,
}

impl State for Part {
    const VERSION: u32 = 1;
}

impl Part {
    fn rows_left(&self, now: i64) -> Option<f64> {
        split::rows_left(&self.walk.bounds, self.density?, now)
    }

    fn sibling(&self, bounds: Bounds, now: i64) -> Slice {
        let part = Self { walk: Walk::new(bounds, self.walk.pace.clone()), density: self.density };
        Slice { cursor: part.to_cursor(), rows: part.rows_left(now).and_then(split::plausible) }
    }

    fn cut(&mut self, parts: u32, widest: f64, now: i64) -> Vec<Slice> {
        split::cut(&mut self.walk.bounds, parts, widest, now)
            .into_iter()
            .map(|rest| self.sibling(rest, now))
            .collect()
    }

    /// Gives idle lanes a share, so that no slice is left to finish alone.
    fn share(&mut self, idle_lanes: u32, limit: u32, now: i64) -> Vec<Slice> {
        let (Some(density), Some(rows)) = (self.density, self.rows_left(now)) else { return Vec::new() };
        if self.walk.pace.is_narrowing() {
            return Vec::new();
        }
        let least = (limit / 6).max(limit.min(LEAST_PART));
        let parts = ((rows / f64::from(least)) as u32).min(idle_lanes + 1);
        self.cut(parts, f64::from(MOST_PAGES_IN_PART * limit) / density, now)
    }

    /// Learns how thickly the rows lie. A page within one second shows a tie, which only ids can divide.
    fn learn(&mut self, reading: &Reading, now: i64) -> Option<Slice> {
        let (first, last) = (reading.first.as_ref()?, reading.last.as_ref().filter(|_| reading.rows > 1)?);
        let tied = self.walk.bounds.order == Order::Time && first.stamp == last.stamp;
        let later = tied.then(|| split::isolate_second(&mut self.walk.bounds)).flatten();
        let later = later.map(|bounds| self.sibling(bounds, now));
        self.density = split::density(self.walk.bounds.order, first, last, reading.rows);
        later
    }
}

pub fn read(reader: &Reader, harvest: Harvest, span: Span, poll: &Poll) -> Result<Page, Error> {
    let (host, sizes) = (reader.client.host, harvest.sizes(reader.client.config));
    let now = reader.client.now();
    let (part, page) = match Part::from_cursor(host.cursor())? {
        None => plan(reader, span, poll.lanes, sizes.first)?,
        Some(mut part) => {
            if reader.zone.slack() > 0 && part.walk.bounds.order == Order::Time {
                part.walk.bounds.allow_for(reader.zone);
                part = Part { walk: Walk::new(part.walk.bounds, part.walk.pace), density: None };
            }
            let slices = part.share(poll.idle_lanes, part.walk.pace.limit(sizes), now);
            if !slices.is_empty() {
                (part, Page { slices, ..Page::default() })
            } else {
                let Step { mut reading, end } = part.walk.step(reader, harvest, poll.setback)?;
                if end {
                    return Ok(reading.page);
                }
                let later = part.learn(&reading, now);
                reading.page.slices.extend(later);
                (part, reading.page)
            }
        }
    };
    host.set_cursor(&part.to_cursor());
    Ok(Page { more: true, rows_left: part.rows_left(now).and_then(split::plausible), ..page })
}

/// Chooses an order and makes the first cuts. The rows with the lowest ids are a fair sample of a table,
/// and cost the instance no count.
fn plan(reader: &Reader, span: Span, lanes: u32, first_page: u32) -> Result<(Part, Page), Error> {
    let window = Window { limit: SAMPLE_ROWS, offset: 0, counted: false };
    let sample = match reader.read(&Bounds::new(Order::Id, None, None), Harvest::Places, window) {
        Err(Trouble::Broken(_)) => Reading::default(),
        outcome => outcome?,
    };
    let within =
        |at: i64| span.since.is_none_or(|since| at >= since) && span.until.is_none_or(|until| at <= until);
    let in_span = sample.page.keys.iter().filter(|key| within(key.version.changed_at)).count();
    let share = in_span as f64 / f64::from(sample.rows.max(1));

    let is_small = sample.beyond == Beyond::Nothing;
    let narrow = span.since.is_some() && share < NARROW_SHARE && !is_small;
    let mut bounds =
        Bounds::new(if narrow { Order::Time } else { Order::Id }, span.since.map(|at| at - 1), span.until);
    bounds.allow_for(reader.zone);
    let density = match (&sample.first, &sample.last, bounds.order) {
        (Some(first), Some(last), Order::Id) => split::density(Order::Id, first, last, sample.rows),
        _ => None,
    };
    let density = density.map(|whole_table| whole_table * share);
    let mut part = Part { walk: Walk::new(bounds, Pace::default()), density };

    let now = reader.client.now();
    let parts = (part.rows_left(now).unwrap_or(0.0) / f64::from(first_page)) as u32;
    let mut page = Page { slices: part.cut(parts.min(lanes), f64::MAX, now), ..Page::default() };
    if sample.matched && sample.page.keys.is_empty() && (is_small || sample.rows == 0) {
        let (table, role) = (reader.table.name, reader.table.role);
        page.warnings.push(format!(
            "the first rows of the {table} table are all hidden; the account may lack the {role} role"
        ));
    }
    Ok((part, page))
}
