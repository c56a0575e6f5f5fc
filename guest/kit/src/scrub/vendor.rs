//! Finds keys that are known by their shape alone.

use super::Span;
use super::scan::{head, is_base64, is_name_char, span_of, split_last, tail, take};

/// The characters that may follow a key's prefix.
#[derive(Clone, Copy)]
pub enum Alphabet {
    Alphanumeric,
    /// Also `-` and `_`.
    UrlSafe,
    /// URL-safe parts joined by dots.
    Dotted,
    /// URL-safe, with `/`, `@` and `=`.
    Path,
}

impl Alphabet {
    fn run(self, text: &str) -> &str {
        take(text, |c| match self {
            Self::Alphanumeric => c.is_ascii_alphanumeric(),
            Self::UrlSafe => is_name_char(c),
            Self::Dotted => is_name_char(c) || matches!(c, '.' | '='),
            Self::Path => is_name_char(c) || matches!(c, '/' | '@' | '='),
        })
    }
}

/// A letter or digit may come first only as the end of an escape, such as `\n` or `%3D`.
fn starts_word(before: &str) -> bool {
    match tail(before, 3).as_bytes() {
        [b'%', _, _] | [.., b'\\', _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

pub fn prefixed(text: &str, at: usize, prefix: &str, alphabet: Alphabet, least: usize) -> Option<Span> {
    let body = text[at..].strip_prefix(prefix)?;
    let opening = alphabet.run(head(body, 64));
    // The shortest prefixes also occur in host names, as in `sk-printer-floor-2-east`.
    let is_ambiguous = prefix.len() <= 3;
    let has_long_part = || {
        opening.split(['-', '.']).any(|part| part.len() >= 16)
            || opening.contains(|c: char| c.is_ascii_uppercase())
                && opening.contains(|c: char| c.is_ascii_lowercase())
    };
    if opening.len() < least || is_ambiguous && !(starts_word(&text[..at]) && has_long_part()) {
        return None;
    }
    Some(at..span_of(text, alphabet.run(body).trim_end_matches('.')).end)
}

pub fn aws_key_id(text: &str, anchor: Span) -> Option<Span> {
    let is_id_char = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit();
    let start = &text[anchor.start..];
    let id = take(head(start, 21), is_id_char);
    // Temporary ids start with a real word, so they must have the exact shape.
    let is_temporary = id.len() == 20 && !id.starts_with("ASIAPAC") && starts_word(&text[..anchor.start]);
    (id.len() >= 20 && id.starts_with("AKIA") || is_temporary).then(|| span_of(text, take(start, is_id_char)))
}

/// Forty characters of Base64 shortly after a key id. A Git hash has no capitals.
pub fn aws_secret_key(text: &str, id_end: usize) -> Option<Span> {
    head(&text[id_end..], 160)
        .split(|c| !is_base64(c))
        .find(|word| word.len() == 40 && word.contains(|c: char| c.is_ascii_uppercase()))
        .map(|key| span_of(text, key))
}

/// Three characters, the anchor, and about 33 more.
pub fn azure_client_secret(text: &str, anchor: Span) -> Option<Span> {
    let is_secret_char = |c| is_name_char(c) || matches!(c, '~' | '.');
    let (before, _) = text.split_at(anchor.start);
    let (_, lead) = split_last(tail(before, 3), is_secret_char);
    let body = take(&text[anchor.end..], is_secret_char);
    let body = body.strip_suffix('.').filter(|_| body.len() > 34).unwrap_or(body);
    (body.len() >= 30).then(|| anchor.start - lead.len()..anchor.end + body.len())
}

/// Exactly 64 bytes in Base64, unless they are marked as a SHA-512 digest.
pub fn azure_storage_key(text: &str, anchor: Span) -> Option<Span> {
    let (before, key) = split_last(&text[..=anchor.start], is_base64);
    (key.len() == 86 && !before.ends_with("sha512-")).then_some(before.len()..anchor.end)
}

/// Whoever knows the path of a chat webhook can post to it.
pub fn webhook_path(text: &str, anchor: Span) -> Option<Span> {
    let path = Alphabet::Path.run(&text[anchor.end..]);
    (path.len() >= 24).then(|| span_of(text, path))
}
