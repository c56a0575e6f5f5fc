//! Turns readable rows into a response, whole or broken.

use std::time::Duration;

use super::answer::Answer;
use super::render::{Renderer, drop_last_comma};
use crate::store::Row;
use crate::{Breakage, HangUp, Settings};

const CANCELLED: &str = "Transaction cancelled: maximum execution time exceeded";
const CANCELLED_DETAIL: &str = "Transaction cancelled: maximum execution time exceeded Check logs for error \
    trace or enable glide.rest.debug property to verify REST request processing";
/// Bytes that are usually enough, so that a large body is not copied as it grows.
const ROOM_PER_VALUE: usize = 160;

pub(super) struct Page<'a> {
    pub renderer: Renderer<'a>,
    pub settings: &'a Settings,
    pub rows: Vec<&'a Row>,
    /// Whether `result` is an array, or else one row.
    pub is_list: bool,
    pub rows_counted: usize,
}

impl Page<'_> {
    pub fn answer(&self, fault: Option<Breakage>) -> Answer {
        let half = self.rows.len() / 2;
        let oversized = self.settings.break_pages_over.filter(|&(most, _)| self.rows.len() > most);
        let breaks = [
            fault.map(|breakage| (half, breakage)),
            oversized.map(|(most, breakage)| (most.min(half), breakage)),
            self.first_poisoned_row(),
            self.rows_in_time().map(|rows| (rows, Breakage::StrayString)),
        ];
        match breaks.into_iter().flatten().min_by_key(|&(rows, _)| rows) {
            // The row that broke the page was worked on too.
            Some((rows, breakage)) => Answer { work: self.work(rows + 1), ..self.broken(rows, breakage) },
            None => Answer { work: self.work(self.rows.len()), ..self.whole() },
        }
    }

    fn first_poisoned_row(&self) -> Option<(usize, Breakage)> {
        if self.renderer.has_only_system_fields() {
            return None;
        }
        let poison = |row: &Row| self.settings.poisoned_rows.get(row.sys_id()).copied();
        self.rows.iter().enumerate().find_map(|(place, row)| Some((place, poison(row)?)))
    }

    /// How many rows are written before the cost model cancels the request, if it does.
    fn rows_in_time(&self) -> Option<usize> {
        let model = self.settings.cost_model?;
        let is_late = |rows: usize| model.is_cancelled(self.work(rows));
        is_late(self.rows.len()).then(|| (1..self.rows.len()).take_while(|&rows| !is_late(rows)).count())
    }

    fn work(&self, rows: usize) -> Duration {
        let values = rows * self.renderer.values_per_row();
        self.settings.cost_model.map_or(Duration::ZERO, |model| model.work(self.rows_counted, values))
    }

    fn whole(&self) -> Answer {
        let mut body = self.begin(self.rows.len());
        drop_last_comma(&mut body);
        body.extend_from_slice(self.end_of_result().as_bytes());
        body.push(b'}');
        Answer { rows: self.rows.len(), ..Answer::json(200, body) }
    }

    fn broken(&self, rows: usize, breakage: Breakage) -> Answer {
        let ending = match breakage {
            Breakage::Cancelled500 => return Answer::error(500, CANCELLED, Some(CANCELLED_DETAIL)),
            Breakage::Plain500 => return Answer::error(500, "Internal Server Error", None),
            Breakage::HangUp => return Answer { hang_up: Some(HangUp::MidBody), ..self.whole() },
            Breakage::CutOff => r#"{"sys_id":"#.to_owned(),
            Breakage::StrayString => format!(
                r#"""{},"error":{{"message":"{CANCELLED}","detail":"{CANCELLED_DETAIL}"}},"status":"failure"}}"#,
                self.end_of_result()
            ),
        };
        let mut body = self.begin(rows);
        body.extend_from_slice(ending.as_bytes());
        Answer { rows, ..Answer::json(200, body) }
    }

    /// The body as far as the comma after the first `rows` rows.
    fn begin(&self, rows: usize) -> Vec<u8> {
        let mut body = Vec::with_capacity(rows * self.renderer.values_per_row() * ROOM_PER_VALUE);
        body.extend_from_slice(br#"{"result":"#);
        body.extend(self.is_list.then_some(b'['));
        self.renderer.write_rows(&mut body, &self.rows[..rows]);
        body
    }

    fn end_of_result(&self) -> &'static str {
        if self.is_list { "]" } else { "" }
    }
}
