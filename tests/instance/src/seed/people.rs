//! Users and groups.

use super::Seeder;
use super::phrases::{DEPARTMENTS, FIRST_NAMES, JOB_TITLES, LAST_NAMES, PLACES, TEAMS};
use super::prose::pick;

impl Seeder<'_> {
    pub(super) fn people(&mut self) {
        let users = self.population.users;
        self.lookup("core_company", &["Example Holdings", "Example Logistics"], users);
        self.lookup("cmn_department", DEPARTMENTS, users);
        self.lookup("cmn_location", PLACES, users);
        (0..users).for_each(|nth| self.user(nth));
        (0..self.population.groups).for_each(|nth| self.group(nth));
    }

    fn user(&mut self, nth: usize) {
        self.begin("sys_user", nth);
        let (first, last) = (FIRST_NAMES[nth % FIRST_NAMES.len()], pick(self.rng, LAST_NAMES));
        // Names repeat in a large company, but logins and addresses do not.
        let mut login = format!("{first}.{last}").to_lowercase();
        login.retain(|character| character.is_ascii_lowercase() || character == '.');
        if nth >= FIRST_NAMES.len() {
            login.push_str(&nth.to_string());
        }
        self.draft.set("first_name", first).set("last_name", last).set("name", format!("{first} {last}"));
        self.draft.set("user_name", &login);
        if !self.is_odd_one(nth, 30) {
            self.draft.set("email", format!("{login}@example.com"));
        }
        if self.is_odd_one(nth, 15) {
            self.draft.set("active", "false");
        }
        self.set_one_of("title", JOB_TITLES);
        self.link_any("manager", "sys_user");
        self.link_any("company", "core_company");
        self.link_any("department", "cmn_department");
        self.link_any("location", "cmn_location");
        self.finish();
    }

    fn group(&mut self, nth: usize) {
        self.begin("sys_user_group", nth);
        let name = match (TEAMS[nth % TEAMS.len()], nth / TEAMS.len()) {
            (team, 0) => team.to_owned(),
            (team, round) => format!("{team} {}", round + 1),
        };
        self.draft.set("email", format!("{}@example.com", name.to_lowercase().replace(' ', "-")));
        self.draft.set("description", format!("Takes the tickets routed to {name}.")).set("name", name);
        self.link_any("manager", "sys_user");
        self.finish();
    }
}
