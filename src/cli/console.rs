//! Shares the terminal among logs, results and the progress bar.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use tracing::Level;

use super::for_page;
use crate::app::page::News;
use crate::domain::Alert;
use crate::link::status_text;
use crate::system::set_when_stopped;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
static IS_OUTPUT_TAKEN: AtomicBool = AtomicBool::new(false);

/// From now on, what is said goes to standard error.
pub fn leave_standard_output() {
    IS_OUTPUT_TAKEN.store(true, Ordering::Relaxed);
}

pub fn start_logging(verbose: bool) {
    let level = match verbose {
        true => Level::DEBUG,
        false if for_page::is_on() => Level::WARN,
        false => Level::INFO,
    };
    let logger = tracing_subscriber::fmt().with_max_level(level).with_target(false).without_time();
    _ = logger.with_level(!for_page::is_on()).with_writer(|| Log).try_init();
}

struct Log;

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // With nobody reading the log, the search must still go on.
        _ = BARS.suspend(|| io::stderr().write_all(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Set by SIGTERM or Ctrl-C.
pub fn stop_flag() -> io::Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for_page::stop_with(&stop);
    set_when_stopped(stop.clone()).map(|()| stop)
}

/// Shown only on a terminal.
pub fn progress_bar(count: usize, unit: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!(
        "{{wide_bar}} {{pos}}/{{len}} {unit}{{msg}}, {{eta}} left"
    ))
    .unwrap_or_else(|_| ProgressStyle::default_bar());
    BARS.add(ProgressBar::new(count as u64).with_style(style))
}

/// Prints one line for a terminal. A closed output does not end the command.
pub fn say(line: &str) {
    if IS_OUTPUT_TAKEN.load(Ordering::Relaxed) {
        _ = Log.write_all(format!("{}\n", printable(line)).as_bytes());
    } else if !for_page::is_on() {
        _ = BARS.suspend(|| writeln!(io::stdout(), "{}", printable(line)));
    }
}

/// Says something that the page shows too, if it started the command.
pub fn say_outcome(line: &str) {
    for_page::tell(&News::Outcome(line.to_owned()));
    say(line);
}

/// Gives an alert's text, with its mark if the pilot is not shown it.
pub fn alert_line(alert: &Alert) -> String {
    let mark = if alert.is_near_launch { "  near launch, so its text is held back" } else { "" };
    status_text(alert) + mark
}

/// Puts a flight's `prefix` before the alert's number in its text.
pub fn named(text: String, prefix: &str) -> String {
    text.replacen(" #", &format!(" #{prefix}"), 1)
}

/// A name from a file must not be able to move the cursor or forge a line.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// "1 photo", "2 photos".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
