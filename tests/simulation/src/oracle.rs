//! Checks the log and the graph against the instance.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use firn_instance::{Instance, parse_stamp, stamp};
use firn_runtime::{Since, Store, graph};
use serde_json::Value;

use crate::edits::marker_field;
use crate::scenario::{Scenario, URL};

pub const TENANT: &str = "simulation";

/// Returns how many events the log holds.
pub fn check(scenario: &Scenario, instance: &Instance, store: &Store) -> Result<u64> {
    let (mut current, events) = replay(scenario, store)?;
    for table in &scenario.tables {
        for id in instance.readable_ids(table) {
            let entity = format!("servicenow:{}:{table}:{id}", URL.trim_start_matches("https://"));
            let row = Row { instance, table, id: &id };
            let event = current.remove(&entity).filter(|event| event["op"] == "upsert");
            row.check(scenario, event.as_ref(), &graph::find(store, TENANT, &entity)?)
                .with_context(|| entity)?;
        }
    }
    for (entity, event) in current {
        ensure!(event["op"] == "delete", "{entity} is in the copy, and is not a readable row");
        ensure!(
            graph::find(store, TENANT, &entity)?.is_empty(),
            "{entity} is deleted, and still in the graph"
        );
    }
    Ok(events)
}

/// Each entity's last event, as a consumer of the log would hold it.
fn replay(scenario: &Scenario, store: &Store) -> Result<(BTreeMap<String, Value>, u64)> {
    let (mut log, mut after) = (Vec::new(), 0);
    while let Some(last) = Some(store.read_log(TENANT, after, &mut log)?).filter(|last| *last > after) {
        after = last;
    }
    let (mut current, mut ids) = (BTreeMap::<String, Value>::new(), BTreeSet::new());
    for event in serde_json::Deserializer::from_slice(&log).into_iter::<Value>() {
        let mut event = event?;
        let (id, entity) =
            (event["id"].take(), event["entity"]["id"].as_str().context("no entity")?.to_owned());
        let id = id.as_str().context("no id")?;
        ensure!(ids.insert(id.to_owned()), "the event id {id} is used twice");
        event["seq"].take();
        event["changes"] = id.rsplit(':').nth(1).into();
        let last_op = current.get(&entity).map(|last| &last["op"]);
        ensure!(
            current.get(&entity) != Some(&event) || event["occurred_at"].is_null(),
            "{id} repeats the event before it"
        );
        ensure!(
            event["op"] == "upsert" || last_op.is_some_and(|op| op == "upsert"),
            "{id} deletes what is not there"
        );
        // Without restores, only an article can come back.
        let is_final = scenario.polling_only
            && event["signal"] != "kb_article"
            && last_op.is_some_and(|op| op == "delete");
        ensure!(!is_final, "{id} resurrects a deleted row");
        current.insert(entity, event);
    }
    Ok((current, ids.len() as u64))
}

struct Row<'a> {
    instance: &'a Instance,
    table: &'a str,
    id: &'a str,
}

impl Row<'_> {
    fn value(&self, field: &str) -> String {
        self.instance.value(self.table, self.id, field).unwrap_or_default()
    }

    fn check(&self, scenario: &Scenario, event: Option<&Value>, found: &[graph::Match]) -> Result<()> {
        if self.table == "kb_knowledge" {
            // An article that expires during the last sync may or may not have gone.
            let expired_by =
                |time: i64| (String::from("0")..stamp(time)[..10].into()).contains(&self.value("valid_to"));
            let now = self.instance.now();
            if self.value("workflow_state") != "published" || expired_by(now - 3600) {
                ensure!(event.is_none(), "it is not a current article, and is in the copy");
                return Ok(());
            } else if event.is_none() && expired_by(now + 1) {
                return Ok(());
            }
        }
        let Some(event) = event else {
            let updated = parse_stamp(&self.value("sys_updated_on"));
            let covered = !matches!(scenario.since, Since::At(since) if updated.is_none_or(|at| at < since));
            ensure!(
                !covered || (self.table == "sys_user" && self.value("active") == "false"),
                "it is missing from the copy"
            );
            return Ok(());
        };
        ensure!(event["changes"] == self.value("sys_mod_count"), "the copy has change {}", event["changes"]);
        let (properties, marker) = (&event["entity"]["properties"], self.value(marker_field(self.table)));
        let held =
            properties.get("subject").or(properties.get("title")).and_then(Value::as_str).unwrap_or_default();
        ensure!(
            held == marker || !marker.starts_with("edit") && !held.starts_with("edit"),
            "the copy has {held:?}, not {marker:?}"
        );

        let [found] = found else { anyhow::bail!("the graph has it {} times", found.len()) };
        let edges = |kind: &str| found.edges.iter().filter(|edge| edge.r#type == kind).collect::<Vec<_>>();
        match self.table {
            "sys_user" => {
                ensure!(properties["active"] == (self.value("active") == "true"), "it is wrongly marked")
            }
            "change_request" => {
                let decided = ["approved", "rejected"].contains(&self.value("approval").as_str());
                ensure!(edges("DECIDED_ON").len() == usize::from(decided), "its Decision is wrong");
            }
            "incident" => {
                let (assignee, edges) = (self.value("assigned_to"), edges("ASSIGNED_TO"));
                ensure!(
                    edges.len() <= 1 && edges.iter().all(|edge| edge.from.id.ends_with(&assignee)),
                    "its assignee is wrong"
                );
                let is_readable = self.instance.readable_ids("sys_user").contains(&assignee);
                ensure!(
                    edges.len() == 1 || !is_readable || !scenario.polling_only,
                    "its assignee is missing"
                );
            }
            _ => {}
        }
        Ok(())
    }
}
