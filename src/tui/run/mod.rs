//! The event loop: it feeds the state, paints it, and carries out the effects.

pub mod effects;
mod terminal;
mod workers;

use std::{future::pending, io, sync::Arc, time::Duration};

use rustix::process::Signal;
use terminal::{Damage, Terminal};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::mpsc,
    time::MissedTickBehavior,
};
use workers::{Lane, Workers};

use super::{App, Effect, Event, Logged};
use crate::{
    cluster::NoSuchPartition,
    model::Snapshot,
    report::{Line, Tone},
    source::{now, poller::Poller},
};

/// A replay's pace, and how soon a terminal that has gone is noticed.
const TICK: Duration = Duration::from_millis(500);

/// Reads the log of the cluster named, if there is one.
type LogReader = dyn Fn(Option<&str>) -> Option<Logged> + Send + Sync;

/// Where the snapshots come from.
pub enum Supply {
    Live(Poller, Arc<LogReader>),
    /// The first place to show, and a function that loads the snapshot at a place.
    Replay(
        usize,
        Arc<dyn Fn(usize) -> Result<Snapshot, String> + Send + Sync>,
    ),
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the terminal: {0}; --once prints a report instead")]
    Terminal(#[from] io::Error),
    #[error(transparent)]
    Partition(NoSuchPartition),
}

impl Supply {
    async fn next(&mut self) -> Event {
        match self {
            Self::Live(poller, _) => match poller.feed.changed().await {
                Ok(()) => Event::Feed(poller.feed.borrow_and_update().clone()),
                Err(_) => pending().await,
            },
            Self::Replay(..) => pending().await,
        }
    }
}

struct Loop {
    app: App,
    supply: Supply,
    terminal: Terminal,
    workers: Workers,
}

impl Loop {
    /// Gives whether to go on.
    fn handle(&mut self, event: Event) -> Result<bool, Error> {
        for effect in self.app.update(event) {
            match effect {
                Effect::Quit => return Ok(false),
                Effect::Refuse(error) => return Err(Error::Partition(error)),
                effect => self.carry_out(effect)?,
            }
        }
        Ok(true)
    }

    fn carry_out(&mut self, effect: Effect) -> io::Result<()> {
        let mut say = |text: &str| drop(self.app.update(Event::Message(Line::of(text, Tone::Dim))));
        match (effect, &self.supply) {
            (Effect::Suspend, _) if terminal::has_job_control() => self.terminal.suspend(true)?,
            (Effect::Suspend, _) => say("not suspended: there is no shell to come back from"),
            (Effect::Repaint, _) => self.terminal.forget(),
            (Effect::Bell, _) => self.terminal.ring(),
            (Effect::Refresh, Supply::Live(poller, _)) => {
                poller.refresh();
                say(if poller.feed.borrow().polling.is_some() {
                    "refresh asked for"
                } else {
                    "reading the saved data again"
                });
            }
            (Effect::Export(analysis, partition), _) => {
                self.workers.run(Lane::Export, move || {
                    effects::export(&analysis, partition.as_deref())
                });
            }
            (Effect::Judge(question), _) => {
                self.workers.run(
                    if question.pinned {
                        Lane::Pinned
                    } else {
                        Lane::Typed
                    },
                    || effects::judge(question),
                );
            }
            (Effect::ReadLog(cluster), Supply::Live(_, read)) => {
                let read = read.clone();
                self.workers
                    .run(Lane::Log, move || Event::Logged(read(cluster.as_deref())));
            }
            (Effect::Seek(at), Supply::Replay(_, load)) => {
                let load = load.clone();
                self.workers
                    .run(Lane::Log, move || effects::sought(at, load(at)));
            }
            _ => {}
        }
        Ok(())
    }
}

/// Runs the dashboard until the user quits or the terminal goes away. Dropping it restores the
/// terminal too. `messages` are for the status line.
pub async fn dashboard(
    app: App,
    supply: Supply,
    mut messages: mpsc::Receiver<String>,
) -> Result<(), Error> {
    let listen = |kind: Signal| signal(SignalKind::from_raw(kind.as_raw()));
    let (mut hangup, mut quit) = (listen(Signal::HUP)?, listen(Signal::QUIT)?);
    let (mut stop, mut resume) = (listen(Signal::TSTP)?, listen(Signal::CONT)?);
    let (terminal, mut input) = Terminal::open()?;
    let mut state = Loop {
        app,
        supply,
        terminal,
        workers: Workers::new(),
    };
    match &mut state.supply {
        Supply::Live(poller, _) => poller.feed.mark_changed(),
        &mut Supply::Replay(first, _) => state.carry_out(Effect::Seek(first))?,
    }
    let mut clock = tokio::time::interval(TICK);
    clock.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut damage, mut second) = (Damage::All, now());
    loop {
        let event = tokio::select! {
            biased;
            _ = hangup.recv() => return Ok(()),
            _ = quit.recv() => return Ok(()),
            _ = stop.recv() => state.terminal.suspend(false).map(|()| None)?,
            _ = resume.recv() => state.terminal.enter().map(|()| None)?,
            _ = clock.tick() => {
                if terminal::is_gone() {
                    return Ok(());
                }
                let before = std::mem::replace(&mut second, now());
                if before == second && matches!(state.supply, Supply::Live(..)) {
                    continue;
                }
                Some(Event::Tick(second))
            }
            event = state.supply.next() => Some(event),
            event = state.workers.finished() => Some(event),
            Some(message) = messages.recv() => Some(Event::Message(message.into())),
            event = input.recv() => match event {
                Some(event) => Some(event),
                None => return Ok(()),
            },
            // Last, so that a burst of keys costs one frame.
            () = state.terminal.is_ready(), if damage > Damage::None => {
                state.terminal.paint(&mut state.app, std::mem::replace(&mut damage, Damage::None))?;
                continue;
            }
        };
        let is_only_age = matches!(event, Some(Event::Tick(_))) && !state.app.has_clock_below();
        damage = damage.max(if is_only_age {
            Damage::TopLine
        } else {
            Damage::All
        });
        if let Some(event) = event
            && !state.handle(event)?
        {
            return Ok(());
        }
    }
}
