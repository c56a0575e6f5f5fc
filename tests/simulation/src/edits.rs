//! What the instance's other users do meanwhile.

use fastrand::Rng;
use firn_instance::{Instance, Order, Record, Snapshot, stamp};

use crate::scenario::{HOUR, Scenario, one_in, pick};

const LATEST_COMMIT: i64 = 15 * 60;
const ODD_ID_STARTS: [&str; 7] = ["global", "Default view ", "__ENC__", "glide.maint", "a,b", "x^y", "Z-"];

pub struct Editor {
    pub rng: Rng,
    scenario: Scenario,
    trace: bool,
    deleted: Vec<Record>,
    backup: Snapshot,
    pub edits: u64,
}

/// The field that shows which edit of a row the copy has.
pub fn marker_field(table: &str) -> &'static str {
    if table == "sys_user" { "title" } else { "short_description" }
}

impl Editor {
    pub fn new(rng: Rng, scenario: &Scenario, instance: &Instance, trace: bool) -> Self {
        Self {
            rng,
            scenario: scenario.clone(),
            trace,
            deleted: Vec::new(),
            backup: instance.snapshot(),
            edits: 0,
        }
    }

    pub fn edit(&mut self, instance: &Instance) {
        let table = pick(&mut self.rng, &self.scenario.tables);
        let now = instance.now();
        let stamped = match self.rng.u32(..10) {
            0..=2 => now - self.rng.i64(1..=LATEST_COMMIT),
            3 => now + pick(&mut self.rng, &[3, 40, 5 * HOUR, 9000 * HOUR]),
            _ => now,
        };
        // A bulk update stamps all its rows with one second.
        let rows = if one_in(&mut self.rng, 5) { self.rng.usize(2..30) } else { 1 };
        let ids = instance.readable_ids(table);
        match self.rng.u32(..if self.scenario.polling_only { 10 } else { 13 }) {
            0..=2 => (0..rows).for_each(|_| self.insert(instance, table, &stamp(stamped))),
            _ if ids.is_empty() => {}
            3..=7 => {
                for _ in 0..rows {
                    let id = pick(&mut self.rng, &ids);
                    let values = self.values(instance, table);
                    instance.update_at(table, &id, &borrow(&values), stamped);
                    self.note(instance, format_args!("update {table} {id} at {} {values:?}", stamp(stamped)));
                }
            }
            8..=9 => {
                let id = pick(&mut self.rng, &ids);
                self.deleted.push(instance.delete_at(table, &id, stamped.min(now)));
                self.note(instance, format_args!("delete {table} {id} at {}", stamp(stamped.min(now))));
            }
            _ => {
                let id = pick(&mut self.rng, &ids);
                self.leave_no_trace(instance, table, &id);
            }
        }
    }

    /// Changes that only reconciliation can find.
    fn leave_no_trace(&mut self, instance: &Instance, table: &'static str, id: &str) {
        let change = self.rng.u32(..11);
        self.note(instance, format_args!("untraced change {change} near {table} {id}"));
        match change {
            0..=1 => self.deleted.push(instance.delete_unaudited(table, id)),
            2..=4 => {
                let absent = |record: &Record| instance.record(record.class(), record.sys_id()).is_none();
                self.deleted.pop().filter(absent).iter().for_each(|record| instance.restore(record));
            }
            5..=6 => instance.configure(|settings| settings.hidden_rows.insert(id.into())),
            7 => {
                let hidden = instance.settings().hidden_rows.iter().min().cloned();
                instance.configure(|settings| hidden.map(|id| settings.hidden_rows.remove(&id)));
            }
            8 => self.insert(instance, table, ""),
            9 => self.backup = instance.snapshot(),
            _ => instance.restore_snapshot(&self.backup),
        }
    }

    fn insert(&mut self, instance: &Instance, table: &'static str, stamped: &str) {
        let mut values = self.values(instance, table);
        values.push(("sys_updated_on", stamped.into()));
        if one_in(&mut self.rng, 6) {
            values.push(("sys_id", format!("{}{}", pick(&mut self.rng, &ODD_ID_STARTS), self.edits)));
        }
        let class = if table == "incident" && one_in(&mut self.rng, 4) { "u_major_incident" } else { table };
        let id = instance.insert(class, &borrow(&values));
        self.note(instance, format_args!("insert {class} {id} {values:?}"));
    }

    fn values(&mut self, instance: &Instance, table: &str) -> Vec<(&'static str, String)> {
        self.edits += 1;
        let rng = &mut self.rng;
        let mut users = instance.ids("sys_user", Order::SysId);
        users.push(String::new());
        let mut values = vec![(marker_field(table), format!("edit {}", self.edits))];
        values.extend(match table {
            "sys_user" => vec![("active", pick(rng, &["true", "true", "false"]).into())],
            "kb_knowledge" => vec![
                ("workflow_state", pick(rng, &["published", "published", "draft", "retired"]).into()),
                ("valid_to", stamp(instance.now() + pick(rng, &[-48, 0, 9000]) * HOUR)[..10].into()),
            ],
            "change_request" => vec![("approval", pick(rng, &["approved", "rejected", "requested"]).into())],
            _ => vec![("assigned_to", pick(rng, &users))],
        });
        values
    }

    fn note(&self, instance: &Instance, what: std::fmt::Arguments) {
        if self.trace {
            println!("{} {what}", stamp(instance.now()));
        }
    }
}

fn borrow<'a>(values: &'a [(&'static str, String)]) -> Vec<(&'a str, &'a str)> {
    values.iter().map(|(field, value)| (*field, value.as_str())).collect()
}
