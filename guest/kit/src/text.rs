//! Makes free text fit to leave the component.

mod html;
mod layout;

#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub use html::html_to_text;

use crate::scrub::scrub;

/// The most text that [`clean`] returns.
pub const MAX_BYTES: usize = 64 * 1024;

/// Scrubs `text`, then cuts it to at most [`MAX_BYTES`] on a character boundary.
///
/// The order matters: half of a key no longer looks like one.
pub fn clean(text: &str) -> Cow<'_, str> {
    let scrubbed = match text.contains('\x1b') {
        true => Cow::Owned(scrub(&without_colours(text)).into_owned()),
        false => scrub(text),
    };
    let end = scrubbed.floor_char_boundary(MAX_BYTES);
    match scrubbed {
        Cow::Borrowed(text) => Cow::Borrowed(&text[..end]),
        Cow::Owned(mut text) => {
            text.truncate(end);
            Cow::Owned(text)
        }
    }
}

/// A pasted log's colour codes can stand between a label and its secret.
fn without_colours(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |plain, part| {
        match part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m') {
            Some(rest) => plain + rest,
            None => plain + "\x1b[" + part,
        }
    })
}
