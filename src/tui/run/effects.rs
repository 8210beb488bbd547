//! The work that is too slow, or too likely to block, for the event loop.

use std::{error::Error, path::Path, sync::Arc};

pub use super::findings::inquire;
use crate::{
    analysis::{Analysis, Doubt},
    document::{Document, store},
    model::{Name, Request, Snapshot},
    report::{self, Line, Tone},
    scheduling::{Judgement, Outcome, Verdict},
    slurm::sbatch,
    tui::event::{Event, Landing, NoReply, Question, Reply},
};

/// Writes the document into the current folder, and says where or why not.
pub fn export(analysis: &Analysis, partition: Option<&str>) -> Event {
    let scope = analysis
        .scope(partition)
        .unwrap_or_else(|_| analysis.whole());
    let document = Document::new(analysis, scope);
    let stem = store::stem(analysis.snapshot(), scope.name.as_ref());
    let outcome = match store::create(Path::new("."), &stem, "json", |out| {
        document.write_pretty(out)
    }) {
        Ok(path) => {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            Line::of("exported ", Tone::Good).plain(name)
        }
        Err(error) => Line::of("cannot export: ", Tone::Bad).plain(error.to_string()),
    };
    let folder = match std::env::current_dir() {
        Ok(folder) => folder.display().to_string(),
        Err(_) => "the current folder".into(),
    };
    Event::Message(outcome.dim(format!(" in {folder}")))
}

fn request(question: &Question) -> Result<Request, Box<dyn Error>> {
    let mut request = sbatch::request_from_line(&question.options, question.analysis.snapshot())?;
    if request.partitions.is_empty() && request.reservation.is_none() {
        request.partitions.extend(question.partition.clone());
    }
    Ok(request)
}

fn landing(analysis: &Analysis, judgement: &Judgement) -> Option<Landing> {
    let (start, nodes) = match &judgement.outcome {
        Outcome::Starts { start, .. } => (start.at, &start.nodes),
        Outcome::Waits {
            expected: Some(start),
            ..
        } => (start.at, &start.nodes),
        _ => return None,
    };
    let mut nodes: Vec<Name> = nodes
        .iter()
        .map(|&node| analysis.node(node).name.clone())
        .collect();
    nodes.sort();
    Some(Landing {
        nodes,
        start,
        end: judgement.time.end(start),
        is_now: judgement.verdict() == Verdict::Now,
    })
}

fn malformed(cause: impl ToString) -> NoReply {
    NoReply::Malformed(cause.to_string())
}

fn reply(question: &Question) -> Result<Reply, NoReply> {
    let analysis = &question.analysis;
    if let Some(doubt) = Doubt::of_queries(analysis.snapshot()) {
        return Err(NoReply::Unknown(doubt));
    }
    let request = request(question).map_err(malformed)?;
    let answer = analysis.fit(&request).map_err(malformed)?;
    let needs_refresh = match analysis.doubt(&answer) {
        None => false,
        Some(Doubt::Unconfirmed) => true,
        Some(doubt) => return Err(NoReply::Unknown(doubt)),
    };
    let rules = &analysis.snapshot().rules;
    let suggestions = answer.suggestions.iter();
    Ok(Reply {
        verdict: answer.judgement.verdict(),
        is_deferred: report::fit::preconditions(&request).is_some(),
        needs_refresh,
        caveats: answer.caveats.iter().map(report::fit::caveat).collect(),
        landing: landing(analysis, &answer.judgement),
        summary: report::fit::headline(analysis, &request, &answer.judgement),
        page: report::fit::page(analysis, &request, &answer),
        suggestions: suggestions
            .map(|other| report::fit::options::of(&other.request, rules).join(" "))
            .collect(),
    })
}

pub fn judge(question: Question) -> Event {
    Event::Judged(question.ticket, reply(&question))
}

/// Analyses the snapshot at place `at` of a replay.
pub fn load_replay(at: usize, snapshot: Result<Snapshot, impl ToString>) -> Event {
    let loaded = match snapshot {
        Ok(snapshot) => {
            let analysis = Analysis::new(snapshot);
            analysis.warm();
            Ok(Arc::new(analysis))
        }
        Err(cause) => Err(Line::of(cause.to_string(), Tone::Bad)),
    };
    Event::ReplayLoaded(at, loaded)
}
