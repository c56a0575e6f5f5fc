//! Reads given rows by sys_id.

use firn_kit::{Error, Page, Setback};

use crate::kinds::{ID, Kind};
use crate::paging::reader::{Harvest, identify, note_missing, stamp_of};
use crate::table_api::response::query_acl;
use crate::table_api::{Answer, Client, Query, Trouble, is_quotable};

pub fn run(
    client: &Client,
    kind: &'static Kind,
    keys: &[String],
    setback: Option<Setback>,
) -> Result<Page, Error> {
    if setback == Some(Setback::Stopped) {
        return Err(Error::SetAside("mapping it broke a limit of the sandbox".into()));
    }
    let mut outcome = read(client, kind, Harvest::Events(kind), keys);
    // One row is not blamed for a single failure.
    if keys.len() == 1 && matches!(outcome, Err(Trouble::Broken(_))) {
        outcome = read(client, kind, Harvest::Events(kind), keys);
    }
    match outcome {
        Err(Trouble::Broken(why)) => Err(Error::SetAside(why)),
        Err(Trouble::Doubtful(why)) if setback.is_some() => {
            // If the least request works, the fault lies in the rows.
            read(client, kind, Harvest::Places, &keys[..1])?;
            Err(Error::SetAside(why))
        }
        outcome => Ok(outcome?),
    }
}

fn read(client: &Client, kind: &Kind, harvest: Harvest, keys: &[String]) -> Result<Page, Trouble> {
    let (table, fields) = (&kind.table, harvest.fields(&kind.table));
    let mut page = Page::default();
    let mut gather = |answer: Answer| {
        let mut refusal = None;
        answer.visit_rows(|row| match identify(table, row, &mut page) {
            Ok(Some(id)) if keys.iter().any(|key| key.eq_ignore_ascii_case(&id)) => {
                note_missing(row, &fields, &mut page);
                harvest.gather(client.config, row, stamp_of(table, row), answer.time, &mut page);
            }
            Ok(Some(_)) => refusal = Some(query_acl(table, "the instance ignored the ids asked for")),
            Ok(None) => {}
            Err(error) => refusal = Some(error),
        })?;
        refusal.map_or(Ok(()), |error| Err(Trouble::Stop(error)))
    };

    // No escape is known for a comma in a list.
    let (listed, odd): (Vec<&str>, Vec<&str>) =
        keys.iter().map(String::as_str).partition(|key| is_quotable(key) && !key.contains(','));
    if !listed.is_empty() {
        let filter = format!("{ID}IN{}", listed.join(","));
        gather(client.list(&Query::new(table, &filter, &fields, listed.len() as u32))?)?;
    }
    if odd.len() > 1 {
        // Each takes a request of its own, so have the host ask for them apart.
        return Err(Trouble::Broken("its sys_id cannot stand in a list".into()));
    }
    for key in odd {
        match gather(client.get(table, key, &fields)?) {
            Err(Trouble::NotFound) => {}
            outcome => outcome?,
        }
    }
    Ok(page)
}
