//! Fills in the JSON of `fit` from the model's answer and the report's sentences.

use super::fit_asked;
use crate::{
    analysis::Analysis,
    cluster::NodeIndex,
    document::commands::breach::BreachJson,
    document::commands::fit::{
        DeadlineJson, FitJson, JudgementJson, ShortfallJson, SuggestionJson,
    },
    document::commands::forecast::ForecastJson,
    model::{Name, Request, hostlist},
    report::{self, fit::options},
    scheduling::{
        Claimant, Deadline, Judgement, Outcome, ShortfallGroup,
        fit::{Answer, Caveat, Suggestion},
    },
    slurm::sbatch::TestResult,
};

pub fn of(
    analysis: &Analysis,
    request: &Request,
    answer: &Answer,
    test: Option<&TestResult>,
) -> FitJson {
    let snapshot = analysis.snapshot();
    FitJson {
        timestamp: snapshot.zone.rfc3339(snapshot.taken),
        origin: snapshot.origin,
        request: options::of(request, &snapshot.rules).join(" "),
        judgement: judgement(analysis, request, &answer.judgement),
        forecast: ForecastJson::new(
            answer.forecast,
            report::forecast::basis(analysis, answer.forecast),
            &snapshot.zone,
        ),
        shorter_limit_minutes: answer.shorter_limit.map(|advice| advice.limit),
        suggestions: answer
            .suggestions
            .iter()
            .map(|each| suggestion(analysis, request, &answer.judgement, each))
            .collect(),
        caveats: answer.caveats.iter().map(Caveat::code).collect(),
        asked_slurm: test.map(fit_asked::json),
        not_modelled: request.not_modelled.clone(),
        other_partitions: answer
            .elsewhere
            .iter()
            .map(|each| judgement(analysis, request, each))
            .collect(),
    }
}

fn node_names(analysis: &Analysis, nodes: &[NodeIndex]) -> Vec<Name> {
    nodes
        .iter()
        .map(|&node| analysis.node(node).name.clone())
        .collect()
}

fn judgement(analysis: &Analysis, request: &Request, judgement: &Judgement) -> JudgementJson {
    let outcome = &judgement.outcome;
    let tasks_now = match outcome {
        Outcome::Starts { array, .. } => array.map(|array| array.tasks),
        _ => None,
    };
    JudgementJson {
        verdict: outcome.verdict(),
        partition: judgement
            .partition
            .map(|index| analysis.cluster.partition(index).name.clone()),
        summary: report::fit::summary(analysis, request, judgement),
        nodes: node_names(analysis, outcome.nodes()),
        reason: judgement.reason.clone(),
        account: judgement.account.clone(),
        qos: judgement.qos.clone(),
        preempts: outcome
            .preempts()
            .iter()
            .map(|&job| analysis.job(job).label())
            .collect(),
        preemptible: judgement.risk.is_some(),
        limit: outcome
            .limit()
            .map(|limit| BreachJson::new(&analysis.cluster, limit)),
        tasks_now,
        safe_minutes: outcome.safe_minutes(),
        limited_by: outcome.deadline().map(|each| deadline(analysis, each)),
        expected_start: outcome
            .expected_start()
            .map(|start| analysis.snapshot().zone.rfc3339(start)),
        shortfalls: outcome
            .shortfalls()
            .iter()
            .map(|group| shortfall(analysis, group, judgement))
            .collect(),
    }
}

fn deadline(analysis: &Analysis, deadline: Deadline) -> DeadlineJson {
    let mut json = DeadlineJson {
        job: None,
        reservation: None,
        node: analysis.node(deadline.node).name.clone(),
        start: analysis.snapshot().zone.rfc3339(deadline.at),
    };
    match deadline.by {
        Claimant::Job(index) => json.job = Some(analysis.job(index).label()),
        Claimant::Reservation(index) => {
            json.reservation = Some(analysis.cluster.reservation(index).name.clone())
        }
    }
    json
}

fn shortfall(analysis: &Analysis, group: &ShortfallGroup, judgement: &Judgement) -> ShortfallJson {
    let names = node_names(analysis, &group.nodes);
    ShortfallJson {
        nodes: hostlist::fold(names.iter().map(Name::as_str)),
        count: names.len(),
        lacks: group
            .shortfall
            .is_some()
            .then(|| report::fit::shortfall(group, judgement)),
    }
}

fn suggestion(
    analysis: &Analysis,
    asked: &Request,
    judgement: &Judgement,
    suggestion: &Suggestion,
) -> SuggestionJson {
    SuggestionJson {
        options: options::of(&suggestion.request, &analysis.snapshot().rules).join(" "),
        nodes: node_names(analysis, &suggestion.start.nodes),
        costs: report::fit::suggestion_costs(analysis, judgement, suggestion),
        without: options::dropped(asked, &suggestion.request),
    }
}
