//! What a poller hands to the screen and the server: the last good figures and how they age.

use std::{sync::Arc, time::Duration};

use super::{owner::Analysis, rates::Recent};
use crate::{capacity::trend::Trends, model::Time};

#[derive(Clone, Debug, Default)]
pub struct Feed {
    /// `None` until a poll has succeeded.
    pub analysis: Option<Arc<Analysis>>,
    /// Set while the last poll has failed, which makes the analysis stale.
    pub failure: Option<Failure>,
    /// `None` for a source that never changes.
    pub polling: Option<Polling>,
    pub trends: Arc<Trends>,
    pub scheduler: Arc<Recent>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub cause: String,
    /// How many polls in a row have failed.
    pub count: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Polling {
    /// A poll is under way.
    pub busy: bool,
    /// As configured.
    pub interval: Duration,
    /// Between the last poll and the next. It is longer than the interval while backing off.
    pub pause: Duration,
    pub last_took: Duration,
    pub next_at: Time,
    /// Over the last few minutes; `None` where no controller is asked.
    pub rpcs_per_minute: Option<f64>,
}

impl Polling {
    pub fn is_backing_off(&self) -> bool {
        self.pause > self.interval.mul_f64(1.25)
    }
}

/// What a dashboard wants of the polls at the moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interest {
    pub shows_scheduler: bool,
    /// A pinned request or a notification command needs the polls even while nobody looks.
    pub awaits_news: bool,
}
