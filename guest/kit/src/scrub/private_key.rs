//! Finds private keys: PEM, PGP, OpenSSH and PuTTY.

use super::Span;
use super::scan::{
    ends_with_any_case, head, is_base64, is_space, skip, span_of, split_last, strip_prefix_any_case, take,
};
use super::words::is_plain;

/// A run of Base64 this long is a line of the key.
const MIN_LINE: usize = 24;
/// Room for headers such as `DEK-Info` before the first line.
const MAX_HEADER_BYTES: usize = 256;
/// Room for indentation, quoting or a `<br>` between two lines.
const MAX_GAP_BYTES: usize = 32;

/// From the BEGIN line to the END line, or to the end of the key material if that line is missing.
pub fn armored(text: &str, anchor: Span) -> Option<Span> {
    let body = after_title(&text[anchor.end..])?;
    let (before, _) = split_last(&text[..anchor.start], |c| c == '-');
    let rest = after_end_line(body).unwrap_or_else(|| after_material(body));
    Some(before.len()..text.len() - rest.len())
}

pub fn putty(text: &str, anchor: Span) -> Option<Span> {
    if !ends_with_any_case(&text[..anchor.start], "private") {
        return None;
    }
    let body = skip(skip(skip(&text[anchor.end..], is_space), |c| c.is_ascii_digit()), is_space);
    Some(span_of(text, &body[..body.len() - after_material(body).len()]))
}

/// What follows a title such as `RSA PRIVATE KEY-----`.
fn after_title(text: &str) -> Option<&str> {
    let (title, _) = head(text, 64).split_once('-')?;
    let is_private =
        ["private key", "private key block"].iter().any(|end| ends_with_any_case(title.trim_end(), end));
    is_private.then(|| skip(&text[title.len()..], |c| c == '-'))
}

/// Looks no further than the next BEGIN line, so that no text is searched twice.
fn after_end_line(body: &str) -> Option<&str> {
    for (at, _) in body.match_indices('-') {
        let marker = body[at + 1..].strip_prefix(' ').unwrap_or(&body[at + 1..]);
        if strip_prefix_any_case(marker, "begin ").is_some() {
            return None;
        }
        if let Some(rest) = strip_prefix_any_case(marker, "end ").and_then(after_title) {
            return Some(rest);
        }
    }
    None
}

fn after_material(body: &str) -> &str {
    let is_material = |c| is_base64(c) || c == '=';
    let mut rest = body;
    let mut reach = MAX_HEADER_BYTES;
    while let Some(line) =
        head(rest, reach + MIN_LINE).split(|c| !is_material(c)).find(|run| run.len() >= MIN_LINE)
    {
        rest = rest[span_of(rest, line).start..].trim_start_matches(is_material);
        // The initialisation vector in a header is hex, and more headers may follow it.
        if !line.bytes().all(|b| b.is_ascii_hexdigit()) {
            reach = MAX_GAP_BYTES;
        }
    }
    // The last line is short, and only its characters tell it from the prose that follows.
    let next = skip(rest.strip_prefix("\\n").unwrap_or(rest), is_space);
    let last = take(next, is_material);
    let is_word = is_plain(last) && !last.bytes().skip(1).any(|b| b.is_ascii_uppercase());
    if is_word { rest } else { &next[last.len()..] }
}
