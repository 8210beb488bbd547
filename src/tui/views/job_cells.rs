//! The cells that several lists have for a job.

use crate::{
    model::Job,
    report::{Line, Tone, forecast, reasons, words},
    tui::{
        scene::Scene,
        widgets::{layout::first_fitting, table::Cell},
    },
};

pub fn id(scene: Scene, job: &Job) -> Cell {
    let tone = if scene.snapshot().is_mine(job) {
        Tone::Mine
    } else {
        Tone::Plain
    };
    Line::of(words::job_id(job), tone).into()
}

/// What a job holds or asks for, with its nodes where there is room.
pub fn size(job: &Job) -> Cell {
    Cell::OneLine(vec![
        words::job_size(job).into(),
        words::job_amount(job).into(),
    ])
}

/// Why a pending job waits, the longest form first. Slurm's own reason stands in until a worker
/// has found more.
pub fn reason(scene: Scene, job: &Job) -> Vec<Line> {
    match scene.findings.wait(job) {
        Some(wait) => wait.reason.clone(),
        None => vec![reasons::plain(job).into()],
    }
}

/// `likely in 2h; 9 times in 10 by 18:30`, and an array's finish, where there is a history.
pub fn forecast(scene: Scene, job: &Job) -> Option<String> {
    forecast::in_brief(scene.snapshot(), scene.findings.wait(job)?.likely)
}

/// `in 2h`, if past jobs give a forecast for this one.
pub fn likely_start(scene: Scene, job: &Job) -> Option<String> {
    let snapshot = scene.snapshot();
    let likely = scene.findings.wait(job)?.likely.wait()?;
    Some(words::start(
        snapshot,
        forecast::rounded(snapshot, likely.median),
    ))
}

/// `in 4h`, if a start is planned for this job.
pub fn planned_start(scene: Scene, job: &Job) -> Option<String> {
    let start = scene.findings.wait(job)?.start?;
    Some(words::start(scene.snapshot(), start))
}

/// `likely in 2h`, or without a forecast `planned in 4h`.
pub fn start(scene: Scene, job: &Job) -> Option<String> {
    match likely_start(scene, job) {
        Some(start) => Some(format!("likely {start}")),
        None => Some(format!("planned {}", planned_start(scene, job)?)),
    }
}

/// Which kinds of [`start`] some jobs have.
#[derive(Clone, Copy, Debug, Default)]
pub struct StartKinds {
    pub has_likely: bool,
    pub has_planned: bool,
}

impl StartKinds {
    pub fn among<'a>(scene: Scene, jobs: impl Iterator<Item = &'a Job>) -> Self {
        let mut kinds = Self::default();
        for job in jobs.filter(|job| job.is_pending()) {
            if likely_start(scene, job).is_some() {
                kinds.has_likely = true;
            } else if planned_start(scene, job).is_some() {
                kinds.has_planned = true;
            }
        }
        kinds
    }
}

/// What "likely" and "planned" mean, as far as `jobs` have such starts. It is empty unless it fits
/// in `width` cells.
pub fn starts_legend<'a>(scene: Scene, jobs: impl Iterator<Item = &'a Job>, width: usize) -> Line {
    let kinds = StartKinds::among(scene, jobs);
    let forms = [
        [
            "from past jobs, as some end early and new ones go first",
            "if jobs use their whole time limits",
        ],
        ["from past jobs", "if jobs use their whole time limits"],
        ["from past jobs", "by time limits"],
    ];
    let legend = |[likely, planned]: [&str; 2]| {
        let mut parts = Vec::new();
        if kinds.has_likely {
            parts.push(Line::of(format!("likely: {likely}"), Tone::Dim));
        }
        if kinds.has_planned {
            parts.push(Line::of(format!("planned: {planned}"), Tone::Dim));
        }
        Line::join(parts, " · ")
    };
    let mut legends = forms.into_iter().map(legend);
    legends
        .find(|legend| legend.width() <= width)
        .unwrap_or_default()
}

/// The forecast for the viewer's first job that waits for the partition on show, or else for the
/// first job in its queue. As far as `width` cells allow, it says why that differs from the plan.
pub fn next_start(scene: Scene, width: usize) -> Option<Line> {
    scene.analysis.hindsight.history()?;
    let queue = scene
        .analysis
        .cluster
        .pending_in(scene.scope.partition)
        .iter();
    let mut waiting = queue
        .map(|&index| scene.analysis.job(index))
        .filter(|job| job.is_planned_by_backfill() || job.waits_for_limit());
    let mine = waiting.clone().find(|job| scene.snapshot().is_mine(job));
    let (subject, job) = match mine {
        Some(job) => (Line::of(" Your job", Tone::Mine), job),
        None => (Line::from(" Next is job"), waiting.next()?),
    };
    let subject = subject.plain(format!(" {}: ", words::job_id(job)));
    let forecast = forecast(scene, job)?;
    let mut forms = Vec::new();
    if let Some(planned) = planned_start(scene, job) {
        let plan = subject
            .clone()
            .dim(format!("planned {planned} by time limits; "));
        forms.push(plan.plain(format!("from past jobs, {forecast}")));
    }
    forms.push(subject.clone().plain(format!("from past jobs, {forecast}")));
    forms.push(subject.clone().plain(forecast));
    forms.extend(likely_start(scene, job).map(|start| subject.plain(format!("likely {start}"))));
    Some(first_fitting(forms, width))
}
