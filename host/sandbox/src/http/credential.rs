//! A secret, and the mistakes that people make when they paste one.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

const SHAPES: &str = r#"{"username": "…", "password": "…"} or {"client_id": "…", "client_secret": "…"}"#;
const FIELDS: [&str; 4] = ["username", "password", "client_id", "client_secret"];

/// How the host logs in. Neither `Debug` nor any error shows a part of it.
#[derive(Clone, PartialEq)]
pub struct Credential(pub(super) Secret);

#[derive(Clone, PartialEq)]
pub(super) enum Secret {
    None,
    Basic { username: String, password: String },
    OAuthClient { id: String, secret: String },
}

impl fmt::Debug for Credential {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Credential(…)")
    }
}

impl Credential {
    /// For a source that needs no login.
    pub const NONE: Self = Self(Secret::None);

    /// Reads a JSON object with `username` and `password`, or with `client_id` and `client_secret`.
    pub fn from_json(json: &str) -> Result<Self, String> {
        let json = json.trim_start_matches('\u{feff}').trim();
        let given: Map<String, Value> =
            serde_json::from_str(json).map_err(|error| match json.chars().next() {
                None => format!("is empty; it must be {SHAPES}"),
                Some('{') => format!(
                    "is not valid JSON at line {}, column {}; it must be {SHAPES}",
                    error.line(),
                    error.column()
                ),
                Some(_) => format!("looks like a bare password or token; it must be a JSON object, {SHAPES}"),
            })?;
        // A mistyped key may be a secret itself, so it is not repeated.
        if given.keys().any(|key| !FIELDS.contains(&key.as_str())) {
            return Err(format!("has an unknown key; it must be {SHAPES}, in lower case"));
        }
        let [username, password, id, secret] = FIELDS.map(|field| match given.get(field) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.as_str()).filter(|text| !text.trim().is_empty())),
            Some(_) => Err(format!("has a {field} that is not text; put it in double quotes")),
        });
        let half = |has: &str, lacks: &str| Err(format!("has {has} but no {lacks}; give both"));
        match (username?, password?, id?, secret?) {
            (Some(username), Some(password), None, None) => basic(username.trim(), password),
            (None, None, Some(id), Some(secret)) => {
                Ok(Self(Secret::OAuthClient { id: id.trim().into(), secret: secret.into() }))
            }
            (None, None, None, None) => Err(format!("holds no login; it must be {SHAPES}")),
            (Some(_), None, None, None) => half("username", "password"),
            (None, Some(_), None, None) => half("password", "username"),
            (None, None, Some(_), None) => half("client_id", "client_secret"),
            (None, None, None, Some(_)) => half("client_secret", "client_id"),
            _ => Err("mixes both pairs; keep username and password, or client_id and client_secret".into()),
        }
    }
}

fn basic(username: &str, password: &str) -> Result<Credential, String> {
    let is_header = password
        .trim_start()
        .to_ascii_lowercase()
        .trim_start_matches("authorization:")
        .trim_start()
        .starts_with("basic ");
    let mistake = if username.contains("://") {
        "has a URL as its username; give the account's user ID, and put the URL in the config"
    } else if username.contains(':') {
        "has user:password as its username; give the two apart"
    } else if is_header {
        "has a Basic header as its password; give the password itself"
    } else if password.contains(['\r', '\n']) {
        "has a line break in its password; remove it"
    } else {
        return Ok(Credential(Secret::Basic { username: username.into(), password: password.into() }));
    };
    Err(mistake.into())
}

pub(super) fn basic_token(username: &str, password: &str) -> String {
    BASE64_STANDARD.encode(format!("{username}:{password}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paste_mistakes_are_named_and_not_repeated() {
        for (pasted, cause) in [
            ("hunter2", "bare password"),
            (r#""hunter2""#, "bare password"),
            (r#"{"username": "a", "password": "hunter2""#, "not valid JSON"),
            (
                r#"{"username": "a", "password": "hunter2", "client_id": "b", "client_secret": "c"}"#,
                "both pairs",
            ),
            (r#"{"password": "hunter2", "username": " "}"#, "no username"),
            (r#"{"client_id": "hunter2"}"#, "no client_secret"),
            (r#"{"username": "https://acme.example", "password": "hunter2"}"#, "URL"),
            (r#"{"username": "ada:hunter2", "password": "hunter2"}"#, "user:password"),
            (r#"{"username": "ada", "password": "basic hunter2"}"#, "Basic header"),
            (r#"{"username": "ada", "password": "Authorization: Basic hunter2"}"#, "Basic header"),
            (r#"{"ada": "x", "hunter2": "y"}"#, "unknown key"),
        ] {
            let error = Credential::from_json(pasted).unwrap_err();
            assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn a_password_is_kept_as_typed() {
        let saved = "\u{feff}{\"username\": \" ada \", \"password\": \" a:b \", \"client_id\": \"\"}\r\n";
        let expected = Secret::Basic { username: "ada".into(), password: " a:b ".into() };
        assert!(Credential::from_json(saved).unwrap().0 == expected);
    }
}
