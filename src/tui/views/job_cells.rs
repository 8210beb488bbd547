//! The cells that several lists have for a job.

use crate::{
    model::Job,
    report::{Line, Tone, reasons, words},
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

/// `in 4h`, if a pending job has a planned start.
pub fn start(scene: Scene, job: &Job) -> Option<String> {
    let wait = scene.findings.wait(job)?;
    Some(words::start(
        scene.snapshot(),
        wait.start?,
        wait.is_estimate,
    ))
}
