//! A row for each node, with its GPU, CPU and memory bars side by side.

use ratatui::layout::{Margin, Rect};

use super::{
    Scene,
    canvas::{Canvas, take_bottom, take_top},
    columns::{self, Column},
    list_status,
};
use crate::{
    cluster::NodeIndex,
    report::{Line, Tone, words},
    tui::{app::Pane, lists::nodes::SORTS},
};

/// From this width up, the remarks have a column of their own.
const WIDE: usize = 124;

/// The name, starred where the request in question would run.
pub fn name(
    Scene {
        app,
        analysis,
        scope,
    }: Scene,
    index: NodeIndex,
) -> Line {
    let node = analysis.node(index);
    match app.would_run_on(&node.name) {
        true => Line::of(format!("{}●", node.name), Tone::Accent),
        false => words::node_name(node, &analysis.capacity(scope, index)),
    }
}

/// What there is to say of a node in one line: who strands it, or why it is closed.
pub fn remark(
    Scene {
        analysis, scope, ..
    }: Scene,
    index: NodeIndex,
) -> Line {
    let capacity = analysis.capacity(scope, index);
    match analysis
        .blame()
        .on_node(index)
        .first()
        .filter(|_| capacity.gpu.stranded > 0)
    {
        Some(culprit) => words::culprit(analysis, culprit),
        None => words::node_note(analysis.node(index), &capacity),
    }
}

fn foot(scene: Scene, width: usize) -> Line {
    let Scene {
        app,
        analysis,
        scope,
    } = scene;
    let (list, arrangement) = (&app.nodes, &app.node_arrangement);
    let status = list_status(
        list.at,
        list.rows.len(),
        arrangement,
        Some(arrangement.among(&SORTS).1),
    );
    let of_node = list
        .selected()
        .filter(|_| scene.has_focus(Pane::Main))
        .map(|node| remark(scene, node));
    let remark = of_node.or_else(|| {
        scope
            .culprits
            .first()
            .map(|culprit| words::culprit(analysis, culprit))
    });
    let is_plain = arrangement.sort % SORTS.len() == 0
        && !arrangement.reversed
        && arrangement.filter.value().is_empty();
    match remark.filter(|remark| remark.width() > 0) {
        Some(remark) if is_plain && status.width() + remark.width() + 3 > width => remark,
        remark => Line::join([status].into_iter().chain(remark), " · "),
    }
}

struct Rows<'a> {
    scene: Scene<'a>,
    name_width: usize,
    columns: Vec<Column>,
    separator: &'static str,
    has_remarks: bool,
}

impl Rows<'_> {
    fn line(&self, name: Line, cells: impl IntoIterator<Item = Line>) -> Line {
        Line::join(
            [name.abridged(self.name_width).left(self.name_width)]
                .into_iter()
                .chain(cells),
            self.separator,
        )
    }

    fn node(&self, index: NodeIndex) -> Line {
        let Scene {
            analysis, scope, ..
        } = self.scene;
        let (node, capacity) = (analysis.node(index), analysis.capacity(scope, index));
        let cells = self
            .columns
            .iter()
            .map(|column| column.cell(self.scene, node, &capacity));
        let (name, note) = (name(self.scene, index), words::node_note(node, &capacity));
        match capacity.closed {
            // The reason takes the place of the bars that have nothing to tell.
            Some(_) if !self.has_remarks || capacity.cpu.used == 0 => {
                let first = cells.take(1).filter(|cell| !cell.text().trim().is_empty());
                self.line(name, first.chain([note]))
            }
            _ => self.line(name, cells.chain(self.has_remarks.then_some(note))),
        }
    }

    /// Where each column starts, and its headings.
    fn headings(&self) -> impl Iterator<Item = (usize, &Column, [Line; 3])> {
        let gap = self.separator.chars().count();
        self.columns
            .iter()
            .scan(self.name_width + 1 + gap, move |next, column| {
                Some((
                    std::mem::replace(next, *next + column.width() + gap),
                    column,
                    column.heading(self.scene),
                ))
            })
    }
}

pub fn draw(canvas: &mut Canvas, mut area: Rect, scene: Scene) {
    let Scene {
        app,
        analysis,
        scope,
    } = scene;
    let (focused, is_boxed) = (scene.has_focus(Pane::Main), app.is_roomy());
    let title = Line::of(if is_boxed { "Node" } else { "" }, Tone::Strong);
    if !is_boxed && !app.node_arrangement.filter.value().is_empty() && app.typing.is_none() {
        canvas.line(take_bottom(&mut area, 1), 0, foot(scene, 0));
    }
    let mut inner = canvas.pane(
        area,
        title,
        foot(scene, usize::from(area.width).saturating_sub(4)),
        focused,
    );
    let width = usize::from(inner.width).saturating_sub(1);
    let longest = scope
        .nodes
        .iter()
        .map(|&node| analysis.node(node).name.len())
        .max()
        .unwrap_or(0);
    let (name_width, has_remarks) = (
        (longest + 1).max(6).min((width / 6).max(14)).min(width / 3),
        width >= WIDE,
    );
    let (separator, gap) = if width >= 80 { (" │ ", 3) } else { (" ", 1) };
    let for_bars = width.saturating_sub(
        name_width
            + if has_remarks {
                31
            } else {
                usize::from(is_boxed)
            },
    );
    let rows = Rows {
        scene,
        name_width,
        columns: columns::lay_out(scene, for_bars, gap),
        separator,
        has_remarks,
    };

    let are_whole = rows
        .headings()
        .all(|(_, column, [whole, ..])| whole.width() <= column.width());
    let first = |[whole, top, _]: [Line; 3]| if are_whole { whole } else { top };
    let heading_row = |pick: &dyn Fn([Line; 3]) -> Line| {
        let cells = rows
            .headings()
            .map(|(_, column, forms)| pick(forms).left(column.width()));
        Line::from(" ").then(rows.line(Line::default(), cells))
    };
    if is_boxed {
        let edge = take_top(&mut area.inner(Margin::new(1, 0)), 1);
        rows.headings()
            .for_each(|(x, _, forms)| canvas.caption(edge, x - 1, first(forms)));
    } else if inner.height >= 3 {
        canvas.line(take_top(&mut inner, 1), 0, heading_row(&first));
    }
    if !are_whole && inner.height >= if is_boxed { 3 } else { 8 } {
        canvas.line(
            take_top(&mut inner, 1),
            0,
            heading_row(&|[_, _, figures]| figures),
        );
    }
    for (row, (node, has_cursor)) in app.nodes.shown(inner.height.into()).enumerate() {
        canvas.row(
            inner,
            row,
            rows.node(node),
            has_cursor,
            focused.then_some(name_width),
        );
    }
    if app.nodes.rows.is_empty() {
        let cause = if scope.nodes.is_empty() {
            " no nodes"
        } else {
            " no node matches; esc clears the filter"
        };
        canvas.line(inner, 0, Line::of(cause, Tone::Dim));
    }
}
