//! Other people's components: loading, pinning, inspecting and the conformance suite.

use std::fs;

use firn_instance::{Fault, PASSWORD, Population};
use firn_test_guests::{EXAMPLE, ROGUE};
use serde_json::json;

use crate::site::Site;

const CHECKS: [&str; 9] = [
    "imports",
    "config-errors",
    "connection",
    "events",
    "stable-ids",
    "resume",
    "quiet-poll",
    "map-row",
    "fetch",
];

fn outcomes(report: &str) -> Vec<(&str, &str)> {
    let words = report.lines().skip(1).map(|line| line.split_whitespace().collect::<Vec<_>>());
    words.map(|words| (words[1], words[0])).collect()
}

/// The guide's sensor, on a feed of seven notes that serves three at a time.
fn notes(host: &str) -> Site {
    let site = Site::new(&Population::empty(), "");
    site.instance.set_hook(|_, call| {
        let changes = (call.param("after").parse::<u64>().unwrap() + 1..=7).take(3);
        let notes: Vec<_> = changes
            .map(|change| json!({"id": format!("n{change}"), "change": change, "text": "pwd=hunter2"}))
            .collect();
        Some(Fault::Canned(http::Response::new(json!(notes).to_string().into())))
    });
    site.write("notes.wasm", EXAMPLE);
    site.configure(
        &format!("sensor_type = 'notes.wasm'\n{host}"),
        &format!("url = '{}/notes'", site.server.url()),
    );
    site
}

#[test]
fn the_servicenow_sensor_conforms_and_its_recording_replays_offline() {
    let site = Site::new(&Population { incidents: 1500, ..Population::default() }, "");
    let live = site.ok("plugin check acme --record tape.json").out;
    assert_eq!(outcomes(&live), CHECKS.map(|check| (check, "ok")));
    let tape = fs::read_to_string(site.path("tape.json")).unwrap();
    let token = site.instance.log()[0].call.header("authorization").replace("Basic ", "");
    assert!([&token, PASSWORD, "JSESSIONID"].iter().all(|secret| !tape.contains(secret)));

    fs::remove_file(site.path("secret.json")).unwrap();
    site.instance.clear_log();
    assert_eq!(site.ok("plugin check acme --replay tape.json").out, live);
    site.configure("", "page_size = 7");
    site.run("plugin check acme --replay tape.json").exits(1).says("the tape has no answer");
    site.run("plugin check acme --replay firn.toml").exits(2).says("not a recording");
    assert!(site.instance.log().is_empty());
}

#[test]
fn the_guides_sensor_conforms_and_syncs() {
    let site = notes("credential = 'none'");
    assert_eq!(outcomes(&site.ok("plugin check acme").out), CHECKS.map(|check| (check, "ok")));
    site.ok("sync").says("notes_collected=7");
    site.ok("sync").says("notes_collected=0");
    assert_eq!((site.show("n7").len(), &site.events()[0]["content"]), (1, &json!("pwd=[REDACTED]")));
}

#[test]
fn the_suite_catches_a_sensor_that_does_not_conform() {
    let site = Site::new(&Population::empty(), "");
    let mut requests = 0;
    site.instance.set_hook(move |_, _| {
        requests += 1;
        Some(Fault::Canned(
            http::Response::builder().header("x-request-number", requests).body("[{}]".into()).unwrap(),
        ))
    });
    site.write("rogue.wasm", ROGUE);
    site.configure(
        "sensor_type = 'rogue.wasm'",
        &format!("trick = 'unstable'\nurl = '{}'", site.server.url()),
    );
    let report = site.run("plugin check acme").exits(1).out;
    let failed =
        outcomes(&report).into_iter().filter(|(_, outcome)| *outcome == "failure").map(|(check, _)| check);
    assert_eq!(
        failed.collect::<Vec<_>>(),
        ["config-errors", "stable-ids", "resume", "quiet-poll", "map-row"]
    );
}

#[test]
fn a_component_can_be_pinned_to_the_digest_that_inspect_prints() {
    let digest = firn_sandbox::digest(EXAMPLE);
    let site = notes(&format!("sha256 = '{}'", digest.to_uppercase()));
    site.ok("plugin inspect notes.wasm")
        .says("firn:ingest/sensor")
        .says("firn:ingest/http@0.1.0")
        .says(&digest);
    site.ok("test");
    site.write("notes.wasm", ROGUE);
    site.run("sync").exits(2).says("not the pinned");
}

#[test]
fn a_file_that_is_no_sensor_of_this_contract_is_refused_with_the_reason() {
    let renamed = |from: &[u8], to: &[u8]| {
        let mut component = EXAMPLE.to_vec();
        for at in (0..component.len()).filter(|at| EXAMPLE[*at..].starts_with(from)) {
            component[at..at + to.len()].copy_from_slice(to);
        }
        component
    };
    let site = notes("");
    for (file, reason) in [
        (b"#!/bin/sh".to_vec(), "not a WebAssembly component"),
        (b"\0asm\x01\0\0\0".to_vec(), "a core module"),
        (b"\0asm\x0d\0\x01\0".to_vec(), "does not export firn:ingest/sensing"),
        (EXAMPLE[..5000].to_vec(), "not a valid component"),
        (renamed(b"@0.1.0", b"@0.9.0"), "built for firn:ingest@0.9.0, and this host runs firn:ingest@0.1.0"),
        (renamed(b"firn:ingest/http", b"wasi:socket/http"), "imports wasi:socket/http"),
    ] {
        site.write("notes.wasm", &file);
        site.run("plugin inspect notes.wasm").exits(2).says(reason);
        site.run("sync").exits(2).says(reason);
    }
    site.run("plugin inspect missing.wasm").exits(2).says("missing.wasm");
}
