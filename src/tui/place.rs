//! The parts of the screen that a key or a click can name.

use crate::model::Name;

/// A view, as the top line lists it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Nodes,
    Map,
    Jobs,
    Scheduler,
    Trends,
    Timeline,
    Mine,
}

impl Tab {
    /// In the order of their keys, from `1`.
    pub const ALL: [Self; 7] = [
        Self::Nodes,
        Self::Map,
        Self::Jobs,
        Self::Scheduler,
        Self::Trends,
        Self::Timeline,
        Self::Mine,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Nodes => "Nodes",
            Self::Map => "Map",
            Self::Jobs => "Jobs",
            Self::Scheduler => "Scheduler",
            Self::Trends => "Trends",
            Self::Timeline => "Timeline",
            Self::Mine => "Mine",
        }
    }

    /// Whether it has nothing to show where PrivateData hides the nodes.
    pub fn needs_nodes(self) -> bool {
        !matches!(self, Self::Jobs | Self::Scheduler | Self::Mine)
    }

    pub fn short_name(self) -> &'static str {
        match self {
            Self::Scheduler => "Sched",
            _ => self.name(),
        }
    }

    pub fn shortest_name(self) -> &'static str {
        match self {
            Self::Timeline => "Time",
            _ => self.short_name(),
        }
    }
}

/// A pane that can have the focus.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Partitions,
    /// The view's own list, map or charts.
    Main,
    Queue,
}

/// A node or a job, named so that it can be found again in the next snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Node(Name),
    Job(u32),
    /// One of the viewer's jobs or arrays.
    Mine(u32),
}

/// The terminal's size in cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub width: u16,
    pub height: u16,
}

impl Size {
    /// Whether there is room for boxes and the partition list.
    pub fn is_roomy(self) -> bool {
        self.width >= 70 && self.height >= 18
    }

    /// Whether a table of many columns still has room beside the partition list.
    pub fn is_wide(self) -> bool {
        self.is_roomy() && self.width >= 140
    }
}
