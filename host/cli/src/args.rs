//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use firn_runtime::Since;

/// Keeps an exact copy of a ServiceNow instance as events and a graph.
#[derive(Parser)]
#[command(
    name = "firn",
    version,
    after_help = "\
Start with `firn demo`, or with `firn init` for your own instance.

Exit codes: 0 done and complete; 1 failed, or something was left undelivered; 2 bad usage, config or credential."
)]
pub struct Args {
    /// The config file
    #[arg(long, global = true, value_name = "PATH", default_value = "firn.toml")]
    pub config: PathBuf,
    /// Also log each request and retry, and components' debug messages
    #[arg(short, long, global = true)]
    pub verbose: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Sync a stand-in instance and show one ticket; needs no config
    #[command(after_help = "Example: firn demo --keep > demo.toml")]
    Demo {
        /// Leave the stand-in running, and print a config for it
        #[arg(long)]
        keep: bool,
    },
    /// Write a commented firn.toml
    #[command(after_help = "Example: firn init")]
    Init,
    /// Test the connection, table by table
    #[command(after_help = "Example: firn test acme")]
    Test {
        /// A sensor [default: every sensor]
        name: Option<String>,
    },
    /// Backfill what is not yet covered, and catch up
    #[command(after_help = "Example: firn sync acme --since 30d --follow")]
    Sync {
        /// A sensor [default: every sensor]
        name: Option<String>,
        /// Where history starts [default: $SENSOR_BACKFILL_SINCE, or 72h]
        #[arg(long, value_name = "72h|DATE|all")]
        since: Option<Since>,
        /// Keep polling until stopped
        #[arg(long)]
        follow: bool,
    },
    /// Compare the copy with the instance, and repair it
    #[command(after_help = "Example: firn reconcile acme")]
    Reconcile {
        /// A sensor [default: every sensor]
        name: Option<String>,
        /// Remove rows even if most of a table has vanished
        #[arg(long)]
        confirm_removals: bool,
        /// Read every row whole, to pick up new labels, newly granted fields and unstamped edits
        #[arg(long)]
        full: bool,
    },
    /// Show cursors, lag, counts, rows set aside and the last error
    #[command(after_help = "Example: firn status --json")]
    Status {
        /// A sensor [default: every sensor]
        name: Option<String>,
        /// One JSON line a sensor
        #[arg(long)]
        json: bool,
    },
    /// Print the log, one JSON line an event
    #[command(after_help = "Example: firn events --after 41 --follow")]
    Events {
        /// Start after the event with this seq
        #[arg(long, value_name = "SEQ", default_value_t = 0, value_parser = clap::value_parser!(i64).range(0..))]
        after: i64,
        /// Keep printing new events until stopped
        #[arg(long)]
        follow: bool,
    },
    /// Show an entity and its edges
    #[command(after_help = "Example: firn show INC0010001")]
    Show {
        /// A ticket or article number, a person's name or e-mail address, or an entity's id
        name_or_id: String,
        /// One JSON line a match
        #[arg(long)]
        json: bool,
    },
    /// Map recorded rows to events, offline
    #[command(after_help = "Example: firn map acme incident rows.json")]
    Map {
        sensor: String,
        table: String,
        /// A Table API response, a JSON list of rows, or one row a line; - for standard input
        file: PathBuf,
    },
    /// Check or inspect a component
    #[command(subcommand)]
    Plugin(PluginCommand),
}

#[derive(Subcommand)]
pub enum PluginCommand {
    /// Run the conformance suite on a configured sensor's component
    #[command(after_help = "Example: firn plugin check acme --record acme.tape.json")]
    Check {
        /// A sensor
        name: String,
        /// Save the HTTP exchanges, without the credential
        #[arg(long, value_name = "FILE")]
        record: Option<PathBuf>,
        /// Answer from a recording, with no network and no credential
        #[arg(long, value_name = "FILE", conflicts_with = "record")]
        replay: Option<PathBuf>,
    },
    /// Print a component's world, version, imports and digest
    #[command(after_help = "Example: firn plugin inspect sensor.wasm")]
    Inspect {
        /// A .wasm file, or servicenow for the built-in sensor
        file: String,
    },
}
