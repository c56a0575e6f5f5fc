//! `firn sync` and `firn reconcile`.

use std::env;
use std::io::{self, Write};

use anyhow::Result;
use firn_runtime::store::Tally;
use firn_runtime::sync::{History, Progress, Reconcile, Report};
use firn_runtime::{Since, Syncer};
use firn_sandbox::printable;
use tokio::task::JoinSet;

use super::status::coverage;
use crate::config::Config;
use crate::console;
use crate::exit::{Exit, misuse};
use crate::fleet::Fleet;

const SINCE_VARIABLE: &str = "SENSOR_BACKFILL_SINCE";

pub async fn sync(config: &Config, name: Option<&str>, since: Option<Since>, follow: bool) -> Result<Exit> {
    let history = match (since, env::var(SINCE_VARIABLE).ok().filter(|text| !text.trim().is_empty())) {
        (Some(since), _) => History::AtLeast(since),
        (_, Some(text)) => {
            History::Default(text.parse().map_err(|why| misuse(format!("{SINCE_VARIABLE} {why}")))?)
        }
        _ => History::Default(Since::DEFAULT),
    };
    run_each(config, name, move |syncer| async move {
        let mut summary = Summary::new(&syncer);
        if follow {
            syncer.follow(history, |report| _ = summary.show(&report)).await;
        }
        Ok(summary.show(&syncer.sync(history).await))
    })
    .await
}

pub async fn reconcile(config: &Config, name: Option<&str>, how: Reconcile) -> Result<Exit> {
    run_each(config, name, move |syncer| async move {
        let mut report = syncer.reconcile(how).await;
        let mut rows = vec![["kind", "listed", "missing", "stale", "removed"].map(String::from).to_vec()];
        for stream in &mut report.streams {
            let Some(Tally { read, added, updated, removed }) = stream.reconciled.take() else { continue };
            rows.push(
                [stream.name.clone()]
                    .into_iter()
                    .chain([read, added, updated, removed].map(|n| n.to_string()))
                    .collect(),
            );
        }
        let exit = Summary::new(&syncer).show(&report);
        if rows.len() > 1 {
            let mut out = io::stdout().lock();
            writeln!(out, "{}", printable(syncer.name()))?;
            console::table(&mut out, &rows)?;
        }
        Ok(exit)
    })
    .await
}

/// Runs the chosen sensors side by side, under one progress bar.
async fn run_each<Work>(config: &Config, name: Option<&str>, work: impl Fn(Syncer) -> Work) -> Result<Exit>
where
    Work: Future<Output = Result<Exit>> + Send + 'static,
{
    let mut fleet = Fleet::new(config)?;
    let syncers = fleet.open(name).await?;
    let running: JoinSet<_> = syncers.iter().cloned().map(work).collect();
    let total = || {
        syncers.iter().map(Syncer::progress).fold(Progress::default(), |sum, one| Progress {
            rows_read: sum.rows_read + one.rows_read,
            rows_left: sum.rows_left.saturating_add(one.rows_left),
        })
    };
    tokio::select! {
        exits = running.join_all() => exits.into_iter().try_fold(fleet.exit, |worst, exit| Ok(worst.max(exit?))),
        never = console::show_progress(total) => never,
    }
}

/// Prints each poll's counts, and its coverage and problems if they have changed.
struct Summary {
    sensor: String,
    coverage: String,
    problems: Vec<String>,
}

impl Summary {
    fn new(syncer: &Syncer) -> Self {
        Self { sensor: syncer.name().into(), coverage: String::new(), problems: Vec::new() }
    }

    fn show(&mut self, report: &Report) -> Exit {
        let sensor = &self.sensor;
        let (mut counts, mut covered, mut removed) = (Vec::new(), Vec::new(), 0);
        for stream in &report.streams {
            let Some(status) = stream.status.as_ref().filter(|status| status.has_rows) else { continue };
            let name = &stream.name;
            counts.push(format!("{name}_collected={}", stream.polled.added + stream.polled.updated));
            covered.push(format!("{name} {}", coverage(status)));
            removed += stream.polled.removed;
            if let Some(Tally { read, added, updated, removed }) = stream.reconciled {
                console::note(format_args!(
                    "{sensor}: reconciled {name}: listed={read} missing={added} stale={updated} removed={removed}"
                ));
            }
        }
        console::note(format_args!("{sensor}: {} removed={removed}", counts.join(" ")));
        let covered = covered.join(", ");
        if covered != self.coverage {
            console::note(format_args!("{sensor}: covered: {covered}"));
        }
        let problems = report.problems();
        for problem in problems.iter().filter(|problem| !self.problems.contains(problem)) {
            console::error(format_args!("{sensor}: {problem}"));
        }
        (self.coverage, self.problems) = (covered, problems);
        Exit::complete_if(self.problems.is_empty())
    }
}
