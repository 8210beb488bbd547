//! The Map view: every node at a glance, grouped by hardware, as large as there is room for.

use std::ops::Range;

use ratatui::layout::Rect;

use crate::{
    capacity::{Capacity, Tally},
    cluster::NodeIndex,
    model::{Name, Resource},
    report::{Line, Page, Tone, bar, headline, words},
    tui::{
        details,
        filter::Among,
        hardware,
        keys::{Action, Hint, Motion},
        node_facts,
        place::{Pane, Size},
        scene::Scene,
        view::{Response, Selected, View},
        widgets::{
            canvas::{Canvas, Target},
            layout::{first_fitting, join_fitting, spread, take_bottom, take_left, take_top},
            list::{List, window},
            marks::{Glyphs, LANDING, Mark},
        },
    },
};

/// The cells for a node's GPUs, or its meter, on a tile or a card.
const PICTURE: usize = 15;
const SMALL_PICTURE: usize = 8;
const CARD_WIDTH: usize = 22;

/// A node's state where it has only one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Empty,
    HasRoom,
    Stranded,
    Full,
    Closed,
    Unknown,
}

impl Class {
    const ALL: [Self; 6] = [
        Self::Empty,
        Self::HasRoom,
        Self::Stranded,
        Self::Full,
        Self::Closed,
        Self::Unknown,
    ];

    fn of(capacity: &Capacity, main: Tally) -> Self {
        if capacity.closed.is_some() {
            Self::Closed
        } else if main.unknown > 0 {
            Self::Unknown
        } else if capacity.is_wholly_free() {
            Self::Empty
        } else if main.usable > 0 {
            Self::HasRoom
        } else if main.stranded > 0 {
            Self::Stranded
        } else {
            Self::Full
        }
    }

    fn glyph(self, glyphs: &Glyphs) -> Line {
        match self {
            Self::Empty => glyphs.mark(Mark::Usable),
            Self::HasRoom => Line::of("◧", Tone::Usable),
            Self::Stranded => glyphs.mark(Mark::Stranded),
            Self::Full => glyphs.mark(Mark::Used),
            Self::Closed => glyphs.mark(Mark::Unavailable),
            Self::Unknown => glyphs.mark(Mark::Unknown),
        }
    }

    fn word(self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::HasRoom => "partly usable",
            Self::Stranded => "stranded",
            Self::Full => "full",
            Self::Closed => "unavailable",
            Self::Unknown => "unknown",
        }
    }
}

/// How a node is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    /// Its name, its GPUs, and meters for its CPUs and memory.
    Card,
    /// Its name and a picture of so many cells.
    Tile(usize),
    /// One glyph in so many cells.
    Dot(usize),
}

struct Group {
    /// The most telling first.
    heading: Vec<Line>,
    /// Its stretch of the map's list.
    places: Range<usize>,
}

/// One row of nodes, or a heading.
enum Band {
    Heading(usize),
    Nodes(Range<usize>),
    Gap,
}

#[derive(Default)]
pub struct MapView {
    nodes: List<NodeIndex, Name>,
    /// One for each of the nodes.
    classes: Vec<Class>,
    class_counts: [usize; Class::ALL.len()],
    groups: Vec<Group>,
    longest_name: usize,
    /// As last drawn.
    columns: usize,
    page: usize,
}

impl View for MapView {
    fn panes(&self, size: Size) -> &'static [Pane] {
        if size.is_roomy() {
            &[Pane::Partitions, Pane::Main]
        } else {
            &[Pane::Main]
        }
    }

    fn refresh(&mut self, scene: Scene) {
        let analysis = scene.analysis;
        let mut nodes = Vec::new();
        self.classes.clear();
        self.groups.clear();
        self.class_counts = Default::default();
        self.longest_name = 0;
        for group in hardware::groups(analysis, &scene.filters.nodes(analysis, scene.scope)) {
            let mut sum = Tally::default();
            for &index in &group {
                let node = analysis.node(index);
                let capacity = analysis.capacity(scene.scope, index);
                let main = capacity.tally(
                    node_facts::main_resource(node),
                    node,
                    &scene.snapshot().rules,
                );
                let class = Class::of(&capacity, main);
                sum += main;
                self.classes.push(class);
                self.class_counts[class as usize] += 1;
                self.longest_name = self.longest_name.max(node.name.len());
            }
            self.groups.push(Group {
                heading: heading(scene, &group, sum),
                places: nodes.len()..nodes.len() + group.len(),
            });
            nodes.extend(group);
        }
        self.nodes.fill(nodes, scene.node_key());
    }

    fn rewind(&mut self, _pane: Pane) {
        self.nodes.rewind();
    }

    fn on_action(&mut self, action: Action, scene: Scene) -> Response {
        let place = match action {
            Action::Move(motion) => self.place_after(motion),
            Action::Sideways(by) => self.nodes.at().saturating_add_signed(by),
            Action::Sort | Action::Reverse => {
                return Response::Declined("the map is always by hardware");
            }
            _ => return Response::Ignored,
        };
        self.select(place, scene);
        Response::Done
    }

    fn select(&mut self, row: usize, scene: Scene) {
        self.nodes.select(row, scene.node_key());
    }

    fn selected(&self, _scene: Scene) -> Option<Selected> {
        self.nodes.selected().copied().map(Selected::Node)
    }

    fn filters(&self, _focus: Pane) -> Option<Among> {
        Some(Among::Nodes)
    }

    fn hints(&self, _scene: Scene) -> Vec<Hint> {
        let sideways = Hint(Action::Sideways(1), "sideways");
        vec![
            Hint::PARTITION,
            Hint::MOVE,
            sideways,
            Hint::DETAIL,
            Hint::FILTER,
            Hint::FIT,
            Hint::ZOOM,
        ]
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: Scene) {
        let mut inside = canvas.inside(area);
        // The last row is kept for the selected node, in a line or in a pane.
        let room = usize::from(inside.height).saturating_sub(1);
        let width = usize::from(inside.width);
        let (form, bands) = self.arrange(width, room);
        let spare = room.saturating_sub(self.height_of(form, &bands)) + 1;
        // Without a box, the legend that dots need takes a row, and comes before the detail.
        let needs_legend_row = !scene.size.is_roomy() && matches!(form, Form::Dot(_));
        let has_detail =
            !scene.is_zoomed && !needs_legend_row && spare >= canvas.frame_height() + 2;
        if has_detail {
            details::draw_nodes(
                canvas,
                take_bottom(&mut area, spare),
                scene,
                self.nodes.selected_and_after(),
            );
            inside = canvas.inside(area);
        }

        let usable = scene.partition_label().then(headline::usable(scene.scope));
        let title = join_fitting(
            [usable, scene.filters.describe(Among::Nodes)],
            " · ",
            usize::MAX,
        );
        let mut frame = scene.frame(Pane::Main, title);
        let legend = join_fitting(self.legend(scene, form), "  ", width);
        frame.foot = legend.clone();
        if self.height_of(form, &bands) > room {
            let position = format!("{} of {}", self.nodes.at() + 1, self.nodes.rows().len());
            frame.corner = Line::of(position, Tone::Dim);
        }
        canvas.pane(area, frame);
        if needs_legend_row && inside.height >= 8 {
            canvas.line(take_bottom(&mut inside, 1), legend);
        }
        let Some(&selected) = self.nodes.selected() else {
            return canvas.line(inside, scene.why_no_nodes());
        };
        if !has_detail {
            canvas.line(take_bottom(&mut inside, 1), status(scene, selected, width));
        }
        self.draw_bands(canvas, inside, scene, form, &bands);
    }
}

impl MapView {
    fn node_width(&self, form: Form) -> usize {
        match form {
            Form::Card => CARD_WIDTH.max(self.longest_name + 10) + 3,
            Form::Tile(picture) => self.longest_name + picture + 4,
            Form::Dot(cells) => cells,
        }
    }

    fn band_height(form: Form, band: &Band) -> usize {
        match band {
            Band::Nodes(_) if form == Form::Card => 5,
            _ => 1,
        }
    }

    fn height_of(&self, form: Form, bands: &[Band]) -> usize {
        bands.iter().map(|band| Self::band_height(form, band)).sum()
    }

    fn bands(&self, columns: usize, has_gaps: bool) -> Vec<Band> {
        let mut bands = Vec::new();
        for (number, group) in self.groups.iter().enumerate() {
            if has_gaps && number > 0 {
                bands.push(Band::Gap);
            }
            bands.push(Band::Heading(number));
            for start in group.places.clone().step_by(columns) {
                bands.push(Band::Nodes(start..group.places.end.min(start + columns)));
            }
        }
        bands
    }

    /// The largest form in which all the nodes fit, or else the smallest.
    fn arrange(&mut self, width: usize, height: usize) -> (Form, Vec<Band>) {
        let forms = [
            Form::Card,
            Form::Tile(PICTURE),
            Form::Tile(SMALL_PICTURE),
            Form::Dot(2),
            Form::Dot(1),
        ];
        for form in forms {
            // The last node of a row needs no gap after it.
            let gap = if matches!(form, Form::Dot(_)) { 0 } else { 2 };
            self.columns = (width + gap) / self.node_width(form);
            if self.columns * height < self.nodes.rows().len() || self.columns == 0 {
                continue;
            }
            for has_gaps in [form != Form::Card, false] {
                let bands = self.bands(self.columns, has_gaps);
                if self.height_of(form, &bands) <= height {
                    return (form, bands);
                }
            }
        }
        self.columns = width.max(1);
        (Form::Dot(1), self.bands(self.columns, false))
    }

    /// Where `motion` takes the cursor. It keeps its column as far as each row allows.
    fn place_after(&self, motion: Motion) -> usize {
        let at = self.nodes.at();
        let mut rows = Vec::new();
        for band in self.bands(self.columns.max(1), false) {
            if let Band::Nodes(places) = band {
                rows.push(places);
            }
        }
        let Some(row) = rows.iter().position(|places| places.contains(&at)) else {
            return at;
        };
        let target = &rows[motion.apply(row, rows.len(), self.page)];
        (target.start + at - rows[row].start).min(target.end - 1)
    }

    fn legend(&self, scene: Scene, form: Form) -> Vec<Line> {
        let glyphs = Glyphs::general(scene.theme);
        let mut entries = Vec::new();
        if matches!(form, Form::Dot(_)) {
            for (class, count) in Class::ALL.into_iter().zip(self.class_counts) {
                if count > 0 {
                    entries.push(
                        class
                            .glyph(&glyphs)
                            .plain(format!(" {count} {}", class.word())),
                    );
                }
            }
            return entries;
        }
        for mark in [
            Mark::Usable,
            Mark::Stranded,
            Mark::Used,
            Mark::Mine,
            Mark::Unavailable,
            Mark::Preemptible,
        ] {
            entries.push(glyphs.mark(mark).dim(format!(" {}", mark.word())));
        }
        entries
    }

    fn draw_bands(
        &mut self,
        canvas: &mut Canvas,
        mut area: Rect,
        scene: Scene,
        form: Form,
        bands: &[Band],
    ) {
        let at = self.nodes.at();
        let has_cursor = |band: &Band| matches!(band, Band::Nodes(places) if places.contains(&at));
        let cursor_band = bands.iter().position(has_cursor).unwrap_or(0);
        self.page = area.height.into();
        let glyphs = Glyphs::general(scene.theme);
        let dots = Class::ALL.map(|class| class.glyph(&glyphs));
        let landing = Line::of(LANDING, Tone::Accent);
        for band in &bands[window(cursor_band, bands.len(), self.page)] {
            let mut row = take_top(&mut area, Self::band_height(form, band));
            let places = match band {
                Band::Nodes(places) => places.clone(),
                Band::Gap => continue,
                Band::Heading(group) => {
                    let parts = self.groups[*group].heading.iter().cloned();
                    canvas.line(row, join_fitting(parts, " · ", row.width.into()));
                    continue;
                }
            };
            for place in places {
                let node = self.nodes.rows()[place];
                let mut cells = take_left(&mut row, self.node_width(form));
                canvas.on_click(cells, Target::Row(Pane::Main, place));
                match form {
                    Form::Dot(_) if place == at => {
                        let cell = take_left(&mut cells, 1);
                        canvas.line(cell, dots[self.classes[place] as usize].clone());
                        canvas.reverse(cell);
                    }
                    Form::Dot(_) if scene.would_get(node) => canvas.glyph(cells, &landing),
                    Form::Dot(_) => canvas.glyph(cells, &dots[self.classes[place] as usize]),
                    Form::Tile(width) => {
                        let name = scene.node_name(node).left(self.longest_name + 1);
                        cells = take_left(&mut cells, name.width() + width);
                        canvas.line(cells, name.then(picture(scene, node, width)));
                    }
                    Form::Card => {
                        cells = take_left(&mut cells, self.node_width(form) - 3);
                        let lines = card(scene, node, cells.width.into());
                        cells = take_top(&mut cells, lines.len());
                        canvas.lines(cells, lines);
                    }
                }
                if place == at && !matches!(form, Form::Dot(_)) {
                    canvas.mark_cursor(cells, scene.has_focus(Pane::Main));
                }
            }
        }
    }
}

fn heading(scene: Scene, nodes: &[NodeIndex], sum: Tally) -> Vec<Line> {
    let first = scene.analysis.node(nodes[0]);
    let count = words::count(nodes.len() as u64, "node");
    let mut parts = vec![Line::of(
        format!("{count} with {}", hardware::in_full(first)),
        Tone::Strong,
    )];
    if !sum.is_all_unknown() {
        let usable = words::count(sum.usable, words::unit(node_facts::main_resource(first)));
        let tone = if sum.usable > 0 {
            Tone::Good
        } else {
            Tone::Dim
        };
        parts.push(Line::of(format!("{usable} usable"), tone));
    }
    if sum.stranded > 0 {
        parts.push(Line::of(
            format!("{} stranded", sum.stranded),
            Tone::Stranded,
        ));
    }
    if sum.unknown > 0 {
        parts.push(Line::of(format!("{} unknown", sum.unknown), Tone::Warn));
    }
    parts
}

/// A node's GPUs, or else its CPUs, in at most `width` cells.
fn picture(scene: Scene, index: NodeIndex, width: usize) -> Line {
    if scene.analysis.node(index).gpu_count() > 0 {
        let forms = scene
            .glyphs(Resource::Gpu)
            .device_forms(scene.gpu_counts(index));
        return first_fitting(forms, width);
    }
    let tally = scene.analysis.capacity(scene.scope, index).cpu;
    scene.glyphs(Resource::Cpu).bar(tally.into(), width)
}

fn card(scene: Scene, index: NodeIndex, width: usize) -> Page {
    let node = scene.analysis.node(index);
    let capacity = scene.analysis.capacity(scene.scope, index);
    let main = capacity.tally(
        node_facts::main_resource(node),
        node,
        &scene.snapshot().rules,
    );
    let offer = match capacity.closed {
        Some(reason) => {
            Line::of(words::unavailable_reason(reason), Tone::Unavailable).cut(width / 2)
        }
        None if main.unknown > 0 => Line::of("unknown", Tone::Warn),
        None if main.usable > 0 => Line::of(format!("{} usable", main.usable), Tone::Good),
        None if main.stranded > 0 => {
            Line::of(format!("{} stranded", main.stranded), Tone::Stranded)
        }
        None => Line::of("full", Tone::Dim),
    };
    let mut lines = vec![spread(scene.node_name(index), offer, width)];
    if node.gpu_count() > 0 {
        lines.push(Line::of("GPU ", Tone::Dim).then(picture(
            scene,
            index,
            width.saturating_sub(4),
        )));
    }
    for (label, resource, tally) in [
        ("CPU ", Resource::Cpu, capacity.cpu),
        ("MEM ", Resource::Memory, capacity.memory),
    ] {
        let meter = scene
            .glyphs(resource)
            .meter(tally.used, tally.total(), Tone::Used);
        let percent = Line::of(bar::percent(tally), Tone::Dim).right(5);
        lines.push(
            Line::of(label, Tone::Dim)
                .then(meter.line(width.saturating_sub(9)))
                .then(percent),
        );
    }
    lines
}

/// The node under the cursor, in one line.
fn status(scene: Scene, index: NodeIndex, width: usize) -> Line {
    let node = scene.analysis.node(index);
    let capacity = scene.analysis.capacity(scene.scope, index);
    let mut parts = vec![Line::of(format!("▸ {}", node.name), Tone::Accent)];
    parts.extend(details::node_remark(scene, index).into_iter().next());
    for resource in words::resources(scene.analysis, scene.scope, scene.theme) {
        let tally = capacity.tally(resource, node, &scene.snapshot().rules);
        if tally.total() > 0 {
            let name = words::resource_name(scene.analysis, scene.scope, resource, scene.theme);
            parts.push(
                Line::of(name, Tone::Dim)
                    .plain(format!(" {}", bar::used_of_total(resource, tally))),
            );
        }
    }
    join_fitting(parts, "  ", width)
}
