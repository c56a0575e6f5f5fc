//! Each trouble does what its name says.

use std::time::Duration;

use firn_instance::{Access, Breakage, CostModel, Denial, Fault, HangUp, Order, RateRule, Zone, stamp};
use serde_json::{Value, json};

use crate::{Fixture, START, header, json, row_count};

#[test]
fn times_follow_the_users_zone_and_formats() {
    let fixture = Fixture::new();
    let id = fixture.instance.insert("incident", &[]);
    let matches_at = |offset| {
        row_count(&fixture.list(&format!("query=sys_id={id}^sys_updated_on={}", stamp(START + offset))))
    };
    fixture.instance.configure(|settings| {
        settings.query_zone = Zone::fixed(3600).changing_at(START - 60, 7200);
        settings.display_zone = Zone::fixed(-7200);
        (settings.date_format, settings.time_format) = ("%d.%m.%Y".into(), "%-I:%M %p".into());
    });
    assert_eq!([0, 7200].map(matches_at), [0, 1]);
    assert_eq!(
        fixture.instance.display_value("incident", &id, "sys_updated_on").unwrap(),
        "29.02.2024 1:09 PM"
    );
}

#[test]
fn a_poisoned_row_breaks_only_pages_that_show_its_content() {
    let fixture = Fixture::new();
    let id = &fixture.instance.ids("incident", Order::SysId)[2];
    let poisoned = |breakage| {
        fixture.instance.configure(|settings| settings.poisoned_rows.insert(id.clone(), breakage));
        fixture.list("fields=number")
    };
    let stray = json(&poisoned(Breakage::StrayString));
    assert_eq!((&stray["result"][2], &stray["status"]), (&json!(""), &json!("failure")));
    assert!(serde_json::from_slice::<Value>(poisoned(Breakage::CutOff).response.body()).is_err());
    assert_eq!(poisoned(Breakage::HangUp).hang_up, Some(HangUp::MidBody));
    assert_eq!(poisoned(Breakage::Cancelled500).response.status(), 500);
    assert_eq!(row_count(&fixture.list("fields=number&limit=2")), 2);
    assert_eq!(row_count(&fixture.list("fields=sys_id,sys_updated_on")), 10);
}

#[test]
fn acls_hide_fields_and_tables_and_deny_ranges() {
    let fixture = Fixture::new();
    let instance = &fixture.instance;
    instance.configure(|settings| settings.hidden_fields.extend(["task.number".into(), "sys_user.*".into()]));
    assert_eq!(json(&fixture.list("fields=number,caller_id.email"))["result"][0], json!({}));

    let in_the_future = || fixture.list("query=sys_updated_on>2030-01-01 00:00:00");
    instance.configure(|settings| settings.range_denials.insert("*.sys_updated_on".into(), Denial::Dropped));
    assert_eq!(row_count(&in_the_future()), 10);
    instance.configure(|settings| settings.range_denials.insert("*.sys_updated_on".into(), Denial::Refused));
    assert_eq!(in_the_future().response.status(), 403);

    instance.configure(|settings| settings.access.insert("task".into(), Access::Hidden));
    assert_eq!(row_count(&fixture.list("")), 0);
    instance.configure(|settings| settings.access.insert("incident".into(), Access::Closed));
    assert_eq!(fixture.list("").response.status(), 403);
}

#[test]
fn the_hook_can_change_rows_and_faults_are_used_once() {
    let fixture = Fixture::new();
    fixture.instance.set_hook(|instance, _| {
        instance.insert("incident", &[]);
        instance.clear_hook();
        Some(Fault::Accepted)
    });
    fixture.instance.push_fault(Fault::Status { status: 503, retry_after: Some(7) });
    let replies = [(); 3].map(|()| fixture.list(""));
    assert_eq!(header(&replies[1], "retry-after"), Some("7"));
    let log = Vec::from_iter(fixture.instance.log().iter().map(|entry| (entry.status, entry.rows)));
    assert_eq!(log, [(202, 0), (503, 0), (200, 11)]);
    assert_eq!(fixture.instance.peak_concurrency(), 3);
}

#[test]
fn a_rate_rule_refuses_until_its_reset() {
    let fixture = Fixture::new();
    fixture
        .instance
        .configure(|settings| settings.rate_rule = Some(RateRule { limit: 1, resets_at: START + 3000 }));
    assert_eq!(header(&fixture.list(""), "x-ratelimit-limit"), Some("1"));
    assert_eq!(header(&fixture.list(""), "retry-after"), Some("3000"));
    fixture.wait(3000);
    let reply = fixture.list("");
    assert_eq!(
        (row_count(&reply), header(&reply, "x-ratelimit-reset")),
        (10, Some(&*(START + 6600).to_string()))
    );
}

#[test]
fn the_cost_model_charges_queues_and_cancels() {
    let fixture = Fixture::new();
    let model = CostModel { concurrency: 2, queue: 1, ..CostModel::default() };
    fixture.instance.configure(|settings| settings.cost_model = Some(model));
    let replies = [(); 4].map(|()| fixture.list("fields=sys_id,number&no_count=true"));
    let cost = Duration::from_micros(600_000 + 20 * 63);
    assert_eq!(replies.each_ref().map(|reply| reply.delay), [cost, cost, 2 * cost, Duration::ZERO]);
    assert_eq!(replies[3].response.status(), 429);

    fixture.wait(2);
    let slow = CostModel { per_value: Duration::from_secs(10), ..model };
    fixture.instance.configure(|settings| settings.cost_model = Some(slow));
    let cancelled = fixture.list("fields=sys_id");
    assert_eq!((cancelled.delay, &json(&cancelled)["result"][5]), (Duration::from_secs(60), &json!("")));
}
