//! Reads a span of history, whole rows or keys, in slices that the host runs at once.

use firn_kit::cursor::State;
use firn_kit::{Error, Page, Poll, Slice, Span};
use serde::{Deserialize, Serialize};

use crate::kinds::Table;
use crate::paging::bounds::{Bounds, Order};
use crate::paging::pace::{Pace, Sizes};
use crate::paging::reader::{Beyond, Harvest, Reader, Reading, Window};
use crate::paging::split;
use crate::paging::walk::{Step, Walk};
use crate::table_api::Trouble;

const MOST_SAMPLE_ROWS: u32 = 500;
/// A span that holds less of its table than this is cheaper to read through the time index.
const NARROW_SHARE: f64 = 0.1;
/// A part with fewer rows costs more in round trips than it saves.
const LEAST_PART: u32 = 500;
/// Where ids are bunched and estimates are wild, a new part holds about this many pages.
const MOST_PAGES_IN_PART: u32 = 4;

#[derive(Debug, Serialize, Deserialize)]
struct Part {
    walk: Walk,
    /// See [`split::density`].
    density: Option<f64>,
    seen: Seen,
}

/// The most that a first backfill has found in its table. One that finds only hidden rows has not covered
/// anything, since the account most likely lacks a role.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Seen {
    Nothing,
    HiddenRows,
    Rows,
}

impl Seen {
    fn in_reading(reading: &Reading) -> Self {
        match (reading.rows as usize + reading.page.set_aside.len(), reading.matched) {
            (1.., _) => Self::Rows,
            (0, true) => Self::HiddenRows,
            (0, false) => Self::Nothing,
        }
    }
}

impl State for Part {
    const VERSION: u32 = 1;
}

impl Part {
    fn rows_left(&self, now: i64) -> Option<f64> {
        split::rows_left(&self.walk.bounds, self.density?, now)
    }

    fn sibling(&self, bounds: Bounds, now: i64) -> Slice {
        let part =
            Self { walk: Walk::new(bounds, self.walk.pace.clone()), density: self.density, seen: Seen::Rows };
        Slice { cursor: part.to_cursor(), rows: part.rows_left(now).and_then(split::plausible) }
    }

    /// Gives idle lanes a share, so that no slice is left to finish alone.
    fn share(&mut self, idle_lanes: u32, sizes: Sizes, now: i64) -> Vec<Slice> {
        let (Some(density), Some(rows)) = (self.density, self.rows_left(now)) else { return Vec::new() };
        if self.walk.pace.is_narrowing() {
            return Vec::new();
        }
        let limit = self.walk.pace.limit(sizes);
        let least = (limit / 6).max(if sizes.pinned { limit } else { LEAST_PART });
        // A second slice for each lane keeps it busy while the first one's page is mapped and stored.
        let doubled = idle_lanes + 1 + sizes.lanes;
        let is_worth_doubling = idle_lanes > 0 && rows >= f64::from(doubled * limit);
        let parts =
            if is_worth_doubling { doubled } else { ((rows / f64::from(least)) as u32).min(idle_lanes + 1) };
        let widest =
            split::plausible(rows).map_or(f64::from(MOST_PAGES_IN_PART * limit) / density, |_| f64::MAX);
        let others = split::cut(&mut self.walk.bounds, parts, widest, now);
        others.into_iter().map(|bounds| self.sibling(bounds, now)).collect()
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
    let (host, sizes, now) = (reader.client.host, reader.sizes(harvest), reader.client.now());
    let mut part = Part::from_cursor(host.cursor())?.map_or_else(|| plan(reader, harvest, span, poll), Ok)?;
    if reader.zone.slack() > 0 && part.walk.bounds.order == Order::Time {
        part.walk.bounds.allow_for(reader.zone);
        part = Part { walk: Walk::new(part.walk.bounds, part.walk.pace), density: None, ..part };
    }

    let mut page = Page { slices: part.share(poll.idle_lanes, sizes, now), ..Page::default() };
    if page.slices.is_empty() {
        let Step { reading, end } = part.walk.step(reader, harvest, poll.setback)?;
        part.seen = part.seen.max(Seen::in_reading(&reading));
        if end && part.seen == Seen::HiddenRows && matches!(harvest, Harvest::Events(_)) {
            let Table { name, role, .. } = reader.table;
            let warning = format!(
                "every row of the {name} table is hidden; give the account the {role} role, or leave the table out"
            );
            return Ok(Page { postponed: true, warnings: vec![warning], ..Page::default() });
        }
        if end {
            return Ok(reading.page);
        }
        part.density = part.density.filter(|_| !reading.drifted);
        let later = part.learn(&reading, now);
        page = Page { slices: later.into_iter().collect(), ..reading.page };
    }
    host.set_cursor(&part.to_cursor());
    Ok(Page { more: true, rows_left: part.rows_left(now).and_then(split::plausible), ..page })
}

/// Chooses an order. The rows with the lowest ids are a fair sample of a table, and cost it no count.
fn plan(reader: &Reader, harvest: Harvest, span: Span, poll: &Poll) -> Result<Part, Error> {
    let bounds = |order| Bounds::new(order, span.since.map(|at| at - 1), span.until);
    let order = if span.since.is_some() { Order::Time } else { Order::Id };
    let mut part = Part {
        walk: Walk::new(bounds(order), Pace::default()),
        density: None,
        seen: if span.until.is_none() { Seen::Nothing } else { Seen::Rows },
    };
    // With no start, the first page is the sample. A gap is read without looking outside it.
    let (Some(since), None) = (span.since, span.until) else { return Ok(part) };

    let sizes = reader.sizes(harvest);
    let window = Window { limit: sizes.first.min(MOST_SAMPLE_ROWS), offset: 0, counted: false };
    let harvest = if poll.setback.is_some() { Harvest::Places } else { harvest };
    let sample = match reader.read(&Bounds::new(Order::Id, None, None), harvest, window) {
        Err(Trouble::Broken(_)) => return Ok(part),
        outcome => outcome?,
    };
    let versions = (sample.page.events.iter().map(|event| event.version))
        .chain(sample.page.keys.iter().map(|key| key.version));
    let share =
        versions.filter(|version| version.changed_at >= since).count() as f64 / f64::from(sample.rows.max(1));
    if sample.rows > 0 {
        part.seen = Seen::Rows;
    }
    if sample.beyond == Beyond::Nothing {
        part.walk.bounds = bounds(Order::Id);
    } else if let (Some(first), Some(last), NARROW_SHARE..) = (&sample.first, &sample.last, share) {
        part.walk.bounds = bounds(Order::Id);
        part.density =
            split::density(Order::Id, first, last, sample.rows).map(|whole_table| whole_table * share);
    }
    if sample.rows > 0 && poll.setback.is_none() {
        part.walk.pace.passed(sizes, sample.rows, sample.bytes, sample.elapsed_ms);
    }
    Ok(part)
}
