//! What stays the same for a whole seed: the instance's data and habits, and Firn's config.

use std::time::Duration;

use fastrand::Rng;
use firn_instance::{Access, Collation, CostModel, Instance, NoCount, Order, Population, StampShape, Zone};
use firn_runtime::Since;
use firn_sandbox::Clock;
use serde_json::{Value, json};

use crate::wire::VirtualClock;

pub const HOUR: i64 = 3600;
pub const URL: &str = "https://stand-in.invalid";

#[derive(Debug, Clone)]
pub struct Scenario {
    pub tables: Vec<&'static str>,
    pub config: Value,
    pub since: Since,
    pub lanes: u32,
    pub oauth: bool,
    /// Only changes that polling promises to find are made, and nothing reconciles, so that
    /// reconciliation cannot cover for a fault elsewhere.
    pub polling_only: bool,
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub fn one_in(rng: &mut Rng, odds: u32) -> bool {
    rng.u32(..odds) == 0
}

pub fn build(rng: &mut Rng, clock: VirtualClock, trace: bool) -> (Scenario, Instance) {
    let long_hidden_run = one_in(rng, 100);
    let population = Population {
        seed: rng.u64(..),
        users: rng.usize(0..12),
        groups: 1,
        articles: rng.usize(0..10),
        incidents: if long_hidden_run { 12_100 } else { rng.usize(0..120) },
        changes: rng.usize(0..10),
        period: Duration::from_hours(pick(rng, &[2, 100, 2000])),
        stamps: pick(rng, &[StampShape::Even, StampShape::OneSecond, StampShape::MostlyLastDay]),
        ..Population::empty()
    };
    let skew = pick(rng, &[0, 0, 3 * HOUR, -9 * HOUR - 7]);
    let instance = Instance::with_clock(&population, move || clock.now_ms() + skew * 1000);
    let scenario = Scenario::new(rng, instance.now());

    let incidents = instance.ids("incident", pick(rng, &[Order::SysId, Order::Stamp]));
    let start = rng.usize(..=incidents.len().min(60));
    let run = if long_hidden_run { 12_000 } else { pick(rng, &[0, 0, 10, 50]) };
    let hidden_share = pick(rng, &[0.0, 0.0, 0.1, 0.6]);
    let is_hidden =
        |index: usize, rng: &mut Rng| (start..start + run).contains(&index) || rng.f64() < hidden_share;
    instance.set_collation(pick(rng, &[Collation::PunctuationFirst, Collation::UnderscoreLast]));
    instance.configure(|settings| {
        settings.log_requests = trace;
        settings.hidden_rows = incidents
            .into_iter()
            .enumerate()
            .filter(|(index, _)| is_hidden(*index, rng))
            .map(|(_, id)| id)
            .collect();
        settings.no_count = pick(rng, &[NoCount::ScannedRows, NoCount::HeaderAbsent, NoCount::Ignored]);
        settings.cost_model = one_in(rng, 3).then(CostModel::default);
        settings.token_life = Duration::from_secs(pick(rng, &[40, 1800]));
        settings.display_zone = zone(rng, instance.now());
        if one_in(rng, 3) {
            settings.query_zone = settings.display_zone.clone();
        }
        if !scenario.polling_only {
            settings.access.insert(
                "sys_audit_delete".into(),
                pick(rng, &[Access::Readable, Access::Hidden, Access::Closed]),
            );
        }
    });
    (scenario, instance)
}

/// Half of these change their clocks, shortly before the simulation or during it.
pub fn zone(rng: &mut Rng, now: i64) -> Zone {
    let offset = pick(rng, &[-8 * HOUR, 0, 2 * HOUR, 5 * HOUR + 2700, 13 * HOUR]);
    let fixed = Zone::fixed(offset);
    if rng.bool() {
        return fixed;
    }
    fixed.changing_at(
        now + rng.i64(-2 * HOUR..HOUR),
        offset + if offset == 0 || rng.bool() { HOUR } else { -HOUR },
    )
}

impl Scenario {
    fn new(rng: &mut Rng, now: i64) -> Self {
        let mut tables = vec!["incident"];
        tables.extend(["sys_user", "kb_knowledge", "change_request"].into_iter().filter(|_| one_in(rng, 3)));
        let mut config =
            json!({"instance_url": URL, "enabled_objects": tables, "hold_back": pick(rng, &["0s", "60s"])});
        if !one_in(rng, 5) {
            config["page_size"] = pick(rng, &[1, 2, 3, 5, 10, 25]).into();
        }
        let since =
            pick(rng, &[Since::All, Since::All, Since::At(now - 72 * HOUR), Since::At(now - 2 * HOUR)]);
        Self {
            tables,
            config,
            since,
            lanes: pick(rng, &[1, 2, 4, 8]),
            oauth: one_in(rng, 4),
            polling_only: rng.bool(),
        }
    }
}
