//! Bad configs and credentials: exit 2, the cause, and no request.

use std::fs;

use crate::site::Site;

#[test]
fn a_bad_config_is_refused_by_its_key() {
    let site = Site::incidents(0, "");
    for (host, config, cause) in [
        ("", "enabled_objects = 'incidnets'", "did you mean \"incidents\""),
        ("", "instance_url = 'http://127.0.0.1'", "https://"),
        ("", "holdback = '1s'", "config.holdback: unknown key"),
        ("", "since = { users = '01/02/2026' }", "since.users: must be"),
        ("", "password = 'hunter2'", "put it in the credential"),
        ("pol_interval = '1s'", "", "unknown field `pol_interval`"),
        ("poll_interval = 60", "", "poll_interval: must be a duration"),
        ("max_in_flight = 0", "", "from 1 to 64"),
        ("sensor_type = 'service-now'", "", "sensor_type"),
        ("network = { ca_file = 'secret.json' }", "", "holds no certificate"),
        ("credential = { password = 'hunter2' }", "", "where the secret is kept"),
        ("credential = { env = 'hunter2!' }", "", "where the secret is kept"),
        ("credential = hunter2", "", "line 2"),
        ("credential = { env = 'FIRN_TEST_UNSET' }", "", "$FIRN_TEST_UNSET is not set"),
    ] {
        site.configure(host, config);
        assert!(!site.run("sync").exits(2).says(cause).err.contains("hunter2"));
    }
    site.configure("", "");
    site.run("sync acmee").exits(2).says("did you mean \"acme\"");
    site.run("sync --since yesterday").exits(2).says("72h");
    assert!(site.instance.log().is_empty());
}

#[test]
fn paste_mistakes_are_refused_before_anything_is_sent() {
    let site = Site::incidents(0, "");
    for pasted in [
        "hunter2",
        r#"{"username": "a", "password": "hunter2", "client_id": "b", "client_secret": "c"}"#,
        r#"{"client_secret": "hunter2"}"#,
        r#"{"username": "https://127.0.0.1", "password": "hunter2"}"#,
        r#"{"username": "ada:hunter2", "password": "x"}"#,
        r#"{"username": "ada", "password": "Basic hunter2"}"#,
    ] {
        site.write("secret.json", pasted);
        for command in ["test", "sync"] {
            assert!(
                !site.run(command).exits(2).says("the credential in secret.json").err.contains("hunter2")
            );
        }
    }
    assert!(site.instance.log().is_empty());
}

#[test]
fn a_config_saved_on_windows_with_a_pasted_link_works_from_any_folder() {
    let site = Site::incidents(3, "");
    site.instance.configure(|settings| settings.context_path = "/snow".into());
    let link = format!("{}/now/nav/ui/home", site.server.url()).replace("https://", " ");
    site.configure(
        "",
        &format!(
            "instance_url = '{link}'\nenabled_objects = ['INCIDENT']\nsince = {{ incident = 2001-01-01 }}"
        ),
    );
    let config = fs::read_to_string(site.path("firn.toml")).unwrap();
    site.write("firn.toml", &format!("\u{feff}{}", config.replace('\n', "\r\n")));
    let mut elsewhere = site.command(&["sync", "--config"]);
    assert!(elsewhere.arg(site.path("firn.toml")).current_dir("/").output().unwrap().status.success());
    site.assert_exact();
}

#[test]
fn one_instances_cursors_are_never_used_on_another() {
    let (site, other) = (Site::incidents(3, ""), Site::incidents(3, ""));
    site.configure("", "instance_url = 'https://127.0.0.1:1'");
    site.write(
        "firn.toml",
        &fs::read_to_string(site.path("firn.toml")).unwrap().replace("allow_private = true, ", ""),
    );
    site.run("sync").exits(1);
    site.configure("", "");
    site.sync_exactly();
    site.write("firn.toml", &site.sensor("acme", &other.server, "", ""));
    site.run("sync").exits(2).says("give the sensor a new name");
}

#[test]
fn a_file_that_is_not_this_releases_store_is_left_alone() {
    let site = Site::incidents(3, "");
    site.ok("sync");
    // SQLite keeps the format version at byte 60, and the application's id at byte 68.
    let store = fs::read(site.path("firn.db")).unwrap();
    for (at, cause) in [(60, "upgrade Firn"), (68, "another program's database"), (0, "choose another path")]
    {
        let mut altered = store.clone();
        altered[at] ^= 1;
        site.write("firn.db", &altered);
        site.run("sync").exits(1).says(cause);
        assert!(fs::read(site.path("firn.db")).unwrap() == altered);
    }
}
