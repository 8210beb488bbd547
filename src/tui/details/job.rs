//! One job in detail: why it waits, or what it holds, or how it ended.

use super::node;
use crate::{
    analysis::mine::MyJob,
    cluster::JobIndex,
    model::{Job, Resource},
    report::{Line, Page, Tone, efficiency, mine, reasons, words},
    tui::{
        scene::Scene,
        widgets::table::{Cell, Column, ESSENTIAL, Table},
    },
};

const MOST_NODES_LISTED: u32 = 8;
const NODE_TABLE_WIDTH: usize = 56;

pub fn title(scene: Scene, job: &Job) -> Line {
    Line::of(format!("Job {}", words::job_id(job)), Tone::Strong)
        .dim(" · ")
        .plain(&job.name)
        .dim(" · ")
        .then(words::owner(scene.snapshot(), job))
}

pub fn blocks(scene: Scene, index: JobIndex) -> Vec<Page> {
    let job = scene.analysis.job(index);
    let mut blocks = if !job.is_pending() {
        vec![running(scene, index)]
    } else if let Some(explanation) = scene.findings.explanation(job) {
        explanation.blocks.clone()
    } else {
        vec![vec![reasons::plain(job).into()]]
    };
    blocks.push(mine::facts(scene.analysis, job));
    blocks.push(nodes(scene, job));
    blocks
}

/// The nodes that the job runs on or is planned on, each with its GPUs and its remark.
fn nodes(scene: Scene, job: &Job) -> Page {
    let (heading, hostlist) = if job.is_pending() {
        ("PLANNED ON", &job.planned_nodes)
    } else {
        ("RUNS ON", &job.nodes)
    };
    if job.node_count > MOST_NODES_LISTED || hostlist.is_none() {
        return Page::new();
    }
    let mut table = Table::new([
        Column::text(heading, ESSENTIAL),
        Column::flexible("GPUS", 8, 2),
        Column::flexible("NOTE", 10, 1),
    ]);
    let glyphs = scene.glyphs(Resource::Gpu);
    for index in scene.analysis.cluster.nodes_in(hostlist.as_ref()) {
        table.push([
            scene.node_name(index).into(),
            Cell::OneLine(glyphs.device_forms(scene.gpu_counts(index))),
            Cell::OneLine(node::remark(scene, index)),
        ]);
    }
    table.lines(NODE_TABLE_WIDTH)
}

pub fn blocks_of_mine(scene: Scene, my_job: &MyJob) -> Vec<Page> {
    let snapshot = scene.snapshot();
    let mut blocks = match my_job.row {
        Some(index) => blocks(scene, index),
        None => vec![
            mine::ending(snapshot, &my_job.job),
            mine::facts(scene.analysis, &my_job.job),
        ],
    };
    blocks[0].extend(
        my_job
            .efficiency
            .iter()
            .flat_map(|used| efficiency::lines(used)),
    );
    if let Some(tasks) = &my_job.tasks {
        blocks[0].insert(
            0,
            Line::from("Tasks: ").then(mine::progress(tasks)).plain("."),
        );
    }
    if let Some(failed) = &my_job.failed_task
        && failed.label() != my_job.job.label()
    {
        blocks.insert(1, mine::ending(snapshot, failed));
    }
    blocks
}

fn running(scene: Scene, index: JobIndex) -> Page {
    let snapshot = scene.snapshot();
    let job = scene.analysis.job(index);
    let mut page = Page::new();
    if let Some(culprit) = scene.analysis.blame().of_job(index) {
        page.push(words::culprit(scene.analysis, culprit));
        page.push(words::remedy(culprit));
    }
    if job.is_running() {
        let ran = job.start.map_or("?".into(), |start| {
            words::duration(snapshot.taken.since(start))
        });
        page.push(match job.end() {
            Some(end) => format!(
                "It has run for {ran}, and must end {}.",
                words::when(snapshot, end)
            )
            .into(),
            None => format!("It has run for {ran}, and has no set end.").into(),
        });
    } else {
        page.push(format!("It is {}.", job.state.0.to_lowercase()).into());
    }
    if let Some(explanation) = scene.findings.explanation(job) {
        page.extend(explanation.blocks.concat());
    }
    page
}
