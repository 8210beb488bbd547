//! The dashboard's state as a whole.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::{
    event::Logged,
    notifications::Notifications,
    place::{Pane, Tab},
    replay::Replay,
    session::Session,
    stranders,
    views::Views,
    widgets::canvas::Target,
};
use crate::{
    analysis::{Analysis, Interest, mine::EndedJobs},
    capacity::trend::Point,
    config::Theme,
    model::{Name, Time},
    report::Line,
};

/// A line at the foot of the screen, for a while.
#[derive(Debug)]
pub struct Message {
    pub text: Line,
    pub posted: Time,
}

/// A new analysis that waits for its findings, so that they reach the screen together.
#[derive(Debug)]
pub struct Incoming {
    pub analysis: Arc<Analysis>,
    pub arrived: Time,
}

#[derive(Default)]
pub struct App {
    pub(super) session: Session,
    pub(super) views: Views,
    pub(super) incoming: Option<Incoming>,
    /// The analysis that a worker is being asked about.
    pub(super) inquiring_about: Option<Arc<Analysis>>,
    pub(super) ended_jobs: EndedJobs,
    pub(super) notifications: Notifications,
    pub(super) replay: Option<Replay>,
    pub(super) message: Option<Message>,
    /// What was said on standard error before the screen opened, for the help page.
    pub(super) notices: Vec<String>,
    pub(super) captures_mouse: bool,
    /// What a click would hit in the last frame.
    pub(super) targets: Vec<(Rect, Target)>,
    /// How often in a row `y` has been pressed.
    pub(super) copies: usize,
}

impl App {
    /// A dashboard that opens on `partition`, or else on the cluster's default one.
    pub fn new(theme: Theme, partition: Option<&str>, now: Time) -> Self {
        Self {
            captures_mouse: theme.mouse,
            session: Session {
                theme,
                partition: partition.map(Name::from),
                now,
                ..Session::default()
            },
            ..Self::default()
        }
    }

    /// As a replay of `points`, at the last of them. The snapshot there is still to be loaded.
    pub fn replaying(mut self, points: Vec<Point>, logged: Logged) -> Self {
        self.replay = Replay::at_end(points);
        self.session.log.logged = Some(logged);
        self
    }

    pub fn with_notices(self, notices: Vec<String>) -> Self {
        Self { notices, ..self }
    }

    /// What the view on show and the pinned request want of the polls.
    pub fn interest(&self) -> Interest {
        Interest {
            shows_scheduler: self.views.tab == Tab::Scheduler,
            awaits_news: self.session.fit.pinned.is_some(),
        }
    }

    /// Whether the view on show has a use for accounting even while no job waits.
    pub fn shows_past_jobs(&self) -> bool {
        self.views.tab == Tab::Mine
    }

    pub fn captures_mouse(&self) -> bool {
        self.captures_mouse
    }

    pub(super) fn say(&mut self, text: impl Into<Line>) {
        self.message = Some(Message {
            text: text.into(),
            posted: self.session.now,
        });
    }

    pub(super) fn panes(&self) -> &'static [Pane] {
        self.views.shown().panes(self.session.size)
    }

    /// Gives the focus to `pane`, or to the main one if the view has no such pane at this size.
    pub(super) fn focus_on(&mut self, pane: Pane) {
        let panes = self.panes();
        self.session.has_sidebar = panes.contains(&Pane::Partitions);
        self.session.focus = if panes.contains(&pane) {
            pane
        } else {
            Pane::Main
        };
    }

    pub(super) fn show(&mut self, tab: Tab) {
        self.views.tab = tab;
        self.session.is_zoomed = false;
        self.focus_on(match tab {
            Tab::Nodes => Pane::Partitions,
            _ => Pane::Main,
        });
        self.refresh();
    }

    /// Works out the rows of the view on show. The other views' rows are stale until they are shown.
    pub(super) fn refresh(&mut self) {
        if let Some(scene) = self.session.scene() {
            self.views.shown_mut().refresh(scene);
            self.session.stranders = stranders::rank(scene.analysis, scene.scope);
        }
    }
}
