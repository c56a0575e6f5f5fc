//! Knowledge articles.

use firn_kit::Op;
use firn_kit::event::{Body, Link};
use firn_kit::text::html_to_text;

use super::Source;
use super::person::User;
use crate::stamp;
use crate::table_api::row::Row;

pub const STANDING: [&str; 2] = ["workflow_state", "valid_to"];
const AUTHOR: User = User("author", "author.email");
const LABELS: [(&str, &str); 2] = [("knowledge_base", "kb_knowledge_base"), ("category", "kb_category")];
const TYPE: &str = "CreativeWork";

pub fn fields() -> Vec<&'static str> {
    [&["number", "short_description", "text"][..], &AUTHOR.fields(), &LABELS.map(|(_, field)| field)].concat()
}

pub fn standing(row: &Row) -> Result<(Op, Option<i64>), String> {
    if !row.has("workflow_state") {
        return Err(
            "workflow_state is missing, so the article may be a draft; grant read on that field".into()
        );
    }
    Ok(match &*row.value("workflow_state") {
        "published" => (Op::Upsert, stamp::end_of_day(&row.value("valid_to"))),
        _ => (Op::Delete, None),
    })
}

/// Enough to remove an article, without a draft's text.
pub(super) fn outline<'a>(source: &Source<'a>) -> Body<'a> {
    source.body(TYPE, source.row.value("number"))
}

pub(super) fn body<'a>(source: &Source<'a>) -> Body<'a> {
    let mut body = source.numbered_body(TYPE);
    body.content = html_to_text(&source.row.value("text")).into();
    for (property, field) in LABELS {
        body.entity.set(property, source.row.label(field));
    }
    if let Some(author) = AUTHOR.entity(source) {
        body.link(Link::Inward("AUTHORED"), author);
    }
    body
}
