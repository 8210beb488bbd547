//! The Timeline view's state, keys and layout.

use std::ops::RangeInclusive;

use ratatui::layout::Rect;

use super::{milestones, strips};
use crate::{
    cluster::NodeIndex,
    model::Name,
    report::{Line, Page, Tone, words},
    tui::{
        details,
        filter::Among,
        hardware,
        keys::{Action, Hint},
        node_facts::{self, Emptying},
        place::Pane,
        projection::Projection,
        scene::Scene,
        view::{Response, Selected, View},
        views::{job_cells, ruler::Ruler},
        widgets::{
            canvas::{Canvas, Frame, Target},
            layout::{Need, first_fitting, join_fitting, share_rows, take_bottom, take_top},
            list::{List, window},
            time_axis::TimeAxis,
        },
    },
};

/// The stretches of time that can be on show, in hours.
const SPANS: [i64; 9] = [1, 3, 6, 12, 24, 48, 96, 168, 720];
/// The positions in [`SPANS`] among which the view chooses by itself.
const OWN_SPANS: RangeInclusive<usize> = 4..=7;
/// With more nodes than this, they are grouped by hardware until the user says otherwise.
const MANY_NODES: usize = 100;
/// The labels of the rows of figures need this many cells.
const LEAST_LABEL_WIDTH: usize = 10;

pub struct TimelineView {
    nodes: List<NodeIndex, Name>,
    longest_name: usize,
    /// The group that has the cursor, and how many there were when they were last drawn.
    group: usize,
    group_count: usize,
    /// The user's choice between groups and single nodes.
    wants_groups: Option<bool>,
    /// A position in [`SPANS`].
    span: usize,
    /// Whether the user has zoomed. Until then the span follows the jobs.
    is_span_chosen: bool,
    /// Seconds from the snapshot to the left edge.
    offset: i64,
    /// The first node of the request in question, when the list was last brought to it.
    followed_landing: Option<Name>,
}

impl Default for TimelineView {
    fn default() -> Self {
        Self {
            nodes: List::default(),
            longest_name: 0,
            group: 0,
            group_count: 0,
            wants_groups: None,
            span: *OWN_SPANS.start(),
            is_span_chosen: false,
            offset: 0,
            followed_landing: None,
        }
    }
}

impl View for TimelineView {
    fn refresh(&mut self, scene: Scene) {
        let analysis = scene.analysis;
        let mut nodes = scene.filters.nodes(analysis, scene.scope);
        nodes.sort_by_cached_key(|&node| {
            let is_beside_the_point =
                node_facts::main_resource(analysis.node(node)) != scene.scope.main_resource();
            let closed = analysis.capacity(scene.scope, node).closed;
            let is_out = closed.is_some_and(|reason| !reason.is_temporary());
            (is_beside_the_point, is_out, Emptying::of(analysis, node))
        });
        let names = nodes.iter().map(|&node| analysis.node(node).name.len());
        self.longest_name = names.max().unwrap_or(0);
        if !self.is_span_chosen {
            self.span = span_for(scene, &nodes);
        }
        self.nodes.fill(nodes, scene.node_key());
    }

    fn rewind(&mut self, _pane: Pane) {
        self.nodes.rewind();
        self.group = 0;
    }

    fn on_action(&mut self, action: Action, scene: Scene) -> Response {
        let is_grouped = self.is_grouped(scene);
        match action {
            Action::Move(motion) if is_grouped => {
                self.group = motion.apply(self.group, self.group_count, 4)
            }
            Action::Move(motion) => self.nodes.move_cursor(motion, scene.node_key()),
            Action::Sideways(by) => {
                self.offset = (self.offset + by as i64 * self.seconds() / 4).max(0)
            }
            Action::Span(by) => {
                self.span = self.span.saturating_add_signed(by).min(SPANS.len() - 1);
                self.is_span_chosen = true;
            }
            Action::Group if scene.filters.has_words(Among::Nodes) => {
                return Response::Declined("filtered nodes are not grouped; esc clears the filter");
            }
            Action::Group => self.wants_groups = Some(!is_grouped),
            Action::Open if is_grouped => self.open_group(scene),
            Action::Back if self.offset > 0 => self.offset = 0,
            Action::Back if self.wants_groups.is_some() => self.wants_groups = None,
            Action::Sort | Action::Reverse => {
                return Response::Declined("the node that is empty soonest is always first");
            }
            _ => return Response::Ignored,
        }
        Response::Done
    }

    fn select(&mut self, row: usize, scene: Scene) {
        if self.is_grouped(scene) {
            self.group = row;
        } else {
            self.nodes.select(row, scene.node_key());
        }
    }

    fn selected(&self, scene: Scene) -> Option<Selected> {
        if self.is_grouped(scene) {
            return None;
        }
        self.nodes.selected().copied().map(Selected::Node)
    }

    fn filters(&self, _focus: Pane) -> Option<Among> {
        Some(Among::Nodes)
    }

    fn hints(&self, scene: Scene) -> Vec<Hint> {
        let grouping = if self.is_grouped(scene) {
            "by node"
        } else {
            "by hardware"
        };
        vec![
            Hint::PARTITION,
            Hint(Action::Span(1), "zoom time"),
            Hint(Action::Fit, "place a job"),
            Hint(Action::Sideways(1), "earlier, later"),
            Hint(Action::Group, grouping),
            Hint::DETAIL,
            Hint::FILTER,
            Hint::ZOOM,
        ]
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: Scene) {
        self.follow_landing(scene);
        if scene.is_zoomed {
            return self.draw_chart(canvas, area, scene);
        }
        if let Some(line) = job_cells::next_start(scene, area.width.into()) {
            canvas.line(take_bottom(&mut area, 1), line);
        }
        let height = usize::from(area.height);
        let frame = canvas.frame_height();
        let width = canvas.inner_width(area);
        let projection = scene.findings.projection(scene.scope);
        let sizes = projection.map_or(0, |projection| projection.milestones.len());
        // The axis, and the two rows of figures.
        let around = frame + 3;
        let mut chart = Need::new(around + 2, height / 2, around + self.nodes.rows().len());
        let mut detail = Need::default();
        if self.is_grouped(scene) {
            chart.all = usize::MAX;
        } else if chart.all + sizes + 1 + 2 * frame + 2 <= height {
            detail = details::need(canvas, height);
        }
        let mut sizes_need = Need::default();
        if sizes > 0 {
            sizes_need = Need::new(frame + 2, height / 4, frame + 1 + sizes);
        }
        let [_, sizes, detail] = share_rows(height, [chart, sizes_need, detail]);

        details::draw_nodes(
            canvas,
            take_bottom(&mut area, detail),
            scene,
            self.nodes.selected_and_after(),
        );
        if let Some(projection) = projection
            && sizes > 0
        {
            let unit = words::unit(scene.scope.main_resource());
            let mut outline = Frame::titled(&format!("When {unit}s come free"));
            if projection.leaves_jobs_out {
                outline.title = outline
                    .title
                    .dim(" · ")
                    .with("only the first jobs are planned", Tone::Warn);
            }
            outline.corner = Line::of("unclaimed: no waiting job is planned there", Tone::Dim);
            let inside = canvas.pane(take_bottom(&mut area, sizes), outline);
            canvas.lines(
                inside,
                milestones::lines(scene, projection, width, sizes - frame - 1),
            );
        }
        self.draw_chart(canvas, area, scene);
    }
}

impl TimelineView {
    fn seconds(&self) -> i64 {
        SPANS[self.span] * 3600
    }

    fn is_grouped(&self, scene: Scene) -> bool {
        let is_large = scene.scope.nodes.len() > MANY_NODES;
        !scene.filters.has_words(Among::Nodes) && self.wants_groups.unwrap_or(is_large)
    }

    /// Lists single nodes, with the cursor on the first of the selected group.
    fn open_group(&mut self, scene: Scene) {
        self.wants_groups = Some(false);
        let projection = scene.findings.projection(scene.scope);
        if let Some(group) = projection.and_then(|projection| projection.groups.get(self.group)) {
            let is_member = |node: &NodeIndex| group.nodes.binary_search(node).is_ok();
            let first = self.nodes.rows().iter().position(is_member);
            self.nodes.select(first.unwrap_or(0), scene.node_key());
        }
    }

    /// Brings into view where and when the request in question would run, each time that this changes.
    fn follow_landing(&mut self, scene: Scene) {
        let Some(landing) = scene.landing else {
            return;
        };
        if !self.is_span_chosen {
            let wait = landing.start.since(scene.snapshot().taken);
            while self.span + 1 < SPANS.len() && wait > self.seconds() * 7 / 8 {
                self.span += 1;
            }
        }
        let first = landing.nodes.first();
        if first == self.followed_landing.as_ref() || !scene.is_covered {
            return;
        }
        self.followed_landing = first.cloned();
        let node = first.and_then(|name| scene.analysis.cluster.node_named(name));
        if let Some(row) = self.nodes.rows().iter().position(|row| Some(*row) == node) {
            self.nodes.select(row, scene.node_key());
        }
    }

    fn title(&self, scene: Scene, width: usize) -> Line {
        let span = match SPANS[self.span] {
            hours @ ..=48 => words::count(hours as u64, "hour"),
            hours => words::count(hours as u64 / 24, "day"),
        };
        let stretch = match self.offset {
            0 => format!("the next {span}"),
            offset => format!("{span}, from {} ahead", words::duration(offset)),
        };
        let start = scene.partition_label().plain(stretch);
        let forms = [
            ", if jobs use their whole time limits",
            ", by time limits",
            "",
        ];
        let title = first_fitting(forms.map(|form| start.clone().dim(form)), width);
        join_fitting(
            [title, scene.filters.describe(Among::Nodes)],
            " · ",
            usize::MAX,
        )
    }

    fn draw_chart(&mut self, canvas: &mut Canvas, area: Rect, scene: Scene) {
        let width = canvas.inner_width(area);
        let mut frame = scene.frame(Pane::Main, self.title(scene, width));
        if !self.is_grouped(scene) {
            self.nodes
                .window(usize::from(canvas.inside(area).height).saturating_sub(3));
            frame.corner = Line::of(self.nodes.position(), Tone::Dim);
        }
        frame.foot = join_fitting(strips::legend(scene, self.is_grouped(scene)), "  ", width);
        let mut inside = canvas.pane(area, frame);
        if self.nodes.rows().is_empty() {
            return canvas.line(inside, scene.why_no_nodes());
        }
        let is_grouped = self.is_grouped(scene);
        let wanted = if is_grouped {
            16
        } else if width >= 70 {
            self.longest_name + 9
        } else {
            self.longest_name + 1
        };
        let labels = wanted.min(width / 3).max(LEAST_LABEL_WIDTH) + 1;
        let start = scene.snapshot().taken.plus(self.offset);
        let ruler = Ruler::new(
            scene,
            TimeAxis::new(start, self.seconds(), width.saturating_sub(labels)),
            labels,
        );
        canvas.line(take_top(&mut inside, 1), ruler.headings());

        let projection = scene.findings.projection(scene.scope);
        let unit = words::unit(scene.scope.main_resource());
        let figures = take_bottom(&mut inside, if area.height >= 9 { 2 } else { 1 });
        if let Some(Projection { whole, .. }) = projection {
            let free = ruler.figures(&format!("{unit}s free"), whole, |amounts| amounts.free);
            let unclaimed = ruler.figures("unclaimed", whole, |amounts| amounts.unclaimed);
            canvas.lines(figures, [free, unclaimed]);
        }
        match projection {
            _ if !is_grouped => self.draw_nodes(canvas, inside, scene, &ruler),
            Some(projection) => self.draw_groups(canvas, inside, scene, &ruler, projection),
            None => canvas.line(inside, Line::of("Working out the plan…", Tone::Dim)),
        }
    }

    fn draw_nodes(&mut self, canvas: &mut Canvas, mut area: Rect, scene: Scene, ruler: &Ruler) {
        for row in self.nodes.window(area.height.into()) {
            let node = self.nodes.rows()[row];
            let mut label = scene.node_name(node).abridged(ruler.labels - 1);
            let model_room = ruler.labels.saturating_sub(self.longest_name + 3);
            if model_room >= 4 {
                let model = Line::of(words::models(scene.analysis.node(node)), Tone::Dim);
                label = label
                    .left(self.longest_name + 2)
                    .then(model.cut(model_room));
            }
            let place = take_top(&mut area, 1);
            canvas.line(
                place,
                ruler.row(label, strips::of_node(scene, node, ruler.axis)),
            );
            canvas.on_click(place, Target::Row(Pane::Main, row));
            if row == self.nodes.at() {
                canvas.mark_cursor(place, scene.has_focus(Pane::Main));
            }
        }
    }

    fn draw_groups(
        &mut self,
        canvas: &mut Canvas,
        mut area: Rect,
        scene: Scene,
        ruler: &Ruler,
        projection: &Projection,
    ) {
        if let Some(strip) = strips::of_request(scene, ruler.axis) {
            let label = Line::of("request", Tone::Accent);
            canvas.line(take_top(&mut area, 1), ruler.row(label, strip));
        }
        self.group_count = projection.groups.len();
        self.group = self.group.min(self.group_count.saturating_sub(1));
        let height = usize::from(area.height);
        let each = (height / self.group_count.max(1)).max(2).min(height.max(1));
        for number in window(self.group, self.group_count, height / each) {
            let group = &projection.groups[number];
            let first = scene.analysis.node(group.nodes[0]);
            let mut labels = [
                Line::of(hardware::in_brief(first), Tone::Strong),
                Line::of(words::count(group.nodes.len() as u64, "node"), Tone::Dim),
            ]
            .into_iter();
            let mut lines = Page::new();
            // The figures of an only group are those of the whole, which have their own rows.
            let has_figures = self.group_count > 1;
            let rows = (each - usize::from(has_figures)).max(1);
            for strip in strips::of_group(scene, group, ruler.axis, rows) {
                lines.push(ruler.row(labels.next().unwrap_or_default(), strip));
            }
            if has_figures {
                let label = match labels.next() {
                    Some(count) => count.text(),
                    None => "  free".into(),
                };
                lines.push(ruler.figures(&label, &group.curve, |amounts| amounts.free));
            }
            let mut place = take_top(&mut area, each);
            canvas.lines(place, lines);
            canvas.on_click(place, Target::Row(Pane::Main, number));
            if number == self.group {
                place.width = place.width.min(ruler.labels as u16 - 2);
                canvas.mark_cursor(take_top(&mut place, 1), scene.has_focus(Pane::Main));
            }
        }
    }
}

/// The shortest of [`OWN_SPANS`] within which half of `nodes` become empty. They are sorted by that.
fn span_for(scene: Scene, nodes: &[NodeIndex]) -> usize {
    let middle = nodes.get(nodes.len() / 2);
    let Some(Emptying::At(empty)) = middle.map(|&node| Emptying::of(scene.analysis, node)) else {
        return *OWN_SPANS.start();
    };
    let hours = empty.since(scene.snapshot().taken) / 3600;
    let mut spans = OWN_SPANS;
    spans
        .find(|&span| SPANS[span] > hours)
        .unwrap_or(*OWN_SPANS.end())
}
