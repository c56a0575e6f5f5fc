//! Checks what a guest returns against the contract, and makes its texts printable.

use std::collections::HashSet;

use crate::contract::{Abilities, Cursor, Page, Setup, StreamInfo, Task};
use crate::{Error, printable};

const MAX_CURSOR_BYTES: usize = 64 << 10;
pub const MAX_ITEMS: usize = 100_000;
/// A notice that names no stream is looked up in each.
const MAX_NOTICE_LOOK_UPS: usize = 1_000_000;
const MAX_CONFIG_BYTES: usize = 1 << 20;
const MAX_KEY_BYTES: usize = 1024;
const MAX_NAME_BYTES: usize = 80;
const MAX_STREAMS: usize = 1000;
const MAX_SLICES: usize = 1000;
const MAX_REMARKS: usize = 200;
/// The year 9999. Later times do not fit RFC 3339.
const MAX_TIME: i64 = 253_402_300_799;

fn require(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Contract(otherwise.into())) }
}

pub fn check_cursor(cursor: &Cursor) -> Result<(), Error> {
    require(cursor.data.len() <= MAX_CURSOR_BYTES, "a cursor is larger than 64 KiB")
}

pub fn check_setup(Setup { config, origin, streams, .. }: &Setup) -> Result<(), Error> {
    require(config.len() <= MAX_CONFIG_BYTES, "its normalised config is larger than 1 MiB")?;
    require(origin.len() <= MAX_KEY_BYTES, "its origin is longer than 1,024 bytes")?;
    require((1..=MAX_STREAMS).contains(&streams.len()), "it must have from 1 to 1,000 streams")?;
    let mut names = HashSet::new();
    for StreamInfo { name, abilities, .. } in streams {
        let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        let sound = plain && (1..=MAX_NAME_BYTES).contains(&name.len()) && names.insert(name);
        require(sound, "a stream's name is repeated, or is not 1 to 80 letters, digits, _, - and .")?;
        let gives_keys = abilities.contains(Abilities::LIST_KEYS)
            || (abilities.contains(Abilities::LOOK_BACK) && !abilities.contains(Abilities::NOTICES));
        require(
            !gives_keys || abilities.contains(Abilities::FETCH),
            "a stream lists keys but cannot fetch them",
        )?;
    }
    Ok(())
}

pub fn check_page(page: &mut Page, task: &Task, streams: usize, cursor_moved: bool) -> Result<(), Error> {
    require(!page.more || cursor_moved, "it claims more rows, but its cursor did not move")?;
    require(
        page.source_time.is_none_or(|time| (0..=MAX_TIME).contains(&time)),
        "the source's time is out of range",
    )?;

    let items = page.events.len() + page.keys.len() + page.notices.len() + page.set_aside.len();
    require(
        items <= if *task == Task::Survey { 0 } else { MAX_ITEMS },
        "it returned more rows than its task allows",
    )?;
    let lists_keys = matches!(task, Task::LookBack(_) | Task::ListKeys(_));
    require(lists_keys || page.keys.is_empty(), "it returned keys where the task asks for events")?;
    let may_notice = matches!(task, Task::Follow | Task::LookBack(_));
    let look_ups: usize =
        page.notices.iter().map(|notice| if notice.stream.is_some() { 1 } else { streams }).sum();
    require(
        look_ups <= if may_notice { MAX_NOTICE_LOOK_UPS } else { 0 },
        "it returned more notices than its task allows",
    )?;

    require(!page.postponed || matches!(task, Task::Backfill(_)), "it postponed a task that is no backfill")?;
    let sliced = matches!(task, Task::Backfill(_) | Task::ListKeys(_));
    require(
        page.slices.len() <= if sliced { MAX_SLICES } else { 0 },
        "it returned more slices than its task allows",
    )?;
    page.slices.iter().try_for_each(|slice| check_cursor(&slice.cursor))?;

    let mut keys = (page.events.iter().map(|event| &event.key))
        .chain(page.keys.iter().map(|key| &key.key))
        .chain(page.notices.iter().map(|notice| &notice.key))
        .chain(page.set_aside.iter().map(|row| &row.key));
    require(
        keys.all(|key| (1..=MAX_KEY_BYTES).contains(&key.len())),
        "a key is empty, or longer than 1,024 bytes",
    )?;
    require(!page.more || !matches!(task, Task::Fetch(_)), "it answered a fetch with more than one page")?;

    for remarks in [&mut page.warnings, &mut page.missing_fields] {
        *remarks = remarks.iter().take(MAX_REMARKS).map(|remark| printable(remark)).collect();
    }
    page.set_aside.iter_mut().for_each(|row| row.reason = printable(&row.reason));
    Ok(())
}
