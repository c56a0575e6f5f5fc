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
    let scrubbed = scrub(text);
    let end = scrubbed.floor_char_boundary(MAX_BYTES);
    match scrubbed {
        Cow::Borrowed(text) => Cow::Borrowed(&text[..end]),
        Cow::Owned(mut text) => {
            text.truncate(end);
            Cow::Owned(text)
        }
    }
}
