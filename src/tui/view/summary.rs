//! The headline of the Nodes view: what is usable, the largest job, the ladder and the models.

use ratatui::layout::{Margin, Rect};

use super::{
    Scene,
    canvas::{Canvas, fitting, take_top},
};
use crate::report::{Line, Page, Tone, bar::Glyphs, headline, overview, words};

const MOST_MODELS: usize = 8;

/// Whether the models get a table here, rather than a list in the sidebar.
pub fn has_model_table(area: Rect, scene: Scene) -> bool {
    let models = scene.scope.models.len();
    (1..=MOST_MODELS).contains(&models)
        && area.width >= 140
        && usize::from(area.height) >= 32 + models
}

fn labelled(label: &str, figure: impl Into<Line>) -> Line {
    Line::of(format!("{label} "), Tone::Dim).then(figure.into())
}

/// Without boxes: the headline and, given the room, the bar.
fn compact(scene: Scene, bar: Line, area: Rect) -> Page {
    let (scope, width) = (scene.scope, usize::from(area.width));
    let (tally, unit) = (
        scope.tally(scope.main_resource()),
        words::unit(scope.main_resource()),
    );
    let terse = Line::of(
        format!("{} of {} idle {unit}s usable", tally.usable, tally.free()),
        Tone::Strong,
    );
    let forms = [headline::usable(scope)]
        .into_iter()
        .chain((tally.unknown == 0).then_some(terse));
    let title = fitting(forms.map(|about| scene.title(about)), width);
    [title]
        .into_iter()
        .chain((area.height >= 10).then_some(bar))
        .collect()
}

pub fn draw(canvas: &mut Canvas, area: &mut Rect, scene: Scene, with_models: bool) {
    let Scene {
        app,
        analysis,
        scope,
    } = scene;
    let resource = scope.main_resource();
    let (tally, glyphs) = (
        scope.tally(resource),
        Glyphs::new(analysis, scope, resource, &app.theme),
    );
    if !app.is_roomy() {
        let lines = compact(scene, glyphs.bar(tally, area.width.into()), *area);
        return canvas.lines(take_top(area, lines.len()), lines);
    }
    let width = usize::from(area.width).saturating_sub(4);
    let legend = |width| {
        fitting(
            [false, true].map(|brief| glyphs.legend(Some((resource, tally)), brief)),
            width,
        )
    };
    let largest = |in_full| {
        labelled(
            "largest now:",
            headline::largest(analysis, scope.largest.as_ref(), scope.gpu, in_full),
        )
    };
    let shape = if scope.has_gpus() {
        "fits (jobs×GPUs):"
    } else {
        "fits (jobs×nodes):"
    };
    let fits = |label| labelled(label, headline::ladder(scope));
    let fragmentation = labelled("fragmentation:", headline::fragmentation(scope));
    let explained = fragmentation
        .clone()
        .dim(headline::fragmentation_note(scope));
    let (mut lines, foot) = if width >= 116 {
        let half = width - 56;
        let beside = |left: Line, right: Line| left.left(half).plain("   ").then(right);
        let largest = fitting([largest(true), largest(false)], 53);
        (
            vec![
                beside(glyphs.bar(tally, half), largest),
                beside(legend(half), fits(shape)),
            ],
            explained,
        )
    } else {
        let forms = [(true, shape), (false, shape), (false, "fits:")];
        let both = forms.map(|(in_full, label)| largest(in_full).plain("   ").then(fits(label)));
        (
            vec![
                glyphs.bar(tally, width),
                legend(width),
                fitting(both, width),
            ],
            fitting([explained, fragmentation], width),
        )
    };
    lines.extend(
        headline::restriction(analysis, scope).map(|restriction| Line::of(restriction, Tone::Warn)),
    );
    if with_models {
        lines.push(Line::default());
        lines.extend(overview::models(analysis, scope));
    }
    let inner = canvas.pane(
        take_top(area, lines.len() + 2),
        scene.title(headline::usable(scope)),
        foot,
        false,
    );
    canvas.lines(inner.inner(Margin::new(1, 0)), lines);
}
