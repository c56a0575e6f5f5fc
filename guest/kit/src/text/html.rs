//! Reads HTML as a stream of tokens. No tree is built, so nesting costs neither time nor stack.

use std::convert::Infallible;

use html5gum::{Emitter, Error, State, Tokenizer};

use super::layout::Layout;

/// The visible text of `html`: a line for each paragraph, list item and table row, and tabs between cells.
///
/// Nothing is added or wrapped, since decoration could part a secret from its label. Scripts, styles,
/// comments and attributes (images and link targets among them) are dropped. The result is not scrubbed.
pub fn html_to_text(html: &str) -> String {
    let mut layout = Layout::with_capacity(html.len().min(super::MAX_BYTES));
    let reader = Reader { layout: &mut layout, text: Vec::new(), tag: Tag::default(), hidden_by: None };
    let Ok(()) = Tokenizer::new_with_emitter(html, reader).finish();
    layout.finish()
}

#[derive(Default)]
struct Tag {
    name: Vec<u8>,
    is_end: bool,
    is_self_closing: bool,
}

struct Reader<'a> {
    layout: &'a mut Layout,
    /// Text since the last tag. The tokenizer may deliver a character in pieces.
    text: Vec<u8>,
    tag: Tag,
    /// The open element whose content is not shown.
    hidden_by: Option<&'static [u8]>,
}

impl Reader<'_> {
    fn begin_tag(&mut self, is_end: bool) {
        self.tag.name.clear();
        self.tag.is_end = is_end;
        self.tag.is_self_closing = false;
    }

    fn flush_text(&mut self) {
        self.layout.text(&self.text);
        self.text.clear();
    }

    fn hide(&mut self, element: &'static [u8], content: State) -> Option<State> {
        if self.tag.is_end || self.tag.is_self_closing {
            return None;
        }
        self.hidden_by = Some(element);
        Some(content)
    }
}

#[rustfmt::skip]
fn is_block(name: &[u8]) -> bool {
    matches!(
        name,
        b"p" | b"br" | b"div" | b"li" | b"ul" | b"ol" | b"dl" | b"dt" | b"dd" | b"hr" | b"h1" | b"h2" | b"h3"
            | b"h4" | b"h5" | b"h6" | b"address" | b"article" | b"aside" | b"blockquote" | b"caption"
            | b"center" | b"details" | b"fieldset" | b"figcaption" | b"figure" | b"footer" | b"form"
            | b"header" | b"legend" | b"main" | b"nav" | b"option" | b"section" | b"summary" | b"title"
    )
}

impl Emitter for Reader<'_> {
    type Token = Infallible;

    fn emit_string(&mut self, text: &[u8]) {
        if self.hidden_by.is_none() {
            self.text.extend_from_slice(text);
        }
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        self.flush_text();
        self.hidden_by = None;
        match self.tag.name.as_slice() {
            b"script" => return self.hide(b"script", State::ScriptData),
            b"style" => return self.hide(b"style", State::RawText),
            b"tr" | b"table" => self.layout.end_row(),
            b"td" | b"th" if !self.tag.is_end => self.layout.start_cell(),
            b"pre" | b"textarea" => self.layout.set_preformatted(!self.tag.is_end),
            name if is_block(name) => self.layout.end_line(),
            _ => {}
        }
        None
    }

    fn emit_eof(&mut self) {
        self.flush_text();
    }

    fn init_start_tag(&mut self) {
        self.begin_tag(false);
    }

    fn init_end_tag(&mut self) {
        self.begin_tag(true);
    }

    fn push_tag_name(&mut self, name: &[u8]) {
        self.tag.name.extend_from_slice(name);
    }

    fn set_self_closing(&mut self) {
        self.tag.is_self_closing = true;
    }

    fn current_is_appropriate_end_tag_token(&mut self) -> bool {
        self.tag.is_end && self.hidden_by == Some(&self.tag.name)
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }

    fn pop_token(&mut self) -> Option<Infallible> {
        None
    }

    // The rest is not text. Dropping it as it arrives means that an inline image is never copied.
    fn emit_current_comment(&mut self) {}
    fn emit_current_doctype(&mut self) {}
    fn emit_current_processing_instruction(&mut self) {}
    fn emit_error(&mut self, _: Error) {}
    fn init_attribute(&mut self) {}
    fn init_comment(&mut self) {}
    fn init_doctype(&mut self) {}
    fn init_processing_instruction(&mut self) {}
    fn push_attribute_name(&mut self, _: &[u8]) {}
    fn push_attribute_value(&mut self, _: &[u8]) {}
    fn push_comment(&mut self, _: &[u8]) {}
    fn push_doctype_name(&mut self, _: &[u8]) {}
    fn push_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn push_processing_instruction_data(&mut self, _: &[u8]) {}
    fn push_processing_instruction_target(&mut self, _: &[u8]) {}
    fn set_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn set_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn set_force_quirks(&mut self) {}
    fn set_last_start_tag(&mut self, _: Option<&[u8]>) {}
}
