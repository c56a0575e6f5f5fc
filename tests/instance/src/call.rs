//! Requests as the hook and the log show them.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::header::HOST;
use http::{HeaderMap, Method, Request};

/// A decoded request.
#[derive(Clone, Debug)]
pub struct Call {
    /// The HTTP method.
    pub method: Method,
    /// The path as it was sent, context path included.
    pub path: String,
    /// The table that the path names, if this is a Table API request.
    pub table: Option<String>,
    /// The decoded parameters of the URL.
    pub params: BTreeMap<String, String>,
    /// The request's headers.
    pub headers: HeaderMap,
    /// The instance's time on arrival, in Unix milliseconds.
    pub at_ms: i64,
    pub(crate) route: Route,
    /// Scheme and host, for links.
    pub(crate) origin: String,
}

/// One entry of the request log.
#[derive(Clone, Debug)]
pub struct Exchange {
    /// What was asked.
    pub call: Call,
    /// The status of the response, even if a hang-up kept it from being sent.
    pub status: u16,
    /// How many rows the response held.
    pub rows: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Route {
    Token,
    Table(TableRoute),
    Unknown,
}

#[derive(Clone, Debug)]
pub(crate) struct TableRoute {
    pub is_v1: bool,
    /// The Aggregate API, of which the stand-in has only the count.
    pub is_stats: bool,
    pub table: String,
    pub sys_id: Option<String>,
}

impl Call {
    pub(crate) fn decode(request: &Request<Bytes>, context_path: &str, at_ms: i64) -> Self {
        let uri = request.uri();
        let route = uri.path().strip_prefix(context_path).map_or(Route::Unknown, Route::of);
        let host_header = request.headers().get(HOST).and_then(|host| host.to_str().ok());
        let host = uri.authority().map(|authority| authority.as_str()).or(host_header);
        Self {
            method: request.method().clone(),
            path: uri.path().to_owned(),
            table: match &route {
                Route::Table(route) => Some(route.table.clone()),
                _ => None,
            },
            params: decode_form(uri.query().unwrap_or_default().as_bytes()),
            headers: request.headers().clone(),
            at_ms,
            route,
            origin: format!("https://{}", host.unwrap_or("localhost")),
        }
    }

    /// A parameter's value, or `""` if it was not sent.
    pub fn param(&self, name: &str) -> &str {
        self.params.get(name).map_or("", String::as_str)
    }

    /// A header's value, or `""` if it was not sent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.param(name).eq_ignore_ascii_case("true")
    }

    /// The instance's time on arrival, in Unix seconds.
    pub(crate) fn now(&self) -> i64 {
        self.at_ms.div_euclid(1000)
    }
}

impl Route {
    fn of(path: &str) -> Self {
        let segments: Vec<&str> = path.trim_end_matches('/').split('/').collect();
        let is_stats = segments.get(3) == Some(&"stats");
        let (is_v1, rest) = match segments.as_slice() {
            ["", "oauth_token.do"] => return Self::Token,
            ["", "api", "now", "v1", "table", rest @ ..] => (true, rest),
            ["", "api", "now", "v2", "table", rest @ ..]
            | ["", "api", "now", "table" | "stats", rest @ ..] => (false, rest),
            _ => return Self::Unknown,
        };
        let decode = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (table, sys_id) = match rest {
            [table] => (table, None),
            [table, sys_id] => (table, Some(decode(sys_id))),
            _ => return Self::Unknown,
        };
        Self::Table(TableRoute { is_v1, is_stats, table: decode(table), sys_id })
    }
}

pub(crate) fn decode_form(form: &[u8]) -> BTreeMap<String, String> {
    url::form_urlencoded::parse(form).into_owned().collect()
}
