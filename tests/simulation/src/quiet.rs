//! What hours of polling cost an instance on which nothing changes.

use std::sync::Arc;
use std::time::Duration;

use firn_instance::{Instance, Population, RateRule};
use firn_runtime::sync::{History, Settings};
use firn_runtime::{Since, Store, Syncer};
use firn_sandbox::http::{Connection, Credential, Lanes};
use firn_sandbox::{Clock, Limits, Sandbox, World};
use serde_json::json;
use tokio::time::{Instant, timeout};

use crate::scenario::{HOUR, URL};
use crate::wire::{DirectWire, VirtualClock};

/// The status of each request in the second and third hours of `sync --follow`.
async fn follow(kinds: &str, hourly_limit: Option<usize>) -> Vec<u16> {
    let clock = VirtualClock { start_ms: 1_772_582_400_000, started: Instant::now() };
    let instance = Instance::with_clock(&Population::default(), move || clock.now_ms());
    instance.configure(|settings| {
        settings.login_required = false;
        settings.rate_rule = hourly_limit.map(|limit| RateRule { limit, resets_at: clock.now() + 50 * 60 });
    });
    let wire = DirectWire {
        instance: instance.clone(),
        rng: fastrand::Rng::with_seed(1).into(),
        requests: 0.into(),
        trace: false,
    };
    let http = Arc::new(Connection::new(Arc::new(wire), Arc::new(Lanes::new(4)), Credential::NONE, None));
    let plugin = Sandbox::new().unwrap().load(firn_builtin::SERVICENOW_SENSOR).unwrap();
    let sensor = plugin
        .configure(&json!({"instance_url": URL, "enabled_objects": kinds}), Limits::default())
        .await
        .unwrap();
    let world = World { http, clock: Arc::new(clock) };
    let syncer =
        Syncer::open(&Store::in_memory().unwrap(), Settings::new("quiet", "acme"), sensor, world).unwrap();

    let second_hour_ms = (clock.now() + HOUR) * 1000;
    let _ = timeout(Duration::from_hours(3), syncer.follow(History::Default(Since::All), drop)).await;
    instance
        .log()
        .iter()
        .filter(|exchange| exchange.call.at_ms >= second_hour_ms)
        .map(|exchange| exchange.status)
        .collect()
}

#[tokio::test(start_paused = true)]
async fn a_poll_takes_one_request_a_stream_and_looking_back_adds_a_sixth() {
    assert_eq!(follow("incidents", None).await.len(), 120 * 2 + 20 * 2);
    assert_eq!(follow("", None).await.len(), 120 * 7 + 20 * 7);
}

#[tokio::test(start_paused = true)]
async fn polling_slows_to_fit_a_rate_rule_and_goes_on_past_each_reset() {
    let statuses = follow("", Some(200)).await;
    assert!(
        statuses.iter().all(|status| *status == 200) && (360..=420).contains(&statuses.len()),
        "{}",
        statuses.len()
    );
}
