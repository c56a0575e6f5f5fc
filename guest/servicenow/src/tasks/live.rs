//! Keeps up with a table: `follow` reads changes in order, and `look-back` lists keys behind it.
//!
//! Following is quick but can pass a row that commits late. The look-back covers every second at least
//! once after the latest such commit, so nothing rests on following alone.

use firn_kit::cursor::State;
use firn_kit::{Error, Page, Poll, Span};
use serde::{Deserialize, Serialize};

use super::survey::Survey;
use crate::paging::bounds::{Bounds, Order, Zone};
use crate::paging::pace::Pace;
use crate::paging::reader::{CLOCK_TOLERANCE, Harvest, Reader};
use crate::paging::walk::{Step, Walk};
use crate::stamp::HOUR;

/// A row is stamped when its transaction starts. This allows 15 minutes until the commit, and one more.
const LATEST_COMMIT: i64 = 16 * 60;
/// The furthest that two time zones are apart.
const WIDEST_SHIFT: i64 = 26 * HOUR;

#[derive(Debug, Serialize, Deserialize)]
struct Live {
    follow: Walk,
    /// No row stamped up to this time can still appear.
    settled: i64,
    /// The zone that the last look-back relied on.
    zone: Zone,
    /// The instance's clock against the host's, at the last look-back.
    skew_ms: i64,
    look_back: Option<LookBack>,
}

impl State for Live {
    const VERSION: u32 = 1;
}

#[derive(Debug, Serialize, Deserialize)]
struct LookBack {
    walk: Walk,
    /// When the survey before it was taken.
    began_at: i64,
}

impl Live {
    fn starting_at(reader: &Reader, now: i64) -> Self {
        let follow = walk_after(reader, complete_until(reader, now), Pace::default());
        Self {
            follow,
            settled: settled_until(reader, now),
            zone: reader.zone,
            skew_ms: reader.client.skew_ms(),
            look_back: None,
        }
    }

    /// Puts the cursor at the end of `second`. It moves back only if the instance's clock has.
    fn follow_from(&mut self, reader: &Reader, second: i64, now: i64) {
        let bounds = &self.follow.bounds;
        let reached = bounds.mark.as_ref().map(|mark| mark.place.stamp).or(bounds.after).unwrap_or(second);
        if reached <= second || reached > now + CLOCK_TOLERANCE {
            self.follow = walk_after(reader, second, self.follow.pace.clone());
        }
    }

    fn save(&self, reader: &Reader, page: Page, more: bool) -> Page {
        reader.client.host.set_cursor(&self.to_cursor());
        Page { more, ..page }
    }
}

pub fn follow(reader: &Reader, harvest: Harvest, poll: &Poll) -> Result<Page, Error> {
    let client = reader.client;
    let Some(mut live) = Live::from_cursor(client.host.cursor())? else {
        return Ok(Live::starting_at(reader, client.now()).save(reader, Page::default(), false));
    };
    // Our idea of the instance's time errs early. Rows that prove too young are dropped as they come.
    let assumed_now = client.now() + 2;
    let mut walk = live.follow.clone();
    walk.bounds.until = Some(assumed_now - client.config.hold_back);
    let Step { reading, end } = walk.step(reader, harvest, poll.setback)?;
    walk.bounds.until = None;

    // If a clock has jumped, the page may run into the future, where the cursor must not go.
    let overshot =
        walk.bounds.mark.as_ref().is_some_and(|mark| mark.place.stamp > client.now() + CLOCK_TOLERANCE);
    let caught_up = end || overshot || reading.held_back || reading.drifted;
    if caught_up {
        let began_at = client.now() - i64::from(reading.elapsed_ms.div_ceil(1000));
        live.follow_from(reader, complete_until(reader, began_at.min(assumed_now)), client.now());
    } else {
        live.follow = walk;
    }
    Ok(live.save(reader, reading.page, !caught_up))
}

pub fn look_back(
    reader: &Reader,
    harvest: Harvest,
    survey: &Survey,
    span: Span,
    poll: &Poll,
) -> Result<Page, Error> {
    let now = survey.taken_at;
    let mut live =
        Live::from_cursor(reader.client.host.cursor())?.unwrap_or_else(|| Live::starting_at(reader, now));
    if live.zone != reader.zone {
        // Times may have been misread since the last survey that agreed. An unknown zone was padded for.
        live.settled -= if live.zone == Zone::Unknown { 0 } else { WIDEST_SHIFT };
        (live.zone, live.look_back) = (reader.zone, None);
    }
    // If the instance's clock was set back, rows have since been stamped with times that seemed settled.
    let set_back = (std::mem::replace(&mut live.skew_ms, survey.skew_ms) - survey.skew_ms) / 1000;
    if set_back > CLOCK_TOLERANCE {
        (live.settled, live.look_back) = (live.settled - set_back, None);
    }
    let mut look_back = live.look_back.take().unwrap_or_else(|| {
        let settled = live.settled.min(settled_until(reader, now));
        // It has no end, so it also finds rows stamped in the future, which following never reaches.
        let mut walk =
            walk_after(reader, span.since.map_or(settled, |since| settled.max(since - 1)), Pace::default());
        walk.bounds.allow_for(reader.zone);
        LookBack { walk, began_at: now }
    });

    let Step { reading, end } = look_back.walk.step(reader, harvest, poll.setback)?;
    // One that an earlier run began says nothing of the time since, so another follows it.
    let more = !end || look_back.began_at != now;
    if end {
        live.settled = settled_until(reader, look_back.began_at);
        if matches!(harvest, Harvest::Notices) {
            live.follow_from(reader, complete_until(reader, look_back.began_at), reading.time);
        }
    } else {
        live.look_back = Some(look_back);
    }
    Ok(live.save(reader, reading.page, more))
}

/// Forgets how far a look-back had come, since the instance may not have kept to its order.
pub fn abandon_look_back(reader: &Reader) -> Result<Page, Error> {
    let live = Live::from_cursor(reader.client.host.cursor())?;
    Ok(live
        .map(|live| Live { look_back: None, ..live }.save(reader, Page::default(), false))
        .unwrap_or_default())
}

fn walk_after(reader: &Reader, second: i64, pace: Pace) -> Walk {
    let mut walk = Walk::new(Bounds::new(Order::Time, Some(second), None), pace);
    walk.wants_count = !reader.reports_scanned;
    walk
}

/// The last second that a read begun at `now` delivers whole. The current one is still being written.
fn complete_until(reader: &Reader, now: i64) -> i64 {
    now - reader.client.config.hold_back.max(1)
}

fn settled_until(reader: &Reader, now: i64) -> i64 {
    complete_until(reader, now).min(now - LATEST_COMMIT)
}
