//! Replaces secrets in free text.
//!
//! One pass finds anchors, such as `password` or `ghp_`, and each anchor's rule then inspects the text
//! around it. Every table is built at compile time, because a fresh instance starts for each page.
//!
//! Time is linear as long as each rule reads a bounded distance before it decides. Only a rule that has
//! found a secret may follow it to its end.

mod anchors;
mod authorization;
mod column;
mod label;
mod private_key;
mod rules;
mod scan;
mod url;
mod value;
mod vendor;
mod words;

#[cfg(test)]
mod example_tests;
#[cfg(test)]
pub(crate) mod fixtures;
#[cfg(test)]
mod property_tests;

use std::borrow::Cow;
use std::ops::Range;

/// What stands in the place of a secret.
pub const REDACTED: &str = "[REDACTED]";

/// How much of a secret's tail is searched for anchors. A value can run into the start of another
/// secret, as in `api_key: -----BEGIN`; searching all of it would take quadratic time.
const OVERLAP: usize = 48;

/// Real text settles in two passes: one that replaces, and one that finds nothing more.
const MAX_PASSES: usize = 8;

/// Byte offsets into the text being scrubbed.
type Span = Range<usize>;

/// Replaces each secret in `text` with [`REDACTED`], keeping its label. Borrows when there is none.
///
/// Scrubbing the result again changes nothing.
pub fn scrub(text: &str) -> Cow<'_, str> {
    // A replacement changes what its neighbours look like, so repeat until the text is stable.
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_PASSES {
        let secrets = find_secrets(&text);
        if secrets.is_empty() {
            return text;
        }
        text = Cow::Owned(redact(&text, secrets));
    }
    Cow::Borrowed(REDACTED)
}

fn find_secrets(text: &str) -> Vec<Span> {
    let mut secrets = Vec::new();
    let mut from = 0;
    while let Some((anchor, rule)) = anchors::find(text.as_bytes(), from) {
        from = anchor.start + 1;
        if let Some(secret) = rule.apply(text, anchor, &mut secrets) {
            from = from.max(secret.end.saturating_sub(OVERLAP));
            secrets.push(secret);
        }
    }
    secrets.retain(|secret| !secret.is_empty() && &text[secret.clone()] != REDACTED);
    secrets
}

fn redact(text: &str, mut secrets: Vec<Span>) -> String {
    secrets.sort_unstable_by_key(|secret| secret.start);
    let mut redacted = String::with_capacity(text.len());
    let mut done = 0;
    for secret in secrets {
        if secret.start > done || redacted.is_empty() {
            redacted.push_str(&text[done..secret.start]);
            redacted.push_str(REDACTED);
        }
        done = done.max(secret.end);
    }
    redacted + &text[done..]
}
