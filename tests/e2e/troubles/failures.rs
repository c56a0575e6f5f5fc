//! Broken pages, bad rows, outages, rate limits and a full disk.

use super::*;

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

#[test]
fn one_failing_table_is_named_and_stops_no_other() {
    let site = Site::new(&Population::default(), "");
    let failing = Fault::Status { status: 500, retry_after: None };
    site.instance
        .set_hook(move |_, call| (call.table.as_deref() == Some("sys_user")).then(|| failing.clone()));
    site.run("test").exits(1).says("cannot read the sys_user table").says("the incident table is readable");
    site.run("sync --since all").exits(1).says("users: the instance answered 500");
    site.assert_exact();
}
