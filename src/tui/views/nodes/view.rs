//! The Nodes view's state, keys and layout.

use ratatui::layout::Rect;

use super::{
    headline,
    order::Order,
    queue::{self, Queue},
    rows,
};
use crate::{
    cluster::NodeIndex,
    model::Name,
    report::{Line, Tone},
    tui::{
        details,
        filter::Among,
        keys::{Action, Hint},
        place::{Pane, Size},
        scene::Scene,
        view::{Response, Selected, View},
        widgets::{
            canvas::Canvas,
            layout::{Need, first_fitting, join_fitting, share_rows, take_bottom, take_top},
            list::{List, SortChoice},
        },
    },
};

#[derive(Default)]
pub struct NodesView {
    nodes: List<NodeIndex, Name>,
    sort: SortChoice,
    queue: Queue,
}

impl View for NodesView {
    fn panes(&self, size: Size) -> &'static [Pane] {
        if size.is_roomy() {
            &[Pane::Partitions, Pane::Main, Pane::Queue]
        } else if size.height >= 14 {
            &[Pane::Main, Pane::Queue]
        } else {
            &[Pane::Main]
        }
    }

    fn refresh(&mut self, scene: Scene) {
        self.refresh_nodes(scene);
        let pending = scene.scope.queue.iter().flat_map(|queue| &queue.pending);
        let jobs = scene.filters.jobs(scene.analysis, pending.copied());
        self.queue.fill(jobs, scene.job_key());
    }

    fn rewind(&mut self, pane: Pane) {
        match pane {
            Pane::Queue => self.queue.rewind(),
            _ => self.nodes.rewind(),
        }
    }

    fn on_action(&mut self, action: Action, scene: Scene) -> Response {
        let in_queue = scene.focus == Pane::Queue;
        match action {
            Action::Move(motion) if in_queue => self.queue.move_cursor(motion, scene.job_key()),
            Action::Move(motion) => self.nodes.move_cursor(motion, scene.node_key()),
            Action::Sort | Action::Reverse if in_queue => {
                return Response::Declined("the queue is always in the scheduler's order");
            }
            Action::Sort | Action::Reverse => {
                self.sort.change(action);
                self.nodes.rewind();
                self.refresh_nodes(scene);
            }
            _ => return Response::Ignored,
        }
        Response::Done
    }

    fn select(&mut self, row: usize, scene: Scene) {
        match scene.focus {
            Pane::Queue => self.queue.select(row, scene.job_key()),
            _ => self.nodes.select(row, scene.node_key()),
        }
    }

    fn selected(&self, scene: Scene) -> Option<Selected> {
        match scene.focus {
            Pane::Queue => self.queue.selected().copied().map(Selected::Job),
            _ => self.nodes.selected().copied().map(Selected::Node),
        }
    }

    fn filters(&self, focus: Pane) -> Option<Among> {
        Some(match focus {
            Pane::Queue => Among::Jobs,
            _ => Among::Nodes,
        })
    }

    fn hints(&self, _scene: Scene) -> Vec<Hint> {
        vec![
            Hint::PARTITION,
            Hint::FIT,
            Hint::FOCUS,
            Hint::FILTER,
            Hint(Action::Export, "export"),
            Hint::SORT,
            Hint::DETAIL,
            Hint::ZOOM,
            Hint::MOVE,
            Hint::COPY,
            Hint(Action::Refresh, "refresh"),
        ]
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: Scene) {
        if scene.is_zoomed {
            return match scene.focus {
                Pane::Queue => queue::draw(canvas, area, scene, &mut self.queue),
                _ => self.draw_nodes(canvas, area, scene, false),
            };
        }
        headline::draw(canvas, &mut area, scene);
        if !self.panes(scene.size).contains(&Pane::Queue) {
            let rows = usize::from(area.height >= 5);
            let title = Line::from(" ").then(queue::title(scene, canvas.inner_width(area)));
            canvas.line(take_bottom(&mut area, rows), title);
            return self.draw_nodes(canvas, area, scene, false);
        }
        let height = usize::from(area.height);
        let frame = canvas.frame_height();
        let all_nodes = self.nodes.rows().len().max(1) + 1 + frame;
        let nodes_need = Need::new(frame + 2, height / 2, all_nodes);
        let queue_need = queue::need(canvas, area, scene, &self.queue);
        let mut detail_need = details::need(canvas, height);
        if nodes_need.fair + queue_need.fair + detail_need.least > height {
            detail_need = Need::default();
        }
        let [mut nodes, mut queue, detail] =
            share_rows(height, [nodes_need, queue_need, detail_need]);
        // A long queue yields to the detail, since its first jobs matter most.
        let detail = if detail > 0 && queue > queue_need.fair {
            let yielded = (queue - queue_need.fair).min((height / 3).saturating_sub(detail));
            queue -= yielded;
            detail + yielded
        } else {
            detail
        };
        if queue == 0 {
            nodes = height - detail;
        }
        self.draw_nodes(canvas, take_top(&mut area, nodes), scene, detail > 0);
        details::draw(
            canvas,
            take_top(&mut area, detail),
            scene,
            self.selected(scene),
        );
        queue::draw(canvas, area, scene, &mut self.queue);
    }
}

impl NodesView {
    fn order(&self) -> Order {
        self.sort.among(&Order::ALL)
    }

    fn refresh_nodes(&mut self, scene: Scene) {
        let mut nodes = scene.filters.nodes(scene.analysis, scene.scope);
        self.order().sort(scene, &mut nodes);
        if self.sort.reversed {
            nodes.reverse();
        }
        self.nodes.fill(nodes, scene.node_key());
    }

    fn draw_nodes(&mut self, canvas: &mut Canvas, area: Rect, scene: Scene, has_detail: bool) {
        let inside = canvas.inside(area);
        let width = usize::from(inside.width);
        let shown = self
            .nodes
            .window(usize::from(inside.height).saturating_sub(1));
        let mut title = Line::of("Nodes", Tone::Strong);
        if scene.is_zoomed {
            title = scene.partition_label().then(title);
        }
        let position = Line::of(self.nodes.position(), Tone::Dim);
        let parts = [title, scene.filters.describe(Among::Nodes), position];
        let mut frame = scene.frame(Pane::Main, join_fitting(parts, " · ", width));
        frame.corner = Line::of(self.sort.describe(self.order().name()), Tone::Dim);
        if let Some(&node) = self.nodes.selected()
            && !has_detail
            && scene.has_focus(Pane::Main)
        {
            frame.foot = first_fitting(details::node_remark(scene, node), width);
        } else {
            let note = rows::common_note(scene, &self.nodes.rows()[shown.clone()]);
            frame.foot = first_fitting(note, width);
        }
        canvas.pane(area, frame);
        if self.nodes.rows().is_empty() {
            return canvas.line(inside, scene.why_no_nodes());
        }
        let cursor = scene.cursor(Pane::Main, shown.start, self.nodes.at());
        rows::table(scene, &self.nodes.rows()[shown], self.order(), width)
            .draw(canvas, inside, cursor);
    }
}
