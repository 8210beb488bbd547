//! Queries to slurmdbd, which run beside the polls so that a database that hangs holds none up.

use std::{collections::BTreeMap, sync::Arc};

use tokio::{
    sync::Semaphore,
    task::JoinSet,
    time::{Instant, timeout_at},
};

use super::{cache::Answer, threads::joined};
use crate::{model::Query, slurm::Command};

/// Commands that hang on slurmdbd must leave most of the runner's slots to the polls.
const MOST_AT_ONCE: usize = 2;

struct Running {
    command: Command,
    /// Holds one task, and kills its command when dropped.
    task: JoinSet<Answer>,
}

pub struct Background {
    running: BTreeMap<Query, Running>,
    slots: Arc<Semaphore>,
}

impl Background {
    pub fn new() -> Self {
        Self {
            running: BTreeMap::new(),
            slots: Arc::new(Semaphore::new(MOST_AT_ONCE)),
        }
    }

    /// Whether `command` has been started and its answer not yet taken.
    pub fn has(&self, query: Query, command: &Command) -> bool {
        let running = self.running.get(&query);
        running.is_some_and(|running| running.command == *command)
    }

    /// Starts `ask`, in place of any run of `query` with other arguments.
    pub fn start(
        &mut self,
        query: Query,
        command: Command,
        ask: impl Future<Output = Answer> + Send + 'static,
    ) {
        let slots = self.slots.clone();
        let mut task = JoinSet::new();
        task.spawn(async move {
            let _slot = slots.acquire().await;
            ask.await
        });
        self.running.insert(query, Running { command, task });
    }

    /// The answer to `query`, if it is there by `deadline`. Otherwise the command runs on.
    pub async fn take(&mut self, query: Query, deadline: Instant) -> Option<Answer> {
        let task = &mut self.running.get_mut(&query)?.task;
        let outcome = timeout_at(deadline, task.join_next()).await.ok()??;
        self.running.remove(&query);
        Some(joined(outcome).await)
    }
}
