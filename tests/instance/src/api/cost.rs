//! How long requests take, and how they queue.

use std::time::Duration;

/// The time that a real instance spends. The default follows published measurements, apart from
/// `per_counted_row`, which is an estimate.
#[derive(Clone, Copy, Debug)]
pub struct CostModel {
    /// The price of any request: 0.6 s.
    pub per_request: Duration,
    /// The price of one field of one returned row, in any display mode: 0.063 ms.
    pub per_value: Duration,
    /// The price of each row that a count passes over after the indexes have narrowed it: 1 µs.
    pub per_counted_row: Duration,
    /// How many requests are served at once: 4.
    pub concurrency: usize,
    /// How many more may wait before the next gets 429: 50.
    pub queue: usize,
    /// When a request is cancelled, not counting its wait: 60 s.
    pub cancel_after: Duration,
}

impl Default for CostModel {
    fn default() -> Self {
        Self {
            per_request: Duration::from_millis(600),
            per_value: Duration::from_micros(63),
            per_counted_row: Duration::from_micros(1),
            concurrency: 4,
            queue: 50,
            cancel_after: Duration::from_secs(60),
        }
    }
}

impl CostModel {
    pub(super) fn work(&self, rows_counted: usize, values: usize) -> Duration {
        self.per_counted_row.mul_f64(rows_counted as f64) + self.per_value.mul_f64(values as f64)
    }

    pub(super) fn is_cancelled(&self, work: Duration) -> bool {
        self.per_request + work > self.cancel_after
    }
}

/// The API threads. They are booked on the instance's clock, so queueing works on a virtual one too.
#[derive(Default)]
pub(crate) struct Workers {
    /// When each request that is running or waiting will end, earliest first.
    ends: Vec<Duration>,
}

impl Workers {
    /// Books a thread, and returns the time from arrival to the end of the work. `None` if the queue is full.
    pub(super) fn book(&mut self, model: &CostModel, arrival: Duration, work: Duration) -> Option<Duration> {
        self.ends.retain(|&end| end > arrival);
        let threads = model.concurrency.max(1);
        let start = match self.ends.len().checked_sub(threads) {
            None => arrival,
            Some(waiting) if waiting < model.queue => self.ends[waiting],
            Some(_) => return None,
        };
        let end = start + (model.per_request + work).min(model.cancel_after);
        self.ends.insert(self.ends.partition_point(|&other| other < end), end);
        Some(end - arrival)
    }
}
