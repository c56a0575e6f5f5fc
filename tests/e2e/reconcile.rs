//! `firn reconcile`, and the daily one that a sync runs.

use firn_instance::{Access, Fault};

use crate::site::{HOUR, Site, eventually};

fn counts(table: &str) -> Vec<&str> {
    table.lines().last().unwrap().split_whitespace().collect()
}

#[test]
fn it_fetches_what_is_missing_or_stale_and_removes_what_is_gone_or_hidden() {
    let site = Site::incidents(100, "");
    site.run("reconcile").exits(1).says("run `firn sync` first");
    site.sync_exactly();
    let (long_ago, hidden) = (site.instance.now() - 5 * HOUR, site.incident(2));
    site.instance.update_at("incident", &site.incident(0), &[], long_ago);
    site.instance.delete_unaudited("incident", &site.incident(1));
    site.instance.configure(|settings| settings.hidden_rows.insert(hidden));
    site.instance.insert("incident", &[("sys_updated_on", "")]);
    site.instance.clear_log();
    assert_eq!(counts(&site.ok("reconcile").out), ["incidents", "99", "1", "1", "2"]);
    site.assert_exact();
    let values = site
        .instance
        .log()
        .into_iter()
        .map(|exchange| exchange.rows * exchange.call.param("sysparm_fields").split(',').count());
    assert!(values.sum::<usize>() < 100 * 6);
}

#[test]
fn it_stays_within_the_history_that_was_backfilled() {
    let site = Site::incidents(300, "");
    site.ok("sync --since 2d");
    let events = site.events().len();
    site.ok("reconcile");
    assert_eq!(site.events().len(), events);
}

#[test]
fn it_repairs_a_clone_whose_data_is_behind_the_cursor() {
    let site = Site::incidents(50, "");
    let backup = site.instance.snapshot();
    for index in 0..10 {
        site.instance.update("incident", &site.incident(index), &[("short_description", "After the backup")]);
    }
    site.instance.insert("incident", &[]);
    site.instance.delete("incident", &site.incident(30));
    site.sync_exactly();
    site.instance.restore_snapshot(&backup);
    site.ok("reconcile");
    site.assert_exact();
    assert!(site.copy("incident").values().all(|event| event["title"] != "After the backup"));
}

#[test]
fn a_listing_that_falls_short_removes_nothing() {
    let site = Site::incidents(150, "");
    site.sync_exactly();
    site.instance.set_hook(|_, call| {
        let empty =
            http::Response::builder().header("x-total-count", 0).body(r#"{"result":[]}"#.into()).unwrap();
        (call.param("sysparm_query") == "ORDERBYsys_id").then_some(Fault::Canned(empty))
    });
    assert_eq!(counts(&site.ok("reconcile").out), ["incidents", "0", "0", "0", "0"]);
    site.assert_exact();
}

#[test]
fn when_most_of_a_table_vanishes_nothing_is_removed_until_that_is_confirmed() {
    let site = Site::incidents(40, "");
    site.sync_exactly();
    let set_access =
        |access| site.instance.configure(|settings| settings.access.insert("incident".into(), access));
    set_access(Access::Hidden);
    site.run("reconcile").exits(1).says("40 rows vanished").says("--confirm-removals");
    site.run("sync --since all").exits(1).says("--confirm-removals");
    assert_eq!(site.copy("incident").len(), 40);
    set_access(Access::Readable);
    site.ok("reconcile");
    set_access(Access::Hidden);
    site.ok("reconcile --confirm-removals");
    site.sync_exactly();
}

#[test]
fn it_runs_by_itself_once_a_day_is_up() {
    let site = Site::incidents(30, "");
    site.sync_exactly();
    site.instance.delete_unaudited("incident", &site.incident(0));
    site.instance.configure(|settings| settings.clock_offset = 23 * HOUR);
    assert!(!site.ok("sync").err.contains("reconciled"));
    site.instance.configure(|settings| settings.clock_offset = 25 * HOUR);
    site.sync_exactly().says("reconciled incidents");

    site.configure("poll_interval = '200ms'\nreconcile_interval = '2s'", "enabled_objects = 'incidents'");
    let sync = site.spawn("sync --follow");
    eventually(|| sync.output().contains("covered:"));
    site.instance.delete_unaudited("incident", &site.incident(0));
    eventually(|| sync.output().contains("stale=0 removed=1"));
    site.assert_exact();
}

#[test]
fn a_full_one_finds_changes_that_leave_the_version_alone() {
    let site = Site::incidents(20, "");
    site.sync_exactly();
    site.instance.update_silently("incident", &site.incident(0), &[("short_description", "Unstamped")]);
    site.ok("reconcile").says("incidents_collected=0");
    site.ok("reconcile --full").says("incidents_collected=1");
    assert_eq!(site.copy("incident")[&site.incident(0)]["title"], "Unstamped");
}

#[test]
fn rows_that_appear_do_not_excuse_those_that_vanish() {
    let site = Site::incidents(20, "");
    site.sync_exactly();
    for id in site.instance.readable_ids("incident") {
        site.instance.delete_unaudited("incident", &id);
        site.instance.insert("incident", &[("sys_updated_on", "2020-01-01 00:00:00")]);
    }
    site.run("reconcile").exits(1).says("20 rows vanished");
}
