//! A sensor's way to its source.
//!
//! A request that the sandbox has admitted goes to a [`Connection`], which logs in, paces and retries,
//! and then to a [`Wire`], which guards the address and speaks HTTPS. Both are a [`Transport`], so a test
//! or a recording can stand in for either.

mod address;
mod connection;
mod credential;
mod lanes;
mod login;
mod rate;
mod redact;
mod wire;

use std::pin::Pin;
use std::time::Duration;

pub use address::{Resolver, SystemResolver};
pub use connection::Connection;
pub use credential::Credential;
pub use lanes::Lanes;
pub use wire::{Network, Wire};

use crate::contract::{Failure, Method, Request, Response};

/// A future that a trait object can return.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Something that answers requests.
pub trait Transport: Send + Sync {
    /// Sends a request, and reads the whole response.
    fn send(&self, request: Request) -> Pending<'_, Result<Response, Failure>>;

    /// Marks the start of a poll. The credential may have changed, so the next request goes alone.
    fn begin_poll(&self) {}

    /// How long to rest before the next poll, so that polls like the last stay within a rate limit.
    fn rest(&self) -> Duration {
        Duration::ZERO
    }
}

impl Response {
    /// The first header with this lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found == name).map(|(_, value)| value.trim())
    }
}

pub(crate) fn method(method: Method) -> http::Method {
    match method {
        Method::Get => http::Method::GET,
        Method::Post => http::Method::POST,
        Method::Put => http::Method::PUT,
        Method::Patch => http::Method::PATCH,
        Method::Delete => http::Method::DELETE,
    }
}

/// No code panics while it holds one of these locks, and their state is sound if some did.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
