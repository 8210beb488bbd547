//! The Map view: a cell for each node, grouped by hardware.

use std::ops::Range;

use ratatui::{
    layout::{Margin, Rect},
    style::Modifier,
};

use super::{
    Scene,
    canvas::{Canvas, take_bottom, take_left},
    list_status, nodes,
};
use crate::{
    capacity::Capacity,
    cluster::NodeIndex,
    config::Theme,
    model::Resource,
    report::{
        Line, Tone,
        bar::{self, Glyphs},
        headline, words,
    },
    tui::{
        app::Pane,
        lists::{hardware, window},
    },
};

const TILE_BAR: usize = 8;

/// A node's glyph, tone and meaning, for each state that the map tells apart.
fn classes(theme: &Theme) -> [(&str, Tone, &'static str); 6] {
    [
        ("○", Tone::Good, "empty"),
        (&theme.free_symbol, Tone::Usable, "has room"),
        (&theme.stranded_symbol, Tone::Stranded, "stranded"),
        (&theme.used_symbol, Tone::Used, "full"),
        (&theme.unavailable_symbol, Tone::Unavailable, "closed"),
        ("?", Tone::Warn, "unknown"),
    ]
}

/// A GPU node goes by its GPUs, any other by its CPUs.
fn main_resource(capacity: &Capacity) -> Resource {
    if capacity.gpu.total() > 0 {
        Resource::Gpu
    } else {
        Resource::Cpu
    }
}

/// An index into [`classes`].
fn class(capacity: &Capacity) -> usize {
    let main = if main_resource(capacity) == Resource::Gpu {
        capacity.gpu
    } else {
        capacity.cpu
    };
    match () {
        () if capacity.closed.is_some() => 4,
        () if main.unknown > 0 => 5,
        () if capacity.is_wholly_free() => 0,
        () if main.usable > 0 => 1,
        () if main.stranded > 0 => 2,
        () => 3,
    }
}

fn legend(
    Scene {
        app,
        analysis,
        scope,
    }: Scene,
) -> Line {
    let mut counts = [0; 6];
    app.map
        .rows
        .iter()
        .for_each(|&node| counts[class(&analysis.capacity(scope, node))] += 1);
    let present = classes(&app.theme)
        .into_iter()
        .zip(counts)
        .filter(|(_, count)| *count > 0);
    Line::join(
        present.map(|((glyph, tone, name), count)| {
            Line::of(glyph, tone).plain(format!(" {count} {name}"))
        }),
        "  ",
    )
}

/// The node under the cursor, in one line.
fn status(scene: Scene, index: NodeIndex) -> Line {
    let Scene {
        app,
        analysis,
        scope,
    } = scene;
    let (node, capacity) = (analysis.node(index), analysis.capacity(scope, index));
    let figures = words::resources(analysis, scope, &app.theme)
        .into_iter()
        .filter_map(|resource| {
            let tally = capacity.tally(resource, node, &analysis.snapshot().rules);
            let name = words::resource_name(analysis, scope, resource, &app.theme);
            (tally.total() > 0).then(|| {
                Line::of(name, Tone::Dim).plain(format!(" {}", bar::used_of_total(resource, tally)))
            })
        });
    let name = Line::of(format!("▸ {}", node.name), Tone::Accent);
    Line::join(
        [name]
            .into_iter()
            .chain(figures)
            .chain([nodes::remark(scene, index)]),
        "  ",
    )
}

enum Row<'a> {
    Blank,
    Heading(&'a Line),
    Cells(Range<usize>),
}

fn rows(groups: &[hardware::Group], columns: usize, spaced: bool) -> Vec<Row<'_>> {
    let rows = groups.iter().flat_map(|group| {
        let heading = spaced
            .then_some(Row::Blank)
            .into_iter()
            .chain([Row::Heading(&group.heading)]);
        heading.chain(hardware::lines(group, columns).map(Row::Cells))
    });
    rows.skip(spaced.into()).collect()
}

/// A node by name with its bar, where there are few enough.
fn tile(canvas: &mut Canvas, area: Rect, scene: Scene, place: usize) {
    let Scene {
        app,
        analysis,
        scope,
    } = scene;
    let (index, name_width) = (
        app.map.rows[place],
        usize::from(area.width).saturating_sub(TILE_BAR + 2),
    );
    let capacity = analysis.capacity(scope, index);
    let resource = main_resource(&capacity);
    let tally = capacity.tally(resource, analysis.node(index), &analysis.snapshot().rules);
    let bar = Glyphs::new(analysis, scope, resource, &app.theme).bar(tally, TILE_BAR);
    let lit = scene
        .has_focus(Pane::Main)
        .then_some(name_width.saturating_sub(1));
    canvas.row(
        area,
        0,
        nodes::name(scene, index).left(name_width).then(bar),
        place == app.map.at,
        lit,
    );
}

pub fn draw(canvas: &mut Canvas, area: Rect, scene: Scene) {
    let Scene {
        app,
        analysis,
        scope,
    } = scene;
    let foot = list_status(app.map.at, app.map.rows.len(), &app.node_arrangement, None);
    let inner = canvas.pane(
        area,
        scene.title(headline::usable(scope)),
        foot.clone(),
        scene.has_focus(Pane::Main),
    );
    let mut inner = inner.inner(Margin::new(app.is_roomy().into(), 0));
    let Some(selected) = app.map.selected() else {
        return canvas.line(inner, 0, Line::of("no nodes to show", Tone::Dim));
    };
    canvas.line(take_bottom(&mut inner, 1), 0, status(scene, selected));

    // The roomiest form that fits: named tiles, then blocks, then single cells.
    let (width, height) = (usize::from(inner.width), usize::from(inner.height));
    let longest = app
        .map
        .rows
        .iter()
        .map(|&node| analysis.node(node).name.len())
        .max()
        .unwrap_or(0);
    let tile_width = longest + TILE_BAR + 3;
    let fits = |&(each, spaced): &(usize, bool)| {
        each <= width && rows(&app.groups, width / each, spaced).len() <= height
    };
    let forms = [tile_width, 3, 2, 1]
        .into_iter()
        .flat_map(|each| [(each, true), (each, false)]);
    let (each, spaced) = forms.into_iter().find(fits).unwrap_or((1, false));
    canvas.drawn.map_columns = width / each;
    let legend = if each == tile_width {
        Glyphs::plain(&app.theme).legend(None, false)
    } else {
        legend(scene)
    };
    canvas.foot(area, foot.dim(" · ").then(legend));
    let rows = rows(&app.groups, width / each, spaced);
    let at = rows
        .iter()
        .position(|row| matches!(row, Row::Cells(places) if places.contains(&app.map.at)));

    let glyphs = classes(&app.theme).map(|(glyph, tone, _)| (glyph, canvas.style(tone)));
    let accent = canvas.style(Tone::Accent);
    for (y, row) in (inner.y..).zip(&rows[window(at.unwrap_or(0), rows.len(), height)]) {
        let mut line = Rect {
            y,
            height: 1,
            ..inner
        };
        match row {
            Row::Blank => {}
            Row::Heading(heading) => canvas.line(line, 0, (*heading).clone()),
            Row::Cells(places) if each == tile_width => {
                places
                    .clone()
                    .for_each(|place| tile(canvas, take_left(&mut line, each), scene, place));
            }
            Row::Cells(places) => {
                for (place, node) in places.clone().map(|place| (place, app.map.rows[place])) {
                    let (glyph, style) = match place == app.map.at {
                        true => ("@", accent.add_modifier(Modifier::REVERSED)),
                        false if app.would_run_on(&analysis.node(node).name) => ("●", accent),
                        false => glyphs[class(&analysis.capacity(scope, node))],
                    };
                    let cell = take_left(&mut line, each);
                    (cell.x..cell.right())
                        .take((each - 1).max(1))
                        .for_each(|x| canvas.cell(x, y, glyph, style));
                }
            }
        }
    }
}
