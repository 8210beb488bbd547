//! The last output of each query that does not run on every poll.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use crate::{
    model::{Query, Time},
    slurm::{
        Command,
        queries::{Period, Service, definition},
        run::RunError,
    },
};

/// However few the polls, an output whose period counts polls is not used for longer than this.
const LONGEST_BETWEEN_POLLS: Duration = Duration::from_secs(3600);
/// How soon slurmdbd is asked again after a failure. The controller is asked on the next poll.
const DATABASE_RETRY: Duration = Duration::from_secs(60);
/// A query that slurmdbd could not finish in time may be keeping it busy still.
const SLOW_DATABASE_RETRY: Duration = Duration::from_secs(300);

/// What one run of a query gave.
#[derive(Clone)]
pub struct Answer {
    pub query: Query,
    pub command: Command,
    /// The time of the poll that asked.
    pub at: Time,
    pub text: Result<Arc<String>, RunError>,
}

struct CachedOutput {
    answer: Answer,
    failed: bool,
    stored: Instant,
}

impl CachedOutput {
    fn is_due(&self, polls_before: u32) -> bool {
        let age = self.stored.elapsed();
        if matches!(self.answer.text, Err(RunError::TimedOut(..))) {
            return age >= SLOW_DATABASE_RETRY;
        }
        if self.failed {
            return age >= DATABASE_RETRY;
        }
        match definition(self.answer.query).period {
            Period::EveryPoll => true,
            Period::Polls(polls) => {
                polls_before.is_multiple_of(polls) || age >= LONGEST_BETWEEN_POLLS
            }
            Period::Time(period) | Period::Rarely(period) => age >= period,
        }
    }
}

#[derive(Default)]
pub struct Cache {
    outputs: BTreeMap<Query, CachedOutput>,
    /// The polls since the last refresh, with the one under way. All queries share this count, so that
    /// the slow ones fall on the same poll, and a server's clients see a snapshot that is all fresh.
    polls: u32,
}

fn asks_database(query: Query) -> bool {
    definition(query).service == Service::Database
}

impl Cache {
    /// Call this as each poll begins.
    pub fn count_poll(&mut self) {
        self.polls = self.polls.wrapping_add(1);
    }

    /// An output is of no use once the command's arguments have changed.
    fn get(&self, query: Query, command: &Command) -> Option<&CachedOutput> {
        let cached = self.outputs.get(&query);
        cached.filter(|cached| cached.answer.command == *command)
    }

    /// The last answer to `command`, however old.
    pub fn latest(&self, query: Query, command: &Command) -> Option<Answer> {
        Some(self.get(query, command)?.answer.clone())
    }

    pub fn is_due(&self, query: Query, command: &Command) -> bool {
        let polls_before = self.polls.wrapping_sub(1);
        self.get(query, command)
            .is_none_or(|cached| cached.is_due(polls_before))
    }

    /// Keeps a new answer for later polls, if they can use it.
    pub fn store(&mut self, answer: Answer, failed: bool) {
        let query = answer.query;
        let next_poll_asks_again = failed || definition(query).period == Period::EveryPoll;
        if next_poll_asks_again && !asks_database(query) {
            self.outputs.remove(&query);
            return;
        }
        let cached = CachedOutput {
            answer,
            failed,
            stored: Instant::now(),
        };
        self.outputs.insert(query, cached);
    }

    pub fn remove(&mut self, query: Query) {
        self.outputs.remove(&query);
    }

    /// Drops the outputs that a refresh renews.
    pub fn invalidate(&mut self) {
        self.polls = 0;
        self.outputs
            .retain(|query, _| matches!(definition(*query).period, Period::Rarely(_)));
    }

    /// Drops all that the controller said.
    pub fn invalidate_controller(&mut self) {
        self.polls = 0;
        self.outputs.retain(|query, _| asks_database(*query));
    }
}
