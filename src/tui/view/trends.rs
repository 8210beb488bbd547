//! The Trends view: from the log where there is one, else since the dashboard opened.

use ratatui::layout::Rect;

use super::{Scene, canvas::Canvas};
use crate::{
    capacity::trend::Series,
    report::{Line, Tone, trends},
    tui::app::Pane,
};

pub fn draw(canvas: &mut Canvas, area: Rect, scene: Scene) {
    let Scene {
        app,
        analysis,
        scope,
    } = scene;
    let logged = app.logged.as_ref().filter(|_| !app.prefers_live_trends);
    let live = Series {
        points: app.feed.trends.of(scope).to_vec(),
        ..Series::default()
    };
    let (series, zone, place) =
        match logged.and_then(|logged| Some((logged, logged.series.get(&scope.name)?))) {
            Some((logged, series)) => (series, &logged.zone, logged.place.as_str()),
            None if matches!(app.log_asked, Some((_, true))) => {
                (&live, &analysis.snapshot().zone, "reading the log…")
            }
            None => (
                &live,
                &analysis.snapshot().zone,
                "since the dashboard opened",
            ),
        };
    let width = usize::from(area.width).saturating_sub(if app.is_roomy() { 4 } else { 0 });
    let height = usize::from(area.height)
        .saturating_sub(if area.height >= 40 { 30 } else { 25 })
        .clamp(4, 14);
    let mut page = trends::charts(&series.points, zone, &app.theme, width, height);
    page.push(Line::default());
    if std::ptr::eq(series, &live) {
        page.push(Line::of(
            "`slurmfrag --log` keeps a longer history, with the jobs that stranded GPUs.",
            Tone::Dim,
        ));
    } else {
        page.extend(trends::sums(series, zone));
    }
    canvas.text(
        area,
        scene.title(place.into()),
        &page,
        app.scroll,
        scene.has_focus(Pane::Main),
    );
}
