//! The instance's shared state, and the controls that tests have over it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use fastrand::Rng;
use parking_lot::{Mutex, RwLock};

use crate::api::{Gauge, Logins, RateCounter, Workers};
use crate::store::Store;
use crate::{Call, Exchange, Fault, Population, Settings, seed};

type Hook = Arc<Mutex<dyn FnMut(&Instance, &Call) -> Option<Fault> + Send>>;

/// A model of one ServiceNow instance. Clones share it.
#[derive(Clone)]
pub struct Instance {
    pub(crate) state: Arc<State>,
}

pub(crate) struct State {
    pub clock: Box<dyn Fn() -> i64 + Send + Sync>,
    pub store: RwLock<Store>,
    /// Makes sys_ids. It is outside the store so that a restored snapshot does not repeat any.
    pub rng: Mutex<Rng>,
    pub logins: Mutex<Logins>,
    pub rate_counter: Mutex<RateCounter>,
    pub workers: Mutex<Workers>,
    pub in_flight: Arc<Gauge>,
    pub log: Mutex<Vec<Exchange>>,
    settings: Mutex<Arc<Settings>>,
    faults: Mutex<VecDeque<Fault>>,
    hook: Mutex<Option<Hook>>,
}

impl Instance {
    /// An instance on the system clock.
    pub fn new(population: &Population) -> Self {
        Self::with_clock(population, || {
            SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
        })
    }

    /// An instance on a clock that gives Unix milliseconds. The seeded stamps lie before its present.
    pub fn with_clock(population: &Population, clock: impl Fn() -> i64 + Send + Sync + 'static) -> Self {
        let mut rng = Rng::with_seed(population.seed);
        let store = seed::populate(population, clock().div_euclid(1000), &mut rng);
        let state = State {
            clock: Box::new(clock),
            store: RwLock::new(store),
            rng: Mutex::new(rng),
            logins: Mutex::default(),
            rate_counter: Mutex::default(),
            workers: Mutex::default(),
            in_flight: Arc::default(),
            log: Mutex::default(),
            settings: Mutex::default(),
            faults: Mutex::default(),
            hook: Mutex::default(),
        };
        Self { state: Arc::new(state) }
    }

    /// The instance's time in Unix seconds, offset included.
    pub fn now(&self) -> i64 {
        self.now_ms().div_euclid(1000)
    }

    pub(crate) fn now_ms(&self) -> i64 {
        (self.state.clock)() + self.settings().clock_offset * 1000
    }

    /// The settings as they are now.
    pub fn settings(&self) -> Arc<Settings> {
        self.state.settings.lock().clone()
    }

    /// Changes the settings for later requests. `change` may call the instance, and its result is
    /// dropped, so that it can be a bare `insert`. Of two changes made at once, the later one wins whole.
    pub fn configure<T>(&self, change: impl FnOnce(&mut Settings) -> T) {
        let mut settings = Settings::clone(&self.settings());
        change(&mut settings);
        *self.state.settings.lock() = Arc::new(settings);
    }

    /// Queues a fault. Each Table API request takes one from the queue, unless the hook gave it one.
    pub fn push_fault(&self, fault: Fault) {
        self.state.faults.lock().push_back(fault);
    }

    /// Drops the faults that are still queued.
    pub fn clear_faults(&self) {
        self.state.faults.lock().clear();
    }

    /// Runs `hook` before every request, one at a time. It may change the instance, and may return a
    /// fault for this request. It must not call [`handle`](Self::handle).
    pub fn set_hook(&self, hook: impl FnMut(&Instance, &Call) -> Option<Fault> + Send + 'static) {
        *self.state.hook.lock() = Some(Arc::new(Mutex::new(hook)));
    }

    /// Removes the hook. A hook may remove itself.
    pub fn clear_hook(&self) {
        *self.state.hook.lock() = None;
    }

    pub(crate) fn fault_for(&self, call: &Call) -> Option<Fault> {
        let hook = self.state.hook.lock().clone();
        let from_hook = hook.and_then(|hook| hook.lock()(self, call));
        from_hook.or_else(|| call.table.as_ref().and_then(|_| self.state.faults.lock().pop_front()))
    }

    /// The requests served since the log was last cleared.
    pub fn log(&self) -> Vec<Exchange> {
        self.state.log.lock().clone()
    }

    /// Empties the log, and starts measuring the peak of concurrent requests afresh.
    pub fn clear_log(&self) {
        self.state.log.lock().clear();
        self.state.in_flight.reset_peak();
    }

    /// The most requests that were open at once. One is open until its [`Reply`](crate::Reply) is dropped.
    pub fn peak_concurrency(&self) -> usize {
        self.state.in_flight.peak()
    }

    /// How many passwords and client secrets have been refused.
    pub fn failed_logins(&self) -> usize {
        self.state.logins.lock().failures
    }

    /// Whether the integration user is locked out.
    pub fn is_locked_out(&self) -> bool {
        let now_ms = self.now_ms();
        self.state.logins.lock().is_locked_out(now_ms)
    }

    /// How many token requests were granted, counting those that got the current token again.
    pub fn tokens_minted(&self) -> usize {
        self.state.logins.lock().grants
    }

    /// Makes every token issued so far invalid.
    pub fn revoke_tokens(&self) {
        self.state.logins.lock().revoke_tokens();
    }
}
