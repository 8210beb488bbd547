//! How events other than keys and clicks change the state.

use std::sync::Arc;

use crossterm::event::KeyEventKind;

use super::{
    app::{App, Incoming},
    event::{Effect, Event, Logged, WantedLog},
    findings::{Finding, Inquiry, Topic},
    place::{Pane, Size, Tab},
    session::Mode,
};
use crate::{
    analysis::{Analysis, Feed, mine},
    model::{Query, Time},
    report::{Line, headline},
};

const MESSAGE_SECONDS: i64 = 12;
/// How long the log's trends are kept before it is read again.
const LOG_SECONDS: i64 = 300;
/// How long a new analysis waits for its findings before it is shown without them.
const PATIENCE_SECONDS: i64 = 2;

impl App {
    /// Takes in `event`, and gives what is to be done about it.
    pub fn update(&mut self, event: Event) -> Vec<Effect> {
        let mut effects = match event {
            Event::Key(key) if key.kind == KeyEventKind::Release => Vec::new(),
            Event::Key(key) => self.on_key(key.into()).into_iter().collect(),
            Event::Mouse { pointer, x, y } => self.on_mouse(pointer, x, y).into_iter().collect(),
            Event::Paste(text) => self.on_paste(&text).into_iter().collect(),
            Event::Tick(now) => self.on_tick(now),
            Event::Feed(feed) => self.on_feed(feed),
            Event::Found(analysis, findings) => self.on_found(analysis, findings),
            Event::ReplayLoaded(at, loaded) => self.on_replay_loaded(at, loaded),
            Event::Judged(ticket, reply) => {
                let session = &mut self.session;
                let effect = session
                    .fit
                    .receive(ticket, reply, &session.feed, session.now);
                effect.into_iter().collect()
            }
            Event::Resize(width, height) => {
                self.resize(Size { width, height });
                Vec::new()
            }
            Event::Message(message) => {
                self.say(message);
                Vec::new()
            }
            Event::LogRead(logged) => {
                self.on_log_read(logged);
                Vec::new()
            }
        };
        effects.extend(self.read_log_if_due());
        effects
    }

    /// Asks a worker for what the last frame lacked, or for the same topics of a new analysis.
    /// Call it after each event and each frame.
    pub fn inquire(&mut self) -> Option<Effect> {
        if self.inquiring_about.is_some() {
            return None;
        }
        let findings = &self.session.findings;
        let inquiry = match &self.incoming {
            Some(incoming) => Inquiry {
                analysis: incoming.analysis.clone(),
                topics: findings.asked(),
            },
            None if findings.missing().is_empty() => return None,
            None => Inquiry {
                analysis: self.session.feed.analysis.clone()?,
                topics: findings.missing(),
            },
        };
        self.inquiring_about = Some(inquiry.analysis.clone());
        Some(Effect::Inquire(inquiry))
    }

    /// Whether the passing of time shows anywhere but in the top line.
    pub fn has_clock_below_top_line(&self) -> bool {
        let feed = &self.session.feed;
        feed.failure.is_some()
            || feed.polling.is_some_and(|polling| polling.is_backing_off())
            || self.message.is_some()
            || self.incoming.is_some()
            || self.replay.is_some()
            || self.session.mode == Mode::Help
    }

    pub(super) fn resize(&mut self, size: Size) {
        let is_first = self.session.size == Size::default();
        self.session.size = size;
        if is_first && self.views.tab == Tab::Nodes {
            self.focus_on(Pane::Partitions);
        } else {
            self.focus_on(self.session.focus);
        }
    }

    /// Whether the snapshot on show tells of the present, so that the bell may ring for it.
    fn data_is_fresh(&self) -> bool {
        let feed = &self.session.feed;
        feed.polling.is_some() && feed.failure.is_none()
    }

    fn on_tick(&mut self, now: Time) -> Vec<Effect> {
        self.session.now = now;
        if let Some(message) = &self.message
            && now.since(message.posted).abs() >= MESSAGE_SECONDS
        {
            self.message = None;
        }
        let mut effects = Vec::new();
        if let Some(incoming) = &self.incoming
            && now.since(incoming.arrived).abs() >= PATIENCE_SECONDS
        {
            effects = self.on_snapshot(incoming.analysis.clone());
        }
        if let Some(replay) = &mut self.replay
            && self.incoming.is_none()
        {
            effects.extend(replay.advance());
        }
        effects
    }

    fn on_feed(&mut self, mut feed: Feed) -> Vec<Effect> {
        let latest = std::mem::replace(&mut feed.analysis, self.session.feed.analysis.take());
        self.session.feed = feed;
        let Some(analysis) = latest else {
            return Vec::new();
        };
        if self.session.shows(&analysis) || self.awaits(&analysis) {
            return Vec::new();
        }
        if self.session.feed.analysis.is_none() {
            return self.on_first_snapshot(analysis);
        }
        let waited_since = self.incoming.take().map(|earlier| earlier.arrived);
        self.incoming = Some(Incoming {
            analysis,
            arrived: waited_since.unwrap_or(self.session.now),
        });
        Vec::new()
    }

    fn awaits(&self, analysis: &Arc<Analysis>) -> bool {
        let incoming = self.incoming.as_ref();
        incoming.is_some_and(|incoming| Arc::ptr_eq(&incoming.analysis, analysis))
    }

    fn on_found(
        &mut self,
        analysis: Arc<Analysis>,
        findings: Vec<(Topic, Finding)>,
    ) -> Vec<Effect> {
        self.inquiring_about = None;
        let mut effects = Vec::new();
        if self.awaits(&analysis) {
            effects = self.on_snapshot(analysis.clone());
        }
        if self.session.shows(&analysis) {
            self.session.findings.add(findings);
        }
        effects
    }

    fn on_first_snapshot(&mut self, analysis: Arc<Analysis>) -> Vec<Effect> {
        self.session.partition = match &self.session.partition {
            Some(typed) => match analysis.scope(Some(typed)) {
                Ok(scope) => scope.name.clone(),
                Err(error) => return vec![Effect::Refuse(error)],
            },
            None => {
                let default = analysis.snapshot().default_partition();
                default.map(|partition| partition.name.clone())
            }
        };
        if analysis.snapshot().missing(Query::Nodes).is_some() {
            self.show(Tab::Jobs);
        }
        self.on_snapshot(analysis)
    }

    /// Puts `analysis` on show.
    fn on_snapshot(&mut self, analysis: Arc<Analysis>) -> Vec<Effect> {
        self.incoming = None;
        self.session.feed.analysis = Some(analysis.clone());
        self.session.findings.clear();
        if self.replay.is_some() {
            self.ended_jobs = mine::EndedJobs::default();
        }
        self.ended_jobs.record(analysis.snapshot());
        // The old list goes first, so that the new one can have its memory.
        self.session.my_jobs = Vec::new();
        self.session.my_jobs = mine::jobs(&analysis, &self.ended_jobs);
        self.session.warnings = headline::warnings(analysis.snapshot());
        self.refresh();

        let mut effects = Vec::new();
        if self.data_is_fresh() {
            let notices = self
                .notifications
                .observe(analysis.snapshot(), self.session.now);
            if !notices.is_empty() {
                effects.push(Effect::Notify(notices));
            }
        }
        effects.extend(self.session.fit.judge_pinned(&analysis));
        effects.extend(self.judge_typed());
        effects
    }

    fn on_replay_loaded(&mut self, at: usize, loaded: Result<Arc<Analysis>, Line>) -> Vec<Effect> {
        let Some(replay) = &mut self.replay else {
            return Vec::new();
        };
        if replay.at != at {
            return Vec::new();
        }
        let before = replay.reached.replace(at);
        let analysis = match loaded {
            Ok(analysis) => analysis,
            Err(cause) => {
                self.say(cause);
                return Vec::new();
            }
        };
        let mut feed = Feed::default();
        // The scheduler's rates make sense only across snapshots that follow one another.
        if before.is_some_and(|before| before + 1 == at) {
            feed.scheduler = self.session.feed.scheduler.clone();
        }
        if let Some(stats) = &analysis.snapshot().scheduler {
            Arc::make_mut(&mut feed.scheduler).record(stats);
        }
        feed.analysis = Some(analysis);
        self.on_feed(feed)
    }

    fn on_log_read(&mut self, logged: Option<Logged>) {
        let log = &mut self.session.log;
        log.logged = logged;
        log.is_being_read = false;
        log.read_at = Some(self.session.now);
        self.refresh();
    }

    fn read_log_if_due(&mut self) -> Option<Effect> {
        let session = &mut self.session;
        if self.views.tab != Tab::Trends || session.log.is_being_read {
            return None;
        }
        let age = session.log.read_at.map(|at| session.now.since(at).abs());
        let is_outdated = self.replay.is_none() && age.is_none_or(|age| age >= LOG_SECONDS);
        if !is_outdated && !session.log_lacks_partition() {
            return None;
        }
        let snapshot = session.feed.analysis.as_ref()?.snapshot();
        session.log.is_being_read = true;
        Some(Effect::ReadLog(WantedLog {
            cluster: snapshot.cluster_name().map(Into::into),
            partition: session.partition.clone(),
        }))
    }
}
