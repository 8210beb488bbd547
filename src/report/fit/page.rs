//! The page that `fit` prints, which the dashboard's fit panel shows too.

use super::{
    caveats::caveat,
    costs::{self, Change},
    options,
    shortfalls::shortfall,
    summary::{claimant, summary},
};
use crate::{
    analysis::Analysis,
    model::{Request, TimeLimit},
    report::{Line, Page, Table, Tone, forecast, headline::section, preemption, words},
    scheduling::{
        ArrayBound, Judgement, Obstacle, Outcome, Verdict,
        fit::{Answer, Suggestion},
    },
};

pub fn page(analysis: &Analysis, request: &Request, answer: &Answer) -> Page {
    let judgement = &answer.judgement;
    let mut page = vec![headline(analysis, request, judgement)];
    let time_matters = judgement.verdict() != Verdict::Never
        || judgement
            .outcome
            .limit()
            .is_some_and(|over| over.breach.limit.counts_time() && !over.breach.is_endless);
    if request.time.is_none() && time_matters {
        page.push(format!("Without -t, its time limit is {}.", judgement.time).into());
    }
    page.extend(terms(judgement));
    page.extend(array_start(request, &judgement.outcome));
    if judgement.outcome.obstacle().is_some() || answer.forecast.finish.is_some() {
        let lines = forecast::lines(analysis, answer.forecast).into_iter();
        page.extend(lines.map(|line| Line::from("Forecast: ").then(line)));
    }
    page.extend(time_advice(analysis, &judgement.outcome));
    if let Some((name, advice)) = request.name.as_ref().zip(answer.shorter_limit) {
        page.push(forecast::shorter_limit(analysis.snapshot(), name, advice));
    }
    if !answer.suggestions.is_empty() {
        page.push(Line::of("These start now:", Tone::Strong));
    }
    for suggested in &answer.suggestions {
        page.push(suggestion(analysis, request, judgement, suggested));
    }
    for each in &answer.caveats {
        page.push(Line::of("Caveat: ", Tone::Warn).plain(caveat(each)));
    }
    page.extend(what_the_nodes_lack(analysis, judgement));
    let is_same_everywhere =
        matches!(&judgement.outcome, Outcome::Rejected(rule) if rule.holds_in_every_partition());
    if !is_same_everywhere {
        page.extend(other_partitions(analysis, request, &answer.elsewhere));
    }
    page
}

/// The verdict, the partition and the verdict's sentence.
pub fn headline(analysis: &Analysis, request: &Request, judgement: &Judgement) -> Line {
    let mut line = verdict(judgement.verdict());
    if let Some(partition) = judgement.partition {
        line = line.plain(format!(
            " in {}",
            analysis.cluster.partition(partition).name
        ));
    }
    line.plain(format!(": {}", summary(analysis, request, judgement)))
}

fn verdict(verdict: Verdict) -> Line {
    match verdict {
        Verdict::Now => Line::of("now", Tone::Good),
        Verdict::BehindQueue => Line::of("behind_queue", Tone::Warn),
        Verdict::Later => Line::of("later", Tone::Warn),
        Verdict::Never => Line::of("never", Tone::Bad),
    }
}

/// The account and the QOS that the job would run under, and whether it can be preempted there.
fn terms(judgement: &Judgement) -> Page {
    let mut page = Page::new();
    if matches!(
        judgement.outcome,
        Outcome::Rejected(_) | Outcome::TooLarge { .. }
    ) {
        return page;
    }
    if let (Some(account), Some(qos)) = (&judgement.account, &judgement.qos) {
        page.push(Line::of(
            format!("Judged under account {account} and QOS {qos}."),
            Tone::Dim,
        ));
    }
    if let Some(risk) = &judgement.risk
        && judgement.verdict() != Verdict::Never
    {
        page.push(Line::of(
            format!("It {}.", preemption::risk(risk)),
            Tone::Warn,
        ));
    }
    page
}

fn array_start(request: &Request, outcome: &Outcome) -> Option<Line> {
    let Outcome::Starts {
        array: Some(start), ..
    } = outcome
    else {
        return None;
    };
    let count = request.array.as_ref()?.count;
    let because = match start.bound {
        None if count == 1 => return None,
        None => return Some(format!("All {count} tasks start now.").into()),
        Some(ArrayBound::Throttle) => "its throttle allows no more",
        Some(ArrayBound::Limits) => "its limits allow no more",
        Some(ArrayBound::Room) => "there is room for no more",
    };
    let verb = if start.tasks == 1 { "starts" } else { "start" };
    Some(
        format!(
            "{} of its {count} tasks {verb} now: {because}.",
            start.tasks
        )
        .into(),
    )
}

fn time_advice(analysis: &Analysis, outcome: &Outcome) -> Option<Line> {
    let deadline = outcome.deadline();
    let Outcome::Starts {
        minutes_within_limits,
        ..
    } = outcome
    else {
        let minutes = deadline?.safe_minutes;
        let option = format!("-t {}", TimeLimit::Minutes(minutes));
        return (minutes > 0).then(|| {
            Line::from("With ")
                .with(option, Tone::Strong)
                .plain(" or less it slips in before that.")
        });
    };
    let Some(minutes) = outcome.safe_minutes() else {
        return Some("Any time limit that the partition allows starts now.".into());
    };
    let cause = match deadline {
        Some(deadline) if *minutes_within_limits != Some(minutes) => {
            format!("before {}", claimant(analysis, deadline.by))
        }
        _ => "by the limits of its account and QOS".into(),
    };
    let line = Line::from("The longest time limit that starts now is ");
    Some(
        line.with(TimeLimit::Minutes(minutes).to_string(), Tone::Strong)
            .plain(format!(", {cause}.")),
    )
}

/// The whole suggested request, in which the options that differ from those `asked` stand out.
fn suggestion(
    analysis: &Analysis,
    asked: &Request,
    judgement: &Judgement,
    suggestion: &Suggestion,
) -> Line {
    let rules = &analysis.snapshot().rules;
    let options_asked = options::of(asked, rules);
    let mut line = Line::from(" ");
    for option in options::of(&suggestion.request, rules) {
        let tone = if options_asked.contains(&option) {
            Tone::Plain
        } else {
            Tone::Good
        };
        line = line.plain(" ").with(option, tone);
    }
    let mut remarks = vec![format!(
        "on {}",
        words::node_list(analysis, &suggestion.start.nodes)
    )];
    for option in options::dropped(asked, &suggestion.request) {
        remarks.push(format!("without {option}"));
    }
    let mut remark = remarks.join(", ");
    for cost in suggestion_costs(analysis, judgement, suggestion) {
        remark += &format!("; {cost}");
    }
    line.dim(format!("  # {remark}"))
}

/// What taking `suggestion` costs, compared with the request that was judged as `judgement`.
pub fn suggestion_costs(
    analysis: &Analysis,
    judgement: &Judgement,
    suggestion: &Suggestion,
) -> Vec<String> {
    let change = Change {
        request: &suggestion.request,
        nodes: &suggestion.start.nodes,
        preempts: &suggestion.start.preempts,
        risk: suggestion.risk.as_ref(),
    };
    let mut costs = costs::of(analysis, judgement, change);
    if suggestion.request.time.is_none() && suggestion.time < judgement.time {
        costs.push(format!("gets a time limit of {}", suggestion.time));
    }
    costs
}

fn what_the_nodes_lack(analysis: &Analysis, judgement: &Judgement) -> Page {
    let groups = match &judgement.outcome {
        Outcome::Waits {
            obstacle: Obstacle::NoRoom,
            shortfalls,
            ..
        } if !shortfalls.is_empty() => shortfalls,
        // With a single group, the verdict's sentence has said it all.
        Outcome::TooLarge { shortfalls } if shortfalls.len() > 1 => shortfalls,
        _ => return Page::new(),
    };
    let mut table = Table::without_headings(2);
    for group in groups {
        let nodes = format!("  {}", words::node_list(analysis, &group.nodes));
        table.row([nodes.into(), shortfall(group, judgement).into()]);
    }
    [section("What the nodes lack"), table.lines()].concat()
}

fn other_partitions(analysis: &Analysis, request: &Request, judgements: &[Judgement]) -> Page {
    if judgements.is_empty() {
        return Page::new();
    }
    let mut table = Table::without_headings(3);
    for judgement in judgements {
        let partition = judgement
            .partition
            .map(|index| analysis.cluster.partition(index).name.as_str());
        table.row([
            format!("  {}", partition.unwrap_or_default()).into(),
            verdict(judgement.verdict()),
            summary(analysis, request, judgement).into(),
        ]);
    }
    [section("Other partitions"), table.lines()].concat()
}
