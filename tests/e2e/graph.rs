//! Entities and edges, as `firn show` reads them.

use firn_instance::Population;

use crate::site::{Site, text};

fn person(site: &Site, name: &str, email: &str) -> String {
    site.instance.insert("sys_user", &[("name", name), ("email", email)])
}

#[test]
fn an_edit_replaces_a_tickets_edges() {
    let site = Site::new(&Population::empty(), "");
    let (ada, bo) = (person(&site, "Ada", "ada@example.com"), person(&site, "Bo", "bo@example.com"));
    let ticket =
        site.instance.insert("incident", &[("number", "INC1"), ("assigned_to", &ada), ("opened_by", &bo)]);
    site.ok("sync");
    assert_eq!(site.edges("INC1"), ["Ada ASSIGNED_TO INC1", "Bo OPENED INC1"]);
    site.instance.update("incident", &ticket, &[("assigned_to", &bo), ("caller_id", &ada)]);
    site.ok("sync").says("incidents_collected=1");
    assert_eq!(site.edges("INC1"), ["Bo ASSIGNED_TO INC1", "Ada OPENED INC1"]);
    assert_eq!(site.edges("ADA@example.com"), ["Ada OPENED INC1"]);
}

#[test]
fn an_older_version_does_not_overwrite_a_newer_one() {
    let site = Site::incidents(3, "");
    let (backup, ticket) = (site.instance.snapshot(), site.incident(0));
    site.instance.update("incident", &ticket, &[("short_description", "Newer")]);
    site.ok("sync --since 1m");
    site.instance.restore_snapshot(&backup);
    site.ok("sync --since all");
    assert_eq!(site.copy("incident")[&ticket]["title"], "Newer");
}

#[test]
fn a_reference_is_filled_in_when_its_own_row_arrives() {
    let site = Site::incidents(0, "");
    let problem = site.instance.insert("problem", &[("number", "PRB1"), ("short_description", "Root cause")]);
    site.instance.insert("incident", &[("number", "INC1"), ("problem_id", &problem)]);
    site.ok("sync");
    assert_eq!(site.edges("PRB1"), ["INC1 RELATED_TO PRB1"]);
    assert!(site.show("PRB1")[0]["entity"]["properties"]["subject"].is_null());
    site.configure("", "");
    site.ok("sync");
    assert_eq!(site.edges("PRB1"), ["INC1 RELATED_TO PRB1"]);
    assert_eq!(site.show("PRB1")[0]["entity"]["properties"]["subject"], "Root cause");
}

#[test]
fn people_are_joined_by_address_across_sensors_and_nothing_else_is() {
    let (site, other) = (Site::new(&Population::empty(), ""), Site::new(&Population::empty(), ""));
    let sensors = site.sensor("a", &site.server, "", "")
        + &site.sensor("b", &other.server, "", "enabled_objects = 'incident'");
    site.write("firn.toml", &sensors);
    // Both instances have one seed, so these rows share their sys_ids too.
    let people = [(&site, "ada@example.com"), (&other, "Ada@Example.COM")].map(|(site, email)| {
        let ada = person(site, "Ada Quill", email);
        site.instance.insert("incident", &[("number", "INC0010001"), ("assigned_to", &ada)]);
        ada
    });
    for email in ["namesake@example.com", "", ""] {
        person(&site, "Ada Quill", email);
    }
    site.ok("sync");

    let tickets = site.show("INC0010001");
    assert_eq!(tickets.len(), 2);
    assert_eq!(tickets[0]["edges"][0]["from"], tickets[1]["edges"][0]["from"]);
    assert_eq!((site.show("ada quill").len(), site.edges("ada@example.com").len()), (4, 2));

    site.instance.update("sys_user", &people[0], &[("email", "quill@example.com")]);
    site.ok("sync");
    assert_eq!((site.edges("ada@example.com").len(), site.edges("quill@example.com").len()), (1, 1));
}

#[test]
fn a_decision_follows_the_approval_and_goes_when_it_is_withdrawn() {
    let site = Site::new(&Population::empty(), "");
    let change = site.instance.insert("change_request", &[("number", "CHG1")]);
    let mut decision_ids = Vec::new();
    for outcome in ["rejected", "approved"] {
        site.instance.update("change_request", &change, &[("approval", outcome)]);
        site.ok("sync");
        assert_eq!(site.edges("CHG1"), ["CHG1 DECIDED_ON CHG1 change approval"]);
        let decision = site.show("CHG1 change approval").remove(0)["entity"].take();
        assert_eq!(decision["properties"]["outcome"], outcome);
        decision_ids.push(text(&decision["id"]).to_owned());
    }
    assert_eq!(decision_ids[0], decision_ids[1]);
    site.instance.update("change_request", &change, &[("approval", "requested")]);
    site.ok("sync");
    assert!(
        site.edges("CHG1").is_empty()
            && site.show("CHG1 change approval").is_empty()
            && site.show(&decision_ids[0]).is_empty()
    );
}
