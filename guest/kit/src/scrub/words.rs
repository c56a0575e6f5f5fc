//! Judges whether a word is prose, a harmless identifier or likely a secret.

use super::scan::{head, is_name_char, is_one_of, take};

/// Words that follow a label in a sentence or a form, and that nobody means as its value.
#[rustfmt::skip]
const PROSE: &[&str] = &[
    "a", "about", "account", "after", "again", "all", "already", "also", "always", "an", "and", "any", "are",
    "as", "ask", "at", "attached", "auth", "authentication", "be", "because", "been", "before", "below",
    "blank", "blocked", "broken", "but", "by", "call", "caller", "can", "can't", "cannot", "cant", "change",
    "changed", "check", "choose", "click", "contact", "could", "couldn't", "create", "customer", "denied",
    "did", "didn't", "disabled", "do", "does", "doesn't", "don't", "done", "empty", "enabled", "enter",
    "error", "expired", "expires", "expiring", "failed", "failing", "fails", "false", "field", "for",
    "forgot", "forgotten", "from", "get", "had", "has", "have", "he", "header", "help", "her", "hidden",
    "his", "how", "i", "i'm", "i've", "if", "in", "incorrect", "invalid", "is", "isn't", "issue", "it",
    "it's", "keeps", "leave", "locked", "login", "lost", "may", "minimum", "missing", "must", "my", "n/a",
    "need", "needed", "needs", "never", "new", "no", "none", "not", "now", "null", "of", "ok", "on", "only",
    "optional", "or", "our", "pending", "permission", "please", "policy", "problem", "provided", "redacted",
    "rejected", "request", "requested", "required", "reset", "revoked", "rotated", "same", "see", "select",
    "sent", "set", "she", "should", "so", "still", "stored", "tbd", "thanks", "that", "the", "their", "then",
    "there", "they", "this", "to", "token", "tokens", "too", "true", "try", "type", "unable", "unchanged",
    "unknown", "updated", "use", "user", "users", "valid", "via", "was", "we", "what", "when", "where",
    "which", "why", "will", "with", "won't", "working", "works", "would", "wrong", "yes", "you", "your",
];

/// Names that take a number without becoming a password: record prefixes, products and algorithms.
#[rustfmt::skip]
const NUMBERED_NAMES: &[&str] = &[
    "aes", "base", "chg", "cs", "ctask", "fido", "hrc", "inc", "ios", "ipv", "kb", "m", "md", "microsoft",
    "o", "oauth", "office", "pbkdf", "prb", "ptask", "req", "ritm", "rsa", "sctask", "sha", "task", "tls",
    "utf", "win", "windows", "wpa", "x",
];

/// The word without the punctuation that a sentence puts around it.
fn bare(word: &str) -> &str {
    word.trim_start_matches(['(', '[', '<', '"', '\'', '*'])
        .trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']', '>', '"', '\'', '*'])
}

pub fn is_prose(word: &str) -> bool {
    // A typographic apostrophe is only ever in a contraction.
    word.contains('’') && is_plain(word) || is_one_of(bare(word), PROSE)
}

/// Letters only, as in `hunter`, `re-enter` or `isn't`.
pub fn is_plain(word: &str) -> bool {
    bare(word).chars().all(|c| c.is_ascii_alphabetic() || !c.is_ascii() || matches!(c, '-' | '\'' | '/'))
}

/// Stands for a value without being one, as in `********`.
pub fn is_mask(word: &str) -> bool {
    word.chars().all(|c| "*•●.…-–—_?:,;\"'()[]{}<>|\\/".contains(c))
}

/// Whether a word that only might be a value has the mix of characters that passwords have.
pub fn looks_secret(word: &str) -> bool {
    let word = bare(word);
    if word.len() < 5 || is_mask(word) || is_identifier(word) {
        return false;
    }
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let has_letter = word.contains(|c: char| c.is_ascii_alphabetic());
    let has_symbol = word.contains(['!', '@', '#', '$', '%', '^', '&', '*', '+', '~']);
    let is_pin = word.len() >= 6 && word.bytes().all(|b| b.is_ascii_digit());
    is_pin || has_letter && (has_digit || has_symbol) || has_random_case(word)
}

/// Whether a word is long and varied enough to be a generated key.
pub fn looks_generated(word: &str) -> bool {
    word.len() >= 20 && looks_secret(word) && has_random_case(word)
}

/// Changes case more often than a name in camel case would.
fn has_random_case(word: &str) -> bool {
    let cases = word.bytes().filter(u8::is_ascii_alphabetic).map(|b| b.is_ascii_uppercase());
    let changes = cases.clone().zip(cases.skip(1)).filter(|(left, right)| left != right).count();
    changes >= 6 && changes * 5 >= word.len()
}

/// A sys_id, UUID or Git hash. Some API keys have the same shapes, so the label decides.
pub fn is_hex_id(word: &str) -> bool {
    let word = bare(word);
    matches!(word.len(), 32 | 36 | 40) && word.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-')
}

fn is_identifier(word: &str) -> bool {
    is_numbered_name(word) || is_quantity(word) || is_location(word) || is_address(word) || is_setting(word)
}

fn is_numbered_name(word: &str) -> bool {
    let name = take(word, |c| c.is_ascii_alphabetic());
    let number = &word[name.len()..];
    let is_record = number.len() >= 7 && !name.is_empty() && name.bytes().all(|b| b.is_ascii_uppercase());
    number.bytes().all(|b| b.is_ascii_digit() || matches!(b, b'-' | b'.'))
        && (is_record || is_one_of(name, NUMBERED_NAMES))
}

/// As in `12-character`, `10:30am`, `0x8007052e` or a time stamp.
fn is_quantity(word: &str) -> bool {
    let number = take(word, |c| c.is_ascii_digit() || matches!(c, '-' | '+' | ':' | '.' | '/'));
    let unit = &word[number.len()..];
    let is_hyphenated = number.len() <= 5 && number.ends_with('-') && is_plain(unit);
    let is_time_stamp = number.len() == 10 && number.contains('-') && unit.starts_with('T');
    let is_error_code = word.len() <= 10 && word.starts_with("0x");
    let has_unit = is_one_of(unit, &["am", "pm", "days", "chars", "bit", "min", "mins", "hours"]);
    !number.is_empty() && (is_hyphenated || is_time_stamp || is_error_code || has_unit)
}

/// A URL or a path.
fn is_location(word: &str) -> bool {
    word.contains("://")
        || word.contains(":\\")
        || ["\\\\", "~/", "/etc/", "/home/", "/var/"].iter().any(|root| word.starts_with(root))
}

/// An e-mail address, host name or file name.
fn is_address(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(name, ending)| {
        (2..=5).contains(&ending.len())
            && ending.bytes().all(|b| b.is_ascii_lowercase())
            && name.chars().all(|c| is_name_char(c) || matches!(c, '.' | '@' | '+' | '/'))
    })
}

/// As in `retries=3`. Base64 padding does not count.
pub fn is_setting(word: &str) -> bool {
    let name = take(head(word, 20), |c| c.is_ascii_alphabetic() || matches!(c, '_' | '.'));
    let value = word[name.len()..].strip_prefix('=');
    name.len() >= 3 && value.is_some_and(|value| value.starts_with(|c| c != '='))
}
