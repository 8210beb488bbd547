//! The state that all views share: the data, the partition on show, and the filters.

use std::sync::Arc;

use super::{
    event::Logged,
    filter::{Among, Filters},
    findings::Findings,
    fit_panel::FitPanel,
    place::{Pane, Size, Subject},
    scene::{LogState, Scene},
    stranders::StrandingUser,
    widgets::text::Scroll,
};
use crate::{
    analysis::{Analysis, Feed, mine::MyJob},
    config::Theme,
    model::{Name, Time},
};

/// What has the keys, instead of the view.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Browsing,
    Filtering(Among),
    Fitting,
    Help,
    Detail(Subject),
}

/// The log, as far as it has been read.
#[derive(Debug, Default)]
pub struct Log {
    pub logged: Option<Logged>,
    pub is_being_read: bool,
    pub read_at: Option<Time>,
}

#[derive(Debug, Default)]
pub struct Session {
    pub theme: Theme,
    pub size: Size,
    pub now: Time,
    /// Its analysis is the one on show.
    pub feed: Feed,
    pub findings: Findings,
    pub my_jobs: Vec<MyJob>,
    /// Of the partition on show.
    pub stranders: Vec<StrandingUser>,
    /// What makes the figures on show less than whole.
    pub warnings: Vec<String>,
    pub log: Log,
    /// `None` is the whole cluster, and before the first snapshot the default partition.
    pub partition: Option<Name>,
    pub filters: Filters,
    pub fit: FitPanel,
    pub mode: Mode,
    /// Of the text that lies over the view.
    pub scroll: Scroll,
    /// Always one of the panes that the view has at this size.
    pub focus: Pane,
    pub is_zoomed: bool,
    pub has_sidebar: bool,
}

impl Session {
    /// `None` before the first snapshot. A partition that has gone gives way to the whole cluster.
    pub fn scene(&self) -> Option<Scene<'_>> {
        let analysis = self.feed.analysis.as_deref()?;
        let scope = analysis.scope(self.partition.as_deref());
        let log = match &self.log.logged {
            Some(logged) if !self.log_lacks_partition() => LogState::Read(logged),
            _ if self.log.is_being_read => LogState::Reading,
            _ => LogState::Absent,
        };
        Some(Scene {
            analysis,
            scope: scope.unwrap_or_else(|_| analysis.whole()),
            feed: &self.feed,
            findings: &self.findings,
            my_jobs: &self.my_jobs,
            stranders: &self.stranders,
            log,
            landing: self.fit.landing(self.mode == Mode::Fitting),
            filters: &self.filters,
            theme: &self.theme,
            size: self.size,
            focus: self.focus,
            is_covered: !matches!(self.mode, Mode::Browsing | Mode::Filtering(_)),
            is_zoomed: self.is_zoomed,
            has_sidebar: self.has_sidebar && !self.is_zoomed,
        })
    }

    /// Whether the log has been read for another partition than the one on show.
    pub fn log_lacks_partition(&self) -> bool {
        let logged = self.log.logged.as_ref();
        logged.is_some_and(|logged| logged.left_out.contains(&self.partition))
    }

    pub fn shows(&self, analysis: &Arc<Analysis>) -> bool {
        let shown = self.feed.analysis.as_ref();
        shown.is_some_and(|shown| Arc::ptr_eq(shown, analysis))
    }

    pub fn enter(&mut self, mode: Mode) {
        self.mode = mode;
        self.scroll = Scroll::default();
    }
}
