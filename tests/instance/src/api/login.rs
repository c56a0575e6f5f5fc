//! Basic login, lock-out and OAuth tokens.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::Method;
use http::header::WWW_AUTHENTICATE;
use serde_json::json;

use super::answer::Answer;
use crate::call::decode_form;
use crate::{Call, Settings};

const FAILURES_TO_LOCK: usize = 5;
const LOCK_MS: i64 = 15 * 60 * 1000;

#[derive(Default)]
pub(crate) struct Logins {
    pub failures: usize,
    pub grants: usize,
    failures_in_a_row: usize,
    locked_until_ms: Option<i64>,
    access_token: Option<Token>,
    refresh_token: Option<String>,
}

struct Token {
    text: String,
    expires_ms: i64,
}

impl Logins {
    pub fn is_locked_out(&self, now_ms: i64) -> bool {
        self.locked_until_ms.is_some_and(|until| now_ms < until)
    }

    pub fn revoke_tokens(&mut self) {
        self.access_token = None;
        self.refresh_token = None;
    }

    /// The 401 for an API request, unless its `Authorization` is good.
    pub(super) fn refusal(&mut self, call: &Call, settings: &Settings) -> Option<Answer> {
        let is_known = if let Some(bearer) = authorization(call, "Bearer") {
            self.access_token
                .as_ref()
                .is_some_and(|token| token.text == bearer && call.at_ms < token.expires_ms)
        } else {
            basic_pair(call).is_some_and(|(user, password)| self.log_in(&user, &password, call, settings))
        };
        (!is_known).then(|| {
            Answer::error(401, "User Not Authenticated", Some("Required to provide Auth information"))
                .with(WWW_AUTHENTICATE, r#"Basic realm="Service-now""#)
        })
    }

    fn log_in(&mut self, user: &str, password: &str, call: &Call, settings: &Settings) -> bool {
        let may_try = user == settings.username && !self.is_locked_out(call.at_ms);
        if may_try && password == settings.password {
            self.failures_in_a_row = 0;
            return true;
        }
        self.failures += 1;
        self.failures_in_a_row += usize::from(may_try);
        if self.failures_in_a_row == FAILURES_TO_LOCK {
            self.failures_in_a_row = 0;
            self.locked_until_ms = Some(call.at_ms + LOCK_MS);
        }
        false
    }

    /// Serves `/oauth_token.do`.
    pub(super) fn grant(&mut self, call: &Call, body: &[u8], settings: &Settings) -> Answer {
        let denied = || Answer::json(401, r#"{"error_description":"access_denied","error":"server_error"}"#);
        let is_form = call.header("content-type").starts_with("application/x-www-form-urlencoded");
        if call.method != Method::POST || !is_form {
            return denied();
        }
        let form = decode_form(body);
        let field = |name: &str| form.get(name).map_or("", String::as_str);
        let (id, secret) =
            basic_pair(call).unwrap_or_else(|| (field("client_id").into(), field("client_secret").into()));
        if id != settings.client_id || secret != settings.client_secret {
            self.failures += 1;
            return denied();
        }
        let is_refreshable = match field("grant_type") {
            "client_credentials" => false,
            "password" if self.log_in(field("username"), field("password"), call, settings) => true,
            "refresh_token" if self.refresh_token.as_deref() == Some(field("refresh_token")) => true,
            _ => return denied(),
        };
        self.issue(is_refreshable, call.at_ms, settings)
    }

    /// Asking early gives the current token again, with what is left of its life.
    fn issue(&mut self, is_refreshable: bool, now_ms: i64, settings: &Settings) -> Answer {
        self.grants += 1;
        let serial = self.grants;
        self.access_token.take_if(|token| token.expires_ms <= now_ms);
        let token = self.access_token.get_or_insert_with(|| Token {
            text: format!("stand-in-access-{serial}"),
            expires_ms: now_ms + settings.token_life.as_millis() as i64,
        });
        let mut body = json!({
            "access_token": token.text,
            "scope": "useraccount",
            "token_type": "Bearer",
            "expires_in": (token.expires_ms - now_ms - 1) / 1000,
        });
        if is_refreshable {
            let token = self.refresh_token.get_or_insert_with(|| format!("stand-in-refresh-{serial}"));
            body["refresh_token"] = token.as_str().into();
        }
        Answer::json(200, body.to_string())
    }
}

fn authorization<'a>(call: &'a Call, scheme: &str) -> Option<&'a str> {
    let (given, value) = call.header("authorization").split_once(' ')?;
    given.eq_ignore_ascii_case(scheme).then_some(value)
}

fn basic_pair(call: &Call) -> Option<(String, String)> {
    let pair = String::from_utf8(STANDARD.decode(authorization(call, "Basic")?).ok()?).ok()?;
    pair.split_once(':').map(|(user, password)| (user.into(), password.into()))
}
