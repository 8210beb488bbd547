//! `slurmfrag history`.

use std::collections::HashSet;

use super::{
    Context, Outcome,
    args::Range,
    output::{Output, tell},
    past::Past,
};
use crate::{
    analysis::ledger::Ledger,
    document::commands::{HistoryJson, LogFacts, SkippedFile, ledger::LedgerJson},
    export,
    history::{Archive, Track, culprit_memory},
    model::Origin,
    report::{Line, Tone, trends},
    source::accounting,
};

const WIDEST_CHART: usize = 160;
const CHART_HEIGHT: usize = 8;

/// Tells of the files that `shown` leaves out because they hold another partition alone.
fn tell_of_other_files(archive: &Archive, shown: &Track) {
    let files: HashSet<_> = shown.files.iter().collect();
    let others = archive
        .tracks
        .iter()
        .filter(|(_, track)| track.files.iter().any(|file| !files.contains(file)));
    let names: Vec<&str> = others.filter_map(|(name, _)| name.as_deref()).collect();
    if !names.is_empty() {
        tell(&format!(
            "not shown: the files that hold only {}; choose a partition with -p to see them",
            names.join(", ")
        ));
    }
}

/// What a past from accounting has beyond the figures of a log.
pub struct Rebuilt {
    pub ledger: Ledger,
    /// What it cannot know, in words.
    pub limits: Vec<&'static str>,
}

pub async fn run(context: Context, range: Range, csv: bool) -> Outcome {
    let past = Past::new(&context, &range)?;
    let mut archive = past.read_with_progress_bar().await?;
    if archive.origins == [Origin::Slurm] && !csv {
        let ids = culprit_memory::ids(&archive, range.partition.as_deref());
        if let Some(jobs) = accounting::use_on_this_host(context.config.clone(), &ids).await {
            culprit_memory::fill_in(&mut archive, &jobs);
        }
    }
    let printed = context.print(move |output| {
        let track = past.track(&archive, range.partition.as_deref())?;
        if range.partition.is_none() {
            tell_of_other_files(&archive, track);
        }
        print(&archive, track, None, csv, output)
    });
    printed.await
}

pub fn print(
    archive: &Archive,
    track: &Track,
    rebuilt: Option<Rebuilt>,
    csv: bool,
    output: &mut Output,
) -> Outcome {
    let series = &track.series;
    let zone = &archive.zone;
    let limits = rebuilt
        .iter()
        .flat_map(|rebuilt| rebuilt.limits.iter().copied());
    if csv {
        limits.for_each(tell);
        export::csv::write(series, zone, &mut output.raw)?;
        return Ok(0);
    }
    let width = output.width().min(WIDEST_CHART);
    let theme = output.theme.clone();
    let page = || {
        let is_simulated = archive.origins.contains(&Origin::Demo);
        let mut title = vec![trends::title(series, zone, is_simulated)];
        title.extend(limits.map(|limit| Line::of(limit, Tone::Warn)));
        let charts = trends::charts(&series.points, zone, &theme, width, CHART_HEIGHT);
        let mut page = [title, charts, trends::sums(series, zone)].join(&Line::default());
        page.extend(
            rebuilt
                .iter()
                .flat_map(|rebuilt| trends::ledger::page(&rebuilt.ledger)),
        );
        page
    };
    output.either(page, || {
        HistoryJson::new(series, zone, facts(archive, rebuilt.as_ref()))
    })?;
    Ok(0)
}

fn facts<'a>(archive: &'a Archive, rebuilt: Option<&Rebuilt>) -> LogFacts<'a> {
    let skipped = archive.damaged.iter().map(|(file, cause)| SkippedFile {
        file: file.clone(),
        cause: cause.clone(),
    });
    LogFacts {
        origins: &archive.origins,
        partial: archive.queue_is_partial,
        skipped_files: skipped.collect(),
        rebuilt: rebuilt.map(|rebuilt| LedgerJson::new(&rebuilt.ledger, rebuilt.limits.clone())),
    }
}
