//! The wait of `slurmfrag fit --until-fits`.

use std::mem::{Discriminant, discriminant};

use super::{failure::Failure, output::tell};
use crate::{
    analysis::{Analysis, Doubt},
    model::Snapshot,
    report,
    scheduling::Verdict,
    slurm::sbatch::Submission,
    source::{Need, Source, now, poller::Poller},
};

/// Why the wait goes on.
enum Waiting {
    Doubt(Doubt),
    Verdict { verdict: Verdict, headline: String },
}

/// The kind of [`Waiting`] that the user was last told of. Each kind is told once in a row.
#[derive(PartialEq)]
enum Told {
    Doubt(Discriminant<Doubt>),
    Verdict(Verdict),
}

impl Waiting {
    fn kind(&self) -> Told {
        match self {
            Self::Doubt(doubt) => Told::Doubt(discriminant(doubt)),
            Self::Verdict { verdict, .. } => Told::Verdict(*verdict),
        }
    }

    fn message(&self) -> String {
        match self {
            Self::Doubt(Doubt::PollFailed { cause }) => {
                format!("the poll failed, still waiting: {cause}")
            }
            Self::Doubt(doubt) => format!("still waiting; {}", report::doubt::sentence(doubt)),
            Self::Verdict { headline, .. } => format!("waiting; {headline}"),
        }
    }
}

/// The first snapshot in which the job starts now or never can, beyond doubt. An outage is waited out.
pub async fn until_settled(source: Source, submission: &Submission) -> Result<Snapshot, Failure> {
    if !source.is_current() {
        return saved(source, submission).await;
    }
    let mut poller = Poller::spawn(source, Need::Policy);
    let mut told = None;
    while poller.feed.changed().await.is_ok() {
        let feed = poller.feed.borrow_and_update().clone();
        // The feed also changes as a poll begins, when its analysis is still the last one.
        if feed.polling.is_some_and(|polling| polling.busy) {
            continue;
        }
        let waiting = match (feed.doubt(now()), &feed.analysis) {
            (Some(doubt), _) => Waiting::Doubt(doubt),
            (None, Some(analysis)) => match reason_to_wait(analysis, submission)? {
                Some(waiting) => waiting,
                None => return Ok(analysis.snapshot().clone()),
            },
            (None, None) => continue,
        };
        if matches!(waiting, Waiting::Doubt(Doubt::Unconfirmed)) {
            poller.refresh();
        } else if told != Some(waiting.kind()) {
            tell(&waiting.message());
            told = Some(waiting.kind());
        }
    }
    Err(Failure::Source("the poller stopped".into()))
}

fn reason_to_wait(
    analysis: &Analysis,
    submission: &Submission,
) -> Result<Option<Waiting>, Failure> {
    // Half a poll can also make a sound request look wrong, so this comes before the request is read.
    if let Some(doubt) = Doubt::of_queries(analysis.snapshot()) {
        return Ok(Some(Waiting::Doubt(doubt)));
    }
    let request = submission.request_on(analysis.snapshot())?;
    let answer = analysis.fit(&request)?;
    let verdict = answer.judgement.verdict();
    if matches!(verdict, Verdict::Now | Verdict::Never) {
        return Ok(analysis.doubt(&answer).map(Waiting::Doubt));
    }
    let headline = report::fit::headline(analysis, &request, &answer.judgement);
    let headline = headline.text().to_string();
    Ok(Some(Waiting::Verdict { verdict, headline }))
}

/// Saved output never changes, so there is nothing to wait for. Its `now` counts only while it is new.
async fn saved(mut source: Source, submission: &Submission) -> Result<Snapshot, Failure> {
    let snapshot = source.poll(Need::Policy).await?;
    let Some(doubt) = Doubt::of_age(&snapshot, now()) else {
        return Ok(snapshot);
    };
    let request = submission.request_on(&snapshot)?;
    let analysis = Analysis::new(snapshot);
    if analysis.fit(&request)?.judgement.verdict() == Verdict::Now {
        let age = report::doubt::sentence(&doubt);
        return Err(Failure::Source(format!(
            "{age}, so it cannot tell that the job would start now"
        )));
    }
    Ok(analysis.snapshot().clone())
}
