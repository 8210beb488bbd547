//! What the dashboard asks of each view.

use ratatui::layout::Rect;

use super::{
    filter::Among,
    keys::{Action, Hint},
    place::{Pane, Size},
    scene::Scene,
    widgets::canvas::Canvas,
};
use crate::cluster::{JobIndex, NodeIndex};

/// What a view did with a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    Done,
    /// The key is left to the dashboard.
    Ignored,
    /// The key does nothing here, for this reason.
    Declined(&'static str),
}

/// What a view's cursor is on, in the snapshot on show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selected {
    Node(NodeIndex),
    Job(JobIndex),
    /// An entry of [`Scene::my_jobs`].
    Mine(usize),
}

pub trait View {
    /// The panes that can have the focus, in the order that `tab` visits them.
    fn panes(&self, size: Size) -> &'static [Pane] {
        if self.has_partition() && size.is_wide() {
            &[Pane::Partitions, Pane::Main]
        } else {
            &[Pane::Main]
        }
    }

    /// Works out the rows again, after the snapshot, the partition or a filter has changed. Work
    /// that grows with the cluster belongs here, and not in [`Self::draw`].
    fn refresh(&mut self, _scene: Scene) {}

    /// Puts the cursor of `pane` back on its first row.
    fn rewind(&mut self, _pane: Pane) {}

    fn on_action(&mut self, action: Action, scene: Scene) -> Response;

    /// Puts the cursor of the focused pane on the row that was clicked.
    fn select(&mut self, _row: usize, _scene: Scene) {}

    fn selected(&self, _scene: Scene) -> Option<Selected> {
        None
    }

    /// What `/` filters while `focus` has the focus.
    fn filters(&self, _focus: Pane) -> Option<Among> {
        None
    }

    /// Whether it shows one partition, so that `←` and `→` have something to switch.
    fn has_partition(&self) -> bool {
        true
    }

    /// The keys to name at the foot of the screen, the most useful first.
    fn hints(&self, scene: Scene) -> Vec<Hint>;

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, scene: Scene);
}
