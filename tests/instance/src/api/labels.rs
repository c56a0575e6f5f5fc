//! Display values.

use std::borrow::Cow;

use crate::Settings;
use crate::schema::{Kind, Path};
use crate::store::{Row, Store};
use crate::time::{civil, parse_date, parse_stamp};

pub(crate) struct Labels<'a> {
    store: &'a Store,
    settings: &'a Settings,
    shows_raw_times: bool,
}

impl<'a> Labels<'a> {
    pub fn new(store: &'a Store, settings: &'a Settings) -> Self {
        Self { store, settings, shows_raw_times: settings.displays_raw_times() }
    }

    /// The display value of the path's last field in the row that holds it. An empty choice has none.
    pub fn of(&self, path: &Path, holder: &'a Row) -> Option<Cow<'a, str>> {
        let raw = holder.get(path.last.column);
        // Labels are those of the row's own class: state 3 is On Hold for an incident, even through `task`.
        let field = &holder.class.fields[path.last.column];
        if raw.is_empty() {
            return field.choices.is_empty().then_some(raw.into());
        }
        let label = match (field.kind, path.last.target) {
            (_, Some(target)) if raw != "global" => self.store.get(target, raw).map_or("", |row| row.title()),
            (Kind::ClassName, _) => holder.class.label,
            (Kind::Date | Kind::DateTime, _) if !self.shows_raw_times => {
                return Some(self.local_time(raw).map_or(raw.into(), Cow::Owned));
            }
            _ => field.choices.iter().find(|(value, _)| *value == raw).map_or(raw, |(_, label)| label),
        };
        Some(label.into())
    }

    fn local_time(&self, raw: &str) -> Option<String> {
        let Settings { display_zone, date_format, time_format, .. } = self.settings;
        Some(match parse_stamp(raw) {
            Some(utc) => {
                let local = civil(display_zone.to_local(utc));
                format!("{} {}", local.format(date_format), local.format(time_format))
            }
            None => civil(parse_date(raw)?).format(date_format).to_string(),
        })
    }
}
