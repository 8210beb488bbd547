//! `slurmfrag fit`.

use super::{
    args::{Fit, Global},
    context::{Context, check_for_verdict},
    failure::{Failure, Outcome},
    fit_asked,
    fit_job::{SubmitHost, follow_job_to_cluster},
    fit_json, fit_wait,
    hindsight::Purpose,
    output::tell,
};
use crate::{
    analysis::{Analysis, Doubt},
    model::{Origin, Request},
    report::{self, Page},
    scheduling::{
        Verdict,
        fit::{Answer, Caveat},
    },
    slurm::sbatch::{Acceptance, TestResult},
    source::Need,
};

/// `partition` is that of a `-p` before the word `fit`.
pub async fn run(
    mut context: Context,
    args: Fit,
    flags: &Global,
    partition: Option<String>,
) -> Outcome {
    let mut words = args.words;
    if let Some(name) = partition {
        words.insert(0, format!("--partition={name}"));
    }
    let mut host = SubmitHost::new(&context, flags);
    let mut submission = host.read_job(&words).await?;
    if !submission.passed_to_script().is_empty() {
        let passed = submission.passed_to_script().join(", ");
        tell(&format!(
            "these options follow the script, so they are left to the script as its own: {passed}"
        ));
    }
    follow_job_to_cluster(&mut context, flags, &mut submission);
    let mut test = None;
    if args.ask_slurm {
        test = Some(
            host.test(&submission, context.config.cluster.as_deref())
                .await?,
        );
    }
    let is_refused = test
        .as_ref()
        .is_some_and(|test| test.acceptance == Acceptance::Refused);

    let mut source = host.into_source(&context).await?;
    let (snapshot, source) = if args.until_fits && !is_refused {
        (fit_wait::until_settled(source, &submission).await?, None)
    } else {
        (source.poll(Need::Policy).await?, Some(source))
    };
    let request = submission.request_on(&snapshot)?;
    check_for_verdict(&snapshot)?;
    let asked = request.clone();
    let wants_json = context.json;
    let purpose = move |analysis: &Analysis| purpose(analysis, &asked, wants_json);
    let report =
        context.report_with_hindsight(source, snapshot, purpose, move |analysis, output| {
            let mut answer = analysis.fit(&request)?;
            if is_refused {
                answer.overrule_by_refusal();
            } else if let Some(doubt) = Doubt::of_verdict(analysis.snapshot(), &answer.caveats) {
                return Err(doubt.into());
            }
            let printed = output.either(
                || page(analysis, &request, &answer, test.as_ref()),
                || fit_json::of(analysis, &request, &answer, test.as_ref()),
            );
            match printed.map_err(Failure::from) {
                // `fit | head -1` still exits with the verdict.
                Ok(()) | Err(Failure::ClosedPipe) => Ok(exit_code(answer.judgement.verdict())),
                Err(failure) => Err(failure),
            }
        });
    report.await
}

fn purpose(analysis: &Analysis, request: &Request, wants_json: bool) -> Purpose {
    match analysis
        .fit(request)
        .map(|answer| answer.judgement.verdict())
    {
        Ok(Verdict::BehindQueue | Verdict::Later) => Purpose::Forecast,
        Ok(Verdict::Now) if request.array.is_some() => Purpose::Forecast,
        Ok(Verdict::Now) if wants_json => Purpose::Completeness,
        _ => Purpose::Nothing,
    }
}

fn exit_code(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Now => 0,
        Verdict::BehindQueue | Verdict::Later => 1,
        Verdict::Never => 4,
    }
}

fn page(
    analysis: &Analysis,
    request: &Request,
    answer: &Answer,
    test: Option<&TestResult>,
) -> Page {
    let mut answer = answer.clone();
    if test.is_some() {
        // What Slurm said takes the place of the advice to ask it.
        answer
            .caveats
            .retain(|caveat| *caveat != Caveat::SubmitPlugin);
    }
    let mut page = report::fit::page(analysis, request, &answer);
    if let Some(test) = test {
        page.splice(1..1, fit_asked::lines(analysis, &answer.judgement, test));
    }
    // A verdict on the demo must not be taken for one on the user's cluster.
    if analysis.snapshot().origin == Origin::Demo {
        page.extend(report::headline::cluster(analysis.snapshot()));
    }
    page
}
