//! Caps the requests in flight to one source, and backs off when it is overloaded.

use std::sync::Mutex;

use tokio::sync::{Semaphore, SemaphorePermit};

use super::lock;

/// Good responses that it takes to reopen one lane.
const RECOVERY: u32 = 20;

/// The requests that may be in flight to one source. Share one among all connections to it.
pub struct Lanes {
    open: Semaphore,
    state: Mutex<State>,
    most: u32,
}

struct State {
    width: u32,
    /// Lanes to close as their requests end.
    closing: u32,
    successes: u32,
    /// How often the width was halved. Requests that set out together halve it once between them.
    halvings: u64,
}

pub(super) struct Lane<'a> {
    lanes: &'a Lanes,
    permit: Option<SemaphorePermit<'a>>,
    halvings: u64,
}

impl Lanes {
    /// Allows `most` requests at once, and at least one.
    pub fn new(most: u32) -> Self {
        let most = most.max(1);
        let state = Mutex::new(State { width: most, closing: 0, successes: 0, halvings: 0 });
        Self { open: Semaphore::new(most as usize), state, most }
    }

    pub(super) async fn enter(&self) -> Lane<'_> {
        let permit = self.open.acquire().await.ok();
        Lane { lanes: self, permit, halvings: lock(&self.state).halvings }
    }
}

impl Lane<'_> {
    pub fn overloaded(&self) {
        let mut state = lock(&self.lanes.state);
        if state.halvings == self.halvings {
            let closed = state.width / 2;
            let idle = self.lanes.open.forget_permits(closed as usize) as u32;
            let closing = state.closing + closed - idle;
            *state =
                State { width: state.width - closed, closing, successes: 0, halvings: self.halvings + 1 };
        }
    }

    pub fn succeeded(&self) {
        let mut state = lock(&self.lanes.state);
        state.successes = (state.successes + 1) % RECOVERY;
        if state.successes == 0 && state.width < self.lanes.most {
            state.width += 1;
            self.lanes.open.add_permits(1);
        }
    }
}

impl Drop for Lane<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.lanes.state);
        if let Some(permit) = self.permit.take_if(|_| state.closing > 0) {
            state.closing -= 1;
            permit.forget();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_burst_of_refusals_halves_once_and_recovery_is_slow() {
        let lanes = Lanes::new(8);
        let mut burst = Vec::new();
        for _ in 0..6 {
            burst.push(lanes.enter().await);
        }
        burst.iter().for_each(Lane::overloaded);
        drop(burst);
        assert_eq!(lanes.open.available_permits(), 4);
        for (successes, width) in [(RECOVERY - 1, 4), (1, 5), (10 * RECOVERY, 8)] {
            for _ in 0..successes {
                lanes.enter().await.succeeded();
            }
            assert_eq!(lanes.open.available_permits(), width);
        }
    }
}
