use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

use super::*;

fn with(key: &str, value: Value) -> Result<Config, Error> {
    let mut config = json!({"instance_url": "acme.example"});
    config[key] = value;
    validate(&config.to_string())
}

fn refusal(key: &str, value: Value) -> String {
    match with(key, value) {
        Err(Error::Config(bad)) if bad.field == key => bad.message,
        other => panic!("{key} was not blamed: {other:?}"),
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn pasted_links_are_trimmed_to_the_root() {
    for (pasted, root) in [
        (" Acme.Example ", "https://acme.example"),
        ("HTTPS://acme.example:443//", "https://acme.example"),
        ("acme.example:8443", "https://acme.example:8443"),
        ("https://acme.example/now/nav/ui/home", "https://acme.example"),
        ("https://acme.example/navpage.do", "https://acme.example"),
        ("acme.example/nav_to.do?uri=https://other.example/x", "https://acme.example"),
        ("https://acme.example/api/now/table/incident?sysparm_limit=1", "https://acme.example"),
        ("https://acme.example/sp?id=index", "https://acme.example"),
        ("https://acme.example/$restapi.do#/now", "https://acme.example"),
        ("https://it.example/Snow/prod/", "https://it.example/Snow/prod"),
        ("https://it.example/snow/API/now/v2/table/incident", "https://it.example/snow"),
        (
            "https://it.example/nowhere/now/nav/ui/classic/params/target/incident.do",
            "https://it.example/nowhere",
        ),
    ] {
        assert_eq!(with("instance_url", json!(pasted)).unwrap().instance_url, root);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn trimming_any_text_twice_changes_nothing() {
    let parts =
        ["https://", "a.example", "/", "now", "ctx", ":8443", "?q", "#", ".do", " ", "é", "@", "..", "\\"];
    let mut rng = fastrand::Rng::with_seed(2);
    let mut accepted = 0;
    for _ in 0..3000 {
        let pasted: String = (0..rng.usize(1..7)).map(|_| parts[rng.usize(..parts.len())]).collect();
        if let Ok(root) = instance_url::normalise(&pasted) {
            assert_eq!(instance_url::normalise(&root.url).unwrap().url, root.url, "{pasted}");
            accepted += 1;
        }
    }
    assert!(accepted > 100);
}

#[wasm_bindgen_test(unsupported = test)]
fn bad_values_are_refused_with_the_remedy() {
    for (key, value, remedy) in [
        ("instance_url", json!("http://acme.example"), "https://"),
        ("instance_url", json!("https//acme.example"), "mistyped"),
        ("instance_url", json!("https://ada@acme.example"), "credential"),
        ("instance_url", json!(""), "is required"),
        ("enabled_objects", json!("users, incidnets"), "did you mean \"incidents\""),
        ("enabled_objects", json!([1]), "list of names"),
        ("enabled_object", json!("users"), "did you mean \"enabled_objects\""),
        ("hold_back", json!(60), "with its unit"),
        ("page_size", json!(10_001), "1 to 10000"),
        ("since", json!({"userz": "all"}), "did you mean \"users\""),
    ] {
        let message = refusal(key, value);
        assert!(message.contains(remedy), "{key}: {message}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn kinds_are_chosen_by_any_of_their_names() {
    let kinds = |key, value| with(key, value).unwrap().kinds.join(" ");
    assert_eq!(kinds("enabled_objects", json!(" ")), "users knowledge incidents problems changes requests");
    assert_eq!(kinds("enabled_objects", json!("Change_Request; INCIDENTS,,incident")), "incidents changes");
    assert_eq!(kinds("enabled_objects", json!(["sys_user"])), "users");
    assert_eq!(
        kinds("disabled_signals", json!("kb_article, request_item")),
        "users incidents problems changes"
    );
}
