//! Reads the start of a stream as a host would, keeping every step for the checks to go over.

use std::collections::VecDeque;

use firn_sandbox::contract::{Abilities, Cursor, Event, Poll, Span, StreamInfo, Task};
use firn_sandbox::{Cursors, Error, Polled, Sensor, World};

use crate::Tape;

/// The most pages that are read for one task, so that a check is quick on a source of any size.
pub const MOST_PAGES: usize = 6;
/// Enough to make a sensor that can split a backfill do so.
const LANES: u32 = 2;

pub struct Subject<'a> {
    pub sensor: &'a Sensor,
    pub world: &'a World,
    pub tape: &'a Tape,
    pub survey: Option<Cursor>,
}

pub struct Step {
    pub poll: Poll,
    pub from: Option<Cursor>,
    pub events: Vec<Event>,
    /// The responses that this page was made from.
    pub bodies: Vec<Vec<u8>>,
}

pub struct Reading<'a> {
    pub stream: &'a StreamInfo,
    pub steps: Vec<Step>,
    /// Whether the stream ended within [`MOST_PAGES`].
    pub is_whole: bool,
}

impl Reading<'_> {
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.steps.iter().flat_map(|step| &step.events)
    }
}

impl<'a> Subject<'a> {
    pub async fn page(&self, poll: &Poll, own: Option<Cursor>) -> Result<Polled, Error> {
        self.sensor.poll_page(self.world, poll, Cursors { own, survey: self.survey.clone() }).await
    }

    /// Runs a task from `cursor` to its end, unless that is too far. Returns its events and last cursor.
    pub async fn finish(
        &self,
        poll: &Poll,
        mut cursor: Option<Cursor>,
    ) -> Result<Option<(Vec<Event>, Option<Cursor>)>, Error> {
        let mut events = Vec::new();
        for _ in 0..MOST_PAGES {
            let polled = self.page(poll, cursor).await?;
            events.extend(polled.page.events);
            cursor = polled.cursor;
            if !polled.page.more {
                return Ok(Some((events, cursor)));
            }
        }
        Ok(None)
    }

    /// Reads history from its beginning: by `backfill` if the stream can, and otherwise by `follow`.
    pub async fn read(&self, stream: &'a StreamInfo) -> Result<Reading<'a>, Error> {
        let can_backfill = stream.abilities.contains(Abilities::BACKFILL);
        let task =
            if can_backfill { Task::Backfill(Span { since: None, until: None }) } else { Task::Follow };
        let (mut waiting, mut steps) = (VecDeque::from([None]), Vec::new());
        while let Some(from) = waiting.pop_front_if(|_| steps.len() < MOST_PAGES) {
            let idle_lanes = if can_backfill && waiting.is_empty() { LANES - 1 } else { 0 };
            let poll = Poll { lanes: LANES, idle_lanes, ..Poll::new(&stream.name, task.clone()) };
            let first_exchange = self.tape.len();
            let Polled { page, cursor } = self.page(&poll, from.clone()).await?;
            waiting.extend(page.more.then_some(cursor));
            waiting.extend(page.slices.into_iter().map(|slice| Some(slice.cursor)));
            steps.push(Step {
                poll,
                from,
                events: page.events,
                bodies: self.tape.bodies_from(first_exchange),
            });
        }
        Ok(Reading { stream, steps, is_whole: waiting.is_empty() })
    }
}
