//! The paging parameters, and the headers that answer them.

use url::form_urlencoded::Serializer;

use crate::query::Window;
use crate::{Call, NoCount, Settings};

const DEFAULT_LIMIT: usize = 10_000;

pub(super) fn window(call: &Call, settings: &Settings) -> Window {
    Window {
        offset: call.param("sysparm_offset").parse().unwrap_or(0),
        limit: call.param("sysparm_limit").parse().unwrap_or(DEFAULT_LIMIT),
        wants_total: !call.flag("sysparm_no_count") || settings.no_count == NoCount::Ignored,
    }
}

/// The value of `X-Total-Count`. Both numbers include hidden rows.
pub(super) fn total_count(total: Option<usize>, scanned: usize, settings: &Settings) -> Option<usize> {
    total.or((settings.no_count == NoCount::ScannedRows).then_some(scanned))
}

/// The value of `Link`. Without a count there is no `next` or `last`, and a single page has no header.
pub(super) fn links(call: &Call, window: Window, total: Option<usize>) -> Option<String> {
    let Window { offset, limit, .. } = window;
    let has_next = total.is_some_and(|total| window.end() < total);
    if call.flag("sysparm_suppress_pagination_header") || limit == 0 || (offset == 0 && !has_next) {
        return None;
    }
    let offsets = [
        ("first", Some(0)),
        ("prev", (offset > 0).then(|| offset.saturating_sub(limit))),
        ("next", has_next.then(|| window.end())),
        ("last", total.map(|total| total.saturating_sub(1) / limit * limit)),
    ];
    let others = call.params.iter().filter(|(name, _)| *name != "sysparm_offset");
    let others =
        Serializer::new(String::new()).extend_pairs(others).append_pair("sysparm_offset", "").finish();
    let link = |(relation, offset): (&str, Option<usize>)| {
        Some(format!(r#"<{}{}?{others}{}>;rel="{relation}""#, call.origin, call.path, offset?))
    };
    Some(offsets.into_iter().filter_map(link).collect::<Vec<_>>().join(","))
}
