//! The tasks of `poll-page`.

mod fetch;
mod live;
mod slices;
pub mod survey;

use firn_kit::cursor::State;
use firn_kit::host::Host;
use firn_kit::{Error, Page, Poll, Task};

use crate::config::Config;
use crate::kinds::{self, DELETE_LOG, DELETES};
use crate::paging::reader::Harvest;
use crate::table_api::Client;
use survey::Survey;

pub fn run(host: &dyn Host, config: &Config, poll: &Poll) -> Result<Page, Error> {
    let survey = Survey::from_cursor(host.survey_cursor())?.unwrap_or_default();
    let client = Client::new(host, config, survey.skew_ms);
    if poll.task == Task::Survey {
        return survey::run(&client, survey);
    }
    if poll.stream == DELETES {
        return read_delete_log(&client, &survey, poll);
    }
    let kind = kinds::find(&poll.stream).map_err(|message| Error::bad_field("stream", message))?;
    let reader = survey.reader(&client, &kind.table, poll.lanes);
    match &poll.task {
        Task::Follow | Task::Survey => live::follow(&reader, Harvest::Events(kind), poll),
        Task::LookBack(span) => live::look_back(&reader, Harvest::Keys(kind), &survey, *span, poll),
        Task::Backfill(span) => slices::read(&reader, Harvest::Events(kind), *span, poll),
        Task::ListKeys(span) => slices::read(&reader, Harvest::Keys(kind), *span, poll),
        Task::Fetch(keys) => fetch::run(&client, kind, keys, poll.setback),
    }
}

fn read_delete_log(client: &Client, survey: &Survey, poll: &Poll) -> Result<Page, Error> {
    let reader = survey.reader(client, &DELETE_LOG, poll.lanes);
    let page = match poll.task {
        Task::LookBack(span) => live::look_back(&reader, Harvest::Notices, survey, span, poll),
        _ => live::follow(&reader, Harvest::Notices, poll),
    };
    // Most accounts cannot read the log. Reconciliation finds whatever deletes it does not give.
    match page {
        Ok(page) => Ok(Page { notices: page.notices, more: page.more, ..Page::default() }),
        Err(Error::Access(_)) => live::abandon_look_back(&reader),
        Err(error) => Err(error),
    }
}
