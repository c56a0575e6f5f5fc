//! Measures the instance: its clock, the zone in which it reads a query's times, and its counts.

use firn_kit::cursor::State;
use firn_kit::{Error, Page};
use serde::{Deserialize, Serialize};

use crate::kinds::{ID, Kind, Table};
use crate::paging::bounds::{Stamp, Zone};
use crate::paging::reader::{Reader, stamp_of};
use crate::stamp::{DAY, HOUR};
use crate::table_api::{Client, Query, Trouble, is_quotable};

const QUARTER_HOUR: i64 = HOUR / 4;
const CANDIDATES: u32 = 50;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    pub skew_ms: i64,
    /// The instance's time when this was taken.
    pub taken_at: i64,
    pub zone: Zone,
    reports_scanned: bool,
    witness: Option<Witness>,
}

impl State for Survey {
    const VERSION: u32 = 1;
}

/// A row whose stamp is known. Asking for it by that stamp shows how the instance reads times.
#[derive(Debug, Serialize, Deserialize)]
struct Witness {
    kind: String,
    id: String,
    stamp: i64,
    chosen_at: i64,
}

impl Survey {
    pub fn reader<'a>(&self, client: &'a Client, table: &'static Table, lanes: u32) -> Reader<'a> {
        Reader { client, table, zone: self.zone, reports_scanned: self.reports_scanned, lanes }
    }
}

pub fn run(client: &Client, previous: Survey) -> Result<Page, Error> {
    let survey = take(client, previous)?;
    client.host.set_cursor(&survey.to_cursor());
    Ok(Page { source_time: Some(survey.taken_at), ..Page::default() })
}

pub fn take(client: &Client, previous: Survey) -> Result<Survey, Error> {
    let (mut answered, mut failure) = (false, None);
    // One table's trouble is for its own stream to report.
    let mut outcome_of = |outcome: Result<Option<Survey>, Trouble>| match outcome.map_err(Error::from) {
        Err(error @ Error::Retry(_)) => Ok(failure.replace(error).and(None)),
        Err(Error::Access(_)) => Ok(None),
        outcome => outcome,
    };
    let mut found = outcome_of(reconfirm(client, previous))?;
    for kind in client.config.kinds() {
        if found.is_none() {
            let outcome = measure(client, kind);
            answered |= matches!(outcome, Ok(_) | Err(Trouble::Broken(_)));
            found = outcome_of(outcome)?;
        }
    }
    match failure {
        Some(error) if found.is_none() && !answered => Err(error),
        _ => Ok(Survey { skew_ms: client.skew_ms(), taken_at: client.now(), ..found.unwrap_or_default() }),
    }
}

/// The usual case, which takes one request: nothing has changed.
fn reconfirm(client: &Client, previous: Survey) -> Result<Option<Survey>, Trouble> {
    let Some(witness) = previous.witness else { return Ok(None) };
    // An old row shows the offset of its own season.
    let life = if previous.zone.slack() == 0 { DAY } else { HOUR };
    match client.config.kinds().find(|kind| kind.name == witness.kind) {
        Some(kind) if client.now() - witness.chosen_at < life => {
            confirm(client, &kind.table, witness, previous.zone)
        }
        _ => Ok(None),
    }
}

fn measure(client: &Client, kind: &Kind) -> Result<Option<Survey>, Trouble> {
    let table = &kind.table;
    let Some((id, stamp)) = recent_row(client, table)? else { return Ok(None) };
    let witness = || Witness { kind: kind.name.into(), id: id.clone(), stamp, chosen_at: client.now() };
    if let Some(survey) = confirm(client, table, witness(), Zone::Offset(0))? {
        return Ok(Some(survey));
    }
    // The row is at or after its stamp shifted by anything up to the zone's offset, and no further.
    let (mut matching, mut failing) = (-12 * 4, 14 * 4 + 1);
    while failing - matching > 1 {
        let middle = (matching + failing) / 2;
        match ask(client, table, &witness(), ">=", Zone::Offset(middle * QUARTER_HOUR))? {
            Some(_) => matching = middle,
            None => failing = middle,
        }
    }
    confirm(client, table, witness(), Zone::Offset(matching * QUARTER_HOUR))
}

fn recent_row(client: &Client, table: &Table) -> Result<Option<(String, i64)>, Trouble> {
    let newest_first = format!("ORDERBYDESC{}", table.stamp);
    let fields = [ID, table.stamp];
    let answer = client.list(&Query::new(table, &newest_first, &fields, CANDIDATES))?;
    let mut candidates = Vec::new();
    answer.visit_rows(|row| {
        let id = row.value(ID);
        if let (Stamp::At(stamp), true) = (stamp_of(table, row), !id.is_empty() && is_quotable(&id)) {
            candidates.push((id.into_owned(), stamp));
        }
    })?;
    // Recent enough to be of this season, and not so recent that it is still being edited.
    Ok(candidates.into_iter().min_by_key(|(_, stamp)| (answer.time - HOUR - stamp).abs()))
}

fn confirm(client: &Client, table: &Table, witness: Witness, zone: Zone) -> Result<Option<Survey>, Trouble> {
    let count = ask(client, table, &witness, "=", zone)?;
    Ok(count.map(|count| Survey {
        zone,
        reports_scanned: count > 0,
        witness: Some(witness),
        ..Survey::default()
    }))
}

/// If the witness matches its own stamp as written for `zone`, the count that came with it, or else zero.
fn ask(
    client: &Client,
    table: &Table,
    witness: &Witness,
    operator: &str,
    zone: Zone,
) -> Result<Option<u64>, Trouble> {
    let filter = format!("{ID}={}^{}{operator}{}", witness.id, table.stamp, zone.literal(witness.stamp));
    let fields = [ID, table.stamp];
    let answer = client.list(&Query::new(table, &filter, &fields, 2))?;
    let mut matched = false;
    answer.visit_rows(|row| {
        matched |= row.value(ID) == witness.id
            && matches!(stamp_of(table, row), Stamp::At(at) if at == witness.stamp);
    })?;
    Ok(matched.then(|| answer.count().unwrap_or(0)))
}
