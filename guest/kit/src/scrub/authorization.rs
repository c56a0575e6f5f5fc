//! Finds HTTP credentials: `Authorization` values and curl's `--user`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::scan::{
    QUOTES, head, is_base64, is_blank, is_name_char, is_one_of, is_space, skip, span_of, take, word,
};
use super::words::{is_prose, looks_generated, looks_secret};
use super::{REDACTED, Span, value};

const SCHEMES: &[&str] =
    &["bearer", "basic", "token", "negotiate", "ntlm", "apikey", "ssws", "splunk", "oauth"];

fn is_credential_char(c: char) -> bool {
    is_name_char(c) || matches!(c, '.' | '~' | '+' | '/' | '=' | '%' | ':' | '!' | '|')
}

/// The credential at `start`, if its first bytes pass `is_secret`.
fn credential(start: &str, is_secret: fn(&str) -> bool) -> Option<&str> {
    let start = start.strip_prefix(QUOTES).unwrap_or(start);
    if start.starts_with(REDACTED) {
        return Some(head(start, REDACTED.len()));
    }
    let opening = take(word(start), is_credential_char);
    (!opening.is_empty() && is_secret(opening)).then(|| take(start, is_credential_char).trim_end_matches('.'))
}

/// The `x` of `Bearer x`, where the context already says that this is a credential.
pub fn after_scheme(start: &str) -> Option<&str> {
    let scheme = word(start);
    if !is_one_of(scheme, SCHEMES) {
        return None;
    }
    credential(skip(&start[scheme.len()..], is_blank), |word| !is_prose(word))
}

pub fn header(text: &str, anchor: Span) -> Option<Span> {
    let is_padding = |c| is_space(c) || QUOTES.contains(&c) || matches!(c, '\\' | ']');
    let start = skip(skip(&text[anchor.end..], is_padding).strip_prefix([':', '=', ','])?, is_padding);
    after_scheme(start).or_else(|| credential(start, looks_generated)).map(|found| span_of(text, found))
}

pub fn bearer(text: &str, anchor: Span) -> Option<Span> {
    let rest = &text[anchor.end..];
    let start = skip(rest.strip_prefix(|c| is_space(c) || c == ':')?, is_space);
    let is_token = |word: &str| looks_secret(word) || word.len() >= 24 && !word.contains("://");
    credential(start, is_token).map(|found| span_of(text, found))
}

/// "Basic" is a common word, so what follows must decode to `user:password`.
pub fn basic(text: &str, anchor: Span) -> Option<Span> {
    let is_login = |word: &str| {
        let encoded = take(word, is_base64);
        STANDARD_NO_PAD.decode(encoded).is_ok_and(|login| {
            login.contains(&b':') && str::from_utf8(&login).is_ok_and(|s| !s.contains(char::is_control))
        })
    };
    let start = skip(text[anchor.end..].strip_prefix(is_space)?, is_space);
    credential(start, is_login).map(|found| span_of(text, found))
}

/// As in `curl -u name:password`.
pub fn user_option(text: &str, anchor: Span) -> Option<Span> {
    if !text[..anchor.start].ends_with(is_space) {
        return None;
    }
    let start = skip(&text[anchor.end..], is_blank);
    let quote = value::open_quote(start);
    let login = quote.map_or(start, |(inside, _)| inside);
    let (user, _) = word(login).split_once(':')?;
    let password = &login[user.len() + 1..];
    // Neither a URL nor a container's `uid:gid` is a login.
    if password.starts_with("//") || !user.is_empty() && user.bytes().all(|b| b.is_ascii_digit()) {
        return None;
    }
    let password =
        quote.map_or_else(|| value::unquoted(password), |(_, close)| value::until_close(password, close));
    Some(span_of(text, password))
}
