//! Where a guest may send requests. It claims an origin; only the operator's config can grant one.

use http::header::{HeaderName, HeaderValue};
use serde_json::Value;
use url::Url;

use crate::contract::{Method, Request};
use crate::{Error, printable};

const MAX_URL_BYTES: usize = 16 << 10;
const MAX_HEADER_BYTES: usize = 16 << 10;
/// Config keys with these endings name a host.
const ADDRESS_KEYS: [&str; 4] = ["url", "host", "origin", "endpoint"];
/// Keys with these endings, in any letter case and with any separators, name a secret. So does `token`.
const SECRET_KEYS: [&str; 10] = [
    "accesstoken",
    "apikey",
    "apitoken",
    "authorization",
    "authtoken",
    "passwd",
    "password",
    "privatekey",
    "refreshtoken",
    "secret",
];
/// Headers that carry identity, frame the message, redirect it, or cut a secret in two.
const HOST_HEADERS: [&str; 14] = [
    "accept-encoding",
    "authorization",
    "connection",
    "content-length",
    "cookie",
    "expect",
    "forwarded",
    "host",
    "keep-alive",
    "range",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
const HOST_HEADER_PREFIXES: [&str; 6] =
    ["proxy-", "x-forwarded-", "x-http-method", "x-method-", "x-original-", "x-rewrite-"];

#[derive(Debug)]
pub struct Claims {
    pub origin: Url,
    pub token_url: Option<Url>,
}

impl Claims {
    /// Accepts what `configure` returned if the operator's config names each host and port.
    pub fn grant(config: &Value, origin: &str, token_url: Option<&str>) -> Result<Self, Error> {
        let addresses =
            members(config).into_iter().filter(|(key, _)| ADDRESS_KEYS.iter().any(|end| key.ends_with(end)));
        let named: Vec<Url> = addresses.filter_map(|(_, value)| address(value)).collect();
        let granted = |claim: &str, allows: &dyn Fn(&Url) -> bool| match Url::parse(claim) {
            Ok(url) if is_plain_https(&url) && allows(&url) => Ok(url),
            _ => Err(Error::Contract(format!(
                "it asks for {}, which is not an https origin that the config names",
                printable(claim)
            ))),
        };
        let origin = granted(origin, &|url| named.iter().any(|name| name.origin() == url.origin()))?;
        let may_mint = |url: &Url| url.origin() == origin.origin() || named.contains(url);
        Ok(Self { token_url: token_url.map(|claim| granted(claim, &may_mint)).transpose()?, origin })
    }

    /// Checks a sensor's request. The URL that is sent is the one that was checked.
    pub fn admit(&self, request: Request) -> Result<Request, String> {
        if request.method != Method::Get || !request.body.is_empty() {
            let method = crate::http::method(request.method);
            return Err(format!("it tried to send a {method} or a body, and a sensor may only GET"));
        }
        if request.url.len() > MAX_URL_BYTES {
            return Err(format!("it asked for a URL of more than {MAX_URL_BYTES} bytes"));
        }
        let mut url =
            Url::parse(&request.url).map_err(|error| format!("it asked for a malformed URL ({error})"))?;
        if url.origin() != self.origin.origin() || !is_plain_https(&url) {
            let (asked, own) =
                (url.origin().ascii_serialization(), self.origin.origin().ascii_serialization());
            return Err(format!(
                "it asked for another origin ({asked}) or put a user in the URL; it may reach only {own}"
            ));
        }
        if self.token_url.as_ref().is_some_and(|token_url| token_url.path().eq_ignore_ascii_case(url.path()))
        {
            return Err("it asked for the token URL, which is the host's alone".into());
        }
        if request.headers.iter().map(|(name, value)| name.len() + value.len() + 4).sum::<usize>()
            > MAX_HEADER_BYTES
        {
            return Err(format!("it set more than {MAX_HEADER_BYTES} bytes of headers"));
        }
        for (name, value) in &request.headers {
            let well_formed =
                HeaderName::from_bytes(name.as_bytes()).is_ok() && HeaderValue::from_str(value).is_ok();
            let name = name.to_ascii_lowercase().replace('_', "-");
            let reserved = HOST_HEADERS.contains(&name.as_str())
                || HOST_HEADER_PREFIXES.iter().any(|start| name.starts_with(start));
            if reserved || !well_formed {
                return Err(format!(
                    "it set the header {}, which is malformed or the host's alone",
                    printable(&name)
                ));
            }
        }
        url.set_fragment(None);
        Ok(Request { url: url.into(), ..request })
    }
}

/// The whole config goes to the guest, so a secret typed there must not get that far.
pub fn refuse_secrets(config: &Value) -> Result<(), Error> {
    let holds_secret =
        |url: Url| url.password().is_some() || url.query_pairs().any(|(key, _)| names_a_secret(&key));
    let is_secret = |(key, value): &(&str, &Value)| {
        let is_address = ADDRESS_KEYS.iter().any(|end| key.ends_with(end))
            || value.as_str().is_some_and(|text| text.contains("://"));
        names_a_secret(key) || address(value).filter(|_| is_address).is_some_and(holds_secret)
    };
    match members(config).into_iter().find(is_secret) {
        Some((key, _)) => Err(Error::Config {
            field: printable(key),
            message: "holds a secret, and a component sees its whole config; put it in the credential".into(),
        }),
        None => Ok(()),
    }
}

fn is_plain_https(url: &Url) -> bool {
    url.scheme() == "https" && url.username().is_empty() && url.password().is_none()
}

fn names_a_secret(key: &str) -> bool {
    let key = key.to_lowercase().replace(['_', '-', '.', ' '], "");
    key == "token" || SECRET_KEYS.iter().any(|ending| key.ends_with(ending))
}

/// A URL, or a bare host taken as https.
fn address(value: &Value) -> Option<Url> {
    let text = value.as_str()?.trim();
    Url::parse(text).ok().filter(Url::has_host).or_else(|| Url::parse(&format!("https://{text}")).ok())
}

/// Every value in the config, at any depth, with the nearest key above it.
fn members(config: &Value) -> Vec<(&str, &Value)> {
    let (mut found, mut open) = (Vec::new(), vec![("", config)]);
    while let Some((key, value)) = open.pop() {
        found.push((key, value));
        match value {
            Value::Array(items) => open.extend(items.iter().map(|item| (key, item))),
            Value::Object(members) => open.extend(members.iter().map(|(key, member)| (key.as_str(), member))),
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_an_origin_that_the_config_names_is_granted() {
        let config = json!({"base_url": "Acme.example/x?next=https://b.example", "fields": ["manager.email"], "link": "https://b.example"});
        let grant = |origin, token_url| Claims::grant(&config, origin, token_url).is_ok();
        assert!(grant("https://acme.example/ctx", Some("https://acme.example:443/token")));
        for origin in
            ["https://acme.example:8443", "http://acme.example", "https://b.example", "https://manager.email"]
        {
            assert!(!grant(origin, None), "{origin}");
            assert!(!grant("https://acme.example", Some(origin)), "{origin}");
        }
    }

    #[test]
    fn requests_stay_within_the_grant() {
        let config = json!({"url": "https://acme.example"});
        let claims =
            Claims::grant(&config, "https://acme.example", Some("https://acme.example/token")).unwrap();
        let admit = |url: &str, header: &str| {
            let headers = vec![(header.into(), "x".into())];
            claims.admit(Request { method: Method::Get, url: url.into(), headers, body: Vec::new() }).is_ok()
        };
        assert!(admit("https://ACME.example:443/rows?a=b", "Accept"));
        for url in [
            "https://acme.example.b.example/",
            "https://acme.example@b.example/",
            "https://u@acme.example/",
            "/rows",
        ] {
            assert!(!admit(url, "accept"), "{url}");
        }
        assert!(!admit("https://acme.example/a/../token?x", "accept"));
        for header in
            ["Host", "AUTHORIZATION", "Cookie", "X-HTTP-Method-Override", "x_http_method", "a b", "a\r\nb"]
        {
            assert!(!admit("https://acme.example/", header), "{header}");
        }
    }

    #[test]
    fn a_secret_in_the_config_is_refused_without_being_repeated() {
        for config in [
            json!({"a": {"client_secret": "hunter2"}}),
            json!({"url": "ada:hunter2@acme.example"}),
            json!({"apiKey": ["hunter2"]}),
            json!({"token": {"value": "hunter2"}}),
            json!({"password": 12345678}),
            json!({"link": "https://acme.example?api_key=hunter2"}),
        ] {
            assert!(!refuse_secrets(&config).unwrap_err().to_string().contains("hunter2"));
        }
    }
}
