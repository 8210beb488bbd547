//! The event loop: it feeds the state, paints it, and carries out the effects.

use std::{future::pending, io, sync::Arc, time::Duration};

use rustix::process::Signal;
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::mpsc,
    time::MissedTickBehavior,
};

use super::{
    effects,
    notifier::Notifier,
    terminal::{self, Damage, Terminal},
    workers::{Lane, Workers},
};
use crate::{
    cluster::NoSuchPartition,
    model::Snapshot,
    report::{Line, Tone},
    source::{now, poller::Poller},
    tui::{
        app::App,
        event::{Effect, Event, Logged, WantedLog},
    },
};

/// A replay's pace, and how soon a terminal that has gone is noticed.
const TICK: Duration = Duration::from_millis(500);

/// Reads the log, if there is one.
type LogReader = dyn Fn(WantedLog) -> Option<Logged> + Send + Sync;

/// Loads the snapshot at a place in a replay.
type SnapshotLoader = dyn Fn(usize) -> Result<Snapshot, Box<dyn std::error::Error>> + Send + Sync;

/// Where the snapshots come from.
pub enum DataSource {
    Live {
        poller: Poller,
        read_log: Arc<LogReader>,
        /// A program and its arguments. While it is empty, the bell rings for the viewer's jobs.
        notify_command: Vec<String>,
    },
    Replay {
        first: usize,
        load: Arc<SnapshotLoader>,
        read_log: Arc<LogReader>,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the terminal: {0}; --once prints a report instead")]
    Terminal(#[from] io::Error),
    #[error(transparent)]
    Partition(NoSuchPartition),
}

impl DataSource {
    async fn next(&mut self) -> Event {
        if let Self::Live { poller, .. } = self
            && poller.feed.changed().await.is_ok()
        {
            return Event::Feed(poller.feed.borrow_and_update().clone());
        }
        pending().await
    }
}

async fn next_failure(notifier: &mut Option<Notifier>) -> Option<String> {
    notifier.as_mut()?.failures.recv().await
}

struct EventLoop {
    app: App,
    source: DataSource,
    terminal: Terminal,
    workers: Workers,
    notifier: Option<Notifier>,
    has_quit: bool,
}

impl EventLoop {
    fn handle(&mut self, event: Event) -> Result<(), Error> {
        for effect in self.app.update(event) {
            self.carry_out(effect)?;
        }
        if let DataSource::Live { poller, .. } = &self.source {
            let mut interest = self.app.interest();
            interest.awaits_news |= self.notifier.is_some();
            poller.set_interest(interest);
            if self.app.shows_past_jobs() {
                poller.past.ask();
            }
        }
        self.inquire()
    }

    fn inquire(&mut self) -> Result<(), Error> {
        self.app
            .inquire()
            .map_or(Ok(()), |effect| self.carry_out(effect))
    }

    fn say(&mut self, text: &str) -> Result<(), Error> {
        self.handle(Event::Message(Line::of(text, Tone::Dim)))
    }

    fn carry_out(&mut self, effect: Effect) -> Result<(), Error> {
        match effect {
            Effect::Quit => self.has_quit = true,
            Effect::Refuse(error) => return Err(Error::Partition(error)),
            Effect::Suspend if terminal::has_job_control() => self.terminal.suspend_job()?,
            Effect::Suspend => self.say("not suspended: there is no shell to come back from")?,
            Effect::Repaint => self.terminal.invalidate(),
            Effect::Bell => self.terminal.ring(),
            Effect::Notify(notices) => match &self.notifier {
                Some(notifier) => notifier.send(notices),
                None => self.terminal.ring(),
            },
            Effect::Copy(text) => self.terminal.copy(&text)?,
            Effect::CaptureMouse(captures) => self.terminal.capture_mouse(captures)?,
            Effect::Refresh => {
                if let DataSource::Live { poller, .. } = &self.source {
                    poller.refresh();
                }
            }
            Effect::Export(analysis, partition) => {
                let export = move || effects::export(&analysis, partition.as_deref());
                self.workers.run(Lane::Export, export);
            }
            Effect::Inquire(inquiry) => self
                .workers
                .run(Lane::Findings, || effects::inquire(inquiry)),
            Effect::Judge(question) => {
                let lane = if question.pinned {
                    Lane::Pinned
                } else {
                    Lane::Typed
                };
                self.workers.run(lane, || effects::judge(question));
            }
            Effect::ReadLog(wanted) => {
                let (DataSource::Live { read_log, .. } | DataSource::Replay { read_log, .. }) =
                    &self.source;
                let read_log = read_log.clone();
                self.workers
                    .run(Lane::Log, move || Event::LogRead(read_log(wanted)));
            }
            Effect::LoadReplay(at) => {
                if let DataSource::Replay { load, .. } = &self.source {
                    let load = load.clone();
                    self.workers
                        .run(Lane::Replay, move || effects::load_replay(at, load(at)));
                }
            }
        }
        Ok(())
    }

    fn start(&mut self) -> Result<(), Error> {
        match &mut self.source {
            DataSource::Live {
                poller,
                notify_command,
                ..
            } => {
                poller.feed.mark_changed();
                if !notify_command.is_empty() {
                    self.notifier = Some(Notifier::spawn(notify_command.clone()));
                }
                Ok(())
            }
            &mut DataSource::Replay { first, .. } => self.carry_out(Effect::LoadReplay(first)),
        }
    }
}

/// Runs the dashboard until the user quits or the terminal goes away. Dropping it restores the
/// terminal too. `messages` are for the status line.
pub async fn dashboard(
    app: App,
    source: DataSource,
    mut messages: mpsc::Receiver<String>,
) -> Result<(), Error> {
    let listen = |kind: Signal| signal(SignalKind::from_raw(kind.as_raw()));
    let mut hangup = listen(Signal::HUP)?;
    let mut quit = listen(Signal::QUIT)?;
    let mut stop = listen(Signal::TSTP)?;
    let mut resume = listen(Signal::CONT)?;
    let (terminal, mut input) = Terminal::open(app.captures_mouse())?;
    let mut state = EventLoop {
        app,
        source,
        terminal,
        workers: Workers::new(),
        notifier: None,
        has_quit: false,
    };
    state.start()?;
    let mut clock = tokio::time::interval(TICK);
    clock.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut damage = Damage::All;
    let mut second = now();
    while !state.has_quit {
        let event = tokio::select! {
            biased;
            _ = hangup.recv() => break,
            _ = quit.recv() => break,
            _ = stop.recv() => state.terminal.suspend_process().map(|()| None)?,
            _ = resume.recv() => state.terminal.enter().map(|()| None)?,
            _ = clock.tick() => {
                if terminal::is_gone() {
                    break;
                }
                let before = std::mem::replace(&mut second, now());
                if before == second && matches!(state.source, DataSource::Live { .. }) {
                    continue;
                }
                Some(Event::Tick(second))
            }
            event = state.source.next() => Some(event),
            event = state.workers.finished() => Some(event),
            Some(message) = messages.recv() => Some(Event::Message(message.into())),
            Some(failure) = next_failure(&mut state.notifier) => {
                // The news must not be lost with the command.
                state.terminal.ring();
                Some(Event::Message(Line::of(failure, Tone::Warn)))
            }
            event = input.recv() => match event {
                Some(event) => Some(event),
                None => break,
            },
            // Last, so that a burst of keys costs one frame.
            () = state.terminal.is_ready(), if damage > Damage::None => {
                state.terminal.paint(&mut state.app, std::mem::replace(&mut damage, Damage::None))?;
                state.inquire()?;
                continue;
            }
        };
        let is_only_age =
            matches!(event, Some(Event::Tick(_))) && !state.app.has_clock_below_top_line();
        damage = damage.max(if is_only_age {
            Damage::TopLine
        } else {
            Damage::All
        });
        if let Some(event) = event {
            state.handle(event)?;
        }
    }
    Ok(())
}
