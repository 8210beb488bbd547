//! The work that is too slow, or too likely to block, for the event loop.

use std::{path::Path, sync::Arc};

use crate::{
    analysis::Analysis,
    document::{Document, store},
    model::Snapshot,
    report::{self, Line, Tone},
    scheduling::Verdict,
    slurm::sbatch,
    tui::{Event, Question, Reply},
};

/// Writes the document into the current folder, and says where or why not.
pub fn export(analysis: &Analysis, partition: Option<&str>) -> Event {
    let scope = analysis
        .scope(partition)
        .unwrap_or_else(|_| analysis.whole());
    let (document, stem) = (
        Document::new(analysis, scope),
        store::stem(analysis.snapshot(), scope.name.as_ref()),
    );
    let folder = std::env::current_dir()
        .map_or("the current folder".into(), |dir| dir.display().to_string());
    Event::Message(
        match store::create(Path::new("."), &stem, "json", |out| {
            document.write_pretty(out)
        }) {
            Ok(path) => {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                Line::of("exported ", Tone::Good)
                    .plain(name)
                    .dim(format!(" in {folder}"))
            }
            Err(error) => Line::of("cannot export: ", Tone::Bad)
                .plain(error.to_string())
                .dim(format!(" in {folder}")),
        },
    )
}

fn reply(
    Question {
        analysis,
        options,
        partition,
        ..
    }: &Question,
) -> Result<Reply, Box<dyn std::error::Error>> {
    let mut request = sbatch::request_from_line(options, analysis.snapshot())?;
    if request.partitions.is_empty() && request.reservation.is_none() {
        request.partitions.extend(partition.clone());
    }
    let answer = analysis.fit(&request)?;
    let (verdict, nodes) = (
        answer.judgement.verdict(),
        answer.judgement.outcome.nodes().iter(),
    );
    let mut nodes: Vec<_> = nodes
        .filter(|_| verdict == Verdict::Now)
        .map(|&node| analysis.node(node).name.clone())
        .collect();
    nodes.sort();
    let is_deferred = report::fit::preconditions(&request).is_some();
    Ok(Reply {
        verdict,
        is_deferred,
        nodes,
        page: report::fit::page(analysis, &request, &answer),
    })
}

pub fn judge(question: Question) -> Event {
    Event::Judged(
        question.ticket,
        reply(&question).map_err(|error| error.to_string()),
    )
}

pub fn sought(at: usize, snapshot: Result<Snapshot, String>) -> Event {
    Event::Sought(
        at,
        snapshot
            .map(Analysis::new)
            .inspect(Analysis::warm)
            .map(Arc::new),
    )
}
