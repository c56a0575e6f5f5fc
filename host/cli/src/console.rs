//! What goes to the terminal: logs and a progress bar on stderr, and tables.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Duration;

use firn_runtime::sync::Progress;
use firn_sandbox::printable;
use indicatif::{ProgressBar, ProgressStyle};
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

/// It draws only on a terminal, and only while it has a style with something in it.
static BAR: LazyLock<ProgressBar> = LazyLock::new(|| ProgressBar::new(0).with_style(style("")));

pub fn note(line: impl Display) {
    let line = printable(&line.to_string());
    // Losing stderr is no reason to stop a sync.
    let _ = BAR.suspend(|| writeln!(io::stderr(), "{line}"));
}

pub fn error(line: impl Display) {
    note(format_args!("error: {line}"));
}

pub fn start_logging(verbose: bool) {
    let ours = Targets::new().with_target("firn", if verbose { Level::DEBUG } else { Level::INFO });
    tracing_subscriber::registry().with(Lines).with(ours).init();
}

/// Shows the bar while there is history to read. It never returns; dropping it clears the bar.
pub async fn show_progress(progress: impl Fn() -> Progress) -> ! {
    struct Clear;
    impl Drop for Clear {
        fn drop(&mut self) {
            BAR.finish_and_clear();
        }
    }
    let (_clear, mut shown) = (Clear, false);
    if BAR.is_hidden() {
        std::future::pending::<()>().await;
    }
    loop {
        let Progress { rows_read, rows_left } = progress();
        if shown != (rows_left > 0) {
            shown = !shown;
            let template = "{bar:30} {human_pos} of about {human_len} rows, {rate}, {eta} left";
            BAR.set_style(style(if shown { template } else { "" }));
            BAR.reset_eta();
        }
        BAR.update(|bar| {
            bar.set_len(rows_read.saturating_add(rows_left));
            bar.set_pos(rows_read);
        });
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

fn style(template: &str) -> ProgressStyle {
    let rate = |bar: &indicatif::ProgressState, out: &mut dyn fmt::Write| {
        _ = write!(out, "{:.0} rows/s", bar.per_sec())
    };
    ProgressStyle::with_template(template).expect("a valid template").with_key("rate", rate)
}

/// Prints rows with their columns lined up. Each cell stays text, whatever it holds.
pub fn table(out: &mut dyn Write, rows: &[Vec<String>]) -> io::Result<()> {
    let rows: Vec<Vec<String>> =
        rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    for row in &rows {
        let line: String = row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// Logs as plain lines, above the bar.
struct Lines;

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event, _: Context<S>) {
        struct Message(&'static str);
        impl Visit for Message {
            fn record_debug(&mut self, _: &Field, text: &dyn fmt::Debug) {
                note(format_args!("{}{text:?}", self.0));
            }
        }
        event.record(&mut Message(if *event.metadata().level() <= Level::WARN { "warning: " } else { "" }));
    }
}
