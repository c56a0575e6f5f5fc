//! Rows, headers and logins on a healthy instance.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use firn_instance::{CLIENT_ID, CLIENT_SECRET, NoCount, Order, PASSWORD, USERNAME, stamp};
use http::Request;
use serde_json::json;

use crate::{Fixture, START, header, json, row_count};

#[test]
fn each_display_mode_has_its_shape() {
    let fixture = Fixture::new();
    fixture.instance.insert("sys_user", &[("sys_id", "u"), ("name", "Ada")]);
    fixture.instance.insert("incident", &[("sys_id", "i"), ("state", "3"), ("caller_id", "u")]);
    let row = |params: &str| {
        let fields = "state,caller_id,caller_id.name,rfc,unknown";
        json(&fixture.list(&format!("query=sys_id=i&fields={fields}&{params}")))["result"][0].take()
    };
    let link = "https://localhost/api/now/table/sys_user/u";
    assert_eq!(
        row(""),
        json!({"state": "3", "caller_id": {"link": link, "value": "u"}, "caller_id.name": "Ada", "rfc": ""})
    );
    assert_eq!(
        row("display_value=true&exclude_reference_link=true"),
        json!({"state": "On Hold", "caller_id": "Ada", "caller_id.name": "Ada", "rfc": ""})
    );
    assert_eq!(
        row("display_value=all"),
        json!({
            "state": {"display_value": "On Hold", "value": "3"},
            "caller_id": {"display_value": "Ada", "link": link, "value": "u"},
            "caller_id.name": {"display_value": "Ada", "value": "Ada"},
            "rfc": {"display_value": "", "value": ""},
        })
    );
}

#[test]
fn hidden_rows_shorten_a_page_but_are_counted() {
    let fixture = Fixture::new();
    let ids = fixture.instance.ids("incident", Order::SysId);
    fixture.instance.configure(|settings| settings.hidden_rows.extend(ids[..3].to_vec()));

    let counted = fixture.list("limit=4");
    assert_eq!((row_count(&counted), header(&counted, "x-total-count")), (1, Some("10")));
    assert!(header(&counted, "link").unwrap().contains(r#"sysparm_offset=4>;rel="next""#));
    assert_eq!(header(&counted, "date"), Some("Thu, 29 Feb 2024 15:09:00 GMT"));
    assert_eq!(header(&fixture.list(""), "link"), None);
    assert_eq!(fixture.instance.readable_ids("incident"), ids[3..]);

    for (mode, count) in
        [(NoCount::ScannedRows, Some("2")), (NoCount::HeaderAbsent, None), (NoCount::Ignored, Some("10"))]
    {
        fixture.instance.configure(|settings| settings.no_count = mode);
        assert_eq!(header(&fixture.list("limit=4&offset=8&no_count=true"), "x-total-count"), count);
    }
}

#[test]
fn routes_give_the_documented_statuses() {
    let fixture = Fixture::new();
    fixture.instance.insert("incident", &[("sys_id", "Default view")]);
    fixture.instance.configure(|settings| settings.context_path = "/acme".into());
    for (target, status) in [
        ("/acme/api/now/table/sys_audit_delete", 200),
        ("/acme/api/now/v1/table/sys_audit_delete", 404),
        ("/acme/api/now/v2/table/task/Default%20view", 200),
        ("/acme/api/now/v2/table/problem/Default%20view", 404),
        ("/acme/api/now/table/nothing", 400),
        ("/api/now/table/incident", 400),
        (&format!("/acme/api/now/table/incident?x={}", "y".repeat(8192)), 414),
    ] {
        assert_eq!(fixture.get(target, "").response.status(), status, "{target}");
    }
}

#[test]
fn the_first_incident_is_recent_and_linked() {
    let instance = Fixture::new().instance;
    let id = &instance.find("incident", "number=INC0010001")[0];
    for reference in ["", "assigned_to.", "caller_id.", "problem_id.", "rfc."] {
        let updated = instance.value("incident", id, &format!("{reference}sys_updated_on"));
        assert_eq!(updated, Some(stamp(START - 3600)), "{reference}");
    }
}

#[test]
fn a_delete_is_audited_under_its_own_class_and_can_be_undone() {
    let instance = Fixture::new().instance;
    let before = instance.snapshot();
    let id = instance.insert("u_major_incident", &[]);
    instance.update_at("incident", &id, &[("state", "2")], START - 900);
    let record = instance.delete("incident", &id);
    let audited = format!("tablename=u_major_incident^documentkey={id}");
    assert_eq!(instance.find("sys_audit_delete", &audited).len(), 1);

    instance.restore(&record);
    let late_edit = format!("sys_mod_count=1^sys_updated_on={}", stamp(START - 900));
    assert_eq!(instance.find("task", &late_edit), [record.sys_id()]);
    instance.restore_snapshot(&before);
    assert!(instance.record("incident", &id).is_none());
}

#[test]
fn five_wrong_passwords_lock_the_account_for_a_while() {
    let fixture = Fixture::new();
    fixture.instance.configure(|settings| settings.login_required = true);
    let status = |password: &str| {
        let basic = format!("Basic {}", STANDARD.encode(format!("{USERNAME}:{password}")));
        fixture.get("/api/now/table/incident", &basic).response.status().as_u16()
    };
    assert_eq!(
        [PASSWORD, "a", "b", "c", "d", "e", PASSWORD].map(status),
        [200, 401, 401, 401, 401, 401, 401]
    );
    fixture.wait(15 * 60);
    assert_eq!(status(PASSWORD), 200);
}

#[test]
fn a_token_lasts_until_it_expires_or_is_revoked() {
    let fixture = Fixture::new();
    fixture.instance.configure(|settings| settings.login_required = true);
    let mint = || {
        let form =
            format!("grant_type=client_credentials&client_id={CLIENT_ID}&client_secret={CLIENT_SECRET}");
        let request =
            Request::post("/oauth_token.do").header("content-type", "application/x-www-form-urlencoded");
        let reply = fixture.instance.handle(&request.body(form.into()).unwrap());
        format!("Bearer {}", json(&reply)["access_token"].as_str().unwrap())
    };
    let works = |token: &str| fixture.get("/api/now/table/incident", token).response.status() == 200;

    let first = mint();
    assert!(works(&first) && mint() == first);
    fixture.wait(1800);
    assert!(!works(&first));
    let second = mint();
    assert!(works(&second));
    fixture.instance.revoke_tokens();
    assert!(!works(&second));
    assert_eq!(fixture.instance.tokens_minted(), 3);
}
