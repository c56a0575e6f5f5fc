//! Counts the requests that are open.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

#[derive(Debug, Default)]
pub(crate) struct Gauge {
    open: AtomicUsize,
    peak: AtomicUsize,
}

/// Counts as one open request until it is dropped.
#[derive(Debug)]
pub(super) struct OpenRequest(Arc<Gauge>);

impl Gauge {
    pub(super) fn enter(self: &Arc<Self>) -> OpenRequest {
        self.peak.fetch_max(self.open.fetch_add(1, SeqCst) + 1, SeqCst);
        OpenRequest(self.clone())
    }

    pub fn peak(&self) -> usize {
        self.peak.load(SeqCst)
    }

    pub fn reset_peak(&self) {
        self.peak.store(self.open.load(SeqCst), SeqCst);
    }
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        self.0.open.fetch_sub(1, SeqCst);
    }
}
