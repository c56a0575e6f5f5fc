//! Small steps through text, shared by the rules. None reads without bound unless it says so.

use super::Span;

/// The longest run of blanks or name characters that a rule steps over.
const MAX_RUN: usize = 128;

pub const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

/// At most `limit` bytes from the start of `text`.
pub fn head(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// At most `limit` bytes from the end of `text`.
pub fn tail(text: &str, limit: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..]
}

/// All the leading characters that satisfy `keep`, without bound.
pub fn take(text: &str, keep: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !keep(c)).unwrap_or(text.len())]
}

/// What follows a short run of characters that satisfy `over`.
pub fn skip(text: &str, over: impl Fn(char) -> bool) -> &str {
    &text[take(head(text, MAX_RUN), over).len()..]
}

/// Splits a short run of characters that satisfy `keep` off the end of `text`.
pub fn split_last(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    let near = tail(text, MAX_RUN);
    text.split_at(text.len() - near.len() + near.trim_end_matches(keep).len())
}

/// The next run of characters up to a blank or a line break.
pub fn word(text: &str) -> &str {
    take(head(text, MAX_RUN), |c| !is_space(c))
}

pub fn strip_prefix_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

pub fn ends_with_any_case(text: &str, suffix: &str) -> bool {
    tail(text, suffix.len()).eq_ignore_ascii_case(suffix)
}

pub fn is_one_of(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Where `part`, which must be a slice of `text`, lies in it.
pub fn span_of(text: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// White space of any kind, zero-width included.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}')
}

pub fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

/// White space within a line.
pub fn is_blank(c: char) -> bool {
    is_space(c) && !is_line_break(c)
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

pub fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/')
}

/// Whether only blanks lie between here and the end of the line or table cell.
pub fn ends_field(rest: &str) -> bool {
    skip(rest, |c| is_blank(c) && c != '\t')
        .chars()
        .next()
        .is_none_or(|c| is_line_break(c) || matches!(c, '\t' | '|'))
}
