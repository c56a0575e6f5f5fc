//! What one pass did, and what it left undone.

use std::time::Duration;

use firn_sandbox::printable;

use crate::store::{StreamStatus, Tally};

#[derive(Debug, Clone, Default)]
pub struct Report {
    pub streams: Vec<StreamReport>,
    /// Why the whole pass stopped early.
    pub halted: Option<String>,
    /// How long the source asked to be left alone.
    pub wait: Duration,
}

#[derive(Debug, Clone, Default)]
pub struct StreamReport {
    pub name: String,
    pub polled: Tally,
    /// Present if the pass worked on a reconciliation. Its `read` counts the keys listed.
    pub reconciled: Option<Tally>,
    /// Why this stream stopped early.
    pub failure: Option<String>,
    /// Where the stream stood when the pass ended.
    pub status: Option<StreamStatus>,
}

impl Report {
    /// Every known way in which the copy falls short of the source, each with its remedy.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = Vec::from_iter(self.halted.clone());
        for StreamReport { name, failure, status, .. } in &self.streams {
            problems.extend(failure.iter().map(|failure| format!("{name}: {failure}")));
            problems.extend(status.iter().flat_map(StreamStatus::problems));
        }
        problems
    }
}

impl StreamStatus {
    /// The shortfalls that outlast a pass.
    pub fn problems(&self) -> Vec<String> {
        let (name, mut problems) = (&self.name, Vec::new());
        for row in &self.set_aside {
            problems.push(format!(
                "{name}: row {} is set aside, and will be tried again: {}",
                printable(&row.key),
                row.reason
            ));
        }
        if let more @ 1.. = self.set_aside_count - self.set_aside.len() as i64 {
            problems.push(format!("{name}: {more} more rows are set aside"));
        }
        if self.removals_refused > 0 {
            problems.push(format!(
                "{name}: {} rows vanished at once, which is most of them, so none was removed. If the account lost a role, restore it \
                 and run `firn reconcile`; if they are really gone, run `firn reconcile --confirm-removals`",
                self.removals_refused
            ));
        }
        problems
    }
}
