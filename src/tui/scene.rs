//! All that a view may read.

use super::{
    event::{Landing, Logged},
    filter::Filters,
    findings::Findings,
    place::{Pane, Size},
    stranders::StrandingUser,
    widgets::{
        canvas::{Frame, Target},
        marks::{Counts, Glyphs, LANDING},
        table::Cursor,
    },
};
use crate::{
    analysis::{Analysis, Feed, mine::MyJob},
    capacity::Scope,
    cluster::{JobIndex, NodeIndex},
    config::Theme,
    model::{Name, Resource, Snapshot},
    report::{Line, Tone, words},
};

/// The state of the log that Trends draws on.
#[derive(Clone, Copy, Debug)]
pub enum LogState<'a> {
    Reading,
    Absent,
    Read(&'a Logged),
}

/// The snapshot and the partition on show, and the state that the views share.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub analysis: &'a Analysis,
    pub scope: &'a Scope,
    pub feed: &'a Feed,
    pub findings: &'a Findings,
    pub my_jobs: &'a [MyJob],
    pub stranders: &'a [StrandingUser],
    pub log: LogState<'a>,
    /// Of the request that is being typed, or else of the pinned one.
    pub landing: Option<&'a Landing>,
    pub filters: &'a Filters,
    pub theme: &'a Theme,
    pub size: Size,
    pub focus: Pane,
    /// An overlay or the fit panel has the keys.
    pub is_covered: bool,
    /// Only the focused pane is drawn.
    pub is_zoomed: bool,
    pub has_sidebar: bool,
}

impl<'a> Scene<'a> {
    pub fn snapshot(self) -> &'a Snapshot {
        self.analysis.snapshot()
    }

    pub fn has_focus(self, pane: Pane) -> bool {
        self.focus == pane && !self.is_covered
    }

    /// The frame of a pane that can have the focus.
    pub fn frame(self, pane: Pane, title: Line) -> Frame {
        Frame {
            title,
            target: Some(Target::Pane(pane)),
            is_focused: self.has_focus(pane),
            ..Frame::default()
        }
    }

    /// The cursor of a list that is drawn from row `first`.
    pub fn cursor(self, pane: Pane, first: usize, at: usize) -> Cursor {
        Cursor {
            pane,
            first,
            at: Some(at),
            is_lit: self.has_focus(pane),
        }
    }

    /// The partition's name, to begin a title. Without a partition list, arrows hint at the others.
    pub fn partition_label(self) -> Line {
        let name = Line::of(words::scope_name(self.scope), Tone::Strong);
        if self.has_sidebar {
            name.dim(" · ")
        } else {
            Line::of("◂", Tone::Dim).then(name).dim("▸ ")
        }
    }

    /// What a list's cursor knows a node by in the next snapshot.
    pub fn node_key(self) -> impl Fn(&NodeIndex) -> Name {
        move |&node| self.analysis.node(node).name.clone()
    }

    pub fn job_key(self) -> impl Fn(&JobIndex) -> u32 {
        move |&job| self.analysis.job(job).id
    }

    /// For a list of nodes that is empty.
    pub fn why_no_nodes(self) -> Line {
        if self.scope.nodes.is_empty() {
            Line::of("There are no nodes.", Tone::Dim)
        } else {
            Line::of("No node matches; esc clears the filter.", Tone::Dim)
        }
    }

    pub fn glyphs(self, resource: Resource) -> Glyphs {
        let partition = self.scope.name.as_deref();
        let chosen = self.theme.of(resource, partition, &self.snapshot().rules);
        Glyphs::new(self.theme, chosen)
    }

    /// Whether the request in question would run on `node` now.
    pub fn would_get(self, node: NodeIndex) -> bool {
        let name = &self.analysis.node(node).name;
        self.landing
            .is_some_and(|landing| landing.is_now && landing.has(name))
    }

    /// A node's name, starred if the request in question would run there now.
    pub fn node_name(self, node: NodeIndex) -> Line {
        let name = &self.analysis.node(node).name;
        if self.would_get(node) {
            return Line::of(format!("{name}{LANDING}"), Tone::Accent);
        }
        let capacity = self.analysis.capacity(self.scope, node);
        words::node_name(self.analysis.node(node), &capacity)
    }

    /// The GPUs of `node`, told apart as the viewer sees them.
    pub fn gpu_counts(self, node: NodeIndex) -> Counts {
        let outlook = self.findings.outlook(self.scope);
        let mut counts = Counts {
            tally: self.analysis.capacity(self.scope, node).gpu,
            ..Counts::default()
        };
        for holding in self.analysis.cluster.holdings_with_suspended(node) {
            if self.snapshot().is_mine(self.analysis.job(holding.job)) {
                counts.mine += holding.gpus;
            } else if outlook.is_some_and(|it| it.preemptible_jobs.contains(&holding.job)) {
                counts.preemptible += holding.gpus;
            }
        }
        counts
    }
}
