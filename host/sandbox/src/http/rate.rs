//! What a source's headers say of how often one account may ask.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tokio::time::Instant;

use crate::contract::Response;
use crate::error::LONGEST_WAIT;

/// A reset below this is a number of seconds, not a Unix time.
const EARLIEST_UNIX_TIME: u64 = 1_000_000_000;

#[derive(Default)]
pub struct Rate {
    not_before: Option<Instant>,
    quota: Option<Quota>,
    sent_in_poll: u64,
    sent_in_last_poll: u64,
}

struct Quota {
    /// The header's value, which tells one window from the next.
    reset: u64,
    ends: Instant,
    left: u64,
}

impl Rate {
    /// Takes a turn, or says how long until there is one.
    pub fn take_turn(&mut self) -> Result<(), Duration> {
        let wait = self.wait();
        if !wait.is_zero() {
            return Err(wait);
        }
        self.sent_in_poll += 1;
        if let Some(quota) = &mut self.quota {
            quota.left = quota.left.saturating_sub(1);
        }
        Ok(())
    }

    pub fn hold(&mut self, wait: Duration) {
        self.not_before = self.not_before.max(Some(Instant::now() + wait));
    }

    pub fn observe(&mut self, response: &Response) {
        let number = |name| response.header(name)?.parse::<u64>().ok();
        let (Some(limit), Some(reset)) = (number("x-ratelimit-limit"), number("x-ratelimit-reset")) else {
            self.quota.take_if(|_| response.status == 200);
            return;
        };
        let known = self.quota.as_ref().filter(|quota| quota.reset == reset).map(|quota| quota.left);
        let left = number("x-ratelimit-remaining").or(known).unwrap_or(limit.saturating_sub(1));
        let wait =
            if reset < EARLIEST_UNIX_TIME { reset } else { reset.saturating_sub(source_time(response)) };
        self.quota =
            Some(Quota { reset, ends: Instant::now() + Duration::from_secs(wait).min(LONGEST_WAIT), left });
    }

    pub fn begin_poll(&mut self) {
        self.sent_in_last_poll = std::mem::take(&mut self.sent_in_poll);
    }

    /// Spreads what is left of the quota over what is left of its window.
    pub fn rest(&self) -> Duration {
        // The lesser of two polls, since one backfill says nothing of the polls to come.
        let usual = self.sent_in_poll.min(self.sent_in_last_poll);
        let share = |quota: &Quota| (usual as f64 / quota.left.max(1) as f64).min(1.0);
        let spread = self.quota.as_ref().map(|quota| until(quota.ends).mul_f64(share(quota)));
        spread.unwrap_or_default().max(self.wait())
    }

    fn wait(&self) -> Duration {
        let spent = self.quota.as_ref().filter(|quota| quota.left == 0).map(|quota| quota.ends);
        self.not_before.max(spent).map(until).unwrap_or_default()
    }
}

pub fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.header("retry-after")?;
    let seconds =
        value.parse().ok().or_else(|| Some(unix_time(value)?.saturating_sub(source_time(response))))?;
    Some(Duration::from_secs(seconds).min(LONGEST_WAIT))
}

fn until(instant: Instant) -> Duration {
    instant.saturating_duration_since(Instant::now())
}

/// The source's clock may be far from ours, so its times are measured against its own `Date`.
fn source_time(response: &Response) -> u64 {
    let ours = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    response.header("date").and_then(unix_time).unwrap_or_else(ours)
}

fn unix_time(http_date: &str) -> Option<u64> {
    Some(httpdate::parse_http_date(http_date).ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs())
}
