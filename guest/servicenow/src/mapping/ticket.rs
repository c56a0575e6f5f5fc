//! Tickets, and the decisions made on them.

use std::borrow::Cow;

use firn_kit::event::{Body, Entity, Link};

use super::Source;
use super::person::User;
use crate::kinds::UPDATED;
use crate::stamp;

pub struct Ticket {
    /// Property and field, besides [`LABELS`].
    labels: &'static [(&'static str, &'static str)],
    /// Who the ticket is for: the first of these that is set.
    openers: &'static [User],
    /// Field and table.
    related: &'static [(&'static str, &'static str)],
    approval: Option<Approval>,
}

struct Approval {
    /// Follows the ticket's number in the Decision's name.
    name: &'static str,
    has_cab: bool,
}

const LABELS: [&str; 5] = ["state", "priority", "impact", "urgency", "assignment_group"];
const ASSIGNEE: User = User("assigned_to", "assigned_to.email");
const OPENER: User = User("opened_by", "opened_by.email");

pub static INCIDENT: Ticket = Ticket {
    labels: &[("category", "category")],
    openers: &[User("caller_id", "caller_id.email"), OPENER],
    related: &[("problem_id", "problem"), ("rfc", "change_request")],
    approval: None,
};

pub static PROBLEM: Ticket =
    Ticket { labels: &[("category", "category")], openers: &[OPENER], related: &[], approval: None };

pub static CHANGE: Ticket = Ticket {
    labels: &[("category", "category"), ("risk", "risk"), ("type", "type")],
    openers: &[User("requested_by", "requested_by.email"), OPENER],
    related: &[],
    approval: Some(Approval { name: "change approval", has_cab: true }),
};

pub static REQUEST: Ticket = Ticket {
    labels: &[("catalog_item", "cat_item")],
    openers: &[
        User("requested_for", "requested_for.email"),
        User("request.requested_for", "request.requested_for.email"),
        OPENER,
    ],
    related: &[],
    approval: Some(Approval { name: "request approval", has_cab: false }),
};

impl Ticket {
    pub fn fields(&self) -> Vec<&'static str> {
        let mut fields = vec!["number", "short_description", "description", "close_notes"];
        fields.extend(LABELS);
        fields.extend(self.labels.iter().map(|(_, field)| *field));
        fields.extend([ASSIGNEE].iter().chain(self.openers).flat_map(|user| user.fields()));
        fields.extend(self.related.iter().map(|(field, _)| *field));
        if let Some(approval) = &self.approval {
            fields.extend(["approval", "approval_set"]);
            if approval.has_cab {
                fields.extend(["cab_recommendation", "cab_date", "cab_date_time"]);
            }
        }
        fields
    }

    pub(super) fn body<'a>(&self, source: &Source<'a>) -> Body<'a> {
        let row = source.row;
        let mut body = source.numbered_body("Issue");
        body.content = content(row.value("description"), &row.value("close_notes")).into();
        for (property, field) in
            LABELS.iter().map(|field| (*field, *field)).chain(self.labels.iter().copied())
        {
            body.entity.set(property, row.label(field));
        }
        if let Some(assignee) = ASSIGNEE.entity(source) {
            body.link(Link::Inward("ASSIGNED_TO"), assignee);
        }
        if let Some(opener) = self.openers.iter().find_map(|user| user.entity(source)) {
            body.link(Link::Inward("OPENED"), opener);
        }
        for (field, table) in self.related {
            if let Some(ticket) = source.reference(field, table, "Issue") {
                body.link(Link::Outward("RELATED_TO"), ticket);
            }
        }
        if let Some(decision) =
            self.approval.as_ref().and_then(|approval| approval.decision(source, &body.entity))
        {
            body.link(Link::Outward("DECIDED_ON"), decision);
        }
        body
    }
}

impl Approval {
    fn decision<'a>(&self, source: &Source<'a>, ticket: &Entity) -> Option<Entity<'a>> {
        let row = source.row;
        let outcome = Some(row.value("approval")).filter(|raw| raw == "approved" || raw == "rejected")?;
        let time = |field| stamp::to_rfc3339(&row.value(field));
        // One id for the ticket's whole life, so a later outcome updates the same Decision.
        let id = format!("{}:approval", ticket.id);
        let mut decision = Entity::new(id, "Decision", format!("{} {}", ticket.name.0, self.name));
        decision.set("outcome", outcome);
        decision.set("decided_at", time("approval_set").or_else(|| time(UPDATED)).unwrap_or_default());
        decision.set("cab_recommendation", row.value("cab_recommendation"));
        let cab_date = Some(row.value("cab_date")).filter(|date| !date.is_empty());
        decision
            .set("cab_date", cab_date.or_else(|| time("cab_date_time").map(Cow::Owned)).unwrap_or_default());
        Some(decision)
    }
}

fn content<'a>(description: Cow<'a, str>, close_notes: &str) -> Cow<'a, str> {
    if close_notes.is_empty() {
        return description;
    }
    let gap = if description.is_empty() { "" } else { "\n\n" };
    [&description, gap, "Close notes: ", close_notes].concat().into()
}
