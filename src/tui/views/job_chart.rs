//! Jobs against time: until when each may run, and when each is to start.

use ratatui::layout::Rect;

use super::ruler::Ruler;
use crate::{
    analysis::mine::MyJob,
    model::{Job, Time},
    report::{Line, Tone, mine, words},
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

/// A job, or all of an array, which can have both running tasks and planned ones.
pub struct Row {
    label: Line,
    /// Of its bar while it runs.
    tone: Tone,
    runs_until: Option<Time>,
    planned: Option<Stretch>,
}

impl Row {
    pub fn of_job(scene: Scene, job: &Job) -> Self {
        let (id_tone, tone) = if scene.snapshot().is_mine(job) {
            (Tone::Mine, Tone::Mine)
        } else {
            (Tone::Plain, Tone::Used)
        };
        Self {
            label: Line::of(words::job_id(job), id_tone).plain(format!(" {}", job.name)),
            tone,
            runs_until: job.is_running().then(|| job.end().unwrap_or(Time::NEVER)),
            planned: planned(scene, job),
        }
    }

    pub fn of_mine(scene: Scene, my_job: &MyJob) -> Self {
        let job = &my_job.job;
        Self {
            label: Line::of(mine::label(my_job), Tone::Mine).plain(format!(" {}", job.name)),
            tone: Tone::Mine,
            runs_until: my_job.runs_until,
            planned: planned(scene, job),
        }
    }

    fn end(&self) -> Option<Time> {
        let planned_end = self.planned.as_ref().map(|stretch| stretch.until);
        planned_end.max(self.runs_until)
    }

    fn strip(&self, axis: TimeAxis) -> Line {
        if self.end().is_none() {
            return Line::of("no start is planned", Tone::Dim);
        }
        let mut strip = Strip::new(axis);
        if let Some(Stretch { from, until }) = self.planned {
            strip.paint(from, until, PLANNED, Tone::Planned, &[]);
        }
        if let Some(until) = self.runs_until {
            strip.paint(axis.start, until, RUNNING, self.tone, &[]);
        }
        strip.line()
    }
}

/// `None` unless the job waits and has a planned start.
fn planned(scene: Scene, job: &Job) -> Option<Stretch> {
    if !job.is_pending() {
        return None;
    }
    let from = scene.findings.wait(job)?.start?;
    let until = job.time_limit.map_or(Time::NEVER, |limit| limit.end(from));
    Some(Stretch { from, until })
}

/// The rows that a pane with so many `jobs` takes.
pub fn height(canvas: &Canvas, jobs: usize) -> usize {
    jobs + 1 + canvas.frame_height()
}

pub fn draw(canvas: &mut Canvas, area: Rect, scene: Scene, rows: &[Row]) {
    let now = scene.snapshot().taken;
    let width = canvas.inner_width(area);
    let longest_label = rows.iter().map(|row| row.label.width()).max().unwrap_or(0);
    let labels = (longest_label + 2).min(width / 3).max(1);
    let last_end = rows.iter().filter_map(Row::end).max().unwrap_or(now);
    let span = last_end.since(now).clamp(SHORTEST_SPAN, LONGEST_SPAN);
    // A margin after the last end shows that it is an end.
    let axis = TimeAxis::new(now, span + span / 16, width.saturating_sub(labels));
    let ruler = Ruler::new(scene, axis, labels);

    let mut lines = vec![ruler.headings()];
    for row in rows {
        lines.push(ruler.row(row.label.clone(), row.strip(axis)));
    }
    let mut frame = Frame::titled("When they run");
    frame.title = frame.title.dim(" · if each uses its whole time limit");
    let are_all_mine = rows.iter().all(|row| row.tone == Tone::Mine);
    frame.foot = Line::of(RUNNING, if are_all_mine { Tone::Mine } else { Tone::Used })
        .dim(" running  ")
        .with(PLANNED, Tone::Planned)
        .dim(" planned");
    let inside = canvas.pane(area, frame);
    canvas.lines(inside, lines);
}
