//! How many rows to ask for.

use serde::{Deserialize, Serialize};

/// The size to aim for in one response, and in one for each lane. A host may hold twice that.
const TARGET_BYTES: u64 = 9 << 20;
const TARGET_BYTES_IN_FLIGHT: u64 = 8 * TARGET_BYTES;
/// Well clear of the instance's cancellation at 60 s.
const TARGET_MS: u64 = 20_000;
/// Below this many rows, a slow page is the instance's fault and a smaller one will not help.
const LEAST_FOR_TIME: u64 = 100;

#[derive(Debug, Clone, Copy)]
pub struct Sizes {
    pub first: u32,
    pub most: u32,
    /// The operator chose the size, so only a broken page changes it.
    pub pinned: bool,
    pub lanes: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    limit: Option<u32>,
    /// Rows of the last broken page that are not yet passed. The limit stays put until they are, which
    /// makes the halving a binary search for the bad row.
    suspects: u32,
}

impl Pace {
    pub fn limit(&self, sizes: Sizes) -> u32 {
        self.limit.unwrap_or(sizes.first).min(sizes.most)
    }

    pub fn is_narrowing(&self) -> bool {
        self.suspects > 0
    }

    pub fn broke(&mut self, limit: u32) {
        *self = Self { limit: Some(limit.div_ceil(2)), suspects: limit };
    }

    /// Notes a whole page that was not the last.
    pub fn passed(&mut self, sizes: Sizes, rows: u32, bytes: usize, elapsed_ms: u32) {
        let limit = self.limit(sizes);
        let growth = match self.suspects {
            0 => 20,
            suspects if suspects <= limit => 2,
            _ => 1,
        };
        self.suspects = self.suspects.saturating_sub(limit);
        let mut next = u64::from(limit) * growth;
        if !sizes.pinned {
            let target_bytes = TARGET_BYTES.min(TARGET_BYTES_IN_FLIGHT / u64::from(sizes.lanes.max(1)));
            let by_size = target_bytes * u64::from(rows.max(1)) / (bytes as u64).max(1);
            let by_time = TARGET_MS * u64::from(limit) / u64::from(elapsed_ms).max(1);
            next = next.min(by_size).min(by_time.max(LEAST_FOR_TIME));
        }
        self.limit = Some(next.clamp(1, sizes.most.into()) as u32);
    }

    pub fn found_the_bad_row(&mut self) {
        self.suspects = 0;
    }
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    const SIZES: Sizes = Sizes { first: 1000, most: 10_000, pinned: false, lanes: 4 };

    #[wasm_bindgen_test(unsupported = test)]
    fn pages_fit_the_size_and_time_targets() {
        let next = |bytes, elapsed_ms| {
            let mut pace = Pace::default();
            pace.passed(SIZES, 1000, bytes, elapsed_ms);
            pace.limit(SIZES)
        };
        assert_eq!(next(1000, 1), 10_000);
        assert_eq!(next(9 << 19, 1), 2000);
        assert_eq!(next(1000, 40_000), 500);
    }

    #[wasm_bindgen_test(unsupported = test)]
    fn any_bad_row_is_reached_in_few_requests() {
        for bad_row in 0..1000 {
            let (mut pace, mut position, mut requests) = (Pace::default(), 0, 0);
            loop {
                let limit = pace.limit(SIZES);
                requests += 1;
                if position + limit <= bad_row {
                    position += limit;
                    pace.passed(SIZES, limit, 1, 1);
                } else if limit > 1 {
                    pace.broke(limit);
                } else {
                    break;
                }
            }
            assert!(position == bad_row && requests <= 21, "row {bad_row}: {requests} requests");
        }
    }
}
