//! Finds passwords and signatures inside URLs.

use super::Span;
use super::scan::{head, is_base64, is_name_char, is_space, span_of, take};

const MAX_LOGIN_BYTES: usize = 512;

fn url_after(text: &str, anchor: Span) -> &str {
    head(&text[anchor.end..], MAX_LOGIN_BYTES)
}

/// As in `scheme://user:password@host`.
pub fn password(text: &str, anchor: Span) -> Option<Span> {
    let url = url_after(text, anchor);
    let user = take(url, |c| !is_space(c) && !matches!(c, ':' | '/' | '?' | '#' | ';' | '"' | '['));
    let rest = url[user.len()..].strip_prefix(':')?;
    let port = take(rest, |c| c.is_ascii_digit());
    if (1..=5).contains(&port.len()) && rest[port.len()..].starts_with(['/', '?', ';', ',', '"', ')', '>']) {
        return None;
    }
    before_host(rest).map(|password| span_of(text, password))
}

/// As in `jdbc:oracle:thin:user/password@host`.
pub fn oracle_password(text: &str, anchor: Span) -> Option<Span> {
    let url = url_after(text, anchor);
    let rest = url[take(url, is_name_char).len()..].strip_prefix('/')?;
    before_host(rest).map(|password| span_of(text, password))
}

/// People paste passwords unescaped, so this runs to the last `@` that could come before a host.
fn before_host(rest: &str) -> Option<&str> {
    let rest = take(rest, |c| !is_space(c));
    let first = rest.find('@')?;
    let after = take(&rest[first..], |c| c != '"');
    // A later `@` may belong to an address in a parameter, a path such as `/@scope`, or the next URL.
    let parameters = after.find(['?', ';']).filter(|&at| after[at..].contains('='));
    let end = [parameters, after.find("/@"), after.find("://")].into_iter().flatten().min();
    let last = after[..end.unwrap_or(after.len())].rfind('@')?;
    Some(&rest[..first + last])
}

/// A parameter that grants access by itself: a signed URL's signature, or a session id.
pub fn signature(text: &str, anchor: Span) -> Option<Span> {
    let signature = take(&text[anchor.end..], |c| is_base64(c) || matches!(c, '%' | '=' | '-' | '_'));
    (signature.len() >= 16).then(|| span_of(text, signature))
}
