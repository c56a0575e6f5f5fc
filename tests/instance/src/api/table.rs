//! Reads through the Table API.

use http::header::LINK;
use http::{HeaderName, Method};
use serde_json::json;

use super::acl::{can_read, table_access};
use super::answer::Answer;
use super::page::Page;
use super::paging;
use super::render::Renderer;
use crate::call::TableRoute;
use crate::query::{self, Scope, Window};
use crate::schema::Table;
use crate::store::{Row, Store};
use crate::{Access, Breakage, Call, Settings};

/// Longer queries cannot be paged with `Link`. The real threshold is not published.
const LONGEST_LINKED_QUERY: usize = 4096;

pub(super) struct TableRequest<'a> {
    pub store: &'a Store,
    pub settings: &'a Settings,
    pub call: &'a Call,
    pub route: &'a TableRoute,
    pub fault: Option<Breakage>,
}

impl<'a> TableRequest<'a> {
    pub fn answer(&self) -> Answer {
        if self.call.method != Method::GET {
            return Answer::error(405, "Method not Supported", Some("The stand-in serves only reads"));
        }
        if self.call.header("accept").is_empty() {
            return Answer::error(400, "Missing Accept header", None);
        }
        let Some(table) = Table::named(&self.route.table) else {
            return Answer::error(400, &format!("Invalid table {}", self.route.table), None);
        };
        if table_access(self.settings, table) == Access::Closed {
            return Answer::error(403, "User Not Authorized", Some("Failed API level ACL Validation"));
        }
        match &self.route.sys_id {
            Some(sys_id) => self.one_row(table, sys_id),
            None => self.list(table),
        }
    }

    fn one_row(&self, table: &'static Table, sys_id: &str) -> Answer {
        match self.store.get(table, sys_id).filter(|row| can_read(self.settings, row)) {
            Some(row) => self.page(table, vec![row], 0),
            None => no_record("Record doesn't exist or ACL restricts the record retrieval"),
        }
    }

    fn list(&self, table: &'static Table) -> Answer {
        let Self { store, settings, call, .. } = *self;
        let encoded = call.param("sysparm_query");
        let scope = Scope { table, settings, collation: store.collation(), now: call.now() };
        let Ok(query) = query::parse(encoded, &scope) else {
            let detail = "Field(s) present in the query do not have permission to be read";
            return Answer::error(403, "Insufficient rights to query records", Some(detail));
        };
        if self.route.is_stats {
            let found =
                query::select(store, table, &query, Window { offset: 0, limit: 0, wants_total: true });
            let count = json!({"result": {"stats": {"count": found.total.unwrap_or(0).to_string()}}});
            let work = settings.cost_model.map(|model| model.work(found.rows_counted, 1)).unwrap_or_default();
            return Answer { work, ..Answer::json(200, count.to_string()) };
        }
        let window = paging::window(call, settings);
        let mut found = query::select(store, table, &query, window);
        let count = paging::total_count(found.total, found.rows.len(), settings);
        let links = paging::links(call, window, found.total);
        if links.is_some() && encoded.len() > LONGEST_LINKED_QUERY {
            let detail = "The query is too long for pagination links. Set sysparm_suppress_pagination_header";
            return Answer::error(400, "Pagination not supported", Some(detail));
        }

        // ACLs come after the limit, so a page can be short or empty with more rows behind it.
        found.rows.retain(|row| can_read(settings, row));
        if found.rows.is_empty() && self.route.is_v1 {
            return no_record("Records matching query not found. Check query parameter or offset parameter");
        }
        let answer = self.page(table, found.rows, found.rows_counted);
        if !answer.response.status().is_success() {
            return answer;
        }
        answer.with_some(HeaderName::from_static("x-total-count"), count).with_some(LINK, links)
    }

    fn page(&self, table: &'static Table, rows: Vec<&'a Row>, rows_counted: usize) -> Answer {
        let renderer = Renderer::new(self.store, self.settings, table, self.call);
        let is_list = self.route.sys_id.is_none();
        Page { renderer, settings: self.settings, rows, is_list, rows_counted }.answer(self.fault)
    }
}

fn no_record(detail: &str) -> Answer {
    Answer::error(404, "No Record found", Some(detail))
}
