//! Forecasts in words.

use super::{Line, Page, Tone, words};
use crate::{
    analysis::{Analysis, Hindsight},
    model::{Snapshot, Time},
    scheduling::forecast::{ArrayFinish, Basis, Forecast, LikelyStart, ShorterLimit},
};

/// `18:30` within today, `Fri 18:30` within six days, and else `Fri 25 Dec 18:30`.
fn clock(snapshot: &Snapshot, time: Time) -> String {
    let zone = &snapshot.zone;
    let pattern = if zone.at(time).date() == zone.at(snapshot.taken).date() {
        "%H:%M"
    } else if time.since(snapshot.taken) < 6 * 86_400 {
        "%a %H:%M"
    } else {
        "%a %-d %b %H:%M"
    };
    zone.format(time, pattern)
}

/// `time`, with the wait until then rounded so as not to seem more exact than it is.
pub fn rounded(snapshot: &Snapshot, time: Time) -> Time {
    let seconds = time.since(snapshot.taken);
    let unit = match seconds {
        ..1800 => 60,
        1800..14_400 => 300,
        _ => 1800,
    };
    snapshot.taken.plus((seconds + unit / 2) / unit * unit)
}

fn roughly_within(snapshot: &Snapshot, time: Time) -> String {
    words::within(snapshot, rounded(snapshot, time))
}

/// `likely in 2h; 9 times in 10 by 18:30`.
pub fn range(snapshot: &Snapshot, start: LikelyStart) -> String {
    let likely = roughly_within(snapshot, start.median);
    // The clock shows whole minutes, and a bound must not be rounded down.
    let bound = clock(snapshot, start.nine_in_ten.plus(59));
    format!("likely {likely}; 9 times in 10 by {bound}")
}

/// `likely done in 5h`.
fn finish(snapshot: &Snapshot, finish: ArrayFinish) -> String {
    format!("likely done {}", roughly_within(snapshot, finish.at))
}

/// The start and the finish, as far as they are forecast. A start in the next cycle needs no words.
pub fn in_brief(snapshot: &Snapshot, forecast: Forecast) -> Option<String> {
    let start = forecast.wait().map(|start| range(snapshot, start));
    let parts: Vec<String> = start
        .into_iter()
        .chain(forecast.finish.map(|each| finish(snapshot, each)))
        .collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// What the forecast rests on, or why there is no history to make one from.
pub fn basis(analysis: &Analysis, forecast: Forecast) -> Option<String> {
    if let Hindsight::Missing(cause) = &analysis.hindsight {
        return Some(format!("no history to forecast from: {cause}"));
    }
    Some(match forecast.start?.basis {
        Basis::StartsNow => return None,
        Basis::Simulation => {
            "from recent run times alone, since few similar jobs have waited".into()
        }
        Basis::SimilarWaits(count) => format!("from recent run times and {count} similar waits"),
        Basis::OwnWaits(count) => {
            format!("from {count} of your own waits, since the history has only your jobs")
        }
    })
}

/// The lines on a job that must wait, or on an array. Each starts in lower case.
pub fn lines(analysis: &Analysis, forecast: Forecast) -> Page {
    let snapshot = analysis.snapshot();
    let basis = basis(analysis, forecast);
    let mut page = Page::new();
    match (forecast.wait(), basis) {
        (Some(start), Some(basis)) => {
            page.push(Line::of(range(snapshot, start), Tone::Strong).dim(format!(" ({basis})")))
        }
        (_, basis) => page.extend(basis.map(|cause| Line::of(cause, Tone::Dim))),
    }
    if let Some(array) = forecast.finish {
        let pace = format!(
            " ({} at a time, {} each)",
            words::count(array.at_once, "task"),
            words::duration(array.task_seconds)
        );
        page.push(
            Line::of(
                format!("the whole array is {}", finish(snapshot, array)),
                Tone::Plain,
            )
            .dim(pace),
        );
    }
    page
}

/// The advice to ask for less time for the job called `name`.
pub fn shorter_limit(snapshot: &Snapshot, name: &str, advice: ShorterLimit) -> Line {
    let longest = words::duration(advice.longest_run_seconds);
    Line::from(format!(
        "Your last {} runs of {name} took {longest} at most. With ",
        advice.runs
    ))
    .with(format!("-t {}", advice.limit), Tone::Good)
    .plain(format!(
        " it would start {}.",
        words::within(snapshot, advice.start)
    ))
}
