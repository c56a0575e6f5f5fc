//! Each way in which an instance makes a reader lose rows.

use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use firn_instance::{
    Breakage, Denial, Fault, HangUp, Instance, Interstitial, NoCount, Order, Population, RateRule,
    StampShape, Zone, stamp,
};

use crate::site::{FIRN, HOUR, Ran, Site, eventually, text};

const ONLY_INCIDENTS: &str = "enabled_objects = 'incidents'";
const NO_COUNTS: [NoCount; 3] = [NoCount::ScannedRows, NoCount::HeaderAbsent, NoCount::Ignored];

fn edit_all(site: &Site) {
    let now = site.instance.now();
    site.instance
        .ids("incident", Order::SysId)
        .iter()
        .for_each(|id| site.instance.update_at("incident", id, &[], now));
}

#[test]
fn rows_hidden_in_each_page_hide_no_others() {
    for no_count in NO_COUNTS {
        let site = Site::incidents(600, "page_size = 25");
        let hidden = site
            .instance
            .ids("incident", Order::SysId)
            .into_iter()
            .enumerate()
            .filter(|(index, _)| index % 40 > 2);
        site.instance.configure(|settings| {
            (settings.no_count, settings.hidden_rows) = (no_count, hidden.map(|(_, id)| id).collect())
        });
        site.sync_exactly();
        edit_all(&site);
        site.sync_exactly();
    }
}

#[test]
fn a_run_of_12_000_hidden_rows_is_passed() {
    for no_count in NO_COUNTS {
        let site = Site::incidents(12_300, "");
        site.configure("max_in_flight = 1", ONLY_INCIDENTS);
        let run = site.instance.ids("incident", Order::SysId).into_iter().skip(100).take(12_000);
        site.instance
            .configure(|settings| (settings.no_count, settings.hidden_rows) = (no_count, run.collect()));
        site.sync_exactly();
        edit_all(&site);
        site.sync_exactly();
        assert_eq!(site.events().len(), 600);
    }
}

#[test]
fn fifty_thousand_rows_in_one_second_arrive_once_across_kills() {
    let site = Site::new(
        &Population { incidents: 50_000, stamps: StampShape::OneSecond, ..Population::empty() },
        ONLY_INCIDENTS,
    );
    let rows_served = || site.instance.log().iter().map(|exchange| exchange.rows).sum::<usize>();
    let sync_with_kills = |kills: &[usize]| {
        for rows in kills {
            site.instance.clear_log();
            let mut sync = site.spawn("sync");
            eventually(|| rows_served() >= *rows);
            sync.signal("KILL");
        }
        site.ok("sync");
    };
    sync_with_kills(&[1, 600, 6000, 15_000]);
    edit_all(&site);
    sync_with_kills(&[12_000]);
    site.assert_exact();
    assert_eq!(site.ok("events --after 99999").lines().len(), 1);
}

#[test]
fn edits_inserts_and_deletes_between_pages_end_in_last_versions() {
    let site = Site::incidents(400, "page_size = 10");
    let mut changes = 0..30;
    site.instance.set_hook(move |instance, call| {
        if let Some(change) =
            call.param("sysparm_query").contains("sys_id>").then(|| changes.next()).flatten()
        {
            let ids = instance.ids("incident", Order::SysId);
            instance.update("incident", &ids[change * 13], &[]);
            instance.delete("incident", &ids[390 - change * 11]);
            instance.insert("incident", &[]);
        }
        None
    });
    site.ok("sync --since all");
    site.instance.clear_hook();
    site.sync_exactly();
}

#[test]
fn a_commit_fifteen_minutes_after_its_stamp_is_found_however_late_the_next_sync() {
    let site = Site::incidents(20, "");
    site.sync_exactly();
    let stamped = site.instance.now() - 15 * 60;
    site.instance.insert("incident", &[("sys_updated_on", &stamp(stamped))]);
    site.instance.update_at("incident", &site.incident(0), &[], stamped);
    site.instance.configure(|settings| settings.clock_offset = 10 * HOUR);
    assert!(!site.sync_exactly().err.contains("reconciled"));
}

#[test]
fn polls_do_not_reread_a_bulk_update() {
    let site = Site::incidents(300, "");
    site.configure("poll_interval = '300ms'", ONLY_INCIDENTS);
    let sync = site.spawn("sync --since all --follow");
    let wait_for_polls = |polls| {
        let before = sync.output().lines().count();
        eventually(|| sync.output().lines().count() >= before + polls);
    };
    wait_for_polls(2);
    edit_all(&site);
    let edited_at = site.instance.now();
    eventually(|| site.instance.now() > edited_at + 3);
    wait_for_polls(2);
    site.instance.clear_log();
    wait_for_polls(3);
    let log = site.instance.log();
    let requests =
        |table| log.iter().filter(|exchange| exchange.call.table.as_deref() == Some(table)).count();
    assert!(
        log.iter().all(|exchange| exchange.rows == 0)
            && requests("incident").abs_diff(requests("sys_audit_delete")) <= 1
    );
    site.assert_exact();
}

#[test]
fn empty_stamps_future_stamps_and_odd_ids_are_delivered() {
    let site = Site::incidents(30, "page_size = 2");
    let future = stamp(site.instance.now() + 9000 * HOUR);
    for sys_id in [
        "global",
        "Default view",
        "__ENC__aa=",
        "glide.maint",
        "a,b",
        "x^ORactive=true",
        "javascript:1",
        "ZZ",
    ] {
        site.instance.insert("incident", &[("sys_id", sys_id)]);
    }
    for stamped in ["", "", "", &future, &future, &future] {
        site.instance.insert("incident", &[("sys_updated_on", stamped)]);
    }
    site.ok("sync --since 1y").says("incidents_collected=41");
    site.sync_exactly();
    site.instance.insert("incident", &[("sys_updated_on", &future)]);
    edit_all(&site);
    site.instance.insert("incident", &[("sys_updated_on", &future)]);
    site.sync_exactly();
    assert!(
        site.instance
            .log()
            .iter()
            .all(|exchange| !exchange.call.param("sysparm_query").contains("javascript"))
    );
}

#[test]
fn the_instances_clock_and_zone_are_measured() {
    for (skew, offset) in [(5 * HOUR, 0), (-7 * HOUR, -8 * HOUR), (0, 5 * HOUR + 2700), (0, 14 * HOUR)] {
        let clock =
            move || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64 + skew * 1000;
        let site = Site::around(Instance::with_clock(&Population::default(), clock), "page_size = 7");
        site.instance.configure(|settings| {
            (settings.query_zone, settings.display_zone) = (Zone::fixed(offset), Zone::fixed(2 * HOUR));
            (settings.date_format, settings.time_format) = ("%d.%m.%Y".into(), "%-I:%M %p".into());
        });
        let since = stamp(site.instance.now() - 100 * HOUR);
        site.ok(&format!("sync --since {}", since.replace(' ', "T")));
        assert_eq!(
            site.copy("incident").len(),
            site.instance.find("incident", &format!("sys_updated_on>={since}")).len()
        );
        assert!(!site.ok("test").out.contains("GMT"));
        site.sync_exactly();
        edit_all(&site);
        site.sync_exactly();
        site.instance.configure(|settings| settings.query_zone = Zone::fixed(-3 * HOUR));
        edit_all(&site);
        site.sync_exactly();
    }
}

#[test]
fn a_cancelled_page_is_discarded_and_asked_for_smaller() {
    for breakage in [Breakage::StrayString, Breakage::CutOff, Breakage::Cancelled500] {
        let site = Site::incidents(900, "");
        site.instance.configure(|settings| settings.break_pages_over = Some((70, breakage)));
        site.sync_exactly();
        site.ok("reconcile");
        assert_eq!(site.events().len(), 900);
    }
}

#[test]
fn a_row_that_breaks_its_page_is_set_aside_and_tried_again() {
    for breakage in [Breakage::StrayString, Breakage::CutOff, Breakage::Plain500, Breakage::HangUp] {
        let site = Site::incidents(300, "");
        let bad = site.incident(137);
        site.instance.configure(|settings| settings.poisoned_rows.insert(bad.clone(), breakage));
        site.run("sync --since all").exits(1).says(&format!("row {bad} is set aside"));
        assert_eq!(site.events().len(), 299);
        site.ok("status").says(&bad);
        site.run("sync").exits(1);
        site.instance.configure(|settings| settings.poisoned_rows.clear());
        site.sync_exactly();
    }
}

#[test]
fn a_row_over_the_response_cap_is_set_aside_however_well_it_compresses() {
    let site = Site::incidents(20, "");
    site.configure(
        "network = { allow_private = true, ca_file = 'acme.pem', max_response_bytes = 1000000 }",
        ONLY_INCIDENTS,
    );
    site.instance.configure(|settings| settings.gzip = true);
    let huge = site.instance.insert("incident", &[("description", &"a ".repeat(300_000))]);
    site.run("sync --since all").exits(1).says(&huge).says("larger than 1000000 bytes");
    assert_eq!(site.events().len(), 20);
}

#[test]
fn a_query_acl_fails_the_sync_by_name_and_loses_nothing() {
    for denial in [Denial::Dropped, Denial::Refused] {
        for rule in ["incident.sys_updated_on", "incident.*"] {
            let site = Site::incidents(100, "page_size = 10");
            site.instance.configure(|settings| settings.range_denials.insert(rule.into(), denial));
            site.run("sync").exits(1).says("query ACL");
            assert!(site.instance.log().len() < 40);
            site.run("test").exits(1).says("query_range");
            site.instance.configure(|settings| settings.range_denials.clear());
            site.sync_exactly();
        }
    }
}

#[test]
fn hidden_fields_are_named_once_and_the_rest_is_mapped() {
    let site = Site::incidents(100, "page_size = 10");
    let blank: Vec<_> = (20..45).map(|index| site.incident(index)).collect();
    site.instance.configure(|settings| {
        settings.hidden_fields.extend(["incident.description".into(), "incident.rfc".into()]);
        settings.blank_rows.extend(blank);
    });
    let ran =
        site.ok("sync --since all").says("come without description, rfc").says("incidents_collected=75");
    assert_eq!((ran.err.matches("description").count(), ran.err.matches("every field").count()), (1, 1));
    site.ok("test").says("come without description, rfc");
}

#[test]
fn answers_that_hold_nothing_are_retried() {
    let site = Site::incidents(60, "page_size = 5");
    let status = |status| Fault::Status { status, retry_after: None };
    let mut faults =
        vec![Fault::Accepted, Fault::Null, Fault::BareArray, status(500), status(502), status(503)];
    faults.extend([HangUp::BeforeHead, HangUp::MidBody].map(Fault::HangUp));
    let mut requests = 0;
    site.instance.set_hook(move |_, _| {
        requests += 1;
        (requests % 3 == 0).then(|| faults.pop()).flatten()
    });
    site.sync_exactly();
    assert!(site.instance.log().len() >= 24);
}

#[test]
fn a_web_page_is_never_an_empty_table() {
    for (page, name) in [(Interstitial::Hibernation, "hibernating"), (Interstitial::Login, "login page")] {
        let site = Site::incidents(10, "");
        site.sync_exactly();
        site.instance.configure(|settings| settings.interstitial = Some(page));
        for command in ["test", "sync", "reconcile"] {
            site.run(command).exits(1).says(name);
        }
        site.assert_exact();
    }
}

#[test]
fn an_hourly_limit_is_never_overdrawn_and_progress_survives_it() {
    let site = Site::incidents(700, "page_size = 1");
    let rule = RateRule { limit: 500, resets_at: site.instance.now() + 50 * 60 };
    site.instance.configure(|settings| settings.rate_rule = Some(rule));
    site.run("sync --since all").exits(1).says("try again in 50 minutes");
    assert!(site.instance.log().iter().all(|exchange| exchange.status == 200));
    assert!(site.events().len() > 450);
    site.ok("status").says("asked for a pause");
    assert_eq!(site.requests("sync --since all"), 1);
    let follow = site.spawn("sync --follow");
    eventually(|| follow.output().contains("as the source asked"));
    drop(follow);
    site.instance.configure(|settings| settings.clock_offset = 50 * 60);
    site.sync_exactly();
}

#[test]
fn a_full_disk_loses_nothing() {
    let site = Site::incidents(3000, "page_size = 100");
    site.ok("test");
    // Writes past a file-size limit fail as they do on a full disk.
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 3000; exec \"$0\" sync --since all", FIRN])
        .current_dir(&site.folder);
    Ran::from(limited.output().unwrap()).exits(1).says("free some space");
    assert!((1..3000).contains(&site.events().len()));
    site.sync_exactly();
    assert_eq!(site.events().len(), 3000);
    assert!(site.edges("INC0010001").len() >= 3);
}

#[test]
fn hostile_article_html_still_gives_its_text() {
    let site = Site::new(&Population::empty(), "");
    let nested = format!("{}Deep text{}", "<div><table><tr><td>".repeat(7500), "</div>".repeat(100));
    let pictured =
        format!("<img src=\"data:image/png;base64,{}\"><p>After the picture</p>", "QUJD".repeat(2_000_000));
    for html in [&nested, &pictured] {
        site.instance.insert("kb_knowledge", &[("workflow_state", "published"), ("text", html)]);
    }
    site.ok("sync");
    let mut contents: Vec<_> = site.events().iter().map(|event| text(&event["content"]).to_owned()).collect();
    contents.sort();
    assert_eq!(contents, ["After the picture", "Deep text"]);
}

#[test]
fn a_row_that_stops_the_component_spoils_only_itself() {
    let site = Site::incidents(20, "");
    site.configure("limits = { memory = 8000000 }", ONLY_INCIDENTS);
    let huge = site.instance.insert("incident", &[("description", &"a ".repeat(2_500_000))]);
    site.run("sync --since all").exits(1).says(&format!("row {huge} is set aside"));
    assert_eq!(site.events().len(), 20);
}
