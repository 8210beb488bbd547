//! Threads for the effects: at most one for each kind, and one more task waiting for it.
//!
//! They are not the runtime's own, so a write that hangs on NFS holds up neither polls nor quitting.

use std::collections::HashMap;

use tokio::sync::mpsc;

use crate::{source::start_on_a_thread, tui::event::Event};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    Export,
    Findings,
    Typed,
    Pinned,
    Log,
    Replay,
}

type Task = Box<dyn FnOnce() -> Event + Send>;

pub struct Workers {
    /// The busy lanes, each with its next task.
    busy: HashMap<Lane, Option<Task>>,
    /// Unbounded, but a lane has only one result in it at a time.
    report: mpsc::UnboundedSender<(Lane, Event)>,
    results: mpsc::UnboundedReceiver<(Lane, Event)>,
}

impl Workers {
    pub fn new() -> Self {
        let (report, results) = mpsc::unbounded_channel();
        Self {
            busy: HashMap::new(),
            report,
            results,
        }
    }

    /// A task that is still waiting in `lane` is dropped for this one.
    pub fn run(&mut self, lane: Lane, task: impl FnOnce() -> Event + Send + 'static) {
        if let Some(next) = self.busy.get_mut(&lane) {
            *next = Some(Box::new(task));
            return;
        }
        self.busy.insert(lane, None);
        let report = self.report.clone();
        start_on_a_thread(move || drop(report.send((lane, task()))));
    }

    pub async fn finished(&mut self) -> Event {
        let Some((lane, event)) = self.results.recv().await else {
            return std::future::pending().await;
        };
        if let Some(next) = self.busy.remove(&lane).flatten() {
            self.run(lane, next);
        }
        event
    }
}
