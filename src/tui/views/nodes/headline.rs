//! The top of the Nodes view: what is usable, what the viewer can start, and why GPUs are idle.

use ratatui::layout::Rect;

use crate::{
    report::{Line, Page, Tone, headline, words},
    tui::{
        scene::Scene,
        widgets::{
            canvas::{Canvas, Frame},
            layout::{first_fitting, pack, take_top},
            marks::{Counts, Mark},
        },
    },
};

fn counts(scene: Scene) -> Counts {
    let outlook = scene.findings.outlook(scene.scope);
    Counts {
        tally: scene.scope.tally(scene.scope.main_resource()),
        mine: outlook.map_or(0, |outlook| outlook.mine),
        preemptible: outlook.map_or(0, |outlook| outlook.preemptible),
    }
}

fn legend(scene: Scene) -> Vec<Line> {
    let counts = counts(scene);
    let glyphs = scene.glyphs(scene.scope.main_resource());
    let mut entries = Vec::new();
    for mark in Mark::ALL {
        let amount = counts.of(mark);
        let word = match mark {
            Mark::Used if amount < counts.tally.used => "others'",
            _ => mark.word(),
        };
        if amount > 0 || mark == Mark::Usable {
            entries.push(glyphs.mark(mark).plain(format!(" {amount} {word}")));
        }
    }
    entries
}

/// What else the viewer should know, each in its longest form first. The most pressing is first.
fn remarks(scene: Scene) -> Vec<Vec<Line>> {
    let mut remarks = Vec::new();
    if let Some(restriction) = headline::restriction(scene.analysis, scene.scope) {
        remarks.push(vec![Line::of(words::sentence(&restriction), Tone::Warn)]);
    }
    if let Some(outlook) = scene.findings.outlook(scene.scope) {
        remarks.push(outlook.start_bound.clone());
        remarks.push(outlook.maintenance.clone());
    }
    if let Some(causes) = headline::why_idle(scene.scope) {
        remarks.push(vec![
            Line::of("Why idle: ", Tone::Dim).then(causes).plain("."),
        ]);
    }
    remarks.retain(|forms| !forms.is_empty());
    remarks
}

/// Takes the rows that it needs off the top of `area`.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, scene: Scene) {
    let scope = scene.scope;
    let width = canvas.inner_width(*area);
    let height = usize::from(area.height);
    let forms = [headline::usable(scope), headline::usable_in_brief(scope)];
    let mut title = first_fitting(forms.map(|form| scene.partition_label().then(form)), width);
    let largest = |in_full| {
        let largest = headline::largest(scene.analysis, scope.largest.as_ref(), scope.gpu, in_full);
        Line::of("largest job: ", Tone::Dim).plain(largest)
    };

    // What does not fit in the title goes on the first line.
    let mut lines = Page::new();
    let mut overflow = Vec::new();
    let outlook = scene.findings.outlook(scope);
    if let Some(can_start) = outlook.and_then(|outlook| outlook.can_start.clone()) {
        let longer = title.clone().dim(" · ").then(can_start.clone());
        if longer.width() <= width {
            title = longer;
        } else {
            overflow.push(can_start);
        }
    }
    let corner_room = width.saturating_sub(title.width() + 3);
    let corner = first_fitting([largest(true), largest(false)], corner_room);
    if corner.width() > corner_room && (height >= 28 || !overflow.is_empty()) {
        overflow.push(largest(false));
    }
    lines.extend(pack(overflow, " · ", width).into_iter().take(1));

    if height >= 16 {
        lines.push(
            scene
                .glyphs(scope.main_resource())
                .bar(counts(scene), width),
        );
    }
    if height >= 11 {
        let most = if height >= 20 { 2 } else { 1 };
        let gap = if width >= 80 { "   " } else { "  " };
        lines.extend(pack(legend(scene), gap, width).into_iter().take(most));
    }
    for forms in remarks(scene).into_iter().take(height / 13) {
        let line = first_fitting(forms, width);
        lines.extend(line.wrapped(width).into_iter().take(2));
    }
    if height >= 40 {
        lines.extend(headline::fragmentation(scope).map(|line| Line::of(line.text(), Tone::Dim)));
    }
    let frame = Frame {
        title,
        corner,
        ..Frame::default()
    };
    let inside = canvas.pane(take_top(area, lines.len() + canvas.frame_height()), frame);
    canvas.lines(inside, lines);
}
