//! `slurmfrag fit`.

use super::{
    args::Fit,
    context::Context,
    failure::{Failure, Outcome},
    fit_json,
    output::tell,
};
use crate::{
    analysis::Analysis,
    model::{Origin, Request, Snapshot},
    report::{self, Page},
    scheduling::{Verdict, fit::Answer},
    slurm::sbatch::CommandLine,
    source::{Need, Source, poller::Poller},
};

/// `partition` is that of a `-p` before the word `fit`.
pub async fn run(context: Context, args: Fit, partition: Option<String>) -> Outcome {
    let mut words = args.words;
    if let Some(name) = partition {
        words.insert(0, format!("--partition={name}"));
    }
    let request = CommandLine::parse(&words)?.load()?;
    let snapshot = if args.until_fits {
        wait(context.checked_source().await?, &request).await?
    } else {
        context.source().await?.poll(Need::Policy).await?
    };
    let report = context.report_on(snapshot, move |analysis, output| {
        let answer = analysis.fit(&request)?;
        let printed = output.either(
            || page(analysis, &request, &answer),
            || fit_json::of(analysis, &request, &answer),
        );
        match printed.map_err(Failure::from) {
            // `fit | head -1` still exits with the verdict.
            Ok(()) | Err(Failure::ClosedPipe) => Ok(exit_code(answer.judgement.verdict())),
            Err(failure) => Err(failure),
        }
    });
    report.await
}

fn exit_code(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Now => 0,
        Verdict::BehindQueue | Verdict::Later => 1,
        Verdict::Never => 4,
    }
}

fn page(analysis: &Analysis, request: &Request, answer: &Answer) -> Page {
    let mut page = report::fit::page(analysis, request, answer);
    // A verdict on the demo must not be taken for one on the user's cluster.
    if analysis.snapshot().origin == Origin::Demo {
        page.extend(report::headline::cluster(analysis.snapshot()));
    }
    page
}

/// What the user was last told during a wait.
#[derive(Clone, Copy, PartialEq)]
enum Told {
    Nothing,
    PollFailed,
    Verdict(Verdict),
}

/// The first snapshot in which `request` starts now or never can. An outage is waited out.
async fn wait(source: Source, request: &Request) -> Result<Snapshot, Failure> {
    let mut poller = Poller::spawn(source, Need::Policy);
    let mut told = Told::Nothing;
    while poller.feed.changed().await.is_ok() {
        let feed = poller.feed.borrow_and_update().clone();
        if let Some(failure) = feed.failure {
            if told != Told::PollFailed {
                tell(&format!(
                    "the poll failed, still waiting: {}",
                    failure.cause
                ));
                told = Told::PollFailed;
            }
            continue;
        }
        let Some(analysis) = feed.analysis else {
            continue;
        };
        let judgement = analysis.fit(request)?.judgement;
        let verdict = judgement.verdict();
        // Saved output never changes, so there is nothing to wait for.
        if matches!(verdict, Verdict::Now | Verdict::Never) || feed.polling.is_none() {
            return Ok(analysis.snapshot().clone());
        }
        if told != Told::Verdict(verdict) {
            let headline = report::fit::headline(&analysis, request, &judgement);
            tell(&format!("waiting; {}", headline.text()));
            told = Told::Verdict(verdict);
        }
    }
    Err(Failure::Source("the poller stopped".into()))
}
