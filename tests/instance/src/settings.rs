//! How the instance is set up, and the troubles that last until they are switched off.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::{Breakage, CostModel, RateRule, Zone};

/// The integration user's default name.
pub const USERNAME: &str = "firn.integration";
/// The integration user's default password.
pub const PASSWORD: &str = "stand-in-password";
/// The default OAuth client id.
pub const CLIENT_ID: &str = "stand-in-client";
/// The default OAuth client secret.
pub const CLIENT_SECRET: &str = "stand-in-client-secret";

/// Everything that [`Instance::configure`](crate::Instance::configure) can change. The default is a
/// healthy instance that hides nothing and answers at once.
///
/// Field rules are named as ACLs are: `incident.description`, `incident.*`, `*.sys_updated_on`, `*.*`.
/// A rule on a table covers its children, and dot-walks through it.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The name for Basic login and the password grant.
    pub username: String,
    /// The password for Basic login and the password grant.
    pub password: String,
    /// The OAuth client's id.
    pub client_id: String,
    /// The OAuth client's secret.
    pub client_secret: String,
    /// How long a new access token lasts.
    pub token_life: Duration,
    /// Whether the Table API asks for a login at all.
    pub login_required: bool,
    /// What comes before every route, such as `/acme`.
    pub context_path: String,
    /// Whether `Accept-Encoding: gzip` is honoured.
    pub gzip: bool,
    /// Whether requests are kept for [`Instance::log`](crate::Instance::log).
    pub log_requests: bool,
    /// Seconds by which the instance's time is ahead of its clock.
    pub clock_offset: i64,
    /// The zone in which a query's date-time literals are read.
    pub query_zone: Zone,
    /// The user's zone, for display values and `gs.dateGenerate`.
    pub display_zone: Zone,
    /// The `strftime` pattern for displayed dates, such as `%d.%m.%Y`.
    pub date_format: String,
    /// The `strftime` pattern for displayed times, such as `%-I:%M %p`.
    pub time_format: String,
    /// What `sysparm_no_count=true` does.
    pub no_count: NoCount,
    /// Whether a query with an invalid term matches nothing, where by default it loses that term.
    pub invalid_query_returns_no_rows: bool,
    /// Access by table name. A table with no entry follows its parent, or else is readable.
    pub access: HashMap<String, Access>,
    /// The sys_ids of rows that are taken out of a page after its limit is applied.
    pub hidden_rows: HashSet<String>,
    /// The sys_ids of rows that arrive as `{}`.
    pub blank_rows: HashSet<String>,
    /// Field rules naming what is left out of rows. Such fields can still be queried.
    pub hidden_fields: HashSet<String>,
    /// Field rules naming what may not be sorted on or used in a range term.
    pub range_denials: HashMap<String, Denial>,
    /// The sys_ids of rows that break any response they are in, unless it holds only `sys_` fields.
    pub poisoned_rows: HashMap<String, Breakage>,
    /// Breaks every page that would return more than this many rows.
    pub break_pages_over: Option<(usize, Breakage)>,
    /// A web page that answers every route.
    pub interstitial: Option<Interstitial>,
    /// An hourly limit on Table API requests.
    pub rate_rule: Option<RateRule>,
    /// How long requests take, and how many are served at once.
    pub cost_model: Option<CostModel>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            username: USERNAME.into(),
            password: PASSWORD.into(),
            client_id: CLIENT_ID.into(),
            client_secret: CLIENT_SECRET.into(),
            token_life: Duration::from_secs(1800),
            login_required: true,
            context_path: String::new(),
            gzip: false,
            log_requests: true,
            clock_offset: 0,
            query_zone: Zone::default(),
            display_zone: Zone::default(),
            date_format: RAW_DATE_FORMAT.into(),
            time_format: RAW_TIME_FORMAT.into(),
            no_count: NoCount::ScannedRows,
            invalid_query_returns_no_rows: false,
            access: HashMap::new(),
            hidden_rows: HashSet::new(),
            blank_rows: HashSet::new(),
            hidden_fields: HashSet::new(),
            range_denials: HashMap::new(),
            poisoned_rows: HashMap::new(),
            break_pages_over: None,
            interstitial: None,
            rate_rule: None,
            cost_model: None,
        }
    }
}

const RAW_DATE_FORMAT: &str = "%Y-%m-%d";
const RAW_TIME_FORMAT: &str = "%H:%M:%S";

impl Settings {
    /// Whether displayed dates and times are the same as raw ones.
    pub(crate) fn displays_raw_times(&self) -> bool {
        self.display_zone == Zone::default()
            && self.date_format == RAW_DATE_FORMAT
            && self.time_format == RAW_TIME_FORMAT
    }
}

/// What the integration user gets from a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Its rows.
    Readable,
    /// 200 and no rows, although they are counted.
    Hidden,
    /// 403.
    Closed,
}

/// What becomes of a range term or sort key that a query ACL denies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denial {
    /// The rest of the query runs without it.
    Dropped,
    /// The request gets 403.
    Refused,
}

/// What `X-Total-Count` holds under `sysparm_no_count=true`. Reports differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoCount {
    /// The rows scanned for this page, hidden ones included.
    ScannedRows,
    /// There is no such header.
    HeaderAbsent,
    /// The full count, as if the parameter had not been sent.
    Ignored,
}

/// A web page served under a 200 in place of the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interstitial {
    /// A developer instance is asleep.
    Hibernation,
    /// A login form.
    Login,
}
