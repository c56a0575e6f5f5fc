//! Drives the real component and poll loop against a troubled stand-in, on a virtual clock.
//!
//! A seed fixes a [scenario](scenario), and then a series of runs that meet [troubles](troubles) and
//! [edits](edits) and may crash at any moment. Once the faults stop, one sync must leave a copy that
//! [equals](oracle) the instance.

mod edits;
mod oracle;
#[cfg(test)]
mod quiet;
mod run;
mod scenario;
mod troubles;
mod wire;

use std::ops::Range;
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use clap::Parser;
use firn_sandbox::{Plugin, Sandbox};

/// Simulates syncs under faults, and checks that each ends in an exact copy.
#[derive(Parser)]
struct Arguments {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many seeds to run
    #[arg(long, default_value_t = 1)]
    seeds: u64,
    /// Print every request, edit and run
    #[arg(long)]
    trace: bool,
}

#[derive(Default)]
struct Outcome {
    failures: Vec<String>,
    totals: run::Totals,
}

fn main() -> ExitCode {
    let Arguments { from, seeds, trace } = Arguments::parse();
    let Outcome { failures, totals } = simulate(from..from + seeds, trace);
    for failure in &failures {
        println!("{failure}");
    }
    println!("{totals:?}");
    println!("{} passed, {} failed", seeds - failures.len() as u64, failures.len());
    if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn simulate(seeds: Range<u64>, trace: bool) -> Outcome {
    let plugin: Plugin =
        Sandbox::new().and_then(|sandbox| sandbox.load(firn_builtin::SERVICENOW_SENSOR)).unwrap();
    let (next, outcome) = (AtomicU64::new(seeds.start), Mutex::new(Outcome::default()));
    let work = || {
        while let Some(seed) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|seed| seeds.contains(seed))
        {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_time()
                .start_paused(true)
                .build()
                .unwrap();
            let result = runtime.block_on(run::simulate(&plugin, seed, trace));
            let mut outcome = outcome.lock().unwrap();
            match result {
                Ok(totals) => outcome.totals += totals,
                Err(error) => outcome
                    .failures
                    .push(format!("seed {seed}: {error:#}; replay it with --from {seed} --trace")),
            }
        }
    };
    thread::scope(|scope| {
        (0..thread::available_parallelism().map_or(1, usize::from)).for_each(|_| drop(scope.spawn(work)))
    });
    outcome.into_inner().unwrap()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_quick_batch_of_seeds_ends_in_exact_copies() {
        let outcome = super::simulate(0..100, false);
        assert!(outcome.failures.is_empty(), "{:#?}", outcome.failures);
        assert!(outcome.totals.crashes > 50 && outcome.totals.events > 1000, "{:?}", outcome.totals);
    }

    #[test]
    fn rare_seeds_end_in_exact_copies() {
        // A shifted zone beside oddly ordered ids, and a delete log whose sorting is dropped.
        for seed in [105, 5992] {
            assert_eq!(super::simulate(seed..seed + 1, false).failures, [""; 0]);
        }
    }

    #[test]
    fn a_seed_replays_exactly() {
        assert_eq!(super::simulate(7..10, false).totals, super::simulate(7..10, false).totals);
    }
}
