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
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    share_one_heap();
    let args = args::Args::parse();
    console::start_logging(args.verbose);
    commands::run(args).unwrap_or_else(|error| exit::report(&error)).into()
}

/// Pages are large and move between threads. By default glibc keeps a heap for each thread, which nearly
/// doubles a backfill's memory, and returns each page's memory only to fault it in again for the next.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code)]
fn share_one_heap() {
    let settings =
        [(libc::M_ARENA_MAX, 1), (libc::M_MMAP_THRESHOLD, 32 << 20), (libc::M_TRIM_THRESHOLD, 128 << 20)];
    for (setting, value) in settings {
        // SAFETY: it takes two integers, and no other thread exists yet.
        unsafe { libc::mallopt(setting, value) };
    }
}
