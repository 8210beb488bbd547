//! The cells that several lists have for a job.

use crate::{
    model::Job,
    report::{Line, Tone, forecast, reasons, words},
    tui::{scene::Scene, widgets::table::Cell},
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

/// The forms of [`reason`], after one that also has the forecast.
pub fn reason_and_forecast(scene: Scene, job: &Job) -> Vec<Line> {
    let mut forms = reason(scene, job);
    if let Some(forecast) = forecast(scene, job) {
        let with_forecast = forms
            .iter()
            .map(|reason| reason.clone().dim(format!("; {forecast}")));
        forms = with_forecast.chain(forms.iter().cloned()).collect();
    }
    forms
}

/// `likely in 2h; 9 times in 10 by 18:30`, and an array's finish, where there is a history.
pub fn forecast(scene: Scene, job: &Job) -> Option<String> {
    forecast::in_brief(scene.snapshot(), scene.findings.wait(job)?.likely)
}

/// `in 4h`, if a pending job has a likely start or else a planned one.
pub fn start(scene: Scene, job: &Job) -> Option<String> {
    let wait = scene.findings.wait(job)?;
    if let Some(likely) = wait.likely.wait() {
        return Some(words::start(
            scene.snapshot(),
            forecast::rounded(scene.snapshot(), likely.median),
            true,
        ));
    }
    Some(words::start(
        scene.snapshot(),
        wait.start?,
        wait.is_estimate,
    ))
}

/// The forecast for the viewer's first job that waits for the partition on show, or else for the
/// first job in its queue.
pub fn next_start(scene: Scene) -> Option<Line> {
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
    Some(subject.plain(format!(
        " {}: {}",
        words::job_id(job),
        forecast(scene, job)?
    )))
}
