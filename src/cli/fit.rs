//! `slurmfrag fit`, and the parting of its own flags from sbatch's.

use std::ffi::OsString;

use clap::{Arg, Command, CommandFactory};

use super::{Args, Context, Failure, Outcome, args::Fit, output::tell};
use crate::{
    analysis::{
        Feed,
        fit::{self, Verdict},
    },
    model::{Request, Snapshot},
    report,
    slurm::sbatch::{self, CommandLine},
    source::{Need, Source, poller::Poller},
};

/// Whether `word` is one of `options`, and if so, whether the next word is its value.
fn option_among<'a>(word: &str, mut options: impl Iterator<Item = &'a Arg>) -> Option<bool> {
    let long = word
        .strip_prefix("--")
        .map(|rest| rest.split('=').next().unwrap_or(rest));
    let found = options.find(|option| match long {
        Some(long) => {
            option.get_long() == Some(long)
                || option
                    .get_all_aliases()
                    .is_some_and(|all| all.contains(&long))
        }
        None => option
            .get_short()
            .is_some_and(|short| word.starts_with(&format!("-{short}"))),
    })?;
    let has_value = if long.is_some() {
        word.contains('=')
    } else {
        word.len() > 2
    };
    Some(found.get_action().takes_values() && !has_value)
}

/// Moves the words after `fit` that are sbatch's behind a `--`, wherever they stood.
pub fn set_apart(words: Vec<OsString>) -> Vec<OsString> {
    let (top, mut words) = (Args::command(), words.into_iter());
    let mut ours: Vec<OsString> = words.next().into_iter().collect();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        ours.push(word);
        match option_among(&text, top.get_arguments()) {
            Some(true) => ours.extend(words.next()),
            None if text == "fit" => return part(&top, ours, words),
            None => break,
            Some(false) => {}
        }
    }
    ours.into_iter().chain(words).collect()
}

fn part(
    top: &Command,
    mut ours: Vec<OsString>,
    mut words: impl Iterator<Item = OsString>,
) -> Vec<OsString> {
    let own = || {
        let of_fit = top
            .find_subcommand("fit")
            .into_iter()
            .flat_map(Command::get_arguments);
        top.get_arguments()
            .filter(|option| option.is_global_set())
            .chain(of_fit)
    };
    let mut theirs = vec![OsString::from("--")];
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        if text == "--" {
            theirs.extend(words.by_ref());
            break;
        }
        let (side, takes_next) = match option_among(&text, own()) {
            Some(takes_next) => (&mut ours, takes_next),
            None if text == "-h" || text == "--help" => (&mut ours, false),
            None => (&mut theirs, sbatch::takes_next_word(&text)),
        };
        side.push(word);
        side.extend(words.by_ref().take(takes_next.into()));
    }
    [ours, theirs].concat()
}

pub async fn run(context: Context, args: Fit, partition: Option<String>) -> Outcome {
    let words: Vec<String> = partition
        .map(|name| format!("--partition={name}"))
        .into_iter()
        .chain(args.words)
        .collect();
    let request = CommandLine::parse(&words)?.load()?;
    let snapshot = match args.until_fits {
        true => wait(context.checked_source().await?, &request).await?,
        false => context.source().await?.poll(Need::Capacity).await?,
    };
    let report = context.report_on(snapshot, move |analysis, output| {
        let answer = fit::answer(analysis, &request)?;
        let label = report::headline::cluster(analysis.snapshot())
            .filter(|_| analysis.snapshot().origin == crate::model::Origin::Demo);
        let page = || {
            report::fit::page(analysis, &request, &answer)
                .into_iter()
                .chain(label)
                .collect()
        };
        match output
            .either(page, || report::fit::json(analysis, &request, &answer))
            .map_err(Failure::from)
        {
            Ok(()) | Err(Failure::ClosedPipe) => {}
            Err(failure) => return Err(failure),
        }
        Ok(match answer.judgement.verdict {
            Verdict::Now => 0,
            Verdict::BehindQueue | Verdict::Later => 1,
            Verdict::Never => 4,
        })
    });
    report.await
}

/// The first snapshot in which `request` starts now or never can. An outage is waited out.
async fn wait(source: Source, request: &Request) -> Result<Snapshot, Failure> {
    let (mut poller, mut told) = (Poller::spawn(source, Need::Capacity), None);
    while poller.feed.changed().await.is_ok() {
        let Feed {
            analysis,
            failure,
            polling,
            ..
        } = poller.feed.borrow_and_update().clone();
        let (state, news) = match (failure, analysis) {
            (Some(failure), _) => (
                None,
                format!("the poll failed, still waiting: {}", failure.cause),
            ),
            (None, Some(analysis)) => {
                let judgement = fit::answer(&analysis, request)?.judgement;
                // Saved output never changes, so there is nothing to wait for.
                if matches!(judgement.verdict, Verdict::Now | Verdict::Never) || polling.is_none() {
                    return Ok(analysis.snapshot().clone());
                }
                (
                    Some(judgement.verdict),
                    format!(
                        "waiting; {}",
                        report::fit::headline(&analysis, request, &judgement).text()
                    ),
                )
            }
            (None, None) => continue,
        };
        if told.replace(state) != Some(state) {
            tell(&news);
        }
    }
    Err(Failure::Source("the poller stopped".into()))
}

#[cfg(test)]
mod tests {
    fn parted(line: &str) -> String {
        let words = super::set_apart(line.split(' ').map(Into::into).collect());
        words
            .iter()
            .map(|word| word.to_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn our_flags_may_stand_anywhere_among_sbatchs() {
        assert_eq!(
            parted("x -c f fit -c 4 --json job.sh --from d -G1"),
            "x -c f fit --json --from d -- -c 4 job.sh -G1"
        );
        assert_eq!(
            parted("x fit -J --json --time 5 --timeout 9"),
            "x fit --timeout 9 -- -J --json --time 5"
        );
        assert_eq!(parted("x -p fit free -p a"), "x -p fit free -p a");
    }
}
