//! The viewer's jobs against time: until when each may run, and when each is to start.

use ratatui::layout::Rect;

use super::ruler::Ruler;
use crate::{
    analysis::mine::MyJob,
    model::Time,
    report::{Line, Tone, mine},
    tui::{
        scene::Scene,
        widgets::{
            canvas::{Canvas, Frame},
            marks::PLANNED,
            strip::Strip,
            time_axis::TimeAxis,
        },
    },
};

const RUNNING: &str = "▆";
const SHORTEST_SPAN: i64 = 3600;
const LONGEST_SPAN: i64 = 7 * 24 * 3600;

/// From when to when a job runs, if it uses its whole time limit.
struct Stretch {
    from: Time,
    until: Time,
}

/// `None` unless the job waits and has a planned start.
fn planned(scene: Scene, my_job: &MyJob) -> Option<Stretch> {
    let job = &my_job.job;
    if !job.is_pending() {
        return None;
    }
    let from = scene.findings.wait(job)?.start?;
    let until = job.time_limit.map_or(Time::NEVER, |limit| limit.end(from));
    Some(Stretch { from, until })
}

/// An array can have both running tasks and planned ones.
fn strip(scene: Scene, my_job: &MyJob, axis: TimeAxis) -> Line {
    let planned = planned(scene, my_job);
    if planned.is_none() && my_job.runs_until.is_none() {
        return Line::of("no start is planned", Tone::Dim);
    }
    let mut strip = Strip::new(axis);
    if let Some(Stretch { from, until }) = planned {
        strip.paint(from, until, PLANNED, Tone::Planned, &[]);
    }
    if let Some(until) = my_job.runs_until {
        strip.paint(axis.start, until, RUNNING, Tone::Mine, &[]);
    }
    strip.line()
}

/// The rows that a pane with so many `jobs` takes.
pub fn height(canvas: &Canvas, jobs: usize) -> usize {
    jobs + 1 + canvas.frame_height()
}

/// Draws a row for each of `jobs`, none of which has ended.
pub fn draw(canvas: &mut Canvas, area: Rect, scene: Scene, jobs: &[&MyJob]) {
    let now = scene.snapshot().taken;
    let width = canvas.inner_width(area);
    let label =
        |job: &MyJob| Line::of(mine::label(job), Tone::Mine).plain(format!(" {}", job.job.name));
    let longest_label = jobs.iter().map(|job| label(job).width()).max().unwrap_or(0);
    let labels = (longest_label + 2).min(width / 3).max(1);
    let mut last_end = now;
    for job in jobs {
        let planned_end = planned(scene, job).map(|stretch| stretch.until);
        last_end = last_end.max(planned_end.max(job.runs_until).unwrap_or(now));
    }
    let span = last_end.since(now).clamp(SHORTEST_SPAN, LONGEST_SPAN);
    // A margin after the last end shows that it is an end.
    let axis = TimeAxis::new(now, span + span / 16, width.saturating_sub(labels));
    let ruler = Ruler::new(scene, axis, labels);

    let mut lines = vec![ruler.headings()];
    for job in jobs {
        lines.push(ruler.row(label(job), strip(scene, job, axis)));
    }
    let mut frame = Frame::titled("When they run");
    frame.title = frame.title.dim(" · if each uses its whole time limit");
    frame.foot = Line::of(RUNNING, Tone::Mine)
        .dim(" running  ")
        .with(PLANNED, Tone::Planned)
        .dim(" planned");
    let inside = canvas.pane(area, frame);
    canvas.lines(inside, lines);
}
