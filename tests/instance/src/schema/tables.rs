//! The declaration of every table.

use super::Kind::{Boolean, ClassName, Date, DateTime, Integer, Reference, Text};
use super::{Choices, Field, Kind, Table};

const USER: Kind = Reference("sys_user");
const GROUP: Kind = Reference("sys_user_group");
const LEVELS: Choices = &[("1", "1 - High"), ("2", "2 - Medium"), ("3", "3 - Low")];
const PRIORITIES: Choices = &[
    ("1", "1 - Critical"),
    ("2", "2 - High"),
    ("3", "3 - Moderate"),
    ("4", "4 - Low"),
    ("5", "5 - Planning"),
];
const APPROVALS: Choices = &[
    ("not requested", "Not Yet Requested"),
    ("requested", "Requested"),
    ("approved", "Approved"),
    ("rejected", "Rejected"),
    ("cancelled", "Cancelled"),
    ("duplicate", "Duplicate"),
    ("not_required", "No Longer Required"),
];
const CONTACT_TYPES: Choices =
    &[("email", "Email"), ("phone", "Phone"), ("self-service", "Self-service"), ("walk-in", "Walk-in")];
const CATEGORIES: Choices = &[
    ("inquiry", "Inquiry / Help"),
    ("software", "Software"),
    ("hardware", "Hardware"),
    ("network", "Network"),
    ("database", "Database"),
];
const TASK_STATES: Choices = &[
    ("-5", "Pending"),
    ("1", "Open"),
    ("2", "Work in Progress"),
    ("3", "Closed Complete"),
    ("4", "Closed Incomplete"),
    ("7", "Closed Skipped"),
];
const INCIDENT_STATES: Choices = &[
    ("1", "New"),
    ("2", "In Progress"),
    ("3", "On Hold"),
    ("6", "Resolved"),
    ("7", "Closed"),
    ("8", "Canceled"),
];
const PROBLEM_STATES: Choices = &[
    ("101", "New"),
    ("102", "Assess"),
    ("103", "Root Cause Analysis"),
    ("104", "Fix in Progress"),
    ("106", "Resolved"),
    ("107", "Closed"),
];
const CHANGE_STATES: Choices = &[
    ("-5", "New"),
    ("-4", "Assess"),
    ("-3", "Authorize"),
    ("-2", "Scheduled"),
    ("-1", "Implement"),
    ("0", "Review"),
    ("3", "Closed"),
    ("4", "Canceled"),
];
const STAGES: Choices = &[
    ("waiting_for_approval", "Waiting for Approval"),
    ("fulfillment", "Fulfillment"),
    ("delivery", "Delivery"),
    ("complete", "Completed"),
];
const ARTICLE_STATES: Choices = &[
    ("draft", "Draft"),
    ("review", "Review"),
    ("scheduled_publish", "Scheduled for publish"),
    ("published", "Published"),
    ("pending_retirement", "Pending retirement"),
    ("retired", "Retired"),
    ("outdated", "Outdated"),
];

pub(super) fn declare() -> Vec<Table> {
    let mut tables = Tables::default();
    tables.people();
    tables.lookups();
    tables.knowledge();
    tables.task();
    tables.tickets();
    tables
        .append_only("sys_audit_delete", "Audit Deleted Record")
        .with(Text, "tablename documentkey display_value payload");
    tables.0
}

#[derive(Default)]
struct Tables(Vec<Table>);

impl Tables {
    fn people(&mut self) {
        self.root("sys_user", "User")
            .with(Text, "user_name name first_name last_name email title phone time_zone")
            .with(Boolean, "active locked_out web_service_access_only")
            .with(USER, "manager")
            .with(Reference("cmn_department"), "department")
            .with(Reference("core_company"), "company")
            .with(Reference("cmn_location"), "location")
            .with(ClassName, "sys_class_name")
            .defaults(&[("active", "true")])
            .titled_by("name");
        self.root("sys_user_group", "Group")
            .with(Text, "name description email type")
            .with(Boolean, "active")
            .with(USER, "manager")
            .with(GROUP, "parent")
            .defaults(&[("active", "true")])
            .titled_by("name");
    }

    /// Tables that exist so that references to them have something to display.
    fn lookups(&mut self) {
        for (name, label, title) in [
            ("core_company", "Company", "name"),
            ("cmn_department", "Department", "name"),
            ("cmn_location", "Location", "name"),
            ("cmdb_ci", "Configuration Item", "name"),
            ("kb_knowledge_base", "Knowledge Base", "title"),
            ("kb_category", "Knowledge Category", "label"),
        ] {
            self.root(name, label).with(Text, title).titled_by(title);
        }
        self.root("sc_cat_item", "Catalog Item")
            .with(Text, "name short_description description price")
            .with(Boolean, "active")
            .with(ClassName, "sys_class_name")
            .defaults(&[("active", "true")])
            .titled_by("name");
    }

    fn knowledge(&mut self) {
        self.root("kb_knowledge", "Knowledge")
            .with(
                Text,
                "number short_description description text wiki article_id version topic category meta",
            )
            .with(Text, "roles can_read_user_criteria cannot_read_user_criteria")
            .with(Boolean, "active latest")
            .with(Date, "published valid_to retired")
            .with(Integer, "sys_view_count")
            .with(USER, "author")
            .with(GROUP, "ownership_group")
            .with(Reference("kb_knowledge_base"), "kb_knowledge_base")
            .with(Reference("kb_category"), "kb_category")
            .with(ClassName, "sys_class_name")
            .choice(Text, "workflow_state", ARTICLE_STATES)
            .choice(Text, "article_type", &[("text", "HTML"), ("wiki", "Wiki")])
            .defaults(&[("active", "true"), ("latest", "true"), ("valid_to", "2100-01-01")])
            .defaults(&[("workflow_state", "draft"), ("article_type", "text")])
            .titled_by("number")
            .numbered("KB", 10_001);
        self.child("kb_knowledge", "kb_template_faq", "FAQ").with(Text, "kb_question kb_answer");
    }

    fn task(&mut self) {
        self.root("task", "Task")
            .with(Text, "number short_description description close_notes correlation_id correlation_display")
            .with(Text, "comments work_notes comments_and_work_notes approval_history user_input sys_tags")
            .with(Text, "watch_list work_notes_list group_list additional_assignee_list sys_domain_path")
            .with(Text, "time_worked business_duration calendar_duration upon_approval upon_reject")
            .with(Text, "route_reason contract delivery_plan delivery_task universal_request")
            .with(Boolean, "active knowledge made_sla")
            .with(Integer, "order reassignment_count escalation")
            .with(DateTime, "opened_at closed_at approval_set due_date sla_due activity_due follow_up")
            .with(DateTime, "expected_start work_start work_end")
            .with(USER, "assigned_to opened_by closed_by")
            .with(GROUP, "assignment_group sys_domain")
            .with(Reference("task"), "parent")
            .with(Reference("cmdb_ci"), "cmdb_ci business_service service_offering")
            .with(Reference("core_company"), "company")
            .with(Reference("cmn_location"), "location")
            .with(ClassName, "sys_class_name")
            .choice(Integer, "state", TASK_STATES)
            .choice(Integer, "priority", PRIORITIES)
            .choice(Integer, "impact urgency", LEVELS)
            .choice(Text, "approval", APPROVALS)
            .choice(Text, "contact_type", CONTACT_TYPES)
            .defaults(&[("state", "1"), ("priority", "5"), ("impact", "3"), ("urgency", "3")])
            .defaults(&[("active", "true"), ("made_sla", "true"), ("approval", "not requested")])
            .defaults(&[("reassignment_count", "0"), ("escalation", "0")])
            .defaults(&[("upon_approval", "proceed"), ("upon_reject", "cancel")])
            .defaults(&[("sys_domain", "global"), ("sys_domain_path", "/")])
            .titled_by("number")
            .numbered("TASK", 20_001);
    }

    fn tickets(&mut self) {
        self.child("task", "incident", "Incident")
            .with(Text, "subcategory close_code cause business_impact hold_reason")
            .with(Integer, "reopen_count child_incidents")
            .with(DateTime, "resolved_at reopened_time")
            .with(USER, "caller_id resolved_by reopened_by")
            .with(Reference("incident"), "parent_incident")
            .with(Reference("problem"), "problem_id")
            .with(Reference("change_request"), "rfc caused_by")
            .choice(Integer, "state", INCIDENT_STATES)
            .choice(Integer, "severity", LEVELS)
            .choice(Text, "category", CATEGORIES)
            .defaults(&[("severity", "3"), ("category", "inquiry"), ("reopen_count", "0")])
            .numbered("INC", 10_001);
        self.child("incident", "u_major_incident", "Major Incident").with(Text, "u_bridge");
        self.child("task", "problem", "Problem")
            .with(Text, "subcategory workaround cause_notes fix_notes resolution_code")
            .with(Boolean, "known_error")
            .with(DateTime, "resolved_at")
            .with(USER, "resolved_by")
            .with(Reference("change_request"), "rfc")
            .choice(Integer, "state", PROBLEM_STATES)
            .choice(Text, "category", CATEGORIES)
            .defaults(&[("state", "101")])
            .numbered("PRB", 40_001);
        self.child("task", "change_request", "Change Request")
            .with(Text, "category cab_recommendation close_code justification")
            .with(Text, "implementation_plan backout_plan test_plan")
            .with(Boolean, "cab_required")
            .with(Date, "cab_date")
            .with(DateTime, "start_date end_date cab_date_time")
            .with(USER, "requested_by")
            .choice(Integer, "state", CHANGE_STATES)
            .choice(Integer, "risk", &[("2", "High"), ("3", "Moderate"), ("4", "Low")])
            .choice(
                Text,
                "type",
                &[("standard", "Standard"), ("normal", "Normal"), ("emergency", "Emergency")],
            )
            .defaults(&[("state", "-5"), ("type", "normal")])
            .numbered("CHG", 30_001);
        self.child("task", "sc_request", "Request").with(USER, "requested_for").numbered("REQ", 10_001);
        self.child("task", "sc_req_item", "Requested Item")
            .with(Text, "price")
            .with(Integer, "quantity")
            .with(USER, "requested_for")
            .with(Reference("sc_request"), "request")
            .with(Reference("sc_cat_item"), "cat_item")
            .choice(Text, "stage", STAGES)
            .defaults(&[("quantity", "1")])
            .numbered("RITM", 10_001);
    }

    /// A table whose rows are never edited, so that it has no `sys_updated_on`.
    fn append_only(&mut self, name: &'static str, label: &'static str) -> &mut Table {
        let table = self.add(Table { name, label, ..Table::default() });
        table.with(Text, "sys_id sys_created_by").with(DateTime, "sys_created_on");
        table.defaults(&[("sys_created_by", "admin")]).stamped_by("sys_created_on")
    }

    fn root(&mut self, name: &'static str, label: &'static str) -> &mut Table {
        self.append_only(name, label)
            .with(DateTime, "sys_updated_on")
            .with(Text, "sys_updated_by")
            .with(Integer, "sys_mod_count")
            .defaults(&[("sys_updated_by", "admin"), ("sys_mod_count", "0")])
            .stamped_by("sys_updated_on")
    }

    fn child(&mut self, parent: &str, name: &'static str, label: &'static str) -> &mut Table {
        let parent = self.0.iter().find(|table| table.name == parent).expect("parents are declared first");
        self.add(Table { name, label, parent: Some(parent.id), ..parent.clone() })
    }

    fn add(&mut self, table: Table) -> &mut Table {
        let id = self.0.len();
        self.0.push(Table { id, ..table });
        &mut self.0[id]
    }
}

impl Table {
    fn with(&mut self, kind: Kind, names: &'static str) -> &mut Self {
        self.choice(kind, names, &[])
    }

    /// Adds fields, or gives inherited ones choices of this table's own.
    fn choice(&mut self, kind: Kind, names: &'static str, choices: Choices) -> &mut Self {
        for name in names.split(' ') {
            if let Some(inherited) = self.column(name) {
                self.fields[inherited].choices = choices;
            } else {
                let default = if kind == Boolean { "false" } else { "" };
                self.columns.insert(name, self.fields.len());
                self.fields.push(Field { name, kind, choices, default });
            }
        }
        self
    }

    fn defaults(&mut self, defaults: &[(&str, &'static str)]) -> &mut Self {
        for &(name, default) in defaults {
            let column = self.known_column(name);
            self.fields[column].default = default;
        }
        self
    }

    fn titled_by(&mut self, field: &str) -> &mut Self {
        self.title_column = self.known_column(field);
        self
    }

    fn stamped_by(&mut self, field: &str) -> &mut Self {
        self.stamp_column = self.known_column(field);
        self
    }

    fn numbered(&mut self, prefix: &'static str, first: usize) {
        self.numbering = Some((prefix, first));
    }
}
