//! Every view's state, and which view is on show.

use super::{
    jobs::JobsView, map::MapView, mine::MineView, nodes::NodesView, scheduler::SchedulerView,
    timeline::TimelineView, trends::TrendsView,
};
use crate::tui::{
    place::{Pane, Tab},
    view::View,
};

pub struct Views {
    pub tab: Tab,
    /// In the order of [`Tab::ALL`].
    views: [Box<dyn View>; Tab::ALL.len()],
}

fn new_view(tab: Tab) -> Box<dyn View> {
    match tab {
        Tab::Nodes => Box::<NodesView>::default(),
        Tab::Map => Box::<MapView>::default(),
        Tab::Jobs => Box::<JobsView>::default(),
        Tab::Scheduler => Box::<SchedulerView>::default(),
        Tab::Trends => Box::<TrendsView>::default(),
        Tab::Timeline => Box::<TimelineView>::default(),
        Tab::Mine => Box::<MineView>::default(),
    }
}

impl Default for Views {
    fn default() -> Self {
        Self {
            tab: Tab::default(),
            views: Tab::ALL.map(new_view),
        }
    }
}

impl Views {
    pub fn shown(&self) -> &dyn View {
        &*self.views[self.tab as usize]
    }

    pub fn shown_mut(&mut self) -> &mut dyn View {
        &mut *self.views[self.tab as usize]
    }

    /// For when another partition is chosen.
    pub fn rewind_partition_lists(&mut self) {
        for view in self.views.iter_mut().filter(|view| view.has_partition()) {
            view.rewind(Pane::Main);
            view.rewind(Pane::Queue);
        }
    }

    /// For when `m` changes whose jobs are listed.
    pub fn rewind_job_lists(&mut self) {
        self.views[Tab::Nodes as usize].rewind(Pane::Queue);
        self.views[Tab::Jobs as usize].rewind(Pane::Main);
    }
}
