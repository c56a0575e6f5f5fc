//! Finds the value that a label such as `password` or `api key` names.
//!
//! The looser the link between label and value, the more the value itself must look like a secret.

use super::scan::{
    QUOTES, ends_field, ends_with_any_case, head, is_blank, is_line_break, is_name_char, is_one_of, is_space,
    skip, span_of, split_last, strip_prefix_any_case, tail, take, word,
};
use super::words::{is_hex_id, is_mask, is_plain, is_prose, is_setting, looks_generated, looks_secret};
use super::{REDACTED, Span, authorization, column, value};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Always names a secret.
    Password,
    /// The end of the given word for a password.
    EndOf(&'static str),
    /// Has other meanings, or ends other words, as `pass` does.
    Short,
    /// Also a device, and a term in parser errors.
    Token,
    /// Seldom names a secret without a qualifier.
    Key,
}

/// Words that make a `key` or a `token` a credential.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "access", "account", "api", "app", "application", "auth", "bearer", "client", "encryption", "licence",
    "license", "master", "private", "recovery", "refresh", "secret", "session", "shared", "signing",
    "storage", "subscription",
];
/// Before a label, these make it the subject of a ticket: `Forgot password: Outlook access`.
const COMPLAINTS: &[&str] =
    &["forgot", "forgotten", "expired", "invalid", "wrong", "incorrect", "lost", "reset"];
const COPULAS: &[&str] =
    &["is", "was", "now", "be", "ist", "lautet", "est", "es", "é", "-", "–", "—", "->", "→"];
const SETTING_VERBS: &[&str] = &["set", "reset", "change", "changed", "update", "updated", "rotated", "back"];
/// How many words may lie between a label and its value.
const MAX_PHRASE_WORDS: usize = 7;

struct Label<'a> {
    kind: Kind,
    /// The text before the label's whole name, such as `DB_PASSWORD`.
    before: &'a str,
    is_option: bool,
    /// The text up to the end of the anchor.
    through_anchor: &'a str,
    /// Whether a hex id after it is a key rather than a record.
    names_key: bool,
}

pub fn secret(text: &str, anchor: Span, kind: Kind, distant: &mut Vec<Span>) -> Option<Span> {
    // Anchors of two letters are padded with their separator.
    let end = anchor.end - usize::from(matches!(text.as_bytes()[anchor.end - 1], b':' | b'=' | b' '));
    let rest = &text[end..];
    if rest.starts_with(|c: char| c.is_ascii_lowercase())
        || is_plain_clause(rest) && !is_option(&text[..anchor.start])
    {
        return None;
    }
    let label = Label::at(text, anchor.start..end, kind)?;
    if label.kind == Kind::Password && ends_field(rest) {
        column::secrets(text, end, distant);
    }
    label.value(rest).map(|value| span_of(text, value))
}

/// Whether only ordinary words follow, as far as a value could be. Most labels in tickets stop here.
fn is_plain_clause(rest: &str) -> bool {
    let bytes = rest.as_bytes();
    let mut spaces = 0;
    for (at, byte) in bytes.iter().enumerate().take(128) {
        match byte {
            b'a'..=b'z' => {}
            b' ' if spaces > MAX_PHRASE_WORDS => return true,
            b' ' => spaces += usize::from(at == 0 || bytes[at - 1] != b' '),
            b'A'..=b'Z' if at > 0 && bytes[at - 1] == b' ' => {}
            b'.' | b',' | b'?' | b'!' => return bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace),
            _ => return false,
        }
    }
    bytes.len() <= 128
}

/// Whether the name that `lead` ends in is a command-line option, such as `--db-password`.
fn is_option(lead: &str) -> bool {
    lead.bytes().rev().take(64).take_while(|&byte| is_name_char(byte.into())).last() == Some(b'-')
}

impl<'a> Label<'a> {
    fn at(text: &'a str, anchor: Span, kind: Kind) -> Option<Self> {
        let (lead, through_anchor) = (&text[..anchor.start], &text[..anchor.end]);
        let starts_word = || match lead.bytes().next_back() {
            Some(b'a'..=b'z') => text.as_bytes()[anchor.start].is_ascii_uppercase(),
            last => !last.is_some_and(|b| b.is_ascii_uppercase()),
        };
        let is_qualified = || {
            let (lead, _) = split_last(lead, |c| is_blank(c) || matches!(c, '_' | '-' | '.'));
            QUALIFIERS.iter().any(|qualifier| ends_with_any_case(lead, qualifier))
        };
        let names_key = kind == Kind::Token || ends_with_any_case(through_anchor, "secret");
        let (kind, names_key) = match kind {
            Kind::EndOf(whole) if ends_with_any_case(through_anchor, whole) => (Kind::Password, false),
            Kind::EndOf(_) => return None,
            Kind::Short if !starts_word() => return None,
            Kind::Token | Kind::Key if is_qualified() => (Kind::Password, true),
            _ => (kind, names_key),
        };
        let (before, _) = split_last(lead, |c| is_name_char(c) || c == '.');
        Some(Self { kind, before, is_option: is_option(lead), through_anchor, names_key })
    }

    fn value(&self, rest: &'a str) -> Option<&'a str> {
        if let Some(content) = self.element_content(rest) {
            return Some(content);
        }
        let rest = skip(rest, |c| c.is_ascii_digit());
        // Closing quotes, brackets and Markdown emphasis belong to the label.
        let closed = skip(rest, |c| QUOTES.contains(&c) || matches!(c, '\\' | '*' | ']'));
        let next = skip(closed, is_blank);
        if let Some(assigned) = ["=>", ":=", "==", "="].iter().find_map(|sign| next.strip_prefix(sign)) {
            return self.after_equals(assigned, next.len() < closed.len());
        }
        if let Some(stated) = next.strip_prefix([':', '：']) {
            return self.after_colon(stated).or_else(|| self.in_phrase(stated));
        }
        if self.kind == Kind::Key {
            return None;
        }
        if closed.len() < rest.len()
            && let Some(paired) =
                strip_prefix_any_case(skip(next, |c| is_space(c) || matches!(c, ',' | '"')), "value")
        {
            // As in `key="password" value="x"`.
            return quoted(skip(skip(paired, |c| c == '"').strip_prefix([':', '='])?, is_blank));
        }
        if self.is_option && self.kind != Kind::Short && next.len() < closed.len() {
            let is_argument = !next.starts_with('-') && !is_prose(word(next));
            return if is_argument { any_value(next) } else { None };
        }
        if ends_field(closed) {
            return self.in_next_field(closed);
        }
        self.in_phrase(closed)
    }

    /// As in `<password>x</password>`.
    fn element_content(&self, rest: &'a str) -> Option<&'a str> {
        let unprefixed = self.before.strip_suffix(':').map(|before| split_last(before, is_name_char).0);
        if self.kind == Kind::Key || !unprefixed.unwrap_or(self.before).ends_with('<') {
            return None;
        }
        let (attributes, _) = head(rest, 256).split_once('>')?;
        let inside = &rest[attributes.len() + 1..];
        let (content, closing) = head(inside, 1024).split_once("</")?;
        let name = take(closing, |c| c != '>');
        let closes_label = name.len() >= 3 && ends_with_any_case(self.through_anchor, name);
        closes_label.then(|| content.trim())
    }

    fn after_equals(&self, rest: &'a str, is_spaced: bool) -> Option<&'a str> {
        let start = skip(rest, is_blank);
        let first = word(start);
        if self.kind == Kind::Key {
            return self.suspect(start);
        }
        // In `password= user=bob` and `Pwd=;Server=db` the value is empty.
        let is_empty = match first.strip_prefix([';', '&']) {
            Some(next_field) => next_field.is_empty() || is_setting(next_field),
            None => !is_spaced && start.len() < rest.len() && is_setting(first),
        };
        if is_empty || is_one_of(value::unquoted(first), &["true", "false", "null", "none"]) {
            return None;
        }
        if let Some(braced) = start.strip_prefix('{') {
            return Some(value::until_close(braced, "}"));
        }
        self.connection_string_value(start).or_else(|| any_value(start))
    }

    /// Between two semicolons, a value may hold spaces with no quotes.
    fn connection_string_value(&self, start: &'a str) -> Option<&'a str> {
        let (content, _) = head(start, 128).split_once(';')?;
        let is_field = split_last(self.before, is_blank).0.ends_with(';');
        let has_spaces = content.contains(' ') && !content.contains(['\n', '\r', '=']);
        (is_field && has_spaces && value::open_quote(start).is_none()).then_some(content)
    }

    fn after_colon(&self, rest: &'a str) -> Option<&'a str> {
        let unemphasised =
            rest.strip_prefix("**").or(rest.strip_prefix('*')).filter(|r| r.starts_with(is_space));
        let rest = unemphasised.unwrap_or(rest);
        // In `the "Password:" field`, the quote closes the label.
        if self.before.ends_with(QUOTES) && rest.strip_prefix(QUOTES).is_some_and(|r| r.starts_with(is_space))
        {
            return self.suspect(skip(rest, |c| is_space(c) || QUOTES.contains(&c)));
        }
        let start = skip_to_next_field(rest);
        let first = word(start);
        let after = &start[first.len()..];
        if self.kind == Kind::Key {
            return self.suspect(start);
        }
        if let Some(credential) = authorization::after_scheme(start) {
            return Some(credential);
        }
        if value::open_quote(start).is_some() {
            return quoted(start);
        }
        let is_own_line = rest[..rest.len() - start.len()].contains(is_line_break);
        let is_next_label = first.ends_with(':') && is_plain(first);
        if is_next_label || first.starts_with("{\"") {
            return None;
        }
        if is_prose(value::unquoted(first)) {
            return None;
        }
        let is_subject = self.follows(COMPLAINTS, 2) && !(ends_field(after) && is_plain(first));
        if self.kind != Kind::Password || is_subject || is_own_line && !ends_field(after) {
            let is_pin =
                self.kind == Kind::Short && first.len() >= 4 && first.bytes().all(|b| b.is_ascii_digit());
            return if is_pin { any_value(start) } else { self.suspect(start) };
        }
        passphrase(start).or_else(|| any_value(start))
    }

    /// The next table cell or line. A capitalised word there is more likely the next heading.
    fn in_next_field(&self, rest: &'a str) -> Option<&'a str> {
        let start = skip_to_next_field(rest);
        let first = word(start);
        let is_alone = ends_field(&start[first.len()..]);
        let is_next_line = rest[..rest.len() - start.len()].contains(is_line_break);
        if is_next_line && (!is_alone || column::heads_column(self.before)) {
            return None;
        }
        let is_heading =
            split_last(self.before, |c| c == ' ').0.chars().next_back().is_none_or(|c| "\n\r\t|".contains(c));
        let is_lone_word = first.bytes().all(|b| b.is_ascii_lowercase()) && is_alone;
        if self.kind == Kind::Password && is_heading && is_lone_word && !is_prose(first) {
            return any_value(start);
        }
        self.suspect(start)
    }

    /// As in `password for the VPN is x`, `password reset to x` or `PASSWORD_PROD=x`.
    fn in_phrase(&self, rest: &'a str) -> Option<&'a str> {
        if self.kind == Kind::Key {
            return None;
        }
        let suffix = take(head(rest, 40), is_name_char);
        let mut rest = &rest[suffix.len()..];
        if !suffix.is_empty() {
            let assigned = skip(rest, |c| is_blank(c) || QUOTES.contains(&c)).strip_prefix(['=', ':'])?;
            let is_reference = ["id", "name"].iter().any(|ending| ends_with_any_case(suffix, ending));
            return if is_reference { None } else { self.suspect(skip(assigned, is_blank)) };
        }
        // As in `password for admin: x` and `password (temporary): x`.
        let first = word(skip(rest, is_blank));
        let names_account = first.eq_ignore_ascii_case("for") || first.starts_with('(');
        let (mut is_linked, mut is_stated, mut was_set) = (self.kind == Kind::Password, false, false);
        for _ in 0..=MAX_PHRASE_WORDS {
            let start = skip(rest, if is_stated { is_space } else { is_blank });
            if start.len() == rest.len() {
                return None;
            }
            if is_linked {
                let is_quotation = is_stated && value::open_quote(start).is_some() && !is_prose(word(start));
                let found = if is_quotation { quoted(start) } else { self.suspect(start) };
                if found.is_some() {
                    return found;
                }
            }
            let current = word(start);
            if current.is_empty()
                || current.ends_with(['.', '?', '!', ',', ';'])
                || self.kind == Kind::Short && !is_one_of(current, COPULAS)
            {
                return None;
            }
            let link = current.trim_end_matches(':');
            if link.len() < current.len() && (names_account || is_one_of(link, COPULAS)) {
                return self.after_colon(&start[current.len()..]);
            }
            is_stated = is_one_of(link, COPULAS)
                || link.eq_ignore_ascii_case("to") && (was_set || self.follows(SETTING_VERBS, 4));
            is_linked = is_stated || current.ends_with([':', '=']);
            was_set |= is_one_of(link, SETTING_VERBS);
            rest = &start[current.len()..];
        }
        None
    }

    /// The value at `start`, if it looks like a secret in itself.
    fn suspect(&self, start: &'a str) -> Option<&'a str> {
        let first = word(start);
        let candidate = value::unquoted(value::open_quote(first).map_or(first, |(inside, _)| inside));
        let is_secret = match self.kind {
            Kind::Key => looks_generated(candidate),
            _ => looks_secret(candidate) && (self.names_key || !is_hex_id(candidate)),
        };
        if is_secret { any_value(start) } else { None }
    }

    /// Whether one of `list` is among the last `count` words before the label, on its line.
    fn follows(&self, list: &[&str], count: usize) -> bool {
        let (_, line) = split_last(tail(self.before, 64), |c| !is_line_break(c));
        line.split_whitespace().rev().take(count).any(|word| is_one_of(word, list))
    }
}

fn skip_to_next_field(rest: &str) -> &str {
    let start = skip(rest, is_space);
    start
        .strip_prefix('|')
        .filter(|cell| cell.starts_with(is_space))
        .map_or(start, |cell| skip(cell, is_space))
}

fn quoted(start: &str) -> Option<&str> {
    value::open_quote(start).map(|(inside, close)| value::until_close(inside, close))
}

/// The value at `start`, whatever it looks like, unless it is already masked.
fn any_value(start: &str) -> Option<&str> {
    quoted(start).or_else(|| (!is_mask(word(start))).then(|| value::unquoted(start)))
}

/// A few plain words that fill the rest of the line and do not read as a sentence.
fn passphrase(start: &str) -> Option<&str> {
    let line = take(head(start, 80), |c| !is_line_break(c) && c != '\t').trim_end();
    let is_part =
        |word: &str| is_plain(word) && !is_prose(word) && !is_mask(word) && !word.ends_with([':', ',', '.']);
    let is_whole = ends_field(&start[line.len()..]) && !line.starts_with(REDACTED);
    (is_whole && line.split_whitespace().all(is_part)).then_some(line)
}
