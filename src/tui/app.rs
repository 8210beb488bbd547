//! The dashboard's state, and the rows that are derived from it.

use std::collections::HashMap;

use super::{
    Logged,
    lists::{Arrangement, List, hardware, jobs, nodes},
    question::Questions,
    replay::Replay,
};
use crate::{
    analysis::{
        Analysis, Feed,
        why::{Cause, Why},
    },
    capacity::{Scope, trend::Point},
    cluster::{JobIndex, NodeIndex},
    config::Theme,
    model::{Name, Time},
    report::{self, Line, Page, Tone},
};

/// Finding why a job waits visits every node, so only so many visits are spent on the queue pane.
const CAUSE_VISITS: usize = 5000;
const MOST_CAUSES: usize = 60;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Nodes,
    Map,
    Jobs,
    Scheduler,
    Trends,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Pane {
    #[default]
    Partitions,
    Main,
    Queue,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Overlay {
    Help,
    Node(Name),
    Job(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Typing {
    Filter,
    Fit,
}

/// What only drawing can tell, and the keys that move need to know.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drawn {
    /// Where the terminal's cursor belongs, while text is typed.
    pub cursor: Option<(u16, u16)>,
    /// The rows of the focused pane.
    pub(super) page: usize,
    /// How far the text on top can scroll.
    pub(super) most_scroll: usize,
    pub(super) map_columns: usize,
}

#[derive(Debug, Default)]
pub struct App {
    pub size: (u16, u16),
    pub drawn: Drawn,
    /// For the help page.
    pub notices: Vec<String>,
    pub(super) theme: Theme,
    pub(super) now: Time,
    pub(super) feed: Feed,
    pub(super) view: View,
    pub(super) focus: Pane,
    /// `None` is the whole cluster; before the first snapshot, the default partition.
    pub(super) partition: Option<Name>,
    pub(super) nodes: List<Name, NodeIndex>,
    pub(super) map: List<Name, NodeIndex>,
    pub(super) groups: Vec<hardware::Group>,
    pub(super) queue: List<u32, JobIndex>,
    pub(super) causes: HashMap<JobIndex, Cause>,
    pub(super) jobs: List<u32, JobIndex>,
    pub(super) node_arrangement: Arrangement,
    pub(super) job_arrangement: Arrangement,
    pub(super) only_mine: bool,
    pub(super) overlay: Option<Overlay>,
    /// The text of a node's or job's overlay.
    pub(super) detail: Page,
    pub(super) scroll: usize,
    pub(super) typing: Option<Typing>,
    pub(super) questions: Questions,
    /// And when it was posted.
    pub(super) message: Option<(Line, Time)>,
    pub(super) logged: Option<Logged>,
    /// When the log was last asked for, and whether the reply is still to come.
    pub(super) log_asked: Option<(Time, bool)>,
    pub(super) prefers_live_trends: bool,
    pub(super) replay: Option<Replay>,
}

impl App {
    pub fn new(theme: Theme, partition: Option<&str>, now: Time) -> Self {
        Self {
            theme,
            partition: partition.map(Name::from),
            now,
            ..Self::default()
        }
    }

    /// As a replay of `points`, at the last of them. The snapshot there is still to be sought.
    pub fn replaying(self, points: Vec<Point>, logged: Logged) -> Self {
        let replay = points.len().checked_sub(1).map(|at| Replay {
            points,
            at,
            reached: None,
            playing: false,
        });
        Self {
            replay,
            logged: Some(logged),
            ..self
        }
    }

    /// The snapshot and the partition on show. A partition that has gone gives way to the whole.
    pub(super) fn shown(&self) -> Option<(&Analysis, &Scope)> {
        let analysis = self.feed.analysis.as_deref()?;
        Some((
            analysis,
            analysis
                .scope(self.partition.as_deref())
                .unwrap_or_else(|_| analysis.whole()),
        ))
    }

    /// Whether there is room for boxes and the partition list.
    pub(super) fn is_roomy(&self) -> bool {
        self.size.0 >= 70 && self.size.1 >= 18
    }

    pub(super) fn panes(&self) -> &'static [Pane] {
        match self.view {
            View::Nodes if self.is_roomy() => &[Pane::Partitions, Pane::Main, Pane::Queue],
            View::Nodes if self.size.1 >= 16 => &[Pane::Main, Pane::Queue],
            View::Map if self.is_roomy() => &[Pane::Partitions, Pane::Main],
            View::Jobs | View::Trends if self.is_roomy() && self.size.0 >= 110 => {
                &[Pane::Partitions, Pane::Main]
            }
            _ => &[Pane::Main],
        }
    }

    pub(super) fn focused(&self) -> Pane {
        if self.panes().contains(&self.focus) {
            self.focus
        } else {
            Pane::Main
        }
    }

    /// Whether the filter is about jobs rather than nodes.
    pub(super) fn is_among_jobs(&self) -> bool {
        self.view == View::Jobs || self.focused() == Pane::Queue
    }

    pub(super) fn arrangement(&self) -> &Arrangement {
        if self.is_among_jobs() {
            &self.job_arrangement
        } else {
            &self.node_arrangement
        }
    }

    pub(super) fn arrangement_mut(&mut self) -> &mut Arrangement {
        if self.is_among_jobs() {
            &mut self.job_arrangement
        } else {
            &mut self.node_arrangement
        }
    }

    /// Whether the request being typed, or else the pinned one, would run on `node` now.
    pub(super) fn would_run_on(&self, node: &Name) -> bool {
        let Questions { typed, pinned, .. } = &self.questions;
        let asked = if self.typing == Some(Typing::Fit) {
            Some(typed)
        } else {
            pinned.as_ref()
        };
        matches!(asked.and_then(|asked| asked.reply.as_ref()), Some(Ok(reply)) if reply.nodes.binary_search(node).is_ok())
    }

    /// Whether the passing of time shows anywhere but in the top line.
    pub(super) fn has_clock_below(&self) -> bool {
        let counts_down = self.feed.failure.is_some()
            || self
                .feed
                .polling
                .is_some_and(|polling| polling.is_backing_off());
        counts_down
            || self.message.is_some()
            || self.replay.is_some()
            || self.overlay == Some(Overlay::Help)
    }

    pub(super) fn say(&mut self, message: Line) {
        self.message = Some((message, self.now));
    }

    /// Works out the rows of the view on show. The other views' rows are stale until they are shown.
    pub(super) fn derive(&mut self) {
        let Some(analysis) = self.feed.analysis.clone() else {
            return;
        };
        let scope = analysis
            .scope(self.partition.as_deref())
            .unwrap_or_else(|_| analysis.whole());
        let (name, id) = (
            |node: NodeIndex| analysis.node(node).name.clone(),
            |job| analysis.job(job).id,
        );
        match self.view {
            View::Nodes => {
                self.nodes
                    .fill(nodes::rows(&analysis, scope, &self.node_arrangement), name);
                self.queue.fill(
                    jobs::pending(&analysis, scope, &self.job_arrangement, self.only_mine),
                    id,
                );
                let waiting = self
                    .queue
                    .rows
                    .iter()
                    .copied()
                    .filter(|&job| analysis.job(job).waits_for_resources());
                let explained =
                    waiting.take((CAUSE_VISITS / scope.nodes.len().max(1)).min(MOST_CAUSES));
                self.causes = explained
                    .filter_map(|job| Some((job, Cause::of(&analysis, job)?)))
                    .collect();
            }
            View::Map => {
                let rows;
                let nodes = nodes::filtered(&analysis, scope, &self.node_arrangement);
                (rows, self.groups) = hardware::group(&analysis, scope, &nodes);
                self.map.fill(rows, name);
            }
            View::Jobs => self.jobs.fill(
                jobs::rows(&analysis, scope, &self.job_arrangement, self.only_mine),
                id,
            ),
            View::Scheduler | View::Trends => {}
        }
        self.derive_detail();
    }

    pub(super) fn derive_detail(&mut self) {
        let Some((analysis, scope)) = self.shown() else {
            return;
        };
        let page = match &self.overlay {
            Some(Overlay::Node(name)) => analysis
                .cluster
                .node_named(name)
                .map(|node| report::node::page(analysis, scope, node, &self.theme)),
            Some(Overlay::Job(id)) => {
                let job = analysis.cluster.jobs().find(|(_, job)| job.id == *id);
                job.map(|(job, _)| report::why::page(analysis, &Why::new(analysis, job)))
            }
            Some(Overlay::Help) | None => return,
        };
        self.detail =
            page.unwrap_or_else(|| vec![Line::of("It is not in the latest data.", Tone::Warn)]);
    }
}
