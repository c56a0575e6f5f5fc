//! Basic and OAuth, lock-outs, and where secrets must not appear.

use std::fs;

use firn_instance::{
    CLIENT_ID, CLIENT_SECRET, Fault, Interstitial, PASSWORD, Population, USERNAME, fake_secrets,
};
use serde_json::json;

use crate::site::{Site, eventually};

fn use_oauth(site: &Site, secret: &str) {
    site.write("secret.json", &json!({"client_id": CLIENT_ID, "client_secret": secret}).to_string());
}

fn use_password(site: &Site, password: &str) {
    site.write("secret.json", &json!({"username": USERNAME, "password": password}).to_string());
}

#[test]
fn one_token_serves_a_sync_and_is_renewed_if_revoked() {
    let site = Site::new(&Population::default(), "page_size = 20");
    use_oauth(&site, CLIENT_SECRET);
    let mut requests = 0;
    site.instance.set_hook(move |instance, _| {
        requests += 1;
        (requests == 20).then(|| instance.revoke_tokens());
        None
    });
    site.sync_exactly();
    assert_eq!(site.instance.tokens_minted(), 2);
}

#[test]
fn a_wrong_secret_costs_one_login_however_many_tables_and_sensors() {
    let site = Site::new(&Population::default(), "");
    site.write(
        "firn.toml",
        &(site.sensor("acme", &site.server, "", "") + &site.sensor("acme2", &site.server, "", "")),
    );
    use_password(&site, "wrong");
    site.run("test").exits(1).says("authentication failed");
    assert_eq!(site.instance.failed_logins(), 1);
    site.run("sync").exits(1).says("authentication failed");
    assert_eq!(site.instance.failed_logins(), 2);
    use_oauth(&site, "wrong");
    site.run("sync").exits(1).says("check client_id and client_secret");
    assert_eq!(site.instance.failed_logins(), 3);
}

#[test]
fn polling_tries_a_refused_password_once_and_resumes_when_it_changes() {
    let site = Site::new(&Population::default(), "");
    site.configure("poll_interval = '2s'", "");
    let sync = site.spawn("sync --follow");
    let polls = || sync.output().matches("incidents_collected").count();
    eventually(|| polls() > 0);
    // Changing it during the first request of a poll leaves no other in flight.
    let mut last_request = site.instance.log().last().unwrap().call.at_ms;
    site.instance.set_hook(move |instance, call| {
        if call.at_ms - std::mem::replace(&mut last_request, call.at_ms) > 1000 {
            instance.configure(|settings| settings.password = "rotated".into());
        }
        None
    });
    eventually(|| sync.output().contains("authentication failed"));
    let failed_at = polls();
    eventually(|| polls() > failed_at + 1);
    assert_eq!(site.instance.failed_logins(), 1);

    use_password(&site, "rotated");
    site.instance.insert("incident", &[("number", "INC1")]);
    eventually(|| !site.show("INC1").is_empty());
}

#[test]
fn a_sleeping_instance_is_named_through_the_token_endpoint_too() {
    let site = Site::incidents(1, "");
    use_oauth(&site, CLIENT_SECRET);
    site.instance.configure(|settings| settings.interstitial = Some(Interstitial::Hibernation));
    site.run("sync").exits(1).says("Hibernating");
}

#[test]
fn no_secret_reaches_the_store_or_the_log() {
    let site = Site::new(&Population::default(), "");
    let pasted = fake_secrets().iter().map(|secret| format!("password: {secret}\n")).collect::<String>();
    site.instance
        .insert("incident", &[("short_description", &pasted), ("description", &format!("I use {PASSWORD}"))]);
    site.instance.insert(
        "change_request",
        &[("approval", "approved"), ("cab_recommendation", &pasted), ("close_notes", &pasted)],
    );
    site.instance.insert(
        "kb_knowledge",
        &[("workflow_state", "published"), ("text", "<b>Password:</b> <i>Xy7-hunter</i>")],
    );
    let mut seen = site.ok("sync --since all -v").err;
    site.instance.set_hook(|_, call| {
        let echo =
            json!({"error": {"message": call.header("authorization").replace("Basic ", "")}}).to_string();
        Some(Fault::Canned(http::Response::builder().status(403).body(echo.into()).unwrap()))
    });
    seen += &site.run("sync -v").exits(1).err;
    seen += &String::from_utf8_lossy(&fs::read(site.path("firn.db")).unwrap());

    let header = site.instance.log()[0].call.header("authorization").replace("Basic ", "");
    assert!(seen.contains("[REDACTED]"));
    for secret in fake_secrets().iter().map(String::as_str).chain([PASSWORD, &header, "Xy7-hunter"]) {
        assert!(!seen.contains(secret), "{secret}");
    }
}
