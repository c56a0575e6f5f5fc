//! Incidents, problems, changes and requested items.

use super::phrases::{CAB_RECOMMENDATIONS, CATALOG_ITEMS, CAUSES, HOSTS, STEPS};
use super::{Life, Population, SHOWCASE_ROWS, Seeder, prose};
use crate::time::{DAY, HOUR, date, stamp};

impl Seeder<'_> {
    /// Each kind is made after those that it refers to.
    pub(super) fn tickets(&mut self) {
        let Population { incidents, problems, changes, requests, .. } = *self.population;
        self.lookup("cmdb_ci", HOSTS, incidents + problems + changes);
        self.lookup("sc_cat_item", CATALOG_ITEMS, requests);
        (0..changes).for_each(|nth| self.change(nth));
        (0..problems).for_each(|nth| self.problem(nth));
        (0..incidents).for_each(|nth| self.incident(nth));
        (0..requests).for_each(|nth| self.requested_item(nth));
    }

    /// Starts a ticket with the fields that all tasks have.
    fn begin_task(&mut self, table: &str, nth: usize) -> Life {
        let life = self.begin(table, nth);
        let (impact, urgency) = (self.rng.u8(1..=3), self.rng.u8(1..=3));
        let length = if self.population.wide_rows { 4000 } else { self.rng.usize(120..1000) };
        self.draft
            .set("short_description", prose::complaint(self.rng))
            .set("description", prose::description(self.rng, length))
            .set("opened_at", stamp(life.created))
            .set("impact", impact.to_string())
            .set("urgency", urgency.to_string())
            .set("priority", (impact + urgency - 1).to_string());
        self.set_any_choice("contact_type");
        self.link_any("opened_by", "sys_user");
        self.link_any("assignment_group", "sys_user_group");
        self.link_any("company", "core_company");
        self.link_any("location", "cmn_location");
        if nth < SHOWCASE_ROWS {
            self.link("assigned_to", "sys_user", nth);
        } else if !self.one_in(8) {
            self.link_any("assigned_to", "sys_user");
        }
        if self.one_in(2) {
            self.link_any("cmdb_ci", "cmdb_ci");
        }
        life
    }

    fn close(&mut self, life: Life) {
        let assignee = self.draft.get("assigned_to").to_owned();
        self.draft
            .set("active", "false")
            .set("closed_at", stamp(life.updated))
            .set("closed_by", assignee)
            .set("close_notes", prose::resolution(self.rng));
    }

    /// Sets the approval, and returns whether it has been decided.
    fn set_approval(&mut self, approval: &str, life: Life) -> bool {
        self.draft.set("approval", approval);
        let is_decided = matches!(approval, "approved" | "rejected");
        if is_decided {
            self.draft.set("approval_set", stamp(life.created.midpoint(life.updated)));
        }
        is_decided
    }

    fn incident(&mut self, nth: usize) {
        let class = if self.is_odd_one(nth, 50) { "u_major_incident" } else { "incident" };
        let life = self.begin_task(class, nth);
        self.set_any_choice("category");
        if nth < SHOWCASE_ROWS {
            self.draft.set("state", "2");
            self.link("caller_id", "sys_user", nth + 1);
            self.link("problem_id", "problem", nth);
            self.link("rfc", "change_request", nth);
            return self.finish();
        }
        if !self.one_in(20) {
            self.link_any("caller_id", "sys_user");
        }
        for (field, table) in [("problem_id", "problem"), ("rfc", "change_request")] {
            if self.one_in(10) {
                self.link_any(field, table);
            }
        }
        let state = self.set_any_choice("state");
        if matches!(state, "6" | "7") {
            self.draft
                .set("resolved_at", stamp(life.updated))
                .set("close_notes", prose::resolution(self.rng));
            self.set_one_of(
                "close_code",
                &["Solution provided", "Workaround provided", "Resolved by caller"],
            );
        }
        if matches!(state, "7" | "8") {
            self.close(life);
        }
        self.finish();
    }

    fn problem(&mut self, nth: usize) {
        let life = self.begin_task("problem", nth);
        self.set_any_choice("category");
        let state = self.set_any_choice("state");
        if matches!(state, "104" | "106" | "107") {
            self.draft.set("known_error", "true").set("fix_notes", prose::resolution(self.rng));
            self.set_one_of("cause_notes", CAUSES);
            self.set_one_of("workaround", STEPS);
            self.link_any("rfc", "change_request");
        }
        if state == "107" {
            self.close(life);
        }
        self.finish();
    }

    fn change(&mut self, nth: usize) {
        let life = self.begin_task("change_request", nth);
        let start = life.created + self.rng.i64(DAY..7 * DAY);
        self.draft
            .set("short_description", prose::change_title(self.rng))
            .set("start_date", stamp(start))
            .set("end_date", stamp(start + 2 * HOUR));
        self.set_any_choice("type");
        self.set_any_choice("risk");
        self.set_one_of("category", &["Hardware", "Software", "Network", "Other"]);
        self.set_one_of("justification", CAUSES);
        self.set_one_of("implementation_plan", STEPS);
        self.link_any("requested_by", "sys_user");
        let state = if nth < SHOWCASE_ROWS {
            self.set_one_of("state", &["-2"])
        } else {
            self.set_any_choice("state")
        };
        let approval = match state {
            "-5" => "not requested",
            "-4" | "-3" => "requested",
            "4" => "rejected",
            _ => "approved",
        };
        if self.set_approval(approval, life) {
            let meeting = life.created.midpoint(life.updated);
            self.draft
                .set("cab_required", "true")
                .set("cab_date", date(meeting))
                .set("cab_date_time", stamp(meeting));
            self.set_one_of("cab_recommendation", CAB_RECOMMENDATIONS);
        }
        if matches!(state, "3" | "4") {
            self.close(life);
        }
        self.finish();
    }

    fn requested_item(&mut self, nth: usize) {
        self.begin("sc_request", nth);
        let recipient = self.link_any("requested_for", "sys_user");
        self.finish();

        let life = self.begin_task("sc_req_item", nth);
        self.link("request", "sc_request", nth);
        if let Some(item) = self.link_any("cat_item", "sc_cat_item") {
            self.draft.set("short_description", item.title());
        }
        // Older items name their recipient only on the request.
        if let Some(recipient) = recipient.filter(|_| !self.is_odd_one(nth, 6)) {
            self.draft.set("requested_for", recipient.sys_id());
        }
        let (approval, state) = match self.set_any_choice("stage") {
            "waiting_for_approval" => ("requested", "1"),
            "complete" if self.one_in(3) => ("rejected", "4"),
            "complete" => ("approved", "3"),
            _ => ("approved", "2"),
        };
        self.draft.set("state", state);
        self.set_approval(approval, life);
        if matches!(state, "3" | "4") {
            self.close(life);
        }
        self.finish();
    }
}
