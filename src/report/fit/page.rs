//! The page that `fit` prints, which the dashboard's fit panel shows too.

use super::{
    caveats::caveat,
    options,
    shortfalls::shortfall,
    summary::{claimant, summary},
};
use crate::{
    analysis::Analysis,
    model::{Request, TimeLimit},
    report::{Line, Page, Table, Tone, headline::section, words},
    scheduling::{
        Judgement, Obstacle, Outcome, Verdict,
        fit::{Answer, Suggestion},
    },
};

pub fn page(analysis: &Analysis, request: &Request, answer: &Answer) -> Page {
    let judgement = &answer.judgement;
    let mut page = vec![headline(analysis, request, judgement)];
    if request.time.is_none() && judgement.verdict() != Verdict::Never {
        page.push(format!("Without -t, its time limit is {}.", judgement.time).into());
    }
    page.extend(time_advice(analysis, &judgement.outcome));
    if !answer.suggestions.is_empty() {
        page.push(Line::of("These start now:", Tone::Strong));
    }
    for suggested in &answer.suggestions {
        page.push(suggestion(analysis, request, suggested));
    }
    for each in &answer.caveats {
        page.push(Line::of("Caveat: ", Tone::Warn).plain(caveat(each)));
    }
    page.extend(what_the_nodes_lack(analysis, judgement));
    page.extend(other_partitions(analysis, request, &answer.elsewhere));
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

fn time_advice(analysis: &Analysis, outcome: &Outcome) -> Option<Line> {
    let starts_now = outcome.verdict() == Verdict::Now;
    let Some(deadline) = outcome.deadline() else {
        return starts_now.then(|| "Any time limit that the partition allows starts now.".into());
    };
    let longest = TimeLimit::Minutes(deadline.safe_minutes);
    if starts_now {
        let line = Line::from("The longest time limit that starts now is ")
            .with(longest.to_string(), Tone::Strong)
            .plain(format!(", before {}.", claimant(analysis, deadline.by)));
        return Some(line);
    }
    if deadline.safe_minutes == 0 {
        return None;
    }
    Some(
        Line::from("With ")
            .with(format!("-t {longest}"), Tone::Strong)
            .plain(" or less it slips in before that."),
    )
}

/// The whole suggested request, in which the options that differ from those `asked` stand out.
fn suggestion(analysis: &Analysis, asked: &Request, suggestion: &Suggestion) -> Line {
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
        words::node_list(analysis, &suggestion.nodes)
    )];
    for option in options::dropped(asked, &suggestion.request) {
        remarks.push(format!("without {option}"));
    }
    line.dim(format!("  # {}", remarks.join(", ")))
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
