//! The virtual clock, and a network that leads straight to the stand-in.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use fastrand::Rng;
use firn_instance::Instance;
use firn_sandbox::Clock;
use firn_sandbox::contract::{Failure, Method, Request, Response};
use firn_sandbox::http::{Pending, Transport};
use tokio::time::{Instant, sleep};

/// Follows Tokio's paused timer.
#[derive(Clone, Copy)]
pub struct VirtualClock {
    pub start_ms: i64,
    pub started: Instant,
}

impl Clock for VirtualClock {
    fn now_ms(&self) -> i64 {
        self.start_ms + self.started.elapsed().as_millis() as i64
    }
}

pub struct DirectWire {
    pub instance: Instance,
    pub rng: Mutex<Rng>,
    pub requests: AtomicU64,
    pub trace: bool,
}

impl DirectWire {
    async fn exchange(&self, request: Request) -> Result<Response, Failure> {
        let [there, back] = [(); 2].map(|()| Duration::from_millis(self.rng.lock().unwrap().u64(5..400)));
        let started = Instant::now();
        sleep(there).await;
        let mut builder = http::Request::builder().uri(&request.url).method(match request.method {
            Method::Get => http::Method::GET,
            _ => http::Method::POST,
        });
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        let reply = self.instance.handle(&builder.body(Bytes::from(request.body)).unwrap());
        self.requests.fetch_add(1, Ordering::Relaxed);
        if self.trace {
            self.print_last_exchange();
        }
        sleep(reply.delay + back).await;
        if reply.hang_up.is_some() {
            return Err(Failure::OutcomeUnknown("the connection broke".into()));
        }
        let header = |(name, value): (&http::HeaderName, &http::HeaderValue)| {
            (name.to_string(), value.to_str().unwrap().to_owned())
        };
        Ok(Response {
            status: reply.response.status().as_u16(),
            headers: reply.response.headers().iter().map(header).collect(),
            body: reply.response.body().to_vec(),
            elapsed_ms: started.elapsed().as_millis() as u32,
        })
    }

    fn print_last_exchange(&self) {
        for exchange in self.instance.log() {
            let (call, now) = (&exchange.call, firn_instance::stamp(self.instance.now()));
            let [query, limit, offset] =
                ["sysparm_query", "sysparm_limit", "sysparm_offset"].map(|name| call.param(name));
            let fields = call.param("sysparm_fields").split(',').count();
            println!(
                "{now} {} {query} limit {limit}+{offset}, {fields} fields: {}, {} rows",
                call.path, exchange.status, exchange.rows
            );
        }
        self.instance.clear_log();
    }
}

impl Transport for DirectWire {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, Failure>> {
        Box::pin(self.exchange(request))
    }
}
