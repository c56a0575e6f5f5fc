//! Deletes, retirements and restores.

use std::time::Duration;

use firn_instance::{Access, Fault, Population, stamp};

use crate::site::{HOUR, Site, eventually};

#[test]
fn a_delete_removes_the_entity_its_edges_and_its_decision() {
    let site = Site::new(&Population::empty(), "");
    let change = site.instance.insert("change_request", &[("number", "CHG1"), ("approval", "approved")]);
    site.instance.insert("incident", &[("number", "INC1"), ("rfc", &change)]);
    let major = site.instance.insert("u_major_incident", &[("number", "INC2")]);
    site.ok("sync");
    site.instance.delete("change_request", &change);
    site.instance.delete_at("incident", &major, site.instance.now() - 600);
    site.instance.delete("incident", &site.instance.insert("incident", &[]));
    site.ok("sync").says("removed=2");

    let deleted: Vec<_> = site.events().into_iter().filter(|event| event["op"] == "delete").collect();
    assert_eq!(deleted.iter().map(|event| &event["entity"]["name"]).collect::<Vec<_>>(), ["INC2", "CHG1"]);
    assert!(["CHG1", "CHG1 change approval", "INC2"].iter().all(|name| site.show(name).is_empty()));
    assert!(site.edges("INC1").is_empty());
}

#[test]
fn an_account_without_the_delete_log_syncs_and_is_told_about_deletes() {
    for access in [Access::Hidden, Access::Closed] {
        let site = Site::incidents(20, "");
        site.instance.configure(|settings| settings.access.insert("sys_audit_delete".into(), access));
        site.sync_exactly();
        site.instance.delete("incident", &site.incident(0));
        site.ok("test").says("deletes will wait for reconciliation");
        site.ok("sync").says("removed=0");
        site.ok("reconcile");
        site.assert_exact();
    }
}

#[test]
fn each_article_has_one_live_version_until_it_is_retired_or_expires() {
    let site = Site::new(&Population::empty(), "");
    let article = |number, state, valid_to| {
        site.instance
            .insert("kb_knowledge", &[("number", number), ("workflow_state", state), ("valid_to", valid_to)])
    };
    let tomorrow = stamp(site.instance.now() + 24 * HOUR);
    let (first, retiring) =
        (article("KB1", "published", "2100-01-01"), article("KB2", "published", "2100-01-01"));
    let second = article("KB1", "draft", "2100-01-01");
    article("KB3", "published", &tomorrow[..10]);
    article("KB4", "published", "2001-01-01");
    site.ok("sync").says("knowledge_collected=3");

    site.instance.update("kb_knowledge", &second, &[("workflow_state", "published")]);
    site.instance.update("kb_knowledge", &first, &[("workflow_state", "outdated")]);
    site.instance.update("kb_knowledge", &retiring, &[("workflow_state", "retired")]);
    site.ok("sync");
    assert_eq!(["KB1", "KB2", "KB3", "KB4"].map(|number| site.show(number).len()), [1, 0, 1, 0]);
    site.configure("reconcile_interval = '1y'", "");
    site.instance.configure(|settings| settings.clock_offset = 48 * HOUR);
    site.ok("sync");
    assert_eq!(site.copy("kb_knowledge").into_keys().collect::<Vec<_>>(), [second]);
}

#[test]
fn a_known_user_stays_when_deactivated_and_an_unknown_one_emits_nothing() {
    let site = Site::new(&Population::empty(), "");
    let ada = site.instance.insert("sys_user", &[("name", "Ada")]);
    site.instance.insert("sys_user", &[("name", "Bo"), ("active", "false")]);
    site.ok("sync");
    site.instance.update("sys_user", &ada, &[("active", "false")]);
    site.ok("sync");
    site.ok("reconcile");
    assert_eq!(site.show("Ada")[0]["entity"]["properties"]["active"], false);
    assert_eq!((site.show("Bo").len(), site.events().len()), (0, 2));
}

#[test]
fn a_restored_row_comes_back_under_a_fresh_event_id() {
    let site = Site::incidents(10, "");
    site.sync_exactly();
    let row = site.instance.delete("incident", &site.incident(0));
    site.sync_exactly();
    site.instance.restore(&row);
    site.ok("reconcile");
    site.sync_exactly();
    assert_eq!(site.events().len(), 12);
}

#[test]
fn a_slow_read_does_not_resurrect_a_deleted_row() {
    let site = Site::incidents(10, "");
    site.configure("poll_interval = '100ms'", "enabled_objects = 'incidents'");
    let (known, unknown) = (site.incident(0), site.incident(1));
    site.ok("sync --since 0s");
    site.instance.update("incident", &known, &[]);
    site.ok("sync --since 0s");
    // The backfill will read this row as it was, with a version that the copy has not seen.
    site.instance.update_at("incident", &known, &[], site.instance.now() - 2 * HOUR);

    let is_backfill = |call: &firn_instance::Call| call.param("sysparm_query").contains("ISEMPTY");
    site.instance.set_hook(move |_, call| is_backfill(call).then_some(Fault::Delay(Duration::from_secs(3))));
    let sync = site.spawn("sync --since all");
    eventually(|| site.instance.log().iter().any(|exchange| is_backfill(&exchange.call)));
    site.instance.delete("incident", &known);
    site.instance.delete("incident", &unknown);
    eventually(|| sync.output().contains("covered:"));
    site.assert_exact();
    let of_known = site.events().into_iter().filter(|event| event["id"].as_str().unwrap().contains(&known));
    assert_eq!(of_known.map(|event| event["op"].clone()).collect::<Vec<_>>(), ["upsert", "delete"]);
}
