//! Times one page through the ServiceNow component, limits on, and through the same logic built natively.
//!
//! Both get the same response from memory. It prints one JSON line for each kind of row.

use std::hint::black_box;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use firn_instance::{Instance, Population};
use firn_sandbox::contract::{Failure, Poll, Request, Response, Span, Task};
use firn_sandbox::http::{Pending, Transport};
use firn_sandbox::{Clock, Cursors, Limits, Sandbox, SystemClock, World};
use serde_json::json;

const PASSES: usize = 21;

/// Asks the stand-in once, and repeats its answer.
struct Canned {
    instance: Instance,
    body: OnceLock<Vec<u8>>,
}

impl Canned {
    fn answer(&self, url: &str) -> (Vec<(String, String)>, Vec<u8>) {
        let body = self.body.get_or_init(|| {
            let request =
                http::Request::get(url).header("accept", "application/json").body(bytes::Bytes::new());
            self.instance.handle(&request.expect("a valid URL")).response.body().to_vec()
        });
        (Vec::new(), body.clone())
    }
}

impl Transport for Canned {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, Failure>> {
        let (headers, body) = self.answer(&request.url);
        Box::pin(std::future::ready(Ok(Response { status: 200, headers, body, elapsed_ms: 1 })))
    }
}

impl firn_kit::host::Host for Canned {
    fn send(
        &self,
        request: &firn_kit::host::Request,
    ) -> Result<firn_kit::host::Response, firn_kit::host::Failure> {
        let (headers, body) = self.answer(&request.url);
        Ok(firn_kit::host::Response { status: 200, headers, body, elapsed_ms: 1 })
    }

    fn now_ms(&self) -> i64 {
        SystemClock.now_ms()
    }

    fn cursor(&self) -> Option<firn_kit::Cursor> {
        None
    }

    fn set_cursor(&self, cursor: &firn_kit::Cursor) {
        black_box(cursor);
    }

    fn survey_cursor(&self) -> Option<firn_kit::Cursor> {
        None
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let plugin = Sandbox::new()?.load(firn_builtin::SERVICENOW_SENSOR)?;
    for (stream, rows, wide_rows) in [
        ("incidents", 250, false),
        ("incidents", 3000, false),
        ("incidents", 800, true),
        ("knowledge", 1000, false),
    ] {
        let instance = Instance::new(&Population {
            incidents: rows,
            articles: rows,
            wide_rows,
            ..Population::default()
        });
        instance.configure(|settings| settings.login_required = false);
        let source = Arc::new(Canned { instance, body: OnceLock::new() });
        let config = json!({"instance_url": "https://bench.invalid", "page_size": rows});

        let sensor = plugin.configure(&config, Limits::default()).await?;
        let world = World { http: source.clone(), clock: Arc::new(SystemClock) };
        let poll = Poll::new(stream, Task::Backfill(Span { since: None, until: None }));
        let native_config = firn_servicenow::configure(&config.to_string())?.config;
        let task = firn_kit::Task::Backfill(firn_kit::Span { since: None, until: None });
        let native_poll =
            firn_kit::Poll { stream: stream.into(), task, lanes: 1, idle_lanes: 0, setback: None };

        let (mut component, mut native) = (Duration::MAX, Duration::MAX);
        for _ in 0..PASSES {
            let started = ProcessTime::now();
            let events = sensor.poll_page(&world, &poll, Cursors::default()).await?.page.events.len();
            component = component.min(started.elapsed());
            let started = ProcessTime::now();
            let native_events =
                firn_servicenow::poll_page(&*source, &native_config, &native_poll)?.events.len();
            native = native.min(started.elapsed());
            ensure!(events == rows && native_events == rows, "a page lost rows");
        }
        let [component, native] = [component, native].map(|time| time.as_secs_f64() * 1e6 / rows as f64);
        println!(
            "{}",
            json!({"kind": stream, "rows": rows, "wide": wide_rows, "component_us": component, "native_us": native})
        );
    }
    Ok(())
}
