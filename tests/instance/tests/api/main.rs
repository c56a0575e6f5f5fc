//! The instance as a client sees it, on a clock that the tests move.

mod https;
mod reads;
mod troubles;

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use bytes::Bytes;
use firn_instance::{Instance, Population, Reply};
use http::Request;
use serde_json::Value;

/// 2024-02-29 15:09:00 UTC.
const START: i64 = 1_709_219_340;

struct Fixture {
    instance: Instance,
    clock: Arc<AtomicI64>,
}

impl Fixture {
    /// The default population with ten incidents, and no login needed.
    fn new() -> Self {
        let clock = Arc::new(AtomicI64::new(START));
        let seconds = clock.clone();
        let population = Population { incidents: 10, ..Population::default() };
        let instance = Instance::with_clock(&population, move || seconds.load(Ordering::SeqCst) * 1000);
        instance.configure(|settings| settings.login_required = false);
        Self { instance, clock }
    }

    fn wait(&self, seconds: i64) {
        self.clock.fetch_add(seconds, Ordering::SeqCst);
    }

    /// Reads incidents. `params` is `name=value&…`, unescaped and without `sysparm_`.
    fn list(&self, params: &str) -> Reply {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        for (name, value) in params.split('&').filter_map(|pair| pair.split_once('=')) {
            query.append_pair(&format!("sysparm_{name}"), value);
        }
        self.get(&format!("/api/now/v2/table/incident?{}", query.finish()), "")
    }

    fn get(&self, target: &str, authorization: &str) -> Reply {
        let request = Request::get(format!("https://localhost{target}"))
            .header("accept", "application/json")
            .header("authorization", authorization);
        self.instance.handle(&request.body(Bytes::new()).unwrap())
    }
}

fn json(reply: &Reply) -> Value {
    serde_json::from_slice(reply.response.body()).unwrap()
}

fn row_count(reply: &Reply) -> usize {
    json(reply)["result"].as_array().unwrap().len()
}

fn header<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    reply.response.headers().get(name).map(|value| value.to_str().unwrap())
}
