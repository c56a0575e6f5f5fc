//! Finds where a value ends. These functions read without bound, so call them on secrets only.

use super::scan::{head, is_blank, is_line_break, is_name_char, is_space, take};

/// Opening and closing marks. The first pair is JSON inside a JSON string.
const DELIMITERS: [(&str, &str); 9] = [
    ("\\\"", "\\\""),
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("“", "”"),
    ("„", "“"),
    ("‘", "’"),
    ("«", "»"),
    ("「", "」"),
];

/// The text after an opening quote, and the mark that will close it.
pub fn open_quote(text: &str) -> Option<(&str, &'static str)> {
    DELIMITERS.iter().find_map(|&(open, close)| Some((text.strip_prefix(open)?, close)))
}

/// Everything up to the closing mark, or to the end of the line if there is none.
pub fn until_close<'a>(text: &'a str, close: &str) -> &'a str {
    let mut rest = text;
    loop {
        if let Some(after) = rest.strip_prefix(close) {
            // SQL and ODBC escape the mark by doubling it; people do not escape it at all.
            if let Some(after_double) = after.strip_prefix(close) {
                rest = after_double;
                continue;
            }
            if !after.starts_with(|c: char| c.is_ascii_alphanumeric()) {
                break;
            }
        }
        let mut chars = rest.chars();
        match chars.next() {
            Some('\\') if !chars.as_str().starts_with(is_line_break) => drop(chars.next()),
            Some(c) if !is_line_break(c) => {}
            _ => break,
        }
        rest = chars.as_str();
    }
    &text[..text.len() - rest.len()]
}

/// Everything up to white space or the next field, less the punctuation that closes a sentence.
pub fn unquoted(text: &str) -> &str {
    let ends_value = |&(at, c): &(usize, char)| match c {
        ';' | '&' | ',' => starts_field(c, &text[at + 1..]),
        '<' => text[at..].starts_with("</"),
        '，' | '。' => true,
        _ => is_space(c),
    };
    let value = &text[..text.char_indices().find(ends_value).map_or(text.len(), |(at, _)| at)];
    value.trim_end_matches(['.', ',', ';', '"', '\'', '`', ')', '}'])
}

/// A separator may be part of a password, unless `name=` or a JSON key follows it.
fn starts_field(separator: char, rest: &str) -> bool {
    let key = rest.strip_prefix('"').filter(|_| separator == ',');
    let field = head(key.unwrap_or(rest), 40);
    let name = take(field, |c| is_name_char(c) || c == '.' || separator == ';' && is_blank(c));
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && field[name.len()..].starts_with(if key.is_some() { "\":" } else { "=" })
}
