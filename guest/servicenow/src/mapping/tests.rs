use firn_kit::{Error, Event, Op};
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

fn try_map(table: &str, row: &str) -> Result<Event, Error> {
    let config = crate::configure(r#"{"instance_url": "acme.example/snow"}"#).unwrap().config;
    Ok(crate::map_row(&config, table, row.as_bytes())?.remove(0))
}

fn map(table: &str, row: Value) -> Value {
    serde_json::from_slice(&try_map(table, &row.to_string()).unwrap().body).unwrap()
}

fn both(value: &str, display: &str) -> Value {
    json!({"value": value, "display_value": display})
}

fn edges(body: &Value) -> Vec<String> {
    let short = |id: &Value| id.as_str().unwrap().trim_start_matches("servicenow:acme.example:").to_owned();
    let line =
        |edge: &Value| format!("{} {} {}", short(&edge["from"]), short(&edge["type"]), short(&edge["to"]));
    body["edges"].as_array().unwrap().iter().map(line).collect()
}

#[wasm_bindgen_test(unsupported = test)]
fn an_incident_shows_labels_and_links_people_and_tickets() {
    let body = map(
        "incident",
        json!({
            "sys_id": both("i 1", "i 1"), "number": both("INC1", "INC1"), "short_description": "VPN down",
            "sys_updated_on": both("2026-03-04 05:06:07", "04.03.2026 7:06 AM"),
            "description": "No tunnel.\npassword: hunter2", "close_notes": "Restarted.",
            "state": both("2", "In Progress"), "category": {"value": "network", "display_value": null},
            "assigned_to": both("u1", "Ada Quill"), "assigned_to.email": both("ada@example.com", ""),
            "caller_id": both("", ""), "opened_by": both("u1", "Ada Quill"),
            "problem_id": both("p1", "PRB1"), "rfc": both("c1", "CHG1"), "approval": "approved",
        }),
    );
    assert_eq!(body["occurred_at"], "2026-03-04T05:06:07Z");
    assert_eq!(body["url"], "https://acme.example/snow/incident.do?sys_id=i%201");
    assert_eq!(body["content"], "No tunnel.\npassword: [REDACTED]\n\nClose notes: Restarted.");
    assert_eq!(
        body["entity"],
        json!({"id": "servicenow:acme.example:incident:i 1", "type": "Issue", "name": "INC1",
               "properties": {"subject": "VPN down", "state": "In Progress", "category": "network"}})
    );
    assert_eq!(body["related"][0]["properties"]["email"], "ada@example.com");
    assert_eq!(body["related"].as_array().unwrap().len(), 3);
    assert_eq!(
        edges(&body),
        [
            "sys_user:u1 ASSIGNED_TO incident:i 1",
            "sys_user:u1 OPENED incident:i 1",
            "incident:i 1 RELATED_TO problem:p1",
            "incident:i 1 RELATED_TO change_request:c1"
        ]
    );
}

#[wasm_bindgen_test(unsupported = test)]
fn a_request_is_opened_by_the_first_person_that_it_names() {
    let opened = |row| edges(&map("sc_req_item", row)).remove(0);
    let mut row =
        json!({"sys_id": "r", "requested_for": "a", "request.requested_for": "b", "opened_by": "c"});
    for (field, user) in [("requested_for", "a"), ("request.requested_for", "b"), ("opened_by", "c")] {
        assert_eq!(opened(row.clone()), format!("sys_user:{user} OPENED sc_req_item:r"));
        row[field] = json!("");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_decision_follows_the_raw_approval() {
    let change = |approval| {
        let row = json!({"sys_id": "c", "number": "CHG1", "approval": approval, "cab_date": "2026-03-01",
                         "approval_set": "2026-03-02 10:00:00", "cab_recommendation": "Go"});
        map("change_request", row)["related"].clone()
    };
    assert_eq!(
        change(both("rejected", "Abgelehnt")),
        json!([{"id": "servicenow:acme.example:change_request:c:approval", "type": "Decision",
                "name": "CHG1 change approval",
                "properties": {"outcome": "rejected", "decided_at": "2026-03-02T10:00:00Z",
                               "cab_recommendation": "Go", "cab_date": "2026-03-01"}}])
    );
    assert_eq!(change(both("requested", "Approved")), json!([]));
}

#[wasm_bindgen_test(unsupported = test)]
fn only_published_articles_carry_text() {
    let article = |state| {
        let row = json!({"sys_id": "k", "number": "KB1", "workflow_state": state, "valid_to": "1970-01-02",
                         "text": "<p>Plug &amp; play</p>", "author": "u"});
        try_map("kb_knowledge", &row.to_string()).unwrap()
    };
    let (published, draft) = (article("published"), article("draft"));
    assert_eq!((published.op, published.expires_at), (Op::Upsert, Some(2 * 86_400)));
    let body: Value = serde_json::from_slice(&published.body).unwrap();
    assert_eq!(body["content"], "Plug & play");
    assert_eq!(edges(&body), ["sys_user:u AUTHORED kb_knowledge:k"]);
    assert_eq!(draft.op, Op::Delete);
    assert!(!String::from_utf8(draft.body).unwrap().contains("Plug"));
}

#[wasm_bindgen_test(unsupported = test)]
fn an_inactive_user_only_updates_a_known_one() {
    let user =
        |active| json!({"sys_id": "u", "name": " ", "user_name": "ada", "active": active, "state": "CA"});
    assert_eq!(try_map("users", &user("false").to_string()).unwrap().op, Op::UpsertIfKnown);
    assert_eq!(try_map("users", &user("true").to_string()).unwrap().op, Op::Upsert);
    let entity = &map("users", user("false"))["entity"];
    assert_eq!((&entity["name"], &entity["properties"]["active"]), (&json!("ada"), &json!(false)));
}

#[wasm_bindgen_test(unsupported = test)]
fn half_a_surrogate_pair_does_not_cost_the_row() {
    let event =
        try_map("incident", r#"{"sys_id": "i", "short_description": {"value": "cut \ud83d"}}"#).unwrap();
    assert!(String::from_utf8(event.body).unwrap().contains("cut \u{fffd}"));
}

#[wasm_bindgen_test(unsupported = test)]
fn rows_that_cannot_be_trusted_are_refused_with_the_reason() {
    for (row, reason) in [
        (r#"{"sys_id": "i", "opened_by": {"display_value": "Ada", "link": "x"}}"#, "display values only"),
        (r#"{"sys_id": "i", "state": "In Progress"}"#, "display values only"),
        (r#"{"sys_id": "i", "sys_class_name": "problem"}"#, "from problem"),
        (r#"{"number": "INC1"}"#, "no sys_id"),
        ("[]", "expected a row"),
    ] {
        let refusal = try_map("incident", row).unwrap_err();
        assert!(matches!(&refusal, Error::SetAside(why) if why.contains(reason)), "{refusal:?}");
    }
}
