//! Signs of life on standard error during long work. They are drawn only on a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work that ends within this time shows nothing.
const DELAY: Duration = Duration::from_millis(300);
const SPINNER_STEP: Duration = Duration::from_millis(100);

/// A bar for work whose steps can be counted. Dropping it takes it off the screen.
pub struct DelayedBar {
    activity: &'static str,
    began: Instant,
    bar: Option<ProgressBar>,
}

impl DelayedBar {
    pub fn new(activity: &'static str) -> Self {
        Self {
            activity,
            began: Instant::now(),
            bar: None,
        }
    }

    pub fn advance(&mut self, done: u64, all: u64) {
        if self.began.elapsed() < DELAY {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let template = "{msg} {wide_bar} {pos}/{len}, {eta} left";
            styled(ProgressBar::new(all), template, self.activity)
        });
        bar.set_position(done);
    }
}

/// Awaits `work`, and meanwhile shows `activity` and the time that it has taken.
pub async fn with_spinner<T>(activity: &'static str, work: impl Future<Output = T>) -> T {
    // indicatif's own ticker starts a thread, and panics at the user's limit on processes.
    let spin = async {
        tokio::time::sleep(DELAY).await;
        let template = "{msg} {spinner} {elapsed}";
        let spinner = styled(ProgressBar::new_spinner(), template, activity);
        loop {
            spinner.tick();
            tokio::time::sleep(SPINNER_STEP).await;
        }
    };
    tokio::select! {
        result = work => result,
        never = spin => never,
    }
}

fn styled(bar: ProgressBar, template: &str, activity: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style.tick_chars(r"|/-\ "))
        .with_message(activity)
        .with_finish(ProgressFinish::AndClear)
}
