//! How a command behaves when the page has started it: it tells its news as JSON, and ends with its input.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::app::page::{Live, News};

const LIVE_PERIOD: Duration = Duration::from_millis(100);

static IS_ON: AtomicBool = AtomicBool::new(false);
/// A command that has none may be ended at any moment.
static STOP: OnceLock<Arc<AtomicBool>> = OnceLock::new();
static LIVE: OnceLock<Arc<Live>> = OnceLock::new();

/// Each line of input is a request for an aircraft.
pub fn begin() {
    IS_ON.store(true, Ordering::Relaxed);
    thread::spawn(|| {
        for line in io::stdin().lines().map_while(Result::ok) {
            if let Some((live, request)) = LIVE.get().zip(serde_json::from_str(&line).ok()) {
                live.ask(request);
            }
        }
        STOP.get()
            .map_or_else(|| std::process::exit(1), |stop| stop.store(true, Ordering::Relaxed));
    });
}

pub fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

pub fn stop_with(flag: &Arc<AtomicBool>) {
    _ = STOP.set(flag.clone());
}

pub fn tell(news: &News) {
    if is_on() {
        _ = writeln!(io::stdout(), "{}", serde_json::json!(news));
    }
}

/// Passes on what a page of this process's own would show.
pub fn relay(live: Arc<Live>) {
    _ = LIVE.set(live.clone());
    let mut told_number = 0;
    thread::spawn(move || {
        loop {
            thread::sleep(LIVE_PERIOD);
            tell(&News::Live(live.view()));
            if let Some((number, picture)) =
                live.picture().filter(|(number, _)| *number != told_number)
            {
                let jpeg_base64 = BASE64_STANDARD.encode(picture.jpeg().unwrap_or_default());
                tell(&News::Picture { boxes: picture.boxes.clone(), jpeg_base64 });
                told_number = number;
            }
        }
    });
}
