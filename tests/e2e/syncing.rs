//! What a sync reads, on an instance with no troubles.

use firn_instance::{Population, StampShape, stamp};
use serde_json::json;

use crate::site::{HOUR, Ran, Site, text};

#[test]
fn all_six_kinds_arrive_once() {
    let site = Site::new(&Population::default(), "");
    site.sync_exactly()
        .says("incidents_collected=200 problems_collected=15 changes_collected=30 requests_collected=40");
    for (table, filter) in
        [("sys_user", "active=true"), ("kb_knowledge", "workflow_state=published"), ("sc_req_item", "")]
    {
        let mut expected = site.instance.find(table, filter);
        expected.sort();
        assert_eq!(site.copy(table).into_keys().collect::<Vec<_>>(), expected, "{table}");
    }
    let events = site.events().len();
    site.ok("sync --since all").says("users_collected=0 knowledge_collected=0 incidents_collected=0");
    site.ok("reconcile");
    assert_eq!(site.events().len(), events);
}

#[test]
fn an_event_has_the_documented_shape() {
    let site = Site::incidents(0, "");
    let ada = site.instance.insert("sys_user", &[("name", "Ada Quill"), ("email", "ada@example.com")]);
    let values =
        [("number", "INC1"), ("short_description", "VPN down"), ("description", "No tunnel"), ("state", "2")];
    let id = site.instance.insert("incident", &values);
    site.instance.update_at("incident", &id, &[("assigned_to", &ada), ("priority", "1")], 1_772_600_767);
    site.ok("sync --since all");

    let mut event = site.events().remove(0);
    let properties = event["entity"].as_object_mut().unwrap().remove("properties").unwrap();
    assert_eq!(
        [&properties["subject"], &properties["state"], &properties["priority"]],
        ["VPN down", "In Progress", "1 - Critical"]
    );
    let [ticket, person] = [("incident", &id), ("sys_user", &ada)]
        .map(|(table, id)| format!("servicenow:{}:{table}:{id}", site.server.address()));
    let expected = json!({
        "seq": 1, "id": format!("{ticket}:1:1"), "sensor": "acme", "signal": "incident", "op": "upsert",
        "occurred_at": "2026-03-04T05:06:07Z", "title": "VPN down", "content": "No tunnel",
        "url": format!("{}/incident.do?sys_id={id}", site.server.url()),
        "entity": {"id": ticket, "type": "Issue", "name": "INC1"},
        "related": [{"id": person, "type": "Person", "name": "Ada Quill", "properties": {"email": "ada@example.com"}}],
        "edges": [{"from": person, "type": "ASSIGNED_TO", "to": ticket}],
    });
    assert_eq!(event, expected);
}

#[test]
fn history_defaults_to_three_days_and_a_wider_start_reads_only_the_gap() {
    let site = Site::incidents(3000, "");
    let since = |hours| {
        site.instance
            .find("incident", &format!("sys_updated_on>={}", stamp(site.instance.now() - hours * HOUR)))
            .len()
    };
    // Rows on the very edge move out of a span while the test runs.
    let assert_covers = |hours, before| assert!((since(hours)..=before).contains(&site.events().len()));
    let before = [since(1), since(72), since(240)];

    Ran::from(site.command(&["sync"]).env("SENSOR_BACKFILL_SINCE", "1h").output().unwrap()).exits(0);
    assert_covers(1, before[0]);
    site.ok("sync").says("covered: incidents since 20");
    assert_covers(72, before[1]);
    let held = site.events().len();
    site.instance.clear_log();
    site.ok("sync --since 10d");
    assert_covers(240, before[2]);
    let whole_rows = site
        .instance
        .log()
        .into_iter()
        .filter(|exchange| exchange.call.param("sysparm_fields").contains("description"));
    assert_eq!(whole_rows.map(|exchange| exchange.rows).sum::<usize>(), site.events().len() - held);
    site.sync_exactly().says("covered: incidents all history");
}

#[test]
fn a_first_poll_emits_nothing_and_a_kind_enabled_later_starts_the_same_way() {
    let site = Site::incidents(50, "");
    site.ok("sync --since 0s").says("incidents_collected=0");
    site.configure("", "enabled_objects = 'incidents, problems'");
    site.ok("sync --since 0s").says("problems_collected=0");
    site.instance.insert("problem", &[]);
    site.configure("", "enabled_objects = 'incidents, problems'\ndisabled_signals = 'problem'");
    assert!(!site.ok("sync --since 0s").err.contains("problems"));
    site.configure("", "enabled_objects = 'incidents, problems'\nsince = { incidents = 'all' }");
    site.ok("sync --since 0s").says("incidents_collected=50 problems_collected=1");
}

#[test]
fn young_rows_wait_for_the_hold_back() {
    let site = Site::incidents(0, "");
    site.configure("", "enabled_objects = 'incidents'\nhold_back = '60s'");
    site.instance.insert("incident", &[]);
    site.ok("sync").says("incidents_collected=0");
    site.ok("sync").says("incidents_collected=0");
    site.instance.configure(|settings| settings.clock_offset = 61);
    site.ok("sync").says("incidents_collected=1");
}

#[test]
fn a_busy_table_starves_no_other() {
    let site = Site::new(&Population::empty(), "page_size = 2");
    site.ok("sync");
    for table in ["incident"; 200].into_iter().chain(["problem"]) {
        site.instance.insert(table, &[]);
    }
    site.sync_exactly();
    assert!(site.events().iter().position(|event| event["signal"] == "problem").unwrap() <= 20);
}

#[test]
fn long_text_is_scrubbed_and_then_cut_on_a_character_boundary() {
    let site = Site::incidents(0, "");
    let description = format!("{} password=hunter2-hunter2 {}", "é".repeat(32_760), "é".repeat(100));
    site.instance.insert("incident", &[("description", &description)]);
    site.ok("sync");
    let events = site.events();
    let content = text(&events[0]["content"]);
    assert!((65_533..=65_536).contains(&content.len()) && !content.contains("hunt"), "{}", content.len());
}

#[test]
fn a_quiet_sync_of_one_table_takes_four_requests() {
    let site = Site::incidents(500, "");
    site.sync_exactly();
    assert_eq!(site.requests("sync --since all"), 4);
}

#[test]
fn a_backfill_fills_every_lane_whatever_the_stamps_and_asks_for_no_count() {
    for (stamps, since) in
        [(StampShape::Even, "all"), (StampShape::OneSecond, "2h"), (StampShape::MostlyLastDay, "40d")]
    {
        let site = Site::new(
            &Population { incidents: 6000, stamps, ..Population::empty() },
            "enabled_objects = 'incidents'",
        );
        site.ok(&format!("sync --since {since}"));
        site.assert_exact();
        let log = site.instance.log();
        let pages: Vec<_> = log
            .iter()
            .filter(|exchange| exchange.call.param("sysparm_fields").contains("description"))
            .collect();
        assert!(
            pages.iter().filter(|page| page.rows > 0).count() >= 4 && pages.len() < 20,
            "{} pages",
            pages.len()
        );
        let sample = if since == "all" { 0 } else { 250 };
        assert_eq!(pages.iter().map(|page| page.rows).sum::<usize>(), 6000 + sample);
        assert!(pages.iter().all(|page| page.call.param("sysparm_no_count") == "true"));
    }
}
