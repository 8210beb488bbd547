//! When so many GPUs come free on one node.

use crate::{
    cluster::NodeIndex,
    model::Time,
    report::{Line, Page, Tone, words},
    tui::{
        projection::Projection,
        scene::Scene,
        widgets::table::{Cell, Column, ESSENTIAL, Table},
    },
};

/// A row for each of the `most` largest sizes.
pub fn lines(scene: Scene, projection: &Projection, width: usize, most: usize) -> Page {
    let snapshot = scene.snapshot();
    let unit = words::unit(scene.scope.main_resource());
    let cell = |first: Option<(Time, NodeIndex)>| {
        let Some((time, node)) = first else {
            return Cell::from(Line::of("not in sight", Tone::Dim));
        };
        let place = format!(" on {}", scene.analysis.node(node).name);
        let tone = if time <= snapshot.taken {
            Tone::Good
        } else {
            Tone::Strong
        };
        let when = Line::of(words::within(snapshot, time), tone);
        let mut forms = vec![when.clone().dim(&place), when.clone()];
        if time > snapshot.taken {
            forms.insert(
                0,
                when.dim(snapshot.zone.format(time, " (%a %H:%M)"))
                    .dim(place),
            );
        }
        Cell::OneLine(forms)
    };
    let mut table = Table::new([
        Column::text("ON ONE NODE", ESSENTIAL),
        Column::flexible("FREE", 9, ESSENTIAL),
        Column::flexible("FREE AND UNCLAIMED", 9, ESSENTIAL),
    ]);
    let hidden = projection.milestones.len().saturating_sub(most);
    for milestone in &projection.milestones[hidden..] {
        table.push([
            words::count(milestone.size, unit).into(),
            cell(milestone.free),
            cell(milestone.unclaimed),
        ]);
    }
    table.lines(width)
}
