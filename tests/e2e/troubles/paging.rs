//! Rows that are hidden, tied, moving or oddly keyed.

use super::*;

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
fn a_query_acl_fails_the_sync_by_name_and_loses_nothing() {
    for denial in [Denial::Dropped, Denial::Refused] {
        for rule in ["incident.sys_updated_on", "incident.sys_id", "incident.*"] {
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
fn a_table_that_was_all_hidden_is_backfilled_once_the_role_is_granted() {
    for since in ["all", "40d"] {
        let site = Site::incidents(600, "");
        site.instance.configure(|settings| settings.access.insert("incident".into(), Access::Hidden));
        site.ok("sync");
        site.ok(&format!("sync --since {since}"))
            .says("is hidden; give the account the itil role")
            .says("no history");
        site.instance.configure(|settings| settings.access.clear());
        site.ok("sync");
        site.assert_exact();
    }
}

#[test]
fn a_gateway_that_caps_pages_loses_nothing() {
    let (site, behind) =
        (Site::incidents(0, ""), Instance::new(&Population { incidents: 4000, ..Population::default() }));
    behind.configure(|settings| settings.login_required = false);
    let instance = behind.clone();
    site.instance.set_hook(move |_, call| {
        let mut parameters = call.params.clone();
        let limit = call.param("sysparm_limit").parse().unwrap_or(0).min(300);
        parameters.insert("sysparm_limit".into(), limit.to_string());
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish();
        let request =
            http::Request::get(format!("{}?{query}", call.path)).header("accept", "application/json");
        Some(Fault::Canned(instance.handle(&request.body(Default::default()).unwrap()).response))
    });
    site.ok("sync --since all").says("incidents_collected=4000");
    behind.ids("incident", Order::SysId).iter().for_each(|id| behind.update("incident", id, &[]));
    site.ok("sync --since all").says("incidents_collected=4000");
}

#[test]
fn an_ignored_range_over_ids_of_unknown_order_does_not_loop() {
    let site = Site::incidents(0, "page_size = 3");
    for id in ["_a", "-b", ".c", "~d", "=e", "+f"] {
        site.instance.insert("incident", &[("sys_id", id)]);
    }
    site.instance
        .configure(|settings| settings.range_denials.insert("incident.sys_id".into(), Denial::Dropped));
    site.run("sync --since all").exits(1).says("query ACL");
}

#[test]
fn a_dropped_range_does_not_make_a_gap_look_empty() {
    let site = Site::incidents(100, "");
    site.ok("sync");
    site.instance.configure(|settings| {
        settings.range_denials.insert("incident.sys_updated_on".into(), Denial::Dropped)
    });
    site.run("sync --since all").exits(1).says("query ACL");
    site.instance.configure(|settings| settings.range_denials.clear());
    site.sync_exactly();
}
