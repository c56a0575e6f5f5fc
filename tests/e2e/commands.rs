//! What each command prints, and how it ends.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;
use std::time::Duration;

use firn_instance::{Access, Fault, NoCount, Population};
use serde_json::json;

use crate::site::{Ran, Site, eventually, text};

#[test]
fn the_demo_needs_no_config_and_shows_a_linked_incident() {
    let site = Site::incidents(0, "");
    fs::remove_file(site.path("firn.toml")).unwrap();
    site.ok("demo").says("INC0010001 (Issue)").says("-ASSIGNED_TO->").says("-OPENED->").says("-RELATED_TO->");
}

#[test]
fn a_kept_demo_prints_a_config_that_works() {
    let site = Site::incidents(0, "");
    let mut demo = site.spawn("demo --keep");
    eventually(|| demo.output().contains("instance_url"));
    site.write("firn.toml", demo.output().split_once("That file holds:\n").unwrap().1);
    site.ok("test");
    site.ok("sync").says("incidents_collected=0");
    assert_eq!(demo.signal("INT"), Some(0));
}

#[test]
fn init_writes_a_config_that_loads_users_and_articles_whole() {
    let site = Site::incidents(50, "");
    fs::remove_file(site.path("firn.toml")).unwrap();
    for command in ["test", "sync", "status", "events", "show x", "map a b c", "reconcile"] {
        site.run(command).exits(2).says("firn init");
    }
    site.ok("init");
    site.run("init").exits(2).says("already exists");
    site.run("test").exits(2).says("instance_url: is required");

    let written = fs::read_to_string(site.path("firn.toml")).unwrap();
    let edited = written.replace("instance_url = \"\"", &format!("instance_url = \"{}\"", site.server.url()));
    site.write("firn.toml", &edited.replace("# network", "network").replace("ca.pem", "acme.pem"));
    let secret = fs::read_to_string(site.path("secret.json")).unwrap();
    let ran = Ran::from(site.command(&["sync"]).env("SERVICENOW_CREDENTIAL", secret).output().unwrap());
    ran.exits(0).says("users all history, knowledge all history, incidents since 20");
}

#[test]
fn test_names_each_table_that_is_closed_hidden_or_unclear() {
    let site = Site::new(&Population { requests: 0, ..Population::default() }, "");
    site.ok("test").says("the sc_req_item table is empty").says("the incident table is readable");
    for no_count in [NoCount::ScannedRows, NoCount::HeaderAbsent] {
        site.instance.configure(|settings| {
            settings.no_count = no_count;
            settings
                .access
                .extend([("kb_knowledge".into(), Access::Closed), ("incident".into(), Access::Hidden)]);
        });
        (site.run("test").exits(1))
            .says("cannot read the kb_knowledge table (403")
            .says("cannot read the incident table: its rows are hidden")
            .says("the problem table is readable");
    }
    site.instance.configure(|settings| settings.access.clear());
    let uncounted = || Fault::Canned(http::Response::new(r#"{"result":[]}"#.into()));
    site.instance.set_hook(move |_, call| (call.table.as_deref() == Some("incident")).then(uncounted));
    site.ok("test").says("the incident table is empty or hidden");
}

#[test]
fn status_shows_counts_coverage_and_the_last_error() {
    let site = Site::incidents(30, "");
    site.ok("status").says("never synced");
    assert!(!site.path("firn.db").exists());
    site.ok("sync --since all");
    assert_eq!(fs::metadata(site.path("firn.db")).unwrap().mode() & 0o077, 0);
    site.instance.configure(|settings| settings.access.insert("incident".into(), Access::Closed));
    site.run("sync").exits(1);
    site.ok("status").says("all history").says("last error: cannot read the incident table");
    let incidents = &site.ok("status --json").lines()[0]["streams"][0];
    assert_eq!((&incidents["rows"], &incidents["covered_since"]), (&json!(30), &json!("all")));
    assert!(incidents["lag_seconds"].is_u64() && incidents["cursor"].is_string());
}

#[test]
fn events_resume_after_a_seq_and_end_quietly_when_the_reader_leaves() {
    let site = Site::incidents(2000, "");
    site.ok("sync --since all");
    let tail = site.ok("events --after 1998").lines();
    assert_eq!(tail.iter().map(|event| event["seq"].as_i64().unwrap()).collect::<Vec<_>>(), [1999, 2000]);

    let mut events = site.command(&["events"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(events.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(first.starts_with(r#"{"seq":1,"id":"servicenow:"#), "{first}");
    assert_eq!(Ran::from(events.wait_with_output().unwrap()).exits(0).err, "");
}

#[test]
fn following_delivers_edits_until_a_signal_stops_it() {
    let site = Site::incidents(5, "");
    site.configure("poll_interval = '200ms'", "enabled_objects = 'incidents'");
    for signal in ["INT", "TERM"] {
        let (mut sync, mut events) = (site.spawn("sync --since all --follow"), site.spawn("events --follow"));
        eventually(|| sync.output().contains("incidents_collected="));
        site.run("sync").exits(1).says("already polling");
        site.instance.update(
            "incident",
            &site.incident(0),
            &[("short_description", &format!("Before {signal}"))],
        );
        eventually(|| events.output().contains(&format!("Before {signal}")));
        assert_eq!((sync.signal(signal), events.signal(signal)), (Some(0), Some(0)));
    }
}

#[test]
fn an_interrupted_sync_says_that_it_is_not_complete() {
    let site = Site::incidents(5, "");
    site.instance.push_fault(Fault::Delay(Duration::from_secs(60)));
    let mut sync = site.spawn("sync");
    eventually(|| !site.instance.log().is_empty());
    assert_eq!(sync.signal("INT"), Some(1));
    site.sync_exactly();
}

#[test]
fn map_gives_the_events_that_a_sync_does_from_any_form_of_file() {
    let site = Site::incidents(0, "");
    let row = json!({"sys_id": "a1", "number": "INC1", "sys_mod_count": "3", "sys_updated_on": "2026-03-04 05:06:07"});
    let forms =
        [format!("{:#}", json!({"result": [row]})), format!("\u{feff}[{row}]\r\n"), format!("\n{row}\n\n")];
    for form in forms.iter().chain([&json!({"result": row}).to_string()]) {
        site.write("rows.json", form);
        let events = site.ok("map acme Incident rows.json").lines();
        assert_eq!(events.len(), 1);
        assert!(text(&events[0]["id"]).ends_with(":incident:a1:3:1"));
    }
    site.write("rows.json", &json!([{"number": "INC2"}, row]).to_string());
    assert_eq!(
        site.run("map acme incident rows.json").exits(1).says("row 1: the row has no sys_id").lines().len(),
        1
    );
    site.run("map acme incidnet rows.json").exits(2).says("did you mean");
    site.write(
        "rows.json",
        r#"{"result": [{"sys_id": "a"}, ""], "error": {"message": "Transaction cancelled"}}"#,
    );
    assert_eq!(site.run("map acme incident rows.json").exits(1).says("Transaction cancelled").out, "");
    assert!(site.instance.log().is_empty());
}

#[test]
fn text_from_a_ticket_cannot_steer_the_terminal() {
    let site = Site::incidents(0, "");
    site.instance
        .insert("incident", &[("number", "INC1"), ("short_description", "a\u{1b}[2J\nb\u{202e}\u{9b}")]);
    site.ok("sync");
    site.ok("show inc1").says(r"a\u{1b}[2J\nb\u{202e}\u{9b}");
    site.run("show INC2").exits(1).says("nothing is named");
}
