//! One module for each command.

mod demo;
mod events;
mod init;
mod map;
mod plugin;
mod show;
mod status;
mod sync;
mod test;

use anyhow::Result;
use firn_runtime::sync::Reconcile;
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};

use crate::args::{Args, Command, PluginCommand};
use crate::config::Config;
use crate::console;
use crate::exit::Exit;

pub fn run(args: Args) -> Result<Exit> {
    let config = || Config::load(&args.config);
    match args.command {
        Command::Demo { keep } => until_stopped(keep, demo::run(keep)),
        Command::Init => init::run(&args.config),
        Command::Test { name } => until_stopped(false, test::run(&config()?, name.as_deref())),
        Command::Sync { name, since, follow } => {
            until_stopped(follow, sync::sync(&config()?, name.as_deref(), since, follow))
        }
        Command::Reconcile { name, confirm_removals, full } => until_stopped(
            false,
            sync::reconcile(&config()?, name.as_deref(), Reconcile { confirm_removals, full }),
        ),
        Command::Status { name, json } => status::run(&config()?, name.as_deref(), json),
        Command::Events { after, follow: false } => events::print(&config()?, after),
        Command::Events { after, follow: true } => until_stopped(true, events::follow(&config()?, after)),
        Command::Show { name_or_id, json } => {
            show::run(&config()?, &name_or_id, json, &mut std::io::stdout().lock())
        }
        Command::Map { sensor, table, file } => block_on(map::run(&config()?, &sensor, &table, &file)),
        Command::Plugin(PluginCommand::Check { name, record, replay }) => {
            until_stopped(false, plugin::check(&config()?, &name, record.as_deref(), replay.as_deref()))
        }
        Command::Plugin(PluginCommand::Inspect { file }) => plugin::inspect(&file),
    }
}

fn block_on(work: impl Future<Output = Result<Exit>>) -> Result<Exit> {
    let runtime = Builder::new_multi_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A commit that is under way gets to finish; a name look-up that hangs does not hold up the exit.
    runtime.shutdown_timeout(std::time::Duration::from_secs(5));
    outcome
}

/// Drops the work on Ctrl-C or SIGTERM, which is safe at any point. For `endless` work that is success.
fn until_stopped(endless: bool, work: impl Future<Output = Result<Exit>>) -> Result<Exit> {
    block_on(async {
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        tokio::select! {
            outcome = work => return outcome,
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        console::note(if endless { "stopped" } else { "stopped before the end; run it again to go on" });
        Ok(Exit::complete_if(endless))
    })
}
