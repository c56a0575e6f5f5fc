//! The hourly rate rule.

use http::HeaderName;
use http::header::RETRY_AFTER;

use super::answer::Answer;
use crate::time::HOUR;

const RULE_SYS_ID: &str = "5ca1ab1e000040008000000000000001";

/// A limit on Table API requests per hour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RateRule {
    /// How many requests each hour allows.
    pub limit: usize,
    /// When the first hour ends, in the instance's Unix seconds. Later hours follow on from it.
    pub resets_at: i64,
}

#[derive(Default)]
pub(crate) struct RateCounter {
    hour_end: i64,
    requests: usize,
}

impl RateCounter {
    /// Counts a request, and returns where it stands.
    pub(super) fn count(&mut self, rule: RateRule, now: i64) -> Standing {
        let hours_over = if now < rule.resets_at { 0 } else { (now - rule.resets_at) / HOUR + 1 };
        let hour_end = rule.resets_at + hours_over * HOUR;
        if hour_end != self.hour_end {
            *self = Self { hour_end, requests: 0 };
        }
        self.requests += 1;
        Standing { limit: rule.limit, hour_end, wait: (self.requests > rule.limit).then_some(hour_end - now) }
    }
}

pub(super) struct Standing {
    limit: usize,
    hour_end: i64,
    /// Seconds until the reset, if the request is over the limit.
    wait: Option<i64>,
}

impl Standing {
    /// Serves or refuses the request, and adds the rule's headers either way.
    pub fn answer(&self, serve: impl FnOnce() -> Answer) -> Answer {
        let refuse = |wait| {
            let detail = format!("Rate limit of {} requests per hour for Table API exceeded", self.limit);
            Answer::error(429, "Rate limit exceeded", Some(&detail)).with(RETRY_AFTER, wait)
        };
        self.wait
            .map_or_else(serve, refuse)
            .with(HeaderName::from_static("x-ratelimit-limit"), self.limit)
            .with(HeaderName::from_static("x-ratelimit-reset"), self.hour_end)
            .with(HeaderName::from_static("x-ratelimit-rule"), RULE_SYS_ID)
    }
}
