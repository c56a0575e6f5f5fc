//! The `firn` command.

mod args;
mod commands;
mod config;
mod console;
mod exit;
mod fleet;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let args = args::Args::parse();
    console::start_logging(args.verbose);
    commands::run(args).unwrap_or_else(|error| exit::report(&error)).into()
}
