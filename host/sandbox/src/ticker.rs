//! Advances an engine's epoch, which is how running guest code is interrupted.

use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

pub const TICK: Duration = Duration::from_millis(10);

/// Ticks only while some call is under way, so that an idle process sleeps.
pub struct Ticker {
    thread: Thread,
    // Each call holds a clone, so the count says whether any is under way.
    calls: Option<Arc<()>>,
}

impl Ticker {
    pub fn start(engine: Engine) -> std::io::Result<Self> {
        let calls = Arc::new(());
        let watched = Arc::downgrade(&calls);
        let thread = thread::Builder::new().name("firn-epoch".into()).spawn(move || {
            loop {
                match watched.strong_count() {
                    0 => return,
                    1 => thread::park(),
                    _ => {
                        thread::sleep(TICK);
                        engine.increment_epoch();
                    }
                }
            }
        })?;
        Ok(Self { thread: thread.thread().clone(), calls: Some(calls) })
    }

    /// Keeps the epoch moving until the result is dropped.
    pub fn run(&self) -> impl Sized + use<> {
        let call = self.calls.clone();
        self.thread.unpark();
        call
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.calls = None;
        self.thread.unpark();
    }
}
