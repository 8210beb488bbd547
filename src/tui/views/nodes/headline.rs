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

/// The order of the legend's entries where there is no room for all of them.
const MOST_TELLING_MARKS: [Mark; 7] = [
    Mark::Usable,
    Mark::Stranded,
    Mark::Unknown,
    Mark::Mine,
    Mark::Used,
    Mark::Preemptible,
    Mark::Unavailable,
];

/// Each mark with its count, on at most `height` lines.
fn legend(scene: Scene, width: usize, height: usize) -> Page {
    let counts = counts(scene);
    let glyphs = scene.glyphs(scene.scope.main_resource());
    let lines_in_order = |marks: [Mark; 7], gap: &str| {
        let mut entries = Vec::new();
        for mark in marks {
            let amount = counts.of(mark);
            let word = match mark {
                Mark::Used if amount < counts.tally.used => "others'",
                _ => mark.word(),
            };
            if amount > 0 || mark == Mark::Usable {
                entries.push(glyphs.mark(mark).plain(format!(" {amount} {word}")));
            }
        }
        pack(entries, gap, width)
    };
    let mut lines = lines_in_order(Mark::ALL, "   ");
    if lines.len() > height {
        lines = lines_in_order(MOST_TELLING_MARKS, "  ");
        lines.truncate(height);
    }
    lines
}

/// What else the viewer should know, each in its longest form first. The most pressing is first.
fn remarks(scene: Scene) -> Vec<Vec<Line>> {
    let mut remarks = Vec::new();
    if let Some(restriction) = headline::restriction(scene.analysis, scene.scope) {
        remarks.push(vec![Line::of(words::sentence(&restriction), Tone::Warn)]);
    } else if let Some(outlook) = scene.findings.outlook(scene.scope) {
        remarks.push(outlook.start_bound.clone());
    }
    if let Some(causes) = headline::why_idle(scene.scope) {
        let with_label = |label| Line::of(label, Tone::Dim).then(causes.clone()).plain(".");
        remarks.push(["Why they are idle: ", "Why idle: "].map(with_label).into());
    }
    let fragmentation = headline::fragmentation(scene.scope).into_iter();
    remarks.push(
        fragmentation
            .map(|line| Line::of(line.text(), Tone::Dim))
            .collect(),
    );
    remarks.retain(|forms| !forms.is_empty());
    remarks
}

/// `most on one node: 6 a100`, the longest form first.
fn largest(scene: Scene) -> [Line; 2] {
    let scope = scene.scope;
    [true, false].map(|in_full| {
        let largest = headline::largest(scene.analysis, scope.largest.as_ref(), scope.gpu, in_full);
        Line::of("most on one node: ", Tone::Dim).plain(largest)
    })
}

/// Takes the rows that it needs off the top of `area`.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, scene: Scene) {
    let scope = scene.scope;
    let width = canvas.inner_width(*area);
    let height = usize::from(area.height);
    let outlook = scene.findings.outlook(scope);
    let can_start = outlook.map_or(&[][..], |outlook| &outlook.can_start);
    let maintenance = outlook.map_or(&[][..], |outlook| &outlook.maintenance);

    let usable = [headline::usable(scope), headline::usable_in_brief(scope)];
    let mut title = first_fitting(usable.map(|form| scene.partition_label().then(form)), width);
    let room_in_title = width.saturating_sub(title.width() + 3);
    let mut lines = Page::new();
    match can_start.last() {
        Some(shortest) if shortest.width() <= room_in_title => {
            title = title
                .dim(" · ")
                .then(first_fitting(can_start.to_vec(), room_in_title));
        }
        Some(_) => lines.push(first_fitting(can_start.to_vec(), width)),
        None => {}
    }
    if height >= 16 {
        lines.push(
            scene
                .glyphs(scope.main_resource())
                .bar(counts(scene), width),
        );
    }
    if height >= 11 {
        let has_spare_row = height >= 26 || (height >= 20 && scope.nodes.len() <= 6);
        lines.extend(legend(scene, width, if has_spare_row { 2 } else { 1 }));
    }
    let most_remarks = match height {
        ..16 => 0,
        16..26 => 1,
        26..44 => 2,
        44.. => 3,
    };
    for forms in remarks(scene).into_iter().take(most_remarks) {
        lines.extend(
            first_fitting(forms, width)
                .wrapped(width)
                .into_iter()
                .take(2),
        );
    }

    let mut frame = Frame {
        corner: first_fitting(largest(scene), width.saturating_sub(title.width() + 3)),
        foot: first_fitting(maintenance.to_vec(), width),
        title,
        ..Frame::default()
    };
    if !scene.size.is_roomy() && !maintenance.is_empty() {
        // Without a box there is no foot.
        let room = width.saturating_sub(frame.title.width() + 3);
        frame.corner = first_fitting(maintenance.to_vec(), room);
    }
    let inside = canvas.pane(take_top(area, lines.len() + canvas.frame_height()), frame);
    canvas.lines(inside, lines);
}
