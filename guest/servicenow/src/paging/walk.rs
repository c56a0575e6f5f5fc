//! Walks a range of a table page by page, past hidden and broken rows.
//!
//! The instance applies ACLs after the limit, so a page's length says nothing of the end. Only a count
//! ends a walk.

use firn_kit::{BadRow, Error, Page, Setback};
use serde::{Deserialize, Serialize};

use super::bounds::{Bounds, Mark, Order, Place};
use super::pace::Pace;
use super::reader::{Beyond, Harvest, Reader, Reading, Window};
use super::{MAX_LIMIT, split};
use crate::table_api::Trouble;

const LARGE_PAGE: u32 = 100;
/// Evenly spread ids leave a gap this wide at the end of a range once in 20,000 times.
const MOST_ROWS_AFTER_THE_END: f64 = 10.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Walk {
    pub bounds: Bounds,
    pub pace: Pace,
    /// The next page may be the last, and only a counted request can tell.
    pub wants_count: bool,
    hidden_run: Option<HiddenRun>,
}

/// The search for the first readable row after a page that had none.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct HiddenRun {
    offset: u64,
    limit: u32,
}

pub struct Step {
    pub reading: Reading,
    pub end: bool,
}

impl Step {
    fn onward(page: Page) -> Self {
        Self { reading: Reading { page, ..Reading::default() }, end: false }
    }
}

impl Walk {
    pub fn new(bounds: Bounds, pace: Pace) -> Self {
        Self { bounds, pace, wants_count: false, hidden_run: None }
    }

    /// Makes one move. Unless it fails or ends the walk, the walk's state changes.
    pub fn step(
        &mut self,
        reader: &Reader,
        harvest: Harvest,
        setback: Option<Setback>,
    ) -> Result<Step, Error> {
        let mut bounds = self.bounds.clone();
        let step = match self.hidden_run {
            Some(run) => self.search(reader, run),
            None => self.read(reader, harvest, setback),
        }?;
        if !step.reading.drifted {
            return Ok(step);
        }
        bounds.order_by_id();
        *self = Self::new(bounds, self.pace.clone());
        Ok(Step { reading: Reading { first: None, last: None, ..step.reading }, end: false })
    }

    fn read(&mut self, reader: &Reader, harvest: Harvest, setback: Option<Setback>) -> Result<Step, Error> {
        let limit = self.pace.limit(reader.sizes(harvest));
        let window = Window { limit, offset: 0, counted: self.wants_count };
        let read = || reader.read(&self.bounds, harvest, window);
        let mut outcome = match setback {
            Some(Setback::Stopped) => Err(Trouble::Broken("mapping it broke a limit of the sandbox".into())),
            _ => read(),
        };
        // One row is not blamed for a single failure.
        if limit == 1 && setback != Some(Setback::Stopped) && matches!(outcome, Err(Trouble::Broken(_))) {
            outcome = read();
        }
        match outcome {
            Ok(reading) => self.advance(reader, harvest, reading),
            Err(Trouble::Broken(why)) => self.narrow(reader, limit, why),
            Err(Trouble::Doubtful(why)) if setback.is_some() || self.pace.is_narrowing() => {
                // If the least request works, the fault lies in the page.
                reader.read(&self.bounds, Harvest::Places, Window { limit: 1, ..window })?;
                self.narrow(reader, limit, why)
            }
            Err(trouble) => Err(trouble.into()),
        }
    }

    fn advance(&mut self, reader: &Reader, harvest: Harvest, reading: Reading) -> Result<Step, Error> {
        let sizes = reader.sizes(harvest);
        let limit = self.pace.limit(sizes);
        if reading.beyond == Beyond::Nothing && !self.may_be_cut_short(&reading) {
            return Ok(Step { reading, end: true });
        }
        self.wants_count = match reading.beyond {
            Beyond::Rows(rows) => !reader.reports_scanned && rows <= limit.into(),
            Beyond::Untold => reading.rows < limit,
            Beyond::Nothing => !reader.reports_scanned,
            Beyond::Perhaps => false,
        };
        match &reading.last {
            Some(last) => {
                self.bounds.mark = Some(Mark { place: last.clone(), inclusive: false });
                self.pace.passed(sizes, reading.rows, reading.bytes, reading.elapsed_ms);
            }
            None if reading.unstamped => return Err(unstamped(reader)),
            None => self.hidden_run = Some(HiddenRun { offset: 0, limit: MAX_LIMIT }),
        }
        Ok(Step { reading, end: false })
    }

    /// A gateway that caps pages makes a full one look like the last. So a large page is believed to be the
    /// last only if its ids reach the end of their range; otherwise the next page decides.
    fn may_be_cut_short(&self, reading: &Reading) -> bool {
        let (Some(first), Some(last), LARGE_PAGE..) = (&reading.first, &reading.last, reading.rows) else {
            return false;
        };
        let rest =
            Bounds { mark: Some(Mark { place: last.clone(), inclusive: false }), ..self.bounds.clone() };
        let density =
            split::density(Order::Id, first, last, reading.rows).filter(|_| rest.order == Order::Id);
        density
            .and_then(|density| split::rows_left(&rest, density, reading.time))
            .is_none_or(|rows| rows > MOST_ROWS_AFTER_THE_END)
    }

    fn narrow(&mut self, reader: &Reader, limit: u32, why: String) -> Result<Step, Error> {
        if limit > 1 {
            self.pace.broke(limit);
            return Ok(Step::onward(Page::default()));
        }
        let bad_row =
            reader.read(&self.bounds, Harvest::Places, Window { limit, offset: 0, counted: false })?;
        self.pace.found_the_bad_row();
        match bad_row.last {
            Some(place) => self.bounds.mark = Some(Mark { place, inclusive: false }),
            None => self.hidden_run = Some(HiddenRun { offset: 0, limit: MAX_LIMIT }),
        }
        Ok(Step::onward(set_aside(bad_row.page.keys.into_iter().map(|found| found.key), &why)))
    }

    fn search(&mut self, reader: &Reader, run: HiddenRun) -> Result<Step, Error> {
        // Past the first window, only a total tells the end of the rows from the end of the window.
        let counted = run.offset > 0 || self.wants_count || !reader.reports_scanned;
        let window = Window { limit: run.limit, offset: run.offset, counted };
        let mut reading = match reader.read(&self.bounds, Harvest::Places, window) {
            Err(Trouble::Broken(_)) if run.limit > 1 => {
                self.hidden_run = Some(HiddenRun { limit: run.limit / 2, ..run });
                return Ok(Step::onward(Page::default()));
            }
            outcome => outcome?,
        };
        if reading.unstamped && reading.first.is_none() {
            return Err(unstamped(reader));
        }

        let first = reading.first.take();
        let keys = std::mem::take(&mut reading.page.keys).into_iter().map(|found| found.key);
        let passed = keys.take_while(|key| first.as_ref().is_none_or(|first| first.id != *key));
        reading.page.set_aside = set_aside(passed, "no query can start from its sys_id").set_aside;
        (reading.last, self.hidden_run) = (None, None);
        let end = match (first, reading.beyond) {
            (Some(place), _) => {
                self.resume_at(place, &mut reading.page);
                false
            }
            (None, Beyond::Nothing) => true,
            (None, Beyond::Untold) if counted && reading.rows < run.limit => {
                let warning = format!(
                    "the instance sends no X-Total-Count, so rows behind {} hidden ones would be missed; \
                     let that header through any proxy",
                    run.limit
                );
                reading.page.warnings.push(warning);
                true
            }
            (None, _) => {
                // Windows overlap by half, since hidden rows can vanish and pull readable ones forward.
                let offset = run.offset + u64::from(run.limit.div_ceil(2));
                self.hidden_run = Some(HiddenRun { offset, ..run });
                false
            }
        };
        Ok(Step { reading, end })
    }

    fn resume_at(&mut self, place: Place, page: &mut Page) {
        let same = |mark: &Mark| {
            mark.place.id == place.id && (self.bounds.order == Order::Id || mark.place == place)
        };
        let tried_before = self.bounds.mark.as_ref().is_some_and(same);
        if tried_before {
            page.set_aside
                .push(BadRow { key: place.id.clone(), reason: "it is listed, but not served".into() });
        }
        self.bounds.mark = Some(Mark { place, inclusive: !tried_before });
    }
}

fn set_aside(keys: impl Iterator<Item = String>, reason: &str) -> Page {
    Page { set_aside: keys.map(|key| BadRow { key, reason: reason.into() }).collect(), ..Page::default() }
}

fn unstamped(reader: &Reader) -> Error {
    let (table, stamp) = (reader.table.name, reader.table.stamp);
    Error::Access(format!("rows of the {table} table come without {stamp}; grant read on {table}.{stamp}"))
}
