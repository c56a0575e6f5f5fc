//! Stores one page: its events, what it says of other rows, and its cursor, in one transaction.

use std::sync::PoisonError;

use firn_sandbox::contract::{Abilities, Op, Page, Span, Task};
use firn_sandbox::{Cursors, Polled};
use rusqlite::{Connection, params};

use super::doubts::{self, CHANGED, Doubt, RECONCILING, REMOVABLE};
use super::entities::{Entities, Parsed, Tally};
use super::{Ledger, Result, Slice, Sql, Stream, pack, slices, unpack};
use crate::judge::{Held, Sighting, State, Verdict, judge};

/// A task, with what the store needs to know of it. A number is an index into the ledger's streams.
#[derive(Debug, Clone)]
pub enum Work {
    Survey,
    Follow(usize),
    LookBack(usize, Span),
    Slice(Slice),
    Fetch(usize, Vec<Doubt>),
}

impl Work {
    pub fn stream(&self) -> Option<usize> {
        match self {
            Self::Survey => None,
            Self::Follow(stream) | Self::LookBack(stream, _) | Self::Fetch(stream, _) => Some(*stream),
            Self::Slice(slice) => Some(slice.stream),
        }
    }

    pub fn task(&self) -> Task {
        match self {
            Self::Survey => Task::Survey,
            Self::Follow(_) => Task::Follow,
            Self::LookBack(_, span) => Task::LookBack(*span),
            Self::Slice(slice) if slice.lists_keys => Task::ListKeys(slice.span),
            Self::Slice(slice) => Task::Backfill(slice.span),
            Self::Fetch(_, doubts) => Task::Fetch(doubts.iter().map(|doubt| doubt.key.clone()).collect()),
        }
    }

    /// Whether this lists keys for a reconciliation, or fetches a row that one put in doubt.
    pub fn is_reconciling(&self) -> bool {
        match self {
            Self::Slice(slice) => slice.lists_keys,
            Self::Fetch(_, doubts) => doubts.iter().any(|doubt| doubt.causes & RECONCILING != 0),
            _ => false,
        }
    }

    fn causes(&self, key: &str) -> i64 {
        match self {
            Self::Fetch(_, doubts) => {
                doubts.iter().find(|doubt| doubt.key == key).map_or(0, |doubt| doubt.causes)
            }
            _ if self.is_reconciling() => RECONCILING,
            _ => 0,
        }
    }
}

#[derive(Default)]
pub struct Committed {
    pub tally: Tally,
    pub more: bool,
    /// The slices that go on from this one, itself included.
    pub slices: Vec<Slice>,
}

impl Ledger {
    /// The cursors for a read, and the last commit before it.
    pub fn begin(&self, work: &Work) -> Result<(Cursors, i64)> {
        self.store.read(|db| {
            let (survey, tick) = db.one("SELECT survey, tick FROM sensors WHERE id = ?", [self.id])?;
            let survey = unpack(survey);
            let own = match work {
                Work::Survey => survey.clone(),
                Work::Follow(stream) | Work::LookBack(stream, _) => {
                    unpack(db.value("SELECT cursor FROM streams WHERE id = ?", [self.streams[*stream].id])?)
                }
                Work::Slice(slice) => unpack(db.value("SELECT cursor FROM slices WHERE id = ?", [slice.id])?),
                Work::Fetch(..) => None,
            };
            Ok((Cursors { own, survey }, tick))
        })
    }

    /// `now` is the source's time, and `host_now` the host's.
    pub fn commit(
        &self,
        work: &Work,
        began: i64,
        polled: &Polled,
        now: i64,
        host_now: i64,
    ) -> Result<Committed> {
        let (page, cursor) = (&polled.page, polled.cursor.as_ref().map(pack));
        let mut committed = Committed { more: page.more, ..Committed::default() };
        let Some(stream) = work.stream().map(|stream| &self.streams[stream]) else {
            self.store
                .write(|db| db.run("UPDATE sensors SET survey = ? WHERE id = ?", params![cursor, self.id]))?;
            return Ok(committed);
        };
        let events: Vec<_> = page.events.iter().map(|event| (&event.key, Parsed::new(event))).collect();
        let outcome = self.store.write(|db| {
            let tick = self.next_tick(db)?;
            let entities = Entities::new(db, self, stream, tick, now)?;
            let mut commit = Commit { db, stream, work, began, tick, now, entities };
            commit.settle_doubts(page)?;
            for (key, parsed) in &events {
                match parsed {
                    Ok(parsed) => commit.apply(parsed)?,
                    Err(malformed) => doubts::set_aside(db, stream, key, &malformed.to_string(), tick)?,
                }
            }
            commit.compare_keys(page)?;
            committed.tally = Tally { read: (page.events.len() + page.keys.len()) as u64, ..commit.entities.finish()? };
            for row in &page.set_aside {
                doubts::set_aside(db, stream, &row.key, &row.reason, tick)?;
            }
            self.queue_notices(db, page, tick)?;

            match work {
                Work::Slice(slice) => committed.slices = slices::advance(db, stream, *slice, page, cursor)?,
                Work::Follow(_) | Work::LookBack(..) => {
                    let sql = "UPDATE streams SET cursor = ?, caught_up_at = coalesce(?, caught_up_at) WHERE id = ?";
                    db.run(sql, params![cursor, (!page.more).then_some(host_now), stream.id])?;
                }
                Work::Survey | Work::Fetch(..) => {}
            }
            Ok(committed)
        });
        // The cache may tell of writes that were rolled back.
        outcome.inspect_err(|_| self.stand_ins.lock().unwrap_or_else(PoisonError::into_inner).clear())
    }

    pub(super) fn next_tick(&self, db: &Connection) -> Result<i64> {
        db.value("UPDATE sensors SET tick = tick + 1 WHERE id = ? RETURNING tick", [self.id])
    }

    fn queue_notices(&self, db: &Connection, page: &Page, tick: i64) -> Result<()> {
        for stream in self.streams.iter().filter(|stream| stream.abilities.contains(Abilities::FETCH)) {
            for notice in
                page.notices.iter().filter(|notice| notice.stream.iter().all(|name| *name == stream.name))
            {
                doubts::raise(db, stream, &notice.key, REMOVABLE, tick)?;
            }
        }
        Ok(())
    }
}

struct Commit<'a> {
    db: &'a Connection,
    stream: &'a Stream,
    work: &'a Work,
    /// The last commit before the page was asked for.
    began: i64,
    tick: i64,
    now: i64,
    entities: Entities<'a>,
}

impl Commit<'_> {
    fn raced(&self, held: Option<&Held>) -> bool {
        let can_read_again = self.stream.abilities.contains(Abilities::FETCH);
        can_read_again && held.is_some_and(|held| held.tick > self.began && held.tick != self.tick)
    }

    fn read_again(&self, key: &str) -> Result<()> {
        doubts::raise(self.db, self.stream, key, CHANGED | self.work.causes(key), self.tick)
    }

    fn apply(&mut self, parsed: &Parsed) -> Result<()> {
        let event = parsed.event;
        if !self.stream.abilities.contains(Abilities::FETCH) {
            // Such a stream's row that was set aside can only come again by itself.
            doubts::settle(self.db, self.stream, &event.key, self.began)?;
        }
        let held = self.entities.held(&event.key)?;
        let seen = Sighting {
            op: if event.expires_at.is_some_and(|at| at <= self.now) { Op::Delete } else { event.op },
            version: event.version,
            hash: Some(parsed.hash),
            raced: self.raced(held.as_ref()),
            reconciling: self.work.causes(&event.key) & RECONCILING != 0,
        };
        match judge(held.as_ref(), seen) {
            Verdict::Ignore if self.work.causes(&event.key) & REMOVABLE != 0 => self.renew(parsed),
            Verdict::Ignore => Ok(()),
            Verdict::Upsert => self.entities.upsert(held, parsed),
            Verdict::Delete | Verdict::Withhold => {
                self.entities.remove(&event.key, held, State::Withheld, event.version)
            }
            Verdict::ReadAgain => self.read_again(&event.key),
        }
    }

    /// A row that was fetched for having expired, and has not, must not be fetched for ever.
    fn renew(&self, parsed: &Parsed) -> Result<()> {
        let expires_at = parsed.event.expires_at.filter(|at| *at > self.now);
        let sql = "UPDATE entities SET expires_at = ? WHERE stream = ? AND key = ? AND expires_at <= ?";
        self.db.run(sql, params![expires_at, self.stream.id, parsed.event.key, self.now]).map(drop)
    }

    fn compare_keys(&mut self, page: &Page) -> Result<()> {
        let reconciling = self.work.is_reconciling();
        for key in &page.keys {
            let seen = Sighting { op: key.op, version: key.version, hash: None, raced: false, reconciling };
            if matches!(
                judge(self.entities.held(&key.key)?.as_ref(), seen),
                Verdict::Upsert | Verdict::Delete
            ) {
                self.read_again(&key.key)?;
            }
            if reconciling {
                self.db
                    .run("INSERT OR IGNORE INTO listed VALUES (?, ?)", params![self.stream.id, key.key])?;
            }
        }
        Ok(())
    }

    /// Deals with the rows that a fetch asked for, and above all with those that it did not get.
    fn settle_doubts(&mut self, page: &Page) -> Result<()> {
        let Work::Fetch(_, asked) = self.work else { return Ok(()) };
        for Doubt { key, causes } in asked {
            if page.set_aside.iter().any(|row| row.key == *key) {
                continue;
            }
            doubts::settle(self.db, self.stream, key, self.began)?;
            let absent = page.events.iter().all(|event| event.key != *key);
            let Some(held) = self.entities.held(key)?.filter(|held| absent && held.state == State::Live)
            else {
                continue;
            };
            if self.raced(Some(&held)) {
                self.read_again(key)?;
            } else if causes & REMOVABLE != 0 {
                self.entities.remove(key, Some(held), State::Gone, held.version)?;
            } else if causes & RECONCILING != 0 {
                self.db.run(
                    "INSERT OR REPLACE INTO vanished VALUES (?, ?, ?)",
                    params![self.stream.id, key, self.tick],
                )?;
            }
        }
        Ok(())
    }
}
