//! What an instance starts with.

use std::time::Duration;

/// How much data to make, and of what shape. The same population and clock give the same rows.
///
/// Every row is at least two minutes old. With one or more of each kind, INC0010001 is an hour old, and
/// so are its assignee, caller, problem and change.
#[derive(Clone, Debug, clap::Args)]
pub struct Population {
    /// The seed of all random choices
    #[arg(long, default_value_t = Self::default().seed)]
    pub seed: u64,
    /// Rows of sys_user; a few are inactive or have no e-mail address
    #[arg(long, default_value_t = Self::default().users)]
    pub users: usize,
    /// Rows of sys_user_group
    #[arg(long, default_value_t = Self::default().groups)]
    pub groups: usize,
    /// Rows of kb_knowledge; a few are drafts or retired, or of a child class
    #[arg(long, default_value_t = Self::default().articles)]
    pub articles: usize,
    /// Rows of incident; a few are of a child class
    #[arg(long, default_value_t = Self::default().incidents)]
    pub incidents: usize,
    /// Rows of problem
    #[arg(long, default_value_t = Self::default().problems)]
    pub problems: usize,
    /// Rows of change_request
    #[arg(long, default_value_t = Self::default().changes)]
    pub changes: usize,
    /// Rows of sc_req_item, each with its sc_request
    #[arg(long, default_value_t = Self::default().requests)]
    pub requests: usize,
    /// How far back the stamps go
    #[arg(long, value_parser = humantime::parse_duration, default_value = "30days")]
    pub period: Duration,
    /// How the stamps are spread over that period
    #[arg(long, value_enum, default_value_t = Self::default().stamps)]
    pub stamps: StampShape,
    /// Give tickets descriptions of about 4,000 characters
    #[arg(long)]
    pub wide_rows: bool,
}

/// How `sys_updated_on` is spread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum StampShape {
    /// Evenly over the period
    Even,
    /// All in one second, an hour ago
    OneSecond,
    /// 90% in the last day, and the rest over the period
    MostlyLastDay,
}

impl Population {
    /// No rows at all.
    pub fn empty() -> Self {
        Self {
            seed: 1,
            users: 0,
            groups: 0,
            articles: 0,
            incidents: 0,
            problems: 0,
            changes: 0,
            requests: 0,
            period: Duration::from_hours(30 * 24),
            stamps: StampShape::Even,
            wide_rows: false,
        }
    }
}

impl Default for Population {
    /// A small company's month.
    fn default() -> Self {
        Self {
            users: 40,
            groups: 6,
            articles: 20,
            incidents: 200,
            problems: 15,
            changes: 30,
            requests: 40,
            ..Self::empty()
        }
    }
}
