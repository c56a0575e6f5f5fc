//! Makes lifelike rows from a seed.

mod articles;
mod people;
mod phrases;
mod population;
mod prose;
mod tickets;

use std::sync::Arc;

use fastrand::Rng;
pub use population::{Population, StampShape};
pub use prose::fake_secrets;

use crate::schema::Table;
use crate::store::{Draft, Row, Store, random_sys_id};
use crate::time::{DAY, HOUR, stamp};

/// Older than a reader's usual hold-back, so that a first sync sees every row.
const YOUNGEST: i64 = 120;
/// The first rows of each table are recent, active and linked to each other, for the demo.
const SHOWCASE_ROWS: usize = 2;

pub(crate) fn populate(population: &Population, now: i64, rng: &mut Rng) -> Store {
    let mut seeder = Seeder {
        population,
        now,
        rng,
        store: Store::default(),
        made: vec![Vec::new(); Table::all().len()],
        draft: Draft::new(Table::known("task")),
    };
    seeder.people();
    seeder.articles();
    seeder.tickets();
    let Seeder { mut store, made, .. } = seeder;
    store.load(&made.concat());
    store
}

struct Seeder<'a> {
    population: &'a Population,
    now: i64,
    rng: &'a mut Rng,
    store: Store,
    /// The rows so far, by the id of their own table.
    made: Vec<Vec<Arc<Row>>>,
    draft: Draft,
}

/// When a row was made and last changed.
#[derive(Clone, Copy)]
struct Life {
    created: i64,
    updated: i64,
}

impl Seeder<'_> {
    /// Starts the `nth` row of a kind with its system fields.
    fn begin(&mut self, table: &str, nth: usize) -> Life {
        let updated = self.now - self.age(nth);
        let edits = self.rng.i64(0..12);
        let life = Life { created: updated - edits * self.rng.i64(60..6 * HOUR), updated };
        self.draft.reset(Table::known(table));
        self.draft
            .set("sys_id", random_sys_id(self.rng))
            .set("sys_created_on", stamp(life.created))
            .set("sys_updated_on", stamp(life.updated))
            .set("sys_mod_count", edits.to_string());
        life
    }

    fn age(&mut self, nth: usize) -> i64 {
        let period = self.population.period.as_secs() as i64;
        let shape = self.population.stamps;
        let oldest = match shape {
            _ if nth < SHOWCASE_ROWS => return HOUR,
            StampShape::OneSecond => return HOUR,
            StampShape::MostlyLastDay if !self.one_in(10) => period.min(DAY),
            _ => period,
        };
        self.rng.i64(YOUNGEST..oldest.max(YOUNGEST + 1))
    }

    fn finish(&mut self) {
        self.store.assign_number(&mut self.draft);
        self.made[self.draft.class.id].push(self.draft.to_row());
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    /// True for about one row in `times`, but never for a showcase row.
    fn is_odd_one(&mut self, nth: usize, times: u32) -> bool {
        nth >= SHOWCASE_ROWS && self.one_in(times)
    }

    fn set_one_of(&mut self, field: &str, values: &[&'static str]) -> &'static str {
        let value = prose::pick(self.rng, values);
        self.draft.set(field, value);
        value
    }

    /// Gives a field any of its choices, and returns the raw value.
    fn set_any_choice(&mut self, field: &str) -> &'static str {
        let choices = self.draft.class.fields[self.draft.class.known_column(field)].choices;
        let (value, _) = choices[self.rng.usize(..choices.len())];
        self.draft.set(field, value);
        value
    }

    /// Points a reference at a random row of `table`, if it has any, and returns that row.
    fn link_any(&mut self, field: &str, table: &str) -> Option<Arc<Row>> {
        let nth = self.rng.u32(..) as usize;
        self.link(field, table, nth)
    }

    /// Points a reference at the `nth` row of `table`, wrapping around, and returns that row.
    fn link(&mut self, field: &str, table: &str, nth: usize) -> Option<Arc<Row>> {
        let rows = &self.made[Table::known(table).id];
        let row = &rows[nth.checked_rem(rows.len())?];
        self.draft.set(field, row.sys_id());
        Some(row.clone())
    }

    /// Fills a table whose rows are little more than a name, with no more rows than could be used.
    fn lookup(&mut self, table: &str, names: &[&str], most: usize) {
        for (nth, name) in names.iter().take(most).enumerate() {
            self.begin(table, nth);
            self.draft.set(self.draft.class.fields[self.draft.class.title_column].name, name);
            self.finish();
        }
    }
}
