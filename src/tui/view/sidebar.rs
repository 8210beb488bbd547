//! The left column: the partitions, the GPU models, and the jobs that strand most.

use ratatui::layout::Rect;

use super::{
    Scene,
    canvas::{Canvas, spread, take_top},
};
use crate::{
    analysis::Analysis,
    capacity::{Scope, Tally},
    model::{Access, Resource},
    report::{Line, Page, Tone, bar::Glyphs, headline, words},
    tui::{app::Pane, lists::window},
};

fn name(scope: &Scope) -> &str {
    scope.name.as_deref().unwrap_or("(all)")
}

/// `7`, with `+` where some are unknown.
fn usable(tally: Tally) -> Line {
    match tally.usable {
        _ if tally.is_all_unknown() => Line::of("?", Tone::Warn),
        usable if tally.unknown > 0 => Line::of(format!("{usable}+"), Tone::Usable),
        usable => Line::of(
            usable.to_string(),
            if usable > 0 { Tone::Good } else { Tone::Dim },
        ),
    }
}

/// The partition's name, marked where it is not for the viewer, and what is usable in it.
fn entry(analysis: &Analysis, scope: &Scope) -> (Line, Line) {
    let partition = analysis.partition_of(scope);
    let label =
        match partition.map(|partition| partition.access(analysis.snapshot().viewer.as_ref())) {
            Some(Access::Denied(_)) => Line::of(format!("× {}", name(scope)), Tone::Dim),
            Some(Access::Unsure(_)) => Line::of("? ", Tone::Dim).plain(name(scope)),
            _ => name(scope).into(),
        };
    let resource = scope.main_resource();
    let figure = match partition.filter(|partition| !partition.state.is_open()) {
        Some(closed) => Line::of(closed.state.word(), Tone::Dim),
        None => usable(scope.tally(resource)).dim(format!(" {}", words::unit(resource))),
    };
    (label, figure)
}

pub fn width(area: Rect, scene: Scene) -> usize {
    let entries = scene
        .analysis
        .scopes()
        .map(|scope| entry(scene.analysis, scope));
    // The figure's room is rounded up, so that the panes do not shift as it changes.
    let widest = entries
        .map(|(label, figure)| label.width() + figure.width().max(7))
        .max()
        .unwrap_or(0);
    let most = usize::from(area.width / 4).clamp(19, 32);
    (widest + 4).clamp(usize::from(area.width / 7).clamp(19, most), most)
}

fn models(
    Scene {
        app,
        analysis,
        scope,
    }: Scene,
    width: usize,
    height: usize,
) -> Page {
    let glyphs = Glyphs::new(analysis, scope, Resource::Gpu, &app.theme);
    let each = (height / scope.models.len().max(1)).clamp(1, 3);
    let lines = scope.models.iter().flat_map(|model| {
        let figures = usable(model.gpu).dim(format!(" of {}", model.gpu.total()));
        let name = Line::from(words::model(model.model.as_ref()))
            .abridged(width.saturating_sub(figures.width() + 1));
        let title = spread(name, figures, width);
        [
            title,
            glyphs.bar(model.gpu, width),
            headline::gpu_ladder(&model.ladder, model.gpu),
        ]
        .into_iter()
        .take(each)
    });
    lines.collect()
}

fn culprits(
    Scene {
        analysis, scope, ..
    }: Scene,
    width: usize,
    height: usize,
) -> Page {
    let lines = scope.culprits.iter().take(height).map(|culprit| {
        let job = analysis.job(culprit.job);
        let who =
            Line::from(format!("{} ", job.label())).then(words::owner(analysis.snapshot(), job));
        spread(
            who,
            Line::of(
                words::stranded_gpus(culprit.gpus, culprit.estimated),
                Tone::Stranded,
            ),
            width,
        )
    });
    let heading = spread(
        Line::of("job", Tone::Dim),
        Line::of("GPUs", Tone::Dim),
        width,
    );
    (height > 1)
        .then_some(heading)
        .into_iter()
        .chain(lines)
        .collect()
}

pub fn draw(canvas: &mut Canvas, mut area: Rect, scene: Scene, with_models: bool) {
    let Scene {
        analysis, scope, ..
    } = scene;
    let (scopes, width) = (
        analysis.scopes().collect::<Vec<_>>(),
        usize::from(area.width).saturating_sub(3),
    );
    let (height, model_count) = (
        usize::from(area.height),
        if with_models { scope.models.len() } else { 0 },
    );
    let for_models = if model_count > 0 {
        (model_count + 2).min(height / 2)
    } else {
        0
    };
    let for_list = (scopes.len() + 3).min(height - for_models);
    let spare = height - for_list - for_models;
    let for_culprits = if scope.culprits.is_empty() || spare < 3 {
        0
    } else {
        (scope.culprits.len() + 3).min(spare).min(10)
    };
    // Whichever pane comes last takes what is left over.
    let for_models = match (model_count, for_culprits) {
        (0, _) => 0,
        (_, 0) => height - for_list,
        _ => (height - for_list - for_culprits).min(model_count * 3 + 2),
    };
    let for_list = if for_models + for_culprits == 0 {
        height
    } else {
        for_list
    };

    let (focused, at) = (
        scene.has_focus(Pane::Partitions),
        scopes.iter().position(|one| one.name == scope.name),
    );
    let shown = window(at.unwrap_or(0), scopes.len(), for_list.saturating_sub(3));
    let foot = if shown.len() < scopes.len() {
        format!("{}/{}", at.unwrap_or(0) + 1, scopes.len())
    } else {
        String::new()
    };
    let title = Line::of("Partitions", Tone::Strong);
    let mut inner = canvas.pane(
        take_top(&mut area, for_list),
        title,
        Line::of(foot, Tone::Dim),
        focused,
    );
    canvas.line(
        take_top(&mut inner, 1),
        0,
        Line::of("usable", Tone::Dim).right(width + 1),
    );
    for (row, index) in shown.enumerate() {
        let (label, figure) = entry(analysis, scopes[index]);
        let lit = focused.then_some(width.saturating_sub(figure.width() + 1));
        let label = label.abridged(width.saturating_sub(figure.width() + 1));
        canvas.row(
            inner,
            row,
            spread(label, figure, width),
            Some(index) == at,
            lit,
        );
    }

    let mut list = |area: Rect, title: &str, foot: &str, lines: fn(Scene, usize, usize) -> Page| {
        let inner = canvas.pane(
            area,
            Line::of(title, Tone::Strong),
            Line::of(foot, Tone::Dim),
            false,
        );
        canvas.lines(
            inner,
            lines(scene, width, inner.height.into())
                .into_iter()
                .map(|line| Line::from(" ").then(line)),
        );
    };
    if for_models > 0 {
        let hidden = model_count.saturating_sub(for_models.saturating_sub(2));
        let foot = if hidden > 0 {
            format!("{hidden} more")
        } else {
            String::new()
        };
        list(
            take_top(&mut area, for_models),
            "Usable GPUs",
            &foot,
            models,
        );
    }
    if for_culprits > 0 {
        list(area, "Stranded by", "", culprits);
    }
}
